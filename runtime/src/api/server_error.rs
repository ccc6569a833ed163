//! An error from any server, in any of the forms seen. Gateways wrap one error in another, often as text.

use std::sync::{Arc, LazyLock};

use regex::bytes::Regex;
use serde_json::Value;

use super::errors::echo;
use super::json::Lazy;

/// Each level of JSON inside a string is a copy, so this bounds the memory.
const MOST_NESTED_TEXTS: usize = 5;
/// What an error means is said at its start.
const MOST_REASON_BYTES: usize = 2 << 10;
const MOST_ECHO_BYTES: usize = 64 << 10;
const MOST_NAME_BYTES: usize = 100;

/// A field of an error that Python has printed, or whose JSON was cut short.
static PRINTED_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?-u)['"](message|msg|loc|param|code|type)['"]: ?(?:'([^']*)|"([^"]*)|[(\[]([^)\]]*))"#,
    )
    .expect("it is valid")
});

#[derive(Default)]
pub(crate) struct ServerError {
    /// The HTTP status that the error stands for, which may differ from the one that it came with.
    pub code: Option<u16>,
    /// The names of its class, from whichever fields have one.
    pub classes: Vec<String>,
    /// The parts of the request that it points to.
    pub parameters: Vec<String>,
    /// The innermost message, which is the provider's if a router passed one on.
    pub reason: String,
    /// The parts of the prompt or the reply that it sends back.
    pub echoes: Vec<String>,
    /// A wait such as `48s`.
    pub retry_delay: Option<String>,
    /// OpenRouter's additions.
    pub metadata: Value,
    pub is_json: bool,
    /// The message that holds the error names a provider.
    pub has_provider: bool,
    is_wrapped: bool,
    /// The texts of the prompt, in which each run of whitespace is one space.
    prompt: Vec<String>,
}

impl ServerError {
    /// `text` is a whole body, or only its `error`. It may repeat any part of `prompt`, with or without quotes.
    pub fn read(text: &str, prompt: &[Arc<str>]) -> Self {
        let mut body = Lazy::of(text).abridged();
        let prompt = prompt
            .iter()
            .map(|text| echo::evenly_spaced(text))
            .collect();
        let mut error = Self {
            is_json: !body.is_null(),
            prompt,
            ..Self::default()
        };
        let reason = if error.is_json {
            error.gather(&body, 0)
        } else {
            error.gather_text(text, 0)
        };
        error.reason = start(reason.unwrap_or_default().trim(), MOST_REASON_BYTES).to_owned();
        // The text may be a whole body, only its `error`, or a list with one body in it.
        let places = ["/error/metadata", "/metadata", "/0/error/metadata"];
        error.metadata = places
            .iter()
            .find_map(|place| body.pointer_mut(place).map(Value::take))
            .unwrap_or_default();
        error
    }

    pub fn provider(&self) -> Option<&str> {
        self.metadata["provider_name"].as_str()
    }

    /// Whether it comes from a provider, and not from the router.
    pub fn is_relayed(&self, is_router: bool) -> bool {
        let is_routers_limit = self.metadata["limit_source"]
            .as_str()
            .is_some_and(|name| name.starts_with("openrouter"));
        let is_named = is_router && (self.has_provider || self.provider().is_some());
        !is_routers_limit && (self.is_wrapped || is_named || !self.metadata["raw"].is_null())
    }

    /// The reason, without what it only repeats.
    pub fn own_words(&self) -> String {
        // JSON that is still in it is not an error, so it is a part of the request or the reply.
        let prose = self
            .reason
            .find("{\"")
            .map_or(&*self.reason, |json| &self.reason[..json]);
        self.without_echoes(prose)
    }

    fn without_echoes(&self, text: &str) -> String {
        echo::without(
            text,
            &self
                .echoes
                .iter()
                .chain(&self.prompt)
                .map(String::as_str)
                .collect::<Vec<_>>(),
        )
    }

    /// Whether the prompt has the start of `text`.
    fn is_from_prompt(&self, text: &str) -> bool {
        let opening = echo::evenly_spaced(start(text, MOST_NAME_BYTES));
        let opening = opening.find('}').map_or(&*opening, |end| &opening[..end]);
        self.prompt.iter().any(|text| text.contains(opening))
    }

    /// Takes note of all that `value` says, and gives its message. `depth` counts the strings around it.
    fn gather(&mut self, value: &Value, depth: usize) -> Option<String> {
        match value {
            Value::String(text) => self.gather_text(text, depth),
            // A validator lists every fault that it found.
            Value::Array(items) => {
                let mut messages: Vec<String> = items
                    .iter()
                    .filter_map(|item| self.gather(item, depth))
                    .collect();
                messages.dedup();
                (!messages.is_empty()).then(|| messages.join("; "))
            }
            Value::Object(_) => self.gather_object(value, depth),
            _ => None,
        }
    }

    fn gather_object(&mut self, object: &Value, depth: usize) -> Option<String> {
        let status = |key: &&str| match &object[key] {
            Value::String(digits) => digits.parse().ok(),
            number => number.as_u64()?.try_into().ok(),
        };
        let statuses = ["code", "http_status", "status_code", "status"]
            .iter()
            .filter_map(status);
        // The outermost status counts. Many servers use `code` for numbers of their own.
        self.code = self
            .code
            .or_else(|| { statuses }.find(|code| (400..600).contains(code)));
        for key in [
            "error_type",
            "type",
            "__type",
            "code",
            "status",
            "reason",
            "limit_source",
            "provider_code",
            "provider_error_code",
        ] {
            self.classes.extend(object[key].as_str().map(name));
        }
        let place = object["loc"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let place = place.map(name).collect::<Vec<_>>().join(".");
        self.parameters.extend(
            [&object["param"], &object["field"]]
                .into_iter()
                .filter_map(Value::as_str)
                .map(name),
        );
        ["input", "failed_generation", "flagged_input"]
            .iter()
            .for_each(|key| self.add_echoes(&object[key]));
        if let Some(delay) = object["retryDelay"].as_str() {
            self.retry_delay = Some(name(delay));
        }
        // OpenRouter puts these words around every error of a provider's.
        self.is_wrapped |= object["message"] == "Provider returned error";

        // Every one is read for its classes. The first with a message gives it.
        let keys = [
            "metadata",
            "raw",
            "error",
            "message",
            "detail",
            "msg",
            "errors",
            "details",
            "innererror",
            "fieldViolations",
        ];
        let message = keys
            .map(|key| self.gather(&object[key], depth))
            .into_iter()
            .flatten()
            .next();
        // A validator's message, such as "Extra inputs are not permitted", needs the field's name.
        if place.is_empty() {
            return message;
        }
        self.parameters.push(place.clone());
        message.map(|message| format!("{place}: {message}"))
    }

    fn gather_text(&mut self, text: &str, depth: usize) -> Option<String> {
        let text = text.trim();
        let opening = start(text, MOST_REASON_BYTES);
        // A page is mostly markup, and may show the whole request.
        if text.is_empty() || text.starts_with('<') || opening.to_lowercase().contains("<html") {
            return None;
        }
        // A gateway may put the error that it got after words of its own, as in `Error code: 400 -
        // {'error': ..}`.
        let structure = ["{\"", "{'", "{\n", "{\r", "{ ", "[{"]
            .iter()
            .filter_map(|mark| opening.find(mark))
            .min();
        let (lead_in, rest) = text.split_at(structure.unwrap_or(opening.len()));
        let (own_lead_in, _) = echo::split(lead_in);
        // LiteLLM and Bedrock put the class in front, as in `litellm.RateLimitError: …`.
        let is_class = |word: &&str| word.ends_with("Error") || word.ends_with("Exception");
        let classes = |text: &str| {
            text.split([' ', '.', ':', '(', ')'])
                .take(12)
                .filter(is_class)
                .map(name)
                .collect()
        };
        let named: Vec<String> = classes(own_lead_in);
        // Few errors name a class, so few need the search of the prompt.
        self.classes.extend(if named.is_empty() {
            named
        } else {
            classes(&self.without_echoes(own_lead_in))
        });

        // After words such as "cannot parse the output", JSON is the model's, even if it has a `message`.
        let introduces_echo = own_lead_in.len() < lead_in.len()
            || (structure.is_some() && !lead_in.is_empty() && self.is_from_prompt(rest))
            || ["pars", "output", "generat", "content:", "input:"]
                .iter()
                .any(|word| lead_in.to_lowercase().contains(word));
        if structure.is_some() && !introduces_echo && depth < MOST_NESTED_TEXTS {
            let nested = Lazy::at_start_of(rest).abridged();
            // What is not JSON may be a dictionary that Python has printed, or JSON that was cut
            // short.
            let message = if nested.is_null() {
                self.gather_printed(rest)
            } else {
                self.gather(&nested, depth + 1)
            };
            if message.is_some() || lead_in.is_empty() {
                return message;
            }
        }
        // No error was found inside the text, so it is itself the message, and any JSON in it is an
        // echo.
        let (own, echoed) = echo::split(opening);
        self.add_echo(echoed);
        self.add_echo(if structure.is_some() { rest } else { "" });
        Some(own.to_owned()).filter(|_| !lead_in.is_empty())
    }

    /// Reads `{'loc': ('body', 'stream'), 'msg': 'Not allowed', 'input': …}` as far as its echo.
    fn gather_printed(&mut self, text: &str) -> Option<String> {
        let (own, _) = echo::split(start(text, MOST_REASON_BYTES));
        let mut message = None;
        for field in PRINTED_FIELD.captures_iter(own.as_bytes()) {
            let value = String::from_utf8_lossy(field.iter().flatten().last()?.as_bytes());
            match &field[1] {
                b"message" | b"msg" => message = message.or(Some(value.into_owned())),
                b"loc" | b"param" => self.parameters.push(name(&value)),
                _ => self.classes.push(name(&value)),
            }
        }
        message
    }

    fn add_echoes(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.add_echo(text),
            Value::Array(items) => items.iter().for_each(|item| self.add_echoes(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.add_echoes(field)),
            _ => {}
        }
    }

    fn add_echo(&mut self, text: &str) {
        // The limit is for all echoes together.
        let room = MOST_ECHO_BYTES - self.echoes.iter().map(String::len).sum::<usize>();
        self.echoes
            .extend(Some(start(text, room).to_owned()).filter(|echo| !echo.is_empty()));
    }
}

fn start(text: &str, most_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(most_bytes)]
}

fn name(text: &str) -> String {
    start(text, MOST_NAME_BYTES).to_owned()
}
