//! A whole chat reply, or one event of a streamed one: they differ only in `message` and `delta`.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// A field that is read only when needed, and counts as absent if it has an unforeseen type.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Lazy<'a>(#[serde(borrow)] Option<&'a RawValue>);

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Envelope<'a> {
    pub id: Lazy<'a>,
    pub model: Lazy<'a>,
    pub provider: Lazy<'a>,
    pub choices: Option<Vec<Choice<'a>>>,
    pub usage: Lazy<'a>,
    pub error: Lazy<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Choice<'a> {
    pub delta: Option<Turn<'a>>,
    pub message: Option<Turn<'a>>,
    pub finish_reason: Lazy<'a>,
    pub native_finish_reason: Lazy<'a>,
    pub error: Lazy<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Turn<'a> {
    content: Lazy<'a>,
    pub refusal: Lazy<'a>,
    reasoning: Lazy<'a>,
    reasoning_content: Lazy<'a>,
    pub reasoning_details: Lazy<'a>,
    pub annotations: Lazy<'a>,
    pub tool_calls: Option<Vec<ToolCall>>,
}

#[derive(Deserialize)]
pub struct ToolCall {
    pub index: Option<usize>,
    pub function: Option<Function>,
}

#[derive(Deserialize)]
pub struct Function {
    pub name: Option<String>,
    pub arguments: Option<String>,
}

/// The tokens of one attempt, or of several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens of input.
    pub prompt_tokens: u64,
    /// Tokens of output, with reasoning.
    pub completion_tokens: u64,
    /// Of the output, the tokens of reasoning.
    pub reasoning_tokens: u64,
    /// Of the input, the tokens that were read from a cache.
    pub cached_tokens: u64,
}

/// All of an event but its content. In a stream, most events differ in nothing else, and comparing
/// bytes is several times cheaper than parsing them again.
pub struct Template {
    before: String,
    after: String,
}

impl Template {
    /// `None` unless the content of `envelope`, which was read from `json`, is all that it brings.
    pub fn of(envelope: &Envelope<'_>, json: &str) -> Option<Self> {
        let [choice @ Choice { delta: Some(turn), .. }] = envelope.choices.as_deref()? else { return None };
        let of_choice =
            [envelope.usage, envelope.error, choice.error, choice.finish_reason, choice.native_finish_reason];
        let of_turn = [turn.refusal, turn.reasoning, turn.reasoning_content, turn.reasoning_details, turn.annotations];
        let is_bare = of_choice.iter().all(|field| field.0.is_none())
            && of_turn.iter().all(|field| field.is_blank())
            && turn.tool_calls.is_none();
        let content = turn.content.0.filter(|_| is_bare)?.get();
        let start = content.as_ptr().addr() - json.as_ptr().addr();
        Some(Self { before: json[..start].to_owned(), after: json[start + content.len()..].to_owned() })
    }

    /// The content of `json`, if that is one string and all else is as in the template.
    pub fn content<'a>(&self, json: &'a str) -> Option<Cow<'a, str>> {
        Lazy(serde_json::from_str(json.strip_prefix(&self.before)?.strip_suffix(&self.after)?).ok()?).text()
    }
}

impl<'a> Lazy<'a> {
    pub fn is_blank(self) -> bool {
        self.0.is_none_or(|json| matches!(json.get(), "\"\"" | "[]"))
    }

    /// The string, if it is one and not empty.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let json = self.0?.get();
        let plain = json.strip_prefix('"')?.strip_suffix('"')?;
        let text =
            if plain.contains('\\') { Cow::Owned(serde_json::from_str(json).ok()?) } else { Cow::Borrowed(plain) };
        (!text.is_empty()).then_some(text)
    }

    pub fn value(self) -> Option<Value> {
        serde_json::from_str(self.0?.get()).ok()
    }

    pub fn size(self) -> usize {
        self.0.map_or(0, |json| json.get().len())
    }
}

impl<'a> Turn<'a> {
    /// `None` if there is content that cannot be read, since to skip it would change the answer.
    pub fn content(&self) -> Option<Cow<'a, str>> {
        if self.content.is_blank() {
            return Some("".into());
        }
        self.content.text().or_else(|| {
            let parts = self.content.value()?;
            let texts =
                parts.as_array()?.iter().filter(|part| part["type"] == "text").map(|part| part["text"].as_str());
            texts.collect::<Option<String>>().map(Cow::Owned)
        })
    }

    /// The same text comes in several fields, so only the first counts.
    pub fn reasoning(&self) -> Option<Cow<'a, str>> {
        self.reasoning.text().or_else(|| self.reasoning_content.text()).or_else(|| {
            let details = self.reasoning_details.value()?;
            let texts =
                details.as_array()?.iter().filter_map(|detail| detail["text"].as_str().or(detail["summary"].as_str()));
            Some(texts.collect::<Cow<'_, str>>()).filter(|text| !text.is_empty())
        })
    }
}

impl Usage {
    pub(crate) fn read(usage: &Value) -> Option<Self> {
        Some(Self {
            prompt_tokens: usage["prompt_tokens"].as_u64()?,
            completion_tokens: usage["completion_tokens"].as_u64()?,
            reasoning_tokens: usage["completion_tokens_details"]["reasoning_tokens"].as_u64().unwrap_or(0),
            cached_tokens: usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0),
        })
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            prompt_tokens: self.prompt_tokens.saturating_add(other.prompt_tokens),
            completion_tokens: self.completion_tokens.saturating_add(other.completion_tokens),
            reasoning_tokens: self.reasoning_tokens.saturating_add(other.reasoning_tokens),
            cached_tokens: self.cached_tokens.saturating_add(other.cached_tokens),
        }
    }
}

/// With the user's own provider key, the provider bills apart from OpenRouter's fee.
pub fn cost(usage: &Value) -> Option<f64> {
    let upstream =
        if usage["is_byok"] == true { usage["cost_details"]["upstream_inference_cost"].as_f64()? } else { 0.0 };
    Some(usage["cost"].as_f64()? + upstream).filter(|cost| *cost >= 0.0)
}
