//! The options of a run, and the times that follow from them.

use std::time::Duration;

use crate::call::setup::Limits;
use crate::call::timing::LONGEST_BACKOFF;

#[derive(Clone, Copy)]
pub(crate) struct Policy {
    /// The most calls that may have attempts open.
    pub concurrency: usize,
    pub spend_cap: Option<f64>,
    pub assumed_cost: Option<f64>,
    pub limits: Limits,
}

impl Policy {
    /// The shortest pause. It is never zero, because pauses grow by doubling.
    pub(super) fn first_pause(&self) -> Duration {
        self.limits
            .backoff
            .clamp(Duration::from_millis(1), LONGEST_BACKOFF)
    }

    /// The longest pause between two probes: 30 s by default, and 1 s with the shortest `backoff`.
    pub(super) fn longest_pause(&self) -> Duration {
        (self.first_pause() * 60).clamp(Duration::from_secs(1), LONGEST_BACKOFF)
    }

    /// How long a run goes on without any answer: 15 minutes by default.
    pub(super) fn patience(&self) -> Duration {
        (self.first_pause() * 1_800).max(Duration::from_secs(10))
    }

    /// How long the run waits out a failure that an input can cause, when only `affected_calls` inputs
    /// have met it. The more inputs meet it, the likelier it is the server's.
    pub(super) fn patience_with(&self, affected_calls: u32) -> Duration {
        match affected_calls {
            // 75 s by default, which still outlasts an outage of a minute.
            ..=1 => self.first_pause() * 150,
            _ => self.patience() * affected_calls.min(8) / 8,
        }
    }

    /// The longest `Retry-After` that is waited for. A call by itself would wait up to its deadline.
    pub(super) fn longest_hint(&self) -> Duration {
        self.patience().max(self.limits.deadline)
    }

    /// How many requests in a row must fail to pause the run. A busy run meets short streaks by chance.
    pub(super) fn streak_to_pause(&self) -> usize {
        if self.concurrency > 16 { 5 } else { 3 }
    }
}
