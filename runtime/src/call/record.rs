//! Writes an attempt that has ended into the report.

use std::time::Instant;

use super::failure::Failure;
use super::open_attempt::OpenAttempt;
use super::report::{Attempt, MARK, Outcome, QuotingNames};
use super::setup::{Model, Setup};
use crate::decode::{DecodeError, DecodeErrorKind};

impl OpenAttempt {
    /// The attempt's entry in the report. `earlier` are the entries that the report has so far.
    pub fn record(
        &self,
        failure: Option<&Failure>,
        setup: &Setup,
        model: &Model,
        earlier: &[Attempt],
        now: Instant,
    ) -> Attempt {
        let transcript = &self.transcript;
        let secrets = &setup.secrets;
        let decode_error = failure.and_then(|failure| failure.decode_error.as_ref());
        // A follow-up sends an earlier reply back to the server, which may then quote that too.
        let replies = earlier
            .iter()
            .filter(|attempt| attempt.is_from_model)
            .map(Attempt::reply)
            .chain(transcript.reply());
        let private = secrets.private_texts(replies.clone());
        let is_quoting = |name: &Option<String>| {
            name.as_ref()
                .is_some_and(|name| secrets.is_quotation(name, &model.name, &private))
        };
        let without_key =
            |name: &Option<String>| name.as_deref().map(|name| secrets.without_key(name));
        let finish_reason = match &transcript.finish_reason {
            Some(word) if !is_usual(word) && is_quoting(&transcript.finish_reason) => {
                Some(MARK.into())
            }
            word => without_key(word),
        };
        let is_other_json = matches!(
            decode_error.map(DecodeError::kind),
            Some(DecodeErrorKind::WrongValues | DecodeErrorKind::OtherSchema)
        );
        Attempt {
            model: model.name.clone(),
            served_model: without_key(&transcript.model),
            provider: without_key(&transcript.provider).or_else(|| self.route.pinned.clone()),
            generation_id: without_key(&transcript.id),
            quoting: QuotingNames {
                served_model: is_quoting(&transcript.model),
                provider: is_quoting(&transcript.provider),
                generation_id: is_quoting(&transcript.id),
            },
            status: transcript.status,
            outcome: failure.map_or(Outcome::Accepted, |failure| Outcome::Failed(failure.kind)),
            problem: failure.map(|failure| secrets.describe(failure, replies)),
            violations: decode_error
                .map(|error| error.violations().to_vec())
                .unwrap_or_default(),
            repairs: transcript.decoder.repairs().to_vec(),
            elapsed: now.saturating_duration_since(self.sent),
            usage: transcript.usage,
            cost: transcript.cost,
            stored: None,
            reply: transcript.reply().map_or_else(
                || secrets.without_key(transcript.error_body()),
                str::to_owned,
            ),
            is_from_model: transcript.reply().is_some(),
            finish_reason,
            retry_after: failure.and_then(|failure| failure.retry_after),
            judged: transcript
                .corrections
                .is_some()
                .then(|| transcript.decoder.reply().to_owned()),
            is_json: failure.is_none() || is_other_json,
        }
    }
}

/// Whether `reason` is one of the usual finish reasons. Many prompts have the word "stop" too, and
/// the server has then not quoted them.
fn is_usual(reason: &str) -> bool {
    [
        "stop",
        "length",
        "error",
        "refusal",
        "tool_calls",
        "tool_use",
        "end_turn",
        "max_tokens",
        "content_filter",
    ]
    .iter()
    .any(|usual| usual.eq_ignore_ascii_case(reason))
}
