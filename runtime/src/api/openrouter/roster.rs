//! Which of a model's endpoints can serve a request.

use super::catalogue::Endpoint;
use super::slug::{guess_slug, slug_of_tag};
use crate::api::chat::request::TOKEN_CAPS;
use crate::api::options::Mode;
use crate::api::parameters::Parameters;
use crate::call::adaptation::Adaptations;
use crate::call::route::Roster;

/// The fields that `require_parameters` filters endpoints by, under their own names.
const ROUTED: [&str; 18] = [
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "top_a",
    "frequency_penalty",
    "presence_penalty",
    "repetition_penalty",
    "logit_bias",
    "logprobs",
    "top_logprobs",
    "prediction",
    "seed",
    "stop",
    "parallel_tool_calls",
    "reasoning_effort",
    "web_search_options",
    "verbosity",
];

/// Whether the request takes its rules on providers from one of the account's presets.
pub(crate) fn is_preset(model: &str, parameters: &Parameters) -> bool {
    model.contains("@preset/") || parameters.fields.contains_key("preset")
}

/// The capabilities that an endpoint needs, apart from the token cap.
pub(crate) fn capabilities(parameters: &Parameters) -> Vec<&str> {
    let mode = match parameters.mode {
        Mode::JsonSchema => Some("structured_outputs"),
        Mode::Tool => Some("tools"),
        Mode::JsonObject => Some("response_format"),
        Mode::Prompt => None,
    };
    let fields = parameters
        .fields
        .keys()
        .map(String::as_str)
        .filter(|name| ROUTED.contains(name));
    mode.into_iter()
        .chain(fields)
        .chain(parameters.reasoning.map(|_| "reasoning"))
        .collect()
}

/// The endpoints that are allowed and take every parameter.
pub(crate) fn capable<'a>(catalogue: &'a [Endpoint], parameters: &Parameters) -> Vec<&'a Endpoint> {
    capable_with(
        TOKEN_CAPS[usize::from(needs_newer_cap(catalogue, parameters))],
        catalogue,
        parameters,
    )
}

/// Routing treats the two names of the token cap as separate capabilities.
fn needs_newer_cap(catalogue: &[Endpoint], parameters: &Parameters) -> bool {
    // The newer name is used only if the older one leaves no endpoint and the newer one does.
    TOKEN_CAPS.map(|cap| capable_with(cap, catalogue, parameters).is_empty()) == [true, false]
}

fn capable_with<'a>(
    token_cap: &str,
    catalogue: &'a [Endpoint],
    parameters: &Parameters,
) -> Vec<&'a Endpoint> {
    let mut needs = capabilities(parameters);
    needs.extend(parameters.max_tokens.map(|_| token_cap));
    let is_lenient = parameters.routing.require_parameters == Some(false);
    let takes_all =
        |endpoint: &Endpoint| is_lenient || needs.iter().all(|need| endpoint.supports(need));
    catalogue
        .iter()
        .filter(|endpoint| {
            parameters.routing.allows(&endpoint.tag, catalogue) && takes_all(endpoint)
        })
        .collect()
}

/// `catalogue` is empty if it could not be had.
pub(crate) fn roster(model: &str, catalogue: &[Endpoint], parameters: &Parameters) -> Roster {
    let routing = &parameters.routing;
    let mut tags: Vec<&str> = capable(catalogue, parameters)
        .into_iter()
        .map(|endpoint| &*endpoint.tag)
        .collect();
    if tags.is_empty() {
        // Without a catalogue, the user's own lists still say who may serve.
        tags.extend(
            routing
                .allow_lists()
                .flatten()
                .map(String::as_str)
                .filter(|name| routing.allows(name, catalogue)),
        );
    }
    let mut slugs = Vec::new();
    for slug in tags.into_iter().map(slug_of_tag) {
        if !slugs.contains(&slug) {
            slugs.push(slug);
        }
    }
    // Without a list, `allow_fallbacks(false)` allows only the router's own first choice. Excluding
    // that provider would widen the rule to another one.
    let wants_first_choice_only =
        routing.allow_fallbacks == Some(false) && routing.allow_lists().next().is_none();
    Roster {
        slugs,
        names: catalogue
            .iter()
            .map(|endpoint| (endpoint.provider_name.clone(), slug_of_tag(&endpoint.tag)))
            .collect(),
        guess_slug,
        can_choose: !wants_first_choice_only && !is_preset(model, parameters),
        adaptations: Adaptations::NONE.and_if(
            needs_newer_cap(catalogue, parameters),
            Adaptations::OTHER_TOKEN_CAP,
        ),
    }
}
