//! Where Anthropic is, and what it can be asked for.

use reqwest::Url;

use super::{fields, request};
use crate::api::message::Part;
use crate::api::ollama::compatible;
use crate::api::ollama::compatible_api::CompatibleApi;
use crate::api::options::Mode;
use crate::api::parameters::Parameters;
use crate::api::protocol::{HttpRequest, ModelBehaviour, Protocol, Request};
use crate::api::vendor::{KeyHeader, Vendor};

pub(crate) struct Anthropic;

const VENDOR: Vendor = Vendor {
    name: "Anthropic",
    url: "https://api.anthropic.com",
    url_variable: None,
    key_variables: &["ANTHROPIC_API_KEY"],
    domains: &["api.anthropic.com"],
    key_header: Some(KeyHeader {
        name: "x-api-key",
        is_required: false,
    }),
};

/// From this generation on, Claude may reason unasked, and then shows none of it.
const FIRST_TO_REASON_UNASKED: u32 = 5;

impl Protocol for Anthropic {
    fn vendor(&self) -> &'static Vendor {
        &VENDOR
    }

    fn check(&self, _: &str, parameters: &Parameters) -> Result<(), String> {
        parameters.refuse_router_options(VENDOR.name)?;
        if parameters.mode == Mode::JsonObject {
            return Err(
                "Anthropic has no `Mode::JsonObject`: use `Mode::JsonSchema` or `Mode::Prompt`"
                    .into(),
            );
        }
        fields::check_reasoning(parameters)?;
        fields::of(parameters).map(drop)
    }

    fn behaviour(&self, base: &Url, model: &str, parameters: &Parameters) -> ModelBehaviour {
        let is_anthropic = VENDOR.owns(base);
        ModelBehaviour {
            is_shown_schema: is_anthropic,
            reasons_silently: match parameters.reasoning {
                Some(reasoning) => reasoning.is_on() && reasoning.exclude,
                None => generation(model)
                    .is_some_and(|generation| generation >= FIRST_TO_REASON_UNASKED),
            },
            may_cut_numbers: !is_anthropic,
        }
    }

    fn check_part(&self, part: &Part) -> Result<(), String> {
        part.check_file()
    }

    fn write(&self, request: &Request<'_>) -> HttpRequest {
        if VENDOR.owns(request.base) {
            request::write(request)
        } else {
            // Any other server may turn out to be Ollama, which cuts prompts in this protocol.
            compatible::write(request, CompatibleApi::Messages, request::write)
        }
    }
}

/// 4 for `claude-haiku-4-5`, and 3 for `claude-3-5-haiku`.
fn generation(model: &str) -> Option<u32> {
    model
        .split_once("claude")?
        .1
        .split(['-', '.'])
        .find_map(|word| word.parse().ok())
}
