//! The one error type of calls.

use std::fmt;

use serde::Serialize;

use super::Report;
use crate::{ChoicesError, DecodeError, DecodeErrorKind, Violation};

/// Why a call gave no value.
///
/// The message names the cause, the provider, its reason and the remedy. Neither it nor `Debug`
/// shows the key, the prompt or the reply's values. Methods give the reply and the violations in full.
#[derive(Clone)]
pub struct Error(Box<Inner>);

#[derive(Clone)]
struct Inner {
    kind: ErrorKind,
    message: String,
    report: Report,
    violations: Vec<Violation>,
    partial: Option<String>,
}

/// The cause of an [`Error`], or of one failed attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no key for OpenRouter.
    MissingKey,
    /// An option, the base URL or the choices are wrong. Nothing was sent.
    InvalidOptions,
    /// The input is empty, or an attachment cannot be read. Nothing was sent.
    InvalidInput,
    /// The key was refused.
    BadKey,
    /// The account or the key has no credit left.
    NoCredit,
    /// There is no such model.
    UnknownModel,
    /// No endpoint meets the request's parameters and routing rules.
    NoEndpoint,
    /// The prompt is too long for the model.
    ContextTooLong,
    /// The server refused the request itself.
    BadRequest,
    /// Moderation, a guardrail or a regional rule blocked the request.
    Blocked,
    /// A provider refused the request, most often for its schema.
    ProviderRejected,
    /// Too many requests.
    RateLimited,
    /// The server or a provider failed.
    Unavailable,
    /// The connection failed, or ended before the reply did.
    Connection,
    /// The reply did not begin, stopped, or went on with nothing but whitespace.
    Stalled,
    /// The call's time ran out.
    Deadline,
    /// The model declined to answer.
    Refusal,
    /// The reply was cut off by the token limit.
    TokenLimit,
    /// The reply had no content.
    EmptyReply,
    /// The reply was JSON for another schema.
    SchemaIgnored,
    /// The reply was prose, broken or unfinished JSON, or two different objects.
    Garbled,
    /// The reply passed a limit on size or depth.
    ReplyTooLarge,
    /// The reply had the right shape, and wrong values.
    WrongValues,
    /// A validator gave up.
    GaveUp,
    /// A retry did not repeat the items that had been delivered.
    ItemsChanged,
    /// A bulk run reached its spend cap.
    SpendCap,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Inner {
            kind,
            message: message.into(),
            report: Report::default(),
            violations: Vec::new(),
            partial: None,
        }))
    }

    pub(crate) fn invalid_options(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidOptions, message)
    }

    pub(crate) fn with_report(mut self, report: Report, partial: Option<String>) -> Self {
        let judged = report.attempts.iter().rev().find(|attempt| !attempt.violations.is_empty());
        self.0.violations = judged.map(|attempt| attempt.violations.clone()).unwrap_or_default();
        (self.0.report, self.0.partial) = (report, partial);
        self
    }

    /// The cause, to match on.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Every attempt that was made, with its tokens and cost.
    pub fn report(&self) -> &Report {
        &self.0.report
    }

    /// What was wrong with the last reply that had violations.
    pub fn violations(&self) -> &[Violation] {
        &self.0.violations
    }

    /// The last text from the model, for a person to review, or else the last error's body.
    pub fn reply(&self) -> Option<&str> {
        let replies = || self.0.report.attempts.iter().rev().filter(|attempt| !attempt.reply().is_empty());
        replies().find(|attempt| attempt.is_from_model).or_else(|| replies().next()).map(|attempt| attempt.reply())
    }

    /// What had arrived of the last attempt's value, as well-formed JSON. It is not a valid value.
    ///
    /// A string or a list's item that was cut off is left out, so that it cannot pass for a whole one.
    pub fn partial(&self) -> Option<&str> {
        self.0.partial.as_deref()
    }
}

impl From<DecodeErrorKind> for ErrorKind {
    fn from(kind: DecodeErrorKind) -> Self {
        match kind {
            DecodeErrorKind::Empty => Self::EmptyReply,
            DecodeErrorKind::NotJson | DecodeErrorKind::CutOff | DecodeErrorKind::Conflicting => Self::Garbled,
            DecodeErrorKind::OtherSchema => Self::SchemaIgnored,
            DecodeErrorKind::WrongValues => Self::WrongValues,
            DecodeErrorKind::TooLarge | DecodeErrorKind::TooDeep => Self::ReplyTooLarge,
            DecodeErrorKind::EndlessWhitespace => Self::Stalled,
            DecodeErrorKind::MissingChoices => Self::InvalidOptions,
        }
    }
}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        let mut converted = Self::new(error.kind().into(), error.to_string());
        converted.0.violations = error.violations().to_vec();
        converted
    }
}

impl From<ChoicesError> for Error {
    fn from(error: ChoicesError) -> Self {
        Self::invalid_options(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// Readable, because this is what `main` prints when it returns one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}
