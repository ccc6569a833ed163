//! Which providers can serve a call, and which of them one attempt may go to.

use std::collections::BTreeSet;

use super::adaptation::Adaptations;

/// How one request differs from the one that the user asked for. It can only ever be narrower.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Route {
    /// The slugs of providers that must not serve it.
    pub ignored: BTreeSet<String>,
    /// The only provider that may.
    pub pinned: Option<String>,
    /// The provider to try first.
    pub preferred: Option<String>,
    pub adaptations: Adaptations,
    /// The place in the report of the attempt whose reply the model is shown, with what was wrong.
    pub rejected: Option<usize>,
}

/// The providers that the user allows and that can take the request.
#[derive(Clone)]
pub(crate) struct Roster {
    /// Their slugs, each once. Empty if they are not known.
    pub slugs: Vec<String>,
    /// The slug for each display name that the server lists.
    pub names: Vec<(String, String)>,
    /// Makes a slug of a display name that is not listed.
    pub guess_slug: fn(&str) -> String,
    /// Whether a request can choose among providers at all.
    pub can_choose: bool,
    /// What all of them need changed in a request.
    pub adaptations: Adaptations,
}

impl Roster {
    /// The roster of a server that is its own only provider.
    pub fn single() -> Self {
        Self {
            slugs: Vec::new(),
            names: Vec::new(),
            guess_slug: str::to_owned,
            can_choose: false,
            adaptations: Adaptations::NONE,
        }
    }

    pub fn slug_of(&self, display_name: &str) -> String {
        let listed = self.names.iter().find(|(name, _)| name == display_name);
        listed.map_or_else(|| (self.guess_slug)(display_name), |(_, slug)| slug.clone())
    }
}
