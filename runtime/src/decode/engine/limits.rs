//! Gives up on a reply that passes a limit of `DecodeOptions`. Unlike other failures, this is final.

use super::{Engine, Phase};
use crate::decode::parser::Stop;
use crate::decode::{DecodeError, DecodeErrorKind, DecodeOptions};

/// How far apart the checkpoints are, once a reply is longer than `max_prose`.
const CHECKPOINT_STEP: usize = 16 << 10;

impl Engine {
    /// Fails if a reply of `len` bytes is too long, or if the reply has been refused already.
    #[inline]
    pub fn admit(&mut self, len: usize) -> Result<(), DecodeError> {
        // After an earlier refusal, `refuse` returns that error and not this one.
        if len > self.parser.options.max_bytes || matches!(self.phase, Phase::Refused(_)) {
            let most = self.parser.options.max_bytes;
            return Err(self.refuse(DecodeErrorKind::TooLarge, || {
                format!("the reply is longer than {most} bytes, the limit `max_bytes`")
            }));
        }
        Ok(())
    }

    /// Reads up to each checkpoint that `reply` has passed, and decides there whether to go on.
    #[cold]
    pub(super) fn pass_checkpoints(&mut self, reply: &str) -> Result<(), DecodeError> {
        let most = self.parser.options.max_prose;
        while reply.len() > self.checkpoint {
            // Reading stops at the checkpoint, so that a whole reply is judged on the same text as
            // a streamed one.
            self.read(&reply[..reply.floor_char_boundary(self.checkpoint)], false)?;
            let draft_limit = self.surroundings.reasoning_end().saturating_add(most);
            if self.checkpoint < draft_limit {
                // Reasoning has ended since the checkpoint was set, and the limit counts from
                // there.
                self.checkpoint = draft_limit;
            } else if let Some(error) = self.reason_to_give_up() {
                self.phase = Phase::Refused(error.clone());
                return Err(error);
            } else {
                // A long answer, or reasoning that the reply itself opened, may go on.
                self.checkpoint += CHECKPOINT_STEP;
            }
        }
        Ok(())
    }

    /// Why the reply fails, now that it is too long to wait for a `</think>` that would make it a
    /// draft. `None` if it is worth reading on.
    fn reason_to_give_up(&self) -> Option<DecodeError> {
        let most = self.parser.options.max_prose;
        let (kind, cause, violations) = match &self.failure {
            Some(failure) => (failure.kind(), failure.to_string(), Vec::new()),
            // For example `{"essay":"and so on and so on`, where the type has no field `essay`.
            None if self.follows_other_schema() => (
                DecodeErrorKind::OtherSchema,
                "the reply follows another schema".into(),
                self.parser.violations.clone(),
            ),
            // With `max_prose(0)`, a reply that has no prose at all must still pass.
            None if self.surroundings.prose_len() >= most.max(1) => (
                DecodeErrorKind::NotJson,
                "the reply has too much text outside an object".into(),
                Vec::new(),
            ),
            // Wrong values are read to the end, so that the model can be told of them all.
            None => return None,
        };
        let summary =
            format!("{cause}, and it runs on for more than {most} bytes, the limit `max_prose`");
        Some(DecodeError::new(kind, summary).with(violations))
    }

    /// Ends all reading. The first refusal is the one that every later call returns.
    #[cold]
    fn refuse(&mut self, kind: DecodeErrorKind, summary: impl FnOnce() -> String) -> DecodeError {
        if let Phase::Refused(earlier) = &self.phase {
            return earlier.clone();
        }
        let error = DecodeError::new(kind, summary());
        self.phase = Phase::Refused(error.clone());
        error
    }

    /// Refuses the reply for the limit at which the parser or the scanner has stopped.
    pub(super) fn refuse_for(&mut self, stop: Stop) -> DecodeError {
        let DecodeOptions {
            max_depth,
            max_whitespace,
            ..
        } = self.parser.options;
        match stop {
            Stop::TooDeep => self.refuse(DecodeErrorKind::TooDeep, || {
                format!("the reply nests deeper than {max_depth} levels, the limit `max_depth`")
            }),
            _ => self.refuse(DecodeErrorKind::EndlessWhitespace, || {
                format!(
                    "the reply has more than {max_whitespace} bytes of whitespace in a row, the limit `max_whitespace`"
                )
            }),
        }
    }
}
