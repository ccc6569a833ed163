//! Azure's forms of address for OpenAI's protocol.

use reqwest::Url;

use super::url::{joined, without_end};
use super::vendor::{KeyHeader, Vendor};

pub(super) const VENDOR: Vendor = Vendor {
    name: "Azure",
    url: "https://RESOURCE.openai.azure.com",
    url_variable: None,
    key_variables: &["AZURE_OPENAI_API_KEY"],
    domains: &[
        "openai.azure.com",
        "cognitiveservices.azure.com",
        "services.ai.azure.com",
        "api.cognitive.microsoft.com",
        "openai.azure.us",
        "openai.azure.cn",
    ],
    key_header: Some(KeyHeader {
        name: "api-key",
        is_required: false,
    }),
};

const DEPLOYMENTS: &str = "/openai/deployments";
/// A deployment's own path needs a version. This is the first stable one with strict schemas.
const DEFAULT_VERSION: &str = "2024-10-21";

/// Whether `base` is Azure's, or that of a gateway that keeps Azure's form.
pub(super) fn serves(base: &Url) -> bool {
    VENDOR.owns(base) || base.path().contains(DEPLOYMENTS) || version(base).is_some()
}

/// The address to which `/chat/completions` is added.
pub(super) fn root(base: &Url, model: &str) -> Url {
    // The portal shows a deployment's whole URL.
    let base = without_end(base, &["/chat/completions"]);
    let path = base.path().trim_end_matches('/');
    let resource = without_end(&base, &["/openai", DEPLOYMENTS]);
    let is_bare = path.is_empty() || path.ends_with("/openai");
    // `/openai/v1` has versions too, but they are `v1` and `preview`.
    let is_dated = version(&base).is_some_and(|version| version.starts_with(char::is_numeric));
    // A dated version belongs to the older form, which has the deployment in its path. A path that
    // the user wrote in full is kept.
    let mut root = if path.ends_with(DEPLOYMENTS) || (is_bare && is_dated) {
        joined(&resource, ["openai", "deployments", model])
    } else if is_bare {
        joined(&resource, ["openai", "v1"])
    } else {
        base
    };
    if root.path().contains(DEPLOYMENTS) && version(&root).is_none() {
        root.query_pairs_mut()
            .append_pair("api-version", DEFAULT_VERSION);
    }
    root
}

fn version(url: &Url) -> Option<String> {
    url.query_pairs()
        .find(|(name, _)| name == "api-version")
        .map(|(_, version)| version.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_address_leads_to_a_path_that_azure_has() {
        const RESOURCE: &str = "https://mine.openai.azure.com";
        for (written, expected) in [
            ("", "/openai/v1"),
            ("/openai/", "/openai/v1"),
            ("/openai/v1/", "/openai/v1"),
            ("/openai/v1/chat/completions", "/openai/v1"),
            ("?api-version=preview", "/openai/v1?api-version=preview"),
            (
                "/?api-version=2025-01-01",
                "/openai/deployments/a%2Fb?api-version=2025-01-01",
            ),
            (
                "/openai/deployments",
                "/openai/deployments/a%2Fb?api-version=2024-10-21",
            ),
            (
                "/openai/deployments/d",
                "/openai/deployments/d?api-version=2024-10-21",
            ),
            (
                "/openai/deployments/d/chat/completions?api-version=1",
                "/openai/deployments/d?api-version=1",
            ),
            (
                "/models?api-version=2024-05-01-preview",
                "/models?api-version=2024-05-01-preview",
            ),
        ] {
            let base = format!("{RESOURCE}{written}").parse().unwrap();
            assert_eq!(
                root(&base, "a/b").as_str(),
                format!("{RESOURCE}{expected}"),
                "{written}"
            );
        }
    }
}
