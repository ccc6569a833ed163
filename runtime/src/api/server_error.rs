//! An error from OpenRouter or from a server like it, in any of the forms seen.

use serde_json::Value;

use super::json::Lazy;

pub(crate) struct ServerError {
    /// The HTTP status that the error stands for, which may differ from the one that it came with.
    pub code: Option<u16>,
    /// The names of its class, from whichever fields have one.
    pub classes: Vec<String>,
    pub message: String,
    /// The provider's own words.
    pub provider_reason: Option<String>,
    pub metadata: Value,
    pub is_json: bool,
}

impl ServerError {
    /// `text` is a whole body, or only its `error`.
    pub fn read(text: &str) -> Self {
        let body = Lazy::of(text).sketch();
        let outermost = if body.is_array() { &body[0] } else { &body };
        let error = if outermost["error"].is_object() { &outermost["error"] } else { outermost };
        let metadata = error["metadata"].clone();
        let code = [&error["code"], &error["http_status"]].into_iter().find_map(|code| match code {
            Value::String(digits) => digits.parse().ok(),
            number => number.as_u64()?.try_into().ok(),
        });
        let classes = [
            &metadata["error_type"],
            &error["error_type"],
            &error["type"],
            &error["code"],
            &metadata["reason"],
            &metadata["limit_source"],
        ];
        Self {
            code: code.filter(|code| (400..600).contains(code)),
            classes: classes.into_iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            message: innermost_message(error, 0).unwrap_or_default(),
            provider_reason: innermost_message(&metadata["raw"], 0),
            metadata,
            is_json: !body.is_null(),
        }
    }

    pub fn provider(&self) -> Option<&str> {
        self.metadata["provider_name"].as_str()
    }

    /// Whether it comes from a provider, and not from the router.
    pub fn is_upstream(&self) -> bool {
        self.message == "Provider returned error" || !self.metadata["raw"].is_null()
    }

    pub fn is_any(&self, classes: &[&str]) -> bool {
        self.classes.iter().any(|class| classes.contains(&&**class))
    }

    pub fn reason(&self) -> &str {
        self.provider_reason.as_deref().unwrap_or(&self.message)
    }

    /// `phrases` are in lower case.
    pub fn mentions(&self, phrases: &[&str]) -> bool {
        let words = format!(" {} {}", self.message, self.reason()).to_lowercase();
        phrases.iter().any(|phrase| words.contains(phrase))
    }
}

/// Providers nest JSON in strings, beside fields such as `failed_generation` that must stay out.
fn innermost_message(value: &Value, depth: usize) -> Option<String> {
    match value {
        _ if depth > 12 => None,
        Value::String(text) => {
            let nested = text.find(['{', '[']).map(|start| Lazy::of(&text[start..]).sketch());
            match nested.and_then(|nested| innermost_message(&nested, depth + 1)) {
                None if text.trim_start().starts_with(['{', '[', '<']) => None,
                message => message.or_else(|| Some(text.clone())),
            }
        }
        Value::Array(items) => innermost_message(items.first()?, depth + 1),
        Value::Object(fields) => {
            ["error", "message", "detail", "msg"].iter().find_map(|key| innermost_message(fields.get(*key)?, depth + 1))
        }
        _ => None,
    }
}
