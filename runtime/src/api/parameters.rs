//! The options that shape a request's body.

use serde_json::{Map, Value};

use super::openrouter::routing::Routing;
use super::options::{Mode, PdfEngine, Reasoning};

/// Fields that the client has to control, each with the option that sets it.
pub(crate) const RESERVED: [(&str, &str); 13] = [
    ("model", "model"),
    ("models", "fallback_models"),
    ("messages", "user_message"),
    ("stream", "stream_on_wire"),
    ("stream_options", "stream_on_wire"),
    ("response_format", "mode"),
    ("tools", "mode"),
    ("tool_choice", "mode"),
    ("provider", "routing"),
    ("n", "max_attempts"),
    ("reasoning", "reasoning"),
    ("max_tokens", "max_tokens"),
    ("max_completion_tokens", "max_tokens"),
];

#[derive(Clone, Default)]
pub(crate) struct Parameters {
    pub mode: Mode,
    /// Sampling options and extra fields, under OpenRouter's names for them.
    pub fields: Map<String, Value>,
    pub max_tokens: Option<u32>,
    pub reasoning: Option<Reasoning>,
    /// The user has turned streaming off.
    pub is_unstreamed: bool,
    /// The part of the prompt that comes before the input is to be cached.
    pub caches_prompt: bool,
    pub routing: Routing,
    pub heals: bool,
    pub compresses: bool,
    pub pdf_engine: Option<PdfEngine>,
    pub other_plugins: Vec<Value>,
}

impl Parameters {
    /// OpenRouter heals only a reply that is not streamed.
    pub fn streams(&self) -> bool {
        !self.is_unstreamed && !self.heals
    }

    /// Whether the user has asked for any reasoning.
    pub fn reasons(&self) -> bool {
        self.reasoning.is_some_and(Reasoning::is_on)
    }

    pub fn hides_reasoning(&self) -> bool {
        self.reasoning.is_some_and(|reasoning| reasoning.exclude)
    }

    /// Refuses the options that only OpenRouter has. `server` is what the client is for instead.
    pub fn refuse_router_options(&self, server: &str) -> Result<(), String> {
        let options = [
            (self.routing != Routing::new(), "`routing` and `pin` are"),
            (self.heals, "`response_healing` is"),
            (self.compresses, "`context_compression` is"),
            (self.pdf_engine.is_some(), "`pdf_engine` is"),
            (!self.other_plugins.is_empty(), "plugins are"),
        ];
        match options.into_iter().find(|(is_set, _)| *is_set) {
            Some((_, option)) => Err(format!(
                "{option} among OpenRouter's options, and this client is for {server}"
            )),
            None => Ok(()),
        }
    }
}

/// Why `extra_field` cannot set the field `name`.
pub(crate) fn controlled(name: &str, option: &str) -> String {
    format!("the client controls the field `{name}`: see the option `{option}`")
}

/// Chat completions take one stop sequence without a list around it, and other protocols do not.
pub(crate) fn as_list(value: &Value) -> Value {
    if value.is_string() {
        Value::Array(vec![value.clone()])
    } else {
        value.clone()
    }
}
