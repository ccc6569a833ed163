//! The record of a call.

use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::kind::ErrorKind;
use crate::decode::{Change, Repair, SourceSpan, Violation};

/// What logs show in place of text from the prompt or a reply.
pub(super) const MARK: &str = "[…]";

/// A valid value, together with the record of the attempts that it took.
#[derive(Clone, Debug, Serialize)]
pub struct Extracted<T> {
    /// The value.
    pub value: T,
    /// Every attempt; the last is the one that gave the value.
    pub report: Report,
}

/// Every attempt of one call.
///
/// `Debug` shows no replies or values. Serialising it gives everything.
#[derive(Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// One for each request, in the order in which they ended.
    pub attempts: Vec<Attempt>,
    /// The values that differ between the first reply that had wrong values and the accepted one.
    pub changes: Vec<Change>,
    /// Where each `verbatim` value and each quote of the accepted reply lies in the source.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<SourceSpan>,
    /// What went wrong with the store, such as a damaged entry or a full disk. The value is good all the same.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub store_problems: Vec<String>,
    /// The whole answer, if the last attempt only corrected some of its rows.
    #[serde(skip)]
    pub(super) mended: Option<String>,
}

/// One request and what came of it.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Attempt {
    /// The model that was asked for.
    pub model: String,
    /// The model that ran, which may have a dated name.
    pub served_model: Option<String>,
    /// The provider's display name, or the slug that was pinned if the reply named none. Like the
    /// served model and the ID, it is what the server sent. `Debug` hides any of the three that
    /// repeats the prompt or a reply.
    pub provider: Option<String>,
    /// The server's ID for this attempt, which [`Client::generation`](crate::Client::generation)
    /// takes.
    pub generation_id: Option<String>,
    /// The HTTP status, if one came.
    pub status: Option<u16>,
    /// Whether it gave the value.
    pub outcome: Outcome,
    /// What went wrong, in words that are safe to log.
    pub problem: Option<String>,
    /// Where the reply broke the schema.
    pub violations: Vec<Violation>,
    /// The repairs that the decoder made to the reply.
    pub repairs: Vec<Repair>,
    /// The time from sending the request to the attempt's end. It is serialised as seconds.
    #[serde(serialize_with = "seconds")]
    pub elapsed: Duration,
    /// The tokens, if the server said.
    pub usage: Option<Usage>,
    /// The cost in US dollars. `None` means that it is unknown, and not that the attempt was free:
    /// a stream that is closed early never gives its cost.
    pub cost: Option<f64>,
    /// It is set if the reply came from a store. Nothing was sent then, so `cost` is zero and `usage` is `None`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored: Option<Stored>,
    pub(super) reply: String,
    /// What was judged, if that is not `reply`. Corrections are judged within the value that they mend.
    #[serde(skip)]
    pub(super) judged: Option<String>,
    #[serde(skip)]
    pub(super) is_from_model: bool,
    /// The server's own word for how the reply ended.
    #[serde(skip)]
    pub(crate) finish_reason: Option<String>,
    #[serde(skip)]
    pub(crate) retry_after: Option<Duration>,
    /// The reply was JSON, of whatever shape.
    #[serde(skip)]
    pub(crate) is_json: bool,
    #[serde(skip)]
    pub(super) quoting: QuotingNames,
}

/// Which of the names that a server gave repeat the prompt or a reply, and so must stay out of logs.
///
/// The public fields keep such a name, because it may be the true one: a prompt can mention Google
/// while Google serves it.
#[derive(Clone, Copy)]
pub(super) struct QuotingNames {
    pub served_model: bool,
    pub provider: bool,
    pub generation_id: bool,
}

/// The names that a server gave, with a mark in place of any that repeats the prompt or a reply.
pub(crate) struct LoggableNames<'a> {
    pub served_model: Option<&'a str>,
    pub provider: Option<&'a str>,
    pub generation_id: Option<&'a str>,
}

/// What the call that made a stored reply took, over all its attempts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stored {
    /// US dollars, if they were known.
    pub cost: Option<f64>,
    /// The tokens.
    pub usage: Usage,
    /// The time that the attempts took. It is serialised as seconds.
    #[serde(serialize_with = "seconds")]
    pub elapsed: Duration,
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

impl Usage {
    /// These tokens of input and of output, with none cached and none of reasoning.
    pub fn new(prompt_tokens: u64, completion_tokens: u64) -> Self {
        Self {
            prompt_tokens,
            completion_tokens,
            ..Self::default()
        }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            prompt_tokens: self.prompt_tokens.saturating_add(other.prompt_tokens),
            completion_tokens: self
                .completion_tokens
                .saturating_add(other.completion_tokens),
            reasoning_tokens: self.reasoning_tokens.saturating_add(other.reasoning_tokens),
            cached_tokens: self.cached_tokens.saturating_add(other.cached_tokens),
        }
    }
}

/// What came of an [`Attempt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It gave the value.
    Accepted,
    /// It gave no value, for this cause.
    Failed(ErrorKind),
}

/// Leaves out the reply, and the violations, whose safe form is in `problem`.
impl fmt::Debug for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.loggable_names();
        f.debug_struct("Attempt")
            .field("model", &self.model)
            .field("provider", &names.provider)
            .field("generation_id", &names.generation_id)
            .field("status", &self.status)
            .field("outcome", &self.outcome)
            .field("problem", &self.problem)
            .field("repairs", &self.repairs)
            .field("elapsed", &self.elapsed)
            .field("usage", &self.usage)
            .field("cost", &self.cost)
            .field("stored", &self.stored)
            .finish_non_exhaustive()
    }
}

pub(crate) fn seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_secs_f64())
}

impl Attempt {
    /// The model's text as it came, or the body of an error.
    pub fn reply(&self) -> &str {
        &self.reply
    }

    /// The names in the form that messages, `Debug` and traces show.
    pub(crate) fn loggable_names(&self) -> LoggableNames<'_> {
        fn loggable(name: Option<&str>, is_quoting: bool) -> Option<&str> {
            name.map(|name| if is_quoting { MARK } else { name })
        }
        LoggableNames {
            served_model: loggable(self.served_model.as_deref(), self.quoting.served_model),
            provider: loggable(self.provider.as_deref(), self.quoting.provider),
            generation_id: loggable(self.generation_id.as_deref(), self.quoting.generation_id),
        }
    }

    /// The text that the attempt's verdict is about.
    pub(crate) fn whole_reply(&self) -> &str {
        self.judged.as_deref().unwrap_or(&self.reply)
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report")
            .field("attempts", &self.attempts)
            .field("changes", &self.changes)
            .field("spans", &self.spans)
            .field("store_problems", &self.store_problems)
            .finish_non_exhaustive()
    }
}

impl Report {
    /// The accepted reply as the model wrote it, with any rows that it corrected in their places.
    pub fn answer(&self) -> Option<&str> {
        let accepted = self
            .attempts
            .last()
            .filter(|attempt| attempt.outcome == Outcome::Accepted)?;
        Some(self.mended.as_deref().unwrap_or(accepted.reply()))
    }

    /// Whether the value came from a store, so that nothing was sent or paid.
    pub fn is_stored(&self) -> bool {
        self.attempts
            .last()
            .is_some_and(|attempt| attempt.stored.is_some())
    }

    /// The same report, with what happened `earlier` in the same call before it.
    pub(crate) fn after(mut self, earlier: Self) -> Self {
        self.attempts.splice(..0, earlier.attempts);
        self.store_problems.splice(..0, earlier.store_problems);
        self
    }

    /// The provider of the last attempt.
    pub fn provider(&self) -> Option<&str> {
        self.attempts.last()?.provider.as_deref()
    }

    /// The tokens of the attempts that reported theirs.
    pub fn usage(&self) -> Usage {
        self.attempts
            .iter()
            .filter_map(|attempt| attempt.usage)
            .fold(Usage::default(), Usage::plus)
    }

    /// US dollars for all attempts, or `None` if the cost of any is unknown.
    pub fn cost(&self) -> Option<f64> {
        self.attempts
            .iter()
            .try_fold(0.0, |sum, attempt| Some(sum + attempt.cost?))
    }

    /// The US dollars of the attempts whose cost is known. The call has cost at least this much.
    pub fn known_cost(&self) -> f64 {
        self.attempts
            .iter()
            .filter_map(|attempt| attempt.cost)
            .fold(0.0, |sum, cost| sum + cost)
    }
}
