//! What pacing needs to know of an attempt that has ended.

use std::time::Duration;

use crate::call::kind::ErrorKind;
use crate::call::report::{Attempt, Outcome, Usage};

#[derive(Clone, Default)]
pub(super) struct Ending {
    /// Why the attempt failed, or `None` if it gave the value.
    pub failure: Option<ErrorKind>,
    /// It ran out of time before the server had sent any of an answer.
    pub is_hang: bool,
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
    pub elapsed: Duration,
    pub usage: Option<Usage>,
    pub cost: Option<f64>,
    pub model: String,
    /// What went wrong, in words that are safe to log.
    pub problem: String,
}

impl Ending {
    pub fn of(attempt: &Attempt) -> Self {
        Self {
            failure: match attempt.outcome {
                Outcome::Accepted => None,
                Outcome::Failed(kind) => Some(kind),
            },
            is_hang: is_hang(attempt),
            status: attempt.status,
            retry_after: attempt.retry_after,
            elapsed: attempt.elapsed,
            usage: attempt.usage,
            cost: attempt.cost,
            model: attempt.model.clone(),
            problem: attempt
                .problem
                .as_deref()
                .unwrap_or_default()
                .trim_end_matches(['.', ' '])
                .to_owned(),
        }
    }

    /// Whether a model wrote something, which shows that the server works.
    pub fn is_answer(&self) -> bool {
        use ErrorKind::*;
        matches!(
            self.failure,
            None | Some(WrongValues | GaveUp | Refusal | TokenLimit | SchemaIgnored | Garbled)
        )
    }

    pub fn is_limit(&self) -> bool {
        self.failure == Some(ErrorKind::RateLimited)
    }

    pub fn is_limit_or_outage(&self) -> bool {
        use ErrorKind::*;
        self.is_hang || matches!(self.failure, Some(RateLimited | Unavailable | Connection))
    }

    /// An input can crash a server into a 500 or a broken stream, or keep a model silent for too long.
    /// A limit, a 503 or 529, or a failed connection speaks of the server itself.
    pub fn may_be_inputs_fault(&self) -> bool {
        self.is_hang || !self.is_limit() && !matches!(self.status, None | Some(503 | 529))
    }

    /// Whether the server reported its own error inside a response with status 200. Such a
    /// generation is not billed.
    pub fn is_error_inside_200(&self) -> bool {
        use ErrorKind::*;
        self.status == Some(200)
            && matches!(
                self.failure,
                Some(RateLimited | Unavailable | ProviderRejected)
            )
    }
}

fn is_hang(attempt: &Attempt) -> bool {
    let is_timeout = matches!(
        attempt.outcome,
        Outcome::Failed(ErrorKind::Stalled | ErrorKind::Deadline)
    );
    is_timeout && attempt.reply().trim().is_empty()
}
