//! Options with a fixed set of values.

use serde::Serialize;

/// How the model is told the schema. Replies are validated alike in every mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// A strict schema for the reply, such as `response_format`.
    #[default]
    JsonSchema,
    /// A strict tool, whose call is forced only if every endpoint that may serve it allows that.
    Tool,
    /// `json_object`, with the fields listed in the prompt. Anthropic has no such mode.
    JsonObject,
    /// Only the list of fields in the prompt.
    Prompt,
}

/// How much a model reasons before it answers.
///
/// ```
/// use strictly::{Effort, Reasoning};
///
/// assert_ne!(Reasoning::effort(Effort::Low).hidden(), Reasoning::effort(Effort::Low));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[must_use]
pub struct Reasoning {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) effort: Option<Effort>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) enabled: Option<bool>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) exclude: bool,
}

impl Reasoning {
    const UNSET: Self = Self {
        effort: None,
        max_tokens: None,
        enabled: None,
        exclude: false,
    };

    /// Turns reasoning on with the model's defaults, or off. For OpenAI's protocol it is an error,
    /// so give an effort there.
    pub fn enabled(enabled: bool) -> Self {
        Self {
            enabled: Some(enabled),
            ..Self::UNSET
        }
    }

    /// Asks for a level of effort. Anthropic, Gemini and Ollama each lack a level or two, which is
    /// then an error.
    pub fn effort(effort: Effort) -> Self {
        Self {
            effort: Some(effort),
            ..Self::UNSET
        }
    }

    /// Lets the model reason for this many tokens. It is an error for OpenAI's protocol and for
    /// Ollama.
    pub fn budget(tokens: u32) -> Self {
        Self {
            max_tokens: Some(tokens),
            ..Self::UNSET
        }
    }

    /// Leaves the reasoning's text out of the reply. Silence is then normal, so the default
    /// first-token timeout does not apply.
    pub fn hidden(self) -> Self {
        Self {
            exclude: true,
            ..self
        }
    }

    pub(crate) fn is_on(self) -> bool {
        self.enabled != Some(false)
            && self.effort != Some(Effort::None)
            && self.max_tokens != Some(0)
    }

    /// The part of `tokens` that its effort stands for.
    pub(crate) fn share_of(self, tokens: u32) -> u32 {
        let percent = match self.effort.unwrap_or(Effort::Medium) {
            Effort::None => 0,
            Effort::Minimal => 10,
            Effort::Low => 20,
            Effort::Medium => 50,
            Effort::High => 80,
            Effort::XHigh | Effort::Max => 95,
        };
        tokens / 100 * percent
    }
}

/// A level of [`Reasoning`], from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effort {
    /// No reasoning.
    None,
    /// About 10% of the token cap.
    Minimal,
    /// About 20%.
    Low,
    /// About 50%.
    Medium,
    /// About 80%.
    High,
    /// About 95%.
    XHigh,
    /// The most that the model has.
    Max,
}

/// What turns a PDF into something that the model reads.
///
/// Unless one is chosen, OpenRouter uses the model's own reader if it has one, and else the paid OCR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PdfEngine {
    /// The model's own reader.
    Native,
    /// OCR, which is paid by the page.
    MistralOcr,
    /// Free extraction of the text.
    CloudflareAi,
}
