//! The one error type of calls.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::kind::ErrorKind;
use super::report::{Attempt, Report};
use crate::decode::{DecodeError, Violation};
use crate::schema::{ChoicesError, printable};

/// An error beneath ours, whose own message holds no key, address, prompt or value.
pub(crate) type Source = Arc<dyn std::error::Error + Send + Sync>;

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
    retry_after: Option<Duration>,
    source: Option<Source>,
    span: Option<Range<usize>>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Inner {
            kind,
            message: message.into(),
            report: Report::default(),
            violations: Vec::new(),
            partial: None,
            retry_after: None,
            source: None,
            span: None,
        }))
    }

    pub(crate) fn invalid_options(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidOptions, message)
    }

    pub(crate) fn with_report(mut self, report: Report, partial: Option<String>) -> Self {
        // The last attempt may have failed in another way, such as by a timeout. The violations of
        // an earlier one are then still what the user has to look at.
        let judged = report
            .attempts
            .iter()
            .rev()
            .find(|attempt| !attempt.violations.is_empty());
        self.0.violations = judged
            .map(|attempt| attempt.violations.clone())
            .unwrap_or_default();
        self.0.report = report;
        self.0.partial = partial;
        self
    }

    /// The same error, with what happened `earlier` in the same call at the start of its report.
    pub(crate) fn after(mut self, earlier: Report) -> Self {
        if let Some(Attempt {
            model,
            problem: Some(problem),
            ..
        }) = earlier.attempts.last()
        {
            self.0.message += &format!(
                " Before this fallback client, {} had failed: {problem}",
                printable(model, 120)
            );
        }
        self.0.report = std::mem::take(&mut self.0.report).after(earlier);
        self
    }

    pub(crate) fn with_source(mut self, source: Option<Source>) -> Self {
        self.0.source = source;
        self
    }

    pub(crate) fn with_retry_after(mut self, wait: Option<Duration>) -> Self {
        self.0.retry_after = wait;
        self
    }

    /// Puts `context` before the message.
    pub(crate) fn in_context(mut self, context: &str) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// `verdict` completes "these bytes of the document".
    pub(crate) fn in_document(mut self, span: Range<usize>, verdict: &str) -> Self {
        self.0.span = Some(span.clone());
        self.in_context(&format!("bytes {span:?} of the document {verdict}"))
    }

    /// The bytes of the document that it is about, if it comes from [`extract_all`](crate::Client::extract_all).
    pub fn span(&self) -> Option<Range<usize>> {
        self.0.span.clone()
    }

    /// The kind of the failure that decided the call.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// How long the server asked the client to wait, if that is why the call ended. A service can
    /// pass it on as its own `Retry-After`.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// Every attempt that was made, with its tokens and cost.
    pub fn report(&self) -> &Report {
        &self.0.report
    }

    /// What was wrong with the last reply that had violations.
    pub fn violations(&self) -> &[Violation] {
        &self.0.violations
    }

    /// The last text from the model, for a person to review. If the model said nothing, it is the
    /// body of the server's last error. It may hold text from the prompt.
    pub fn reply(&self) -> Option<&str> {
        let replies = || {
            self.0
                .report
                .attempts
                .iter()
                .rev()
                .filter(|attempt| !attempt.reply().is_empty())
        };
        replies()
            .find(|attempt| attempt.is_from_model)
            .or_else(|| replies().next())
            .map(|attempt| attempt.reply())
    }

    /// What had arrived of the last attempt's value, as well-formed JSON. It is not a valid value.
    ///
    /// A string or a list's item that was cut off is left out, so that it cannot pass for a whole one.
    pub fn partial(&self) -> Option<&str> {
        self.0.partial.as_deref()
    }
}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        let mut converted = Self::new(error.kind().into(), error.to_string());
        converted.0.violations = error.violations().to_vec();
        converted.with_source(Some(Arc::new(error)))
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

/// The source is a [`DecodeError`], a `reqwest::Error` without its URL, or an `io::Error` for a file.
/// A server's own words are never a source, because they may quote the prompt.
impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}
