//! The body of a chat request. It holds nothing that was not asked for, since each parameter
//! filters providers out.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value, json};

use super::message::Message;
use super::options::{Mode, PdfEngine, Reasoning};
use super::routing::Routing;
use super::{OutputSchema, prompt};

/// Without this, OpenRouter silently drops `strict` from a tool for Anthropic's models.
pub const STRICT_TOOLS_BETA: &str = "structured-outputs-2025-11-13";

/// Routing treats the two names of the token cap as separate capabilities.
pub const TOKEN_CAPS: [&str; 2] = ["max_tokens", "max_completion_tokens"];

/// Fields that the client has to control, each with the option that sets it.
pub const RESERVED: [(&str, &str); 13] = [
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
pub struct Parameters {
    pub mode: Mode,
    /// Sampling options and extra fields, under their own names.
    pub fields: Map<String, Value>,
    pub max_tokens: Option<u32>,
    pub reasoning: Option<Reasoning>,
    pub heals: bool,
    pub compresses: bool,
    pub pdf_engine: Option<PdfEngine>,
    pub other_plugins: Vec<Value>,
}

pub struct Request<'a> {
    pub model: &'a str,
    pub messages: &'a [&'a Message],
    pub output: &'a OutputSchema,
    pub parameters: &'a Parameters,
    /// `None` for a plain OpenAI-compatible server.
    pub routing: Option<Routing>,
    pub streams: bool,
    pub forces_tool: bool,
    pub token_cap: &'static str,
}

impl Parameters {
    /// The capabilities that an endpoint needs, apart from the token cap.
    pub fn capabilities(&self) -> Vec<&str> {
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
        let mode = match self.mode {
            Mode::JsonSchema => Some("structured_outputs"),
            Mode::Tool => Some("tools"),
            Mode::JsonObject => Some("response_format"),
            Mode::Prompt => None,
        };
        let fields = self.fields.keys().map(String::as_str).filter(|name| ROUTED.contains(name));
        mode.into_iter().chain(fields).chain(self.reasoning.map(|_| "reasoning")).collect()
    }

    /// An account can turn a plugin on unasked, so those that change the text are turned off by name.
    fn plugins(&self) -> Vec<Value> {
        let mut plugins = vec![
            json!({"id": "context-compression", "enabled": self.compresses}),
            json!({"id": "response-healing", "enabled": self.heals}),
        ];
        plugins.extend(self.pdf_engine.map(|engine| json!({"id": "file-parser", "pdf": {"engine": engine}})));
        plugins.extend(self.other_plugins.iter().cloned());
        plugins
    }
}

impl Request<'_> {
    pub fn to_bytes(&self) -> Vec<u8> {
        let size =
            self.messages.iter().map(|message| message.size()).sum::<usize>() + self.output.schema().len() + 1024;
        let mut body = Vec::with_capacity(size);
        serde_json::to_writer(&mut body, self).expect("a request has only string keys");
        body
    }
}

impl Serialize for Request<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { parameters, output, .. } = self;
        let mut body = serializer.serialize_map(None)?;
        body.serialize_entry("model", self.model)?;
        body.serialize_entry("messages", self.messages)?;
        match parameters.mode {
            Mode::JsonSchema => body.serialize_entry("response_format", &output.response_format())?,
            Mode::JsonObject => body.serialize_entry("response_format", &json!({"type": "json_object"}))?,
            Mode::Tool => body.serialize_entry("tools", &[output.tool(prompt::TOOL_DESCRIPTION)])?,
            Mode::Prompt => {}
        }
        if self.forces_tool {
            // With one tool the two mean the same, and llama.cpp knows only the word.
            let named = || json!({"type": "function", "function": {"name": output.name()}});
            body.serialize_entry("tool_choice", &if self.routing.is_some() { named() } else { json!("required") })?;
        }
        if self.streams {
            body.serialize_entry("stream", &true)?;
        }
        if let Some(tokens) = parameters.max_tokens {
            body.serialize_entry(self.token_cap, &tokens)?;
        }
        if let Some(routing) = &self.routing {
            body.serialize_entry("provider", routing)?;
            body.serialize_entry("plugins", &parameters.plugins())?;
            if let Some(reasoning) = &parameters.reasoning {
                body.serialize_entry("reasoning", reasoning)?;
            }
        } else {
            if self.streams {
                body.serialize_entry("stream_options", &json!({"include_usage": true}))?;
            }
            if let Some(effort) = parameters.reasoning.and_then(|reasoning| reasoning.effort) {
                body.serialize_entry("reasoning_effort", &effort)?;
            }
        }
        parameters.fields.iter().try_for_each(|(name, value)| body.serialize_entry(name, value))?;
        body.end()
    }
}
