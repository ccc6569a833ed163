//! OpenAI's chat completions, and the many servers that copy them.

use reqwest::Url;
use reqwest::header::HeaderMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::azure;
use super::chat::request::ChatRequest;
use super::ollama::compatible;
use super::ollama::compatible_api::CompatibleApi;
use super::options::Effort;
use super::parameters::Parameters;
use super::protocol::{HttpRequest, ModelBehaviour, Protocol, Request};
use super::vendor::Vendor;
use crate::call::adaptation::Adaptations;

pub(crate) struct OpenAi;

const VENDOR: Vendor = Vendor {
    name: "OpenAI",
    url: "https://api.openai.com/v1",
    url_variable: None,
    key_variables: &["OPENAI_API_KEY"],
    domains: &["api.openai.com"],
    key_header: None,
};

#[derive(Serialize)]
struct Extra<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<Effort>,
    /// llama.cpp's name for `repetition_penalty`, which it would ignore in silence.
    #[serde(skip_serializing_if = "Option::is_none")]
    repeat_penalty: Option<&'a Value>,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

impl Protocol for OpenAi {
    fn vendor(&self) -> &'static Vendor {
        &VENDOR
    }

    fn vendor_at(&self, base: &Url) -> &'static Vendor {
        if azure::serves(base) {
            &azure::VENDOR
        } else {
            &VENDOR
        }
    }

    fn check(&self, _: &str, parameters: &Parameters) -> Result<(), String> {
        const SERVER: &str = "a plain OpenAI-compatible server";
        parameters.refuse_router_options(SERVER)?;
        if parameters
            .reasoning
            .is_some_and(|reasoning| reasoning.effort.is_none())
        {
            return Err(format!(
                "reasoning other than an effort is among OpenRouter's options, and this client is for {SERVER}"
            ));
        }
        // The body would have the field twice, and the server would read only one.
        if parameters.reasoning.is_some() && parameters.fields.contains_key("reasoning_effort") {
            return Err(
                "`reasoning_effort` is set twice, by `reasoning` and by `extra_field`".into(),
            );
        }
        Ok(())
    }

    fn behaviour(&self, base: &Url, model: &str, parameters: &Parameters) -> ModelBehaviour {
        let is_openai = VENDOR.owns(base);
        ModelBehaviour {
            is_shown_schema: is_openai,
            reasons_silently: parameters
                .reasoning
                .map_or_else(|| reasons_by_default(model), |reasoning| reasoning.is_on()),
            may_cut_numbers: !self.vendor_at(base).owns(base),
        }
    }

    fn write(&self, request: &Request<'_>) -> HttpRequest {
        let root = azure::serves(request.base).then(|| azure::root(request.base, request.model));
        let request = &Request {
            base: root.as_ref().unwrap_or(request.base),
            ..*request
        };
        if self.vendor_at(request.base).owns(request.base) {
            plain(request)
        } else {
            // Any other server may turn out to be Ollama, which cuts prompts in this protocol.
            compatible::write(request, CompatibleApi::Chat, plain)
        }
    }
}

fn plain(request: &Request<'_>) -> HttpRequest {
    let fields = &request.parameters.fields;
    let applied = request.route.adaptations;
    let asks_for_usage = request.streams() && !applied.has(Adaptations::NO_STREAM_OPTIONS);
    // If the user has set llama.cpp's name too, the body would have it twice.
    let may_add_synonym =
        !applied.has(Adaptations::NO_SYNONYMS) && !fields.contains_key("repeat_penalty");
    let extra = Extra {
        stream_options: asks_for_usage.then_some(StreamOptions {
            include_usage: true,
        }),
        reasoning_effort: request
            .parameters
            .reasoning
            .and_then(|reasoning| reasoning.effort),
        repeat_penalty: fields.get("repetition_penalty").filter(|_| may_add_synonym),
    };
    let added = Adaptations::NONE
        .and_if(asks_for_usage, Adaptations::NO_STREAM_OPTIONS)
        .and_if(extra.repeat_penalty.is_some(), Adaptations::NO_SYNONYMS);
    let chat = ChatRequest {
        request,
        // With one tool this means the same as naming it, and llama.cpp knows only the word.
        tool_choice: Some(json!("required")),
        // Azure also serves other vendors' models, which know only the older name.
        prefers_newer_cap: VENDOR.owns(request.base)
            || (azure::serves(request.base) && reasons_by_default(request.model)),
        marks_cache: false,
        extra,
    };
    let written = chat.write(HeaderMap::new());
    HttpRequest {
        possible: written.possible.and(added),
        ..written
    }
}

/// Whether `model` is one of OpenAI's that reason unasked: `o1` and its successors, and GPT from 5 on.
pub(crate) fn reasons_by_default(model: &str) -> bool {
    let name = model.rsplit('/').next().unwrap_or_default();
    let version = |rest: &str| {
        rest.split(|next: char| !next.is_ascii_digit())
            .next()?
            .parse::<u32>()
            .ok()
    };
    // Azure spells GPT-3.5 as `gpt-35`.
    name.strip_prefix('o').and_then(version).is_some()
        || matches!(name.strip_prefix("gpt-").and_then(version), Some(5..35))
}
