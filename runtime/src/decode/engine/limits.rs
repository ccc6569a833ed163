//! Gives up on a reply that passes a limit of `DecodeOptions`. Unlike other failures, this is final.

use super::{Engine, Phase};
use crate::decode::parser::Stop;
use crate::decode::{DecodeError, DecodeErrorKind, DecodeOptions};

/// How far apart the checkpoints are, once a reply is longer than `max_prose`.
const CHECKPOINT_STEP: usize = 16 << 10;

impl Engine {
    /// Whether a reply of `len` bytes may be read.
    #[inline]
    pub fn admit(&mut self, len: usize) -> Result<(), DecodeError> {
        if len > self.parser.options.max_bytes || matches!(self.phase, Phase::Refused(_)) {
            let most = self.parser.options.max_bytes;
            return Err(self.refuse(DecodeErrorKind::TooLarge, || {
                format!("the reply is longer than {most} bytes, the limit `max_bytes`")
            }));
        }
        Ok(())
    }

    #[cold]
    pub(super) fn pass_checkpoints(&mut self, reply: &str) -> Result<(), DecodeError> {
        let most = self.parser.options.max_prose;
        while reply.len() > self.checkpoint {
            self.read(&reply[..reply.floor_char_boundary(self.checkpoint)], false)?;
            let draft_limit = self.surroundings.reasoning_end().saturating_add(most);
            if self.checkpoint < draft_limit {
                self.checkpoint = draft_limit;
            } else if let Some(error) = self.reason_to_give_up() {
                self.phase = Phase::Refused(error.clone());
                return Err(error);
            } else {
                self.checkpoint += CHECKPOINT_STEP;
            }
        }
        Ok(())
    }

    /// Why the reply fails, now that it has run on too long to be waited for as a draft.
    fn reason_to_give_up(&self) -> Option<DecodeError> {
        let most = self.parser.options.max_prose;
        let (kind, cause, violations) = match &self.failure {
            Some(failure) => (failure.kind(), failure.to_string(), Vec::new()),
            None if self.follows_other_schema() => (
                DecodeErrorKind::OtherSchema,
                "the reply follows another schema".into(),
                self.parser.violations.clone(),
            ),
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

    #[cold]
    fn refuse(&mut self, kind: DecodeErrorKind, summary: impl FnOnce() -> String) -> DecodeError {
        if let Phase::Refused(earlier) = &self.phase {
            return earlier.clone();
        }
        let error = DecodeError::new(kind, summary());
        self.phase = Phase::Refused(error.clone());
        error
    }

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
