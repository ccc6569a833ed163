//! What a request to OpenRouter has beyond plain chat completions.

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderValue};
use serde::Serialize;
use serde_json::{Value, json};

use super::roster::{capable, is_preset};
use super::routing::Routing;
use crate::api::chat::request::ChatRequest;
use crate::api::openai::reasons_by_default;
use crate::api::options::{Mode, PdfEngine, Reasoning};
use crate::api::parameters::Parameters;
use crate::api::protocol::{HttpRequest, ModelBehaviour, Protocol, Request};
use crate::api::vendor::Vendor;

pub(crate) struct OpenRouter;

const VENDOR: Vendor = Vendor {
    name: "OpenRouter",
    url: "https://openrouter.ai/api/v1",
    url_variable: Some("OPENROUTER_BASE_URL"),
    key_variables: &["OPENROUTER_API_KEY"],
    domains: &["openrouter.ai"],
    key_header: None,
};

/// Without this, OpenRouter silently drops `strict` from a tool for Anthropic's models.
const STRICT_TOOLS_BETA: &str = "structured-outputs-2025-11-13";

#[derive(Serialize)]
struct Extra<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<Routing>,
    plugins: Vec<Plugin<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Reasoning>,
}

#[derive(Serialize)]
#[serde(tag = "id", rename_all = "kebab-case")]
enum Plugin<'a> {
    ContextCompression {
        enabled: bool,
    },
    ResponseHealing {
        enabled: bool,
    },
    FileParser {
        pdf: Pdf,
    },
    #[serde(untagged)]
    Other(&'a Value),
}

#[derive(Serialize)]
struct Pdf {
    engine: PdfEngine,
}

impl Protocol for OpenRouter {
    fn vendor(&self) -> &'static Vendor {
        &VENDOR
    }

    fn check(&self, model: &str, parameters: &Parameters) -> Result<(), String> {
        if is_preset(model, parameters) && parameters.routing != Routing::new() {
            return Err(
                "`routing` and `pin` would replace all of the preset's rules on providers, with its data policy. \
                        Set them in the preset, or name the model without it"
                    .into(),
            );
        }
        parameters.routing.check().map_err(str::to_owned)
    }

    fn behaviour(&self, _: &Url, model: &str, parameters: &Parameters) -> ModelBehaviour {
        // A `~` in front marks an alias, and is not a part of the vendor's name.
        let name = model.trim_start_matches('~');
        let is_vendors_own = ["openai/", "anthropic/", "google/gemini"]
            .iter()
            .any(|vendor| name.starts_with(vendor));
        let is_openai_reasoning = name.starts_with("openai/")
            && parameters
                .reasoning
                .map_or_else(|| reasons_by_default(name), Reasoning::is_on);
        ModelBehaviour {
            // Open weights are served by others, and a preset may route to a provider that drops the schema.
            is_shown_schema: is_vendors_own
                && !name.contains("-oss")
                && !is_preset(model, parameters),
            reasons_silently: is_openai_reasoning || parameters.hides_reasoning(),
            may_cut_numbers: false,
        }
    }

    fn write(&self, request: &Request<'_>) -> HttpRequest {
        let Request {
            parameters,
            route,
            catalogue,
            ..
        } = *request;
        // An account can turn a plugin on unasked, so those that change the text are turned off by name.
        let mut plugins = vec![
            Plugin::ContextCompression {
                enabled: parameters.compresses,
            },
            Plugin::ResponseHealing {
                enabled: parameters.heals,
            },
        ];
        plugins.extend(parameters.pdf_engine.map(|engine| Plugin::FileParser {
            pdf: Pdf { engine },
        }));
        plugins.extend(parameters.other_plugins.iter().map(Plugin::Other));
        // Any `provider` object would replace a preset's own, and with it the preset's privacy rules.
        let provider = (!is_preset(request.model, parameters))
            .then(|| parameters.routing.narrowed(route, catalogue));

        let mut headers = HeaderMap::new();
        let mut tool_choice = None;
        if parameters.mode == Mode::Tool {
            headers.insert(
                "x-anthropic-beta",
                HeaderValue::from_static(STRICT_TOOLS_BETA),
            );
            let mut candidates = capable(catalogue, parameters);
            candidates.retain(|endpoint| {
                provider
                    .as_ref()
                    .is_none_or(|routing| routing.allows(&endpoint.tag, catalogue))
            });
            // Forcing the call would rule out the endpoints that cannot do it, so all must be able
            // to.
            if !candidates.is_empty()
                && candidates
                    .iter()
                    .all(|endpoint| endpoint.supports_forced_tool())
            {
                tool_choice =
                    Some(json!({"type": "function", "function": {"name": request.output.name()}}));
            }
        }
        if request.is_retry {
            // An account's response cache would give the same bad reply back.
            headers.insert("x-openrouter-cache", HeaderValue::from_static("false"));
        }
        let extra = Extra {
            provider,
            plugins,
            reasoning: parameters.reasoning,
        };
        ChatRequest {
            request,
            tool_choice,
            prefers_newer_cap: false,
            marks_cache: parameters.caches_prompt,
            extra,
        }
        .write(headers)
    }
}
