//! A whole chat reply, or one event of a streamed one: they differ only in `message` and `delta`.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::api::json::Lazy;

pub(super) const MOST_UNKNOWN_FIELDS: usize = 4;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Envelope<'a> {
    pub id: Lazy<'a>,
    pub model: Lazy<'a>,
    pub provider: Lazy<'a>,
    pub system_fingerprint: Lazy<'a>,
    pub choices: Option<FirstChoice<'a>>,
    pub usage: Lazy<'a>,
    /// Groq may give the usage only in here.
    pub x_groq: Lazy<'a>,
    pub error: Lazy<'a>,
    /// A flat error has these in place of `error`.
    pub message: Lazy<'a>,
    pub detail: Lazy<'a>,
}

/// The choice with the index 0. Others belong to other answers, and are not kept.
#[derive(Default)]
pub(super) struct FirstChoice<'a>(pub Option<Choice<'a>>);

#[derive(Default)]
pub(super) struct Choice<'a> {
    index: Lazy<'a>,
    pub delta: Option<Turn<'a>>,
    pub message: Option<Turn<'a>>,
    pub finish_reason: Lazy<'a>,
    /// The provider's own word, which shows endings that a router's hides.
    pub native_finish_reason: Lazy<'a>,
    pub error: Lazy<'a>,
    pub unknown: UnknownFields<'a>,
}

#[derive(Default)]
pub(super) struct Turn<'a> {
    pub content: Lazy<'a>,
    pub refusal: Lazy<'a>,
    /// The same text comes under several names, so only the first counts.
    pub reasoning: Lazy<'a>,
    pub reasoning_details: Lazy<'a>,
    pub annotations: Lazy<'a>,
    pub tool_calls: Lazy<'a>,
    /// The form that a call had before there were tools.
    pub function_call: Lazy<'a>,
    pub unknown: UnknownFields<'a>,
}

/// The first few fields that are not blank and have no meaning for us. They may hold output all the same.
#[derive(Default)]
pub(super) struct UnknownFields<'a>(pub [Lazy<'a>; MOST_UNKNOWN_FIELDS]);

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> UnknownFields<'a> {
    fn add(&mut self, value: Lazy<'a>) {
        if !value.is_blank() {
            // The last place goes to the latest field, since output tends to follow its labels.
            let free = self.0.iter().position(|other| other.json().is_none());
            self.0[free.unwrap_or(self.0.len() - 1)] = value;
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct ToolCall<'a> {
    pub index: Lazy<'a>,
    pub id: Lazy<'a>,
    pub function: Option<Function<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Function<'a> {
    pub name: Lazy<'a>,
    pub arguments: Lazy<'a>,
}

/// An item of a list that stands for content, or of `reasoning_details`.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Chunk<'a> {
    pub r#type: Lazy<'a>,
    pub text: Lazy<'a>,
    pub summary: Lazy<'a>,
    pub refusal: Lazy<'a>,
    pub thinking: Lazy<'a>,
}

impl<'de: 'a, 'a> Deserialize<'de> for FirstChoice<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for FirstChoice<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of choices")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut choices: A) -> Result<Self, A::Error> {
        while let Some(choice) = choices.next_element::<Option<Choice<'a>>>()? {
            // Some servers leave the index out, or write it as a string.
            let is_first = |choice: &Choice<'_>| {
                choice
                    .index
                    .json()
                    .is_none_or(|index| index.trim_matches('"') == "0")
            };
            if self.0.is_none() && choice.as_ref().is_some_and(is_first) {
                self.0 = choice;
            }
        }
        Ok(self)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Choice<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Choice<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a choice")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some(Key(key)) = fields.next_key()? {
            match &*key {
                "index" => self.index = fields.next_value()?,
                "delta" => self.delta = fields.next_value()?,
                "message" => self.message = fields.next_value()?,
                "finish_reason" => self.finish_reason = fields.next_value()?,
                "native_finish_reason" => self.native_finish_reason = fields.next_value()?,
                "error" => self.error = fields.next_value()?,
                _ => self.unknown.add(fields.next_value()?),
            }
        }
        Ok(self)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Turn<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Turn<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a message")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some((Key(key), value)) = fields.next_entry::<Key<'de>, Lazy<'a>>()? {
            let place = match &*key {
                "content" => &mut self.content,
                "refusal" => &mut self.refusal,
                "reasoning" | "reasoning_content" | "reasoning_text" | "thinking" => {
                    &mut self.reasoning
                }
                "reasoning_details" => &mut self.reasoning_details,
                "annotations" => &mut self.annotations,
                "tool_calls" => &mut self.tool_calls,
                "function_call" => &mut self.function_call,
                // These label the output, and come in empty events too.
                "role" | "channel" | "index" => continue,
                _ => {
                    self.unknown.add(value);
                    continue;
                }
            };
            if place.is_blank() {
                *place = value;
            }
        }
        Ok(self)
    }
}
