//! Where Anthropic is, and what it can be asked for.

use reqwest::Url;

use super::{fields, request};
use crate::api::home::{Home, KeyHeader};
use crate::api::message::Part;
use crate::api::ollama::compatible;
use crate::api::ollama::front::Front;
use crate::api::options::Mode;
use crate::api::parameters::Parameters;
use crate::api::protocol::{Habits, Protocol, Request, Written};

pub(crate) struct Anthropic;

const HOME: Home = Home {
    vendor: "Anthropic",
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
    fn home(&self) -> &'static Home {
        &HOME
    }

    fn check(&self, _: &str, parameters: &Parameters) -> Result<(), String> {
        parameters.refuse_router_options(HOME.vendor)?;
        if parameters.mode == Mode::JsonObject {
            return Err(
                "Anthropic has no `Mode::JsonObject`: use `Mode::JsonSchema` or `Mode::Prompt`"
                    .into(),
            );
        }
        fields::check_reasoning(parameters)?;
        fields::of(parameters).map(drop)
    }

    fn habits(&self, base: &Url, model: &str, parameters: &Parameters) -> Habits {
        let is_anthropic = HOME.has(base);
        Habits {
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

    fn write(&self, request: &Request<'_>) -> Written {
        if HOME.has(request.base) {
            request::write(request)
        } else {
            // Any other server may turn out to be Ollama, which cuts prompts in this protocol.
            compatible::write(request, Front::Messages, request::write)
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
