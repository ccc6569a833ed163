//! Limits and switches for decoding.

use std::sync::Arc;

use super::cut_numbers::LongNumbers;
use crate::schema::Choices;
use crate::source::Source;

/// How a reply is decoded.
///
/// ```
/// use strictly::{DecodeOptions, parse_with};
///
/// let exact = DecodeOptions::new().repairs(false);
/// assert!(parse_with::<u8>(r#"{"value":"7"}"#, &exact).is_err());
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct DecodeOptions {
    pub(crate) repairs: bool,
    pub(crate) max_bytes: usize,
    pub(crate) max_depth: usize,
    pub(crate) max_whitespace: usize,
    pub(crate) max_prose: usize,
    pub(crate) max_violations: usize,
    pub(crate) choices: Choices,
    pub(crate) source: Option<Arc<Source>>,
    /// Where the source begins in the user's document, if it is only a piece of that.
    pub(crate) source_offset: usize,
    /// Nothing is looked for in a source. It is for values that users give, and never for a model's reply.
    pub(crate) trusts_ties: bool,
    /// Only a call knows the input and the server, and so can set this.
    pub(crate) long_numbers: Option<Arc<LongNumbers>>,
}

impl DecodeOptions {
    /// Repairs on, and the default limits.
    pub fn new() -> Self {
        Self {
            repairs: true,
            max_bytes: 16 << 20,
            max_depth: 128,
            max_whitespace: 4 << 10,
            max_prose: 128 << 10,
            max_violations: 100,
            choices: Choices::new(),
            source: None,
            source_offset: 0,
            trusts_ties: false,
            long_numbers: None,
        }
    }

    /// Whether to make the repairs that lose nothing and guess nothing. On by default.
    pub fn repairs(self, repairs: bool) -> Self {
        Self { repairs, ..self }
    }

    /// The longest reply: 16 MiB by default, and 256 MiB at most.
    pub fn max_bytes(self, bytes: usize) -> Self {
        // The tree holds 32-bit offsets, and unescaping can store a byte several times.
        Self {
            max_bytes: bytes.min(256 << 20),
            ..self
        }
    }

    /// The deepest nesting of objects and lists: 128 by default.
    ///
    /// serde builds a value by recursion, so a much higher limit needs a larger stack.
    pub fn max_depth(self, levels: usize) -> Self {
        Self {
            max_depth: levels,
            ..self
        }
    }

    /// The longest run of whitespace outside strings: 4 KiB by default.
    pub fn max_whitespace(self, bytes: usize) -> Self {
        Self {
            max_whitespace: bytes,
            ..self
        }
    }

    /// How far text that is no answer is read: 128 KiB by default.
    ///
    /// Prose or a foreign object may turn out to be reasoning whose opening mark was in the prompt, so it
    /// is read this far in case a closing mark comes. Reasoning that the reply itself opens does not count.
    pub fn max_prose(self, bytes: usize) -> Self {
        Self {
            max_prose: bytes,
            ..self
        }
    }

    /// How many violations to describe: 100 by default, and at least one.
    pub fn max_violations(self, count: usize) -> Self {
        Self {
            max_violations: count.max(1),
            ..self
        }
    }

    /// The labels for fields with `#[strictly(choices = "..")]`.
    pub fn choices(self, choices: &Choices) -> Self {
        Self {
            choices: choices.clone(),
            ..self
        }
    }

    /// The text in which `verbatim` values and the quotes of [`Cited`](crate::Cited) values must be: at most
    /// 64 MiB. Spans count its bytes. It is prepared for searching once, so keep the options for further replies.
    pub fn source(self, text: &str) -> Self {
        self.with_source(Some(text.into()))
    }

    pub(crate) fn with_source(self, text: Option<Arc<str>>) -> Self {
        Self {
            source: text.map(|text| Arc::new(Source::new(text))),
            ..self
        }
    }
}

impl Default for DecodeOptions {
    fn default() -> Self {
        Self::new()
    }
}
