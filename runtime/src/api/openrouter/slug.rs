//! Replies name a provider for display (`DeepInfra`), and routing names it by its slug (`deepinfra`).

/// The providers whose slug does not follow from their name, for when the catalogue cannot be had.
const IRREGULAR_SLUGS: [(&str, &str); 10] = [
    ("Google", "google-vertex"),
    ("Moonshot AI", "moonshotai"),
    ("Z.AI", "z-ai"),
    ("Mancer 2", "mancer"),
    ("AtlasCloud", "atlas-cloud"),
    ("InferenceNet", "inference-net"),
    ("OpenInference", "open-inference"),
    ("AionLabs", "aion-labs"),
    ("Claude Platform on AWS", "claude-on-aws"),
    ("ParetoAlpha", "pareto-alpha"),
];

/// The slug for a display name that the catalogue does not list.
pub(crate) fn guess_slug(provider_name: &str) -> String {
    let irregular = IRREGULAR_SLUGS
        .iter()
        .find(|(name, _)| *name == provider_name);
    irregular.map_or_else(|| slug_like(provider_name), |(_, slug)| (*slug).to_owned())
}

/// The provider that a tag or a slug belongs to.
pub(crate) fn slug_of_tag(tag: &str) -> String {
    slug_like(tag.split('/').next().unwrap_or_default())
}

/// Most slugs are their provider's display name in this form.
pub(crate) fn slug_like(name: &str) -> String {
    name.to_lowercase().replace(' ', "-")
}
