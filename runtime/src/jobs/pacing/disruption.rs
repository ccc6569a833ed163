//! A stretch of limits or outages with no answer after it, and the pause that it leads to.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::queue::CallId;

/// Failures further back than this many are of no use in finding a streak.
const FAILURES_KEPT: usize = 4_096;

pub(super) struct Disruption {
    pub since: Instant,
    /// An answer to the request with this serial, or to a later one, ends the disruption.
    pub ends_from: u64,
    /// The calls that have met it, but for those that fail while others succeed.
    pub affected_calls: BTreeSet<CallId>,
    pub pause: Option<Pause>,
}

pub(super) struct Pause {
    pub began: Instant,
    pub is_for_limit: bool,
    pub next_probe: Instant,
    /// The call that has the latest probe open.
    pub prober: Option<CallId>,
    /// How long a probe is left by itself before another follows.
    pub probe_time: Duration,
}

/// The serials of the requests that met a limit or an outage.
///
/// Streaks go by the order of sending. Failures come back sooner than answers, so in the order of
/// arrival even one failure in ten would look like an outage.
#[derive(Default)]
pub(super) struct Failures(BTreeSet<u64>);

impl Failures {
    pub fn add(&mut self, serial: u64) {
        self.0.insert(serial);
        if self.0.len() > FAILURES_KEPT {
            self.0.pop_first();
        }
    }

    /// Whether `serial` is one of `length` requests in a row that all failed.
    pub fn has_streak(&self, serial: u64, length: usize) -> bool {
        let has_failed = |serial: &u64| self.0.contains(serial);
        let before = (0..serial)
            .rev()
            .take(length)
            .take_while(has_failed)
            .count();
        before + (serial..).take(length).take_while(has_failed).count() >= length
    }
}
