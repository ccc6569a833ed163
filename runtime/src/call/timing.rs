//! How long each kind of silence may last.

use std::time::{Duration, Instant};

/// Before any output, a rival starts after this long, until the client knows the model's usual wait.
pub(super) const FIRST_RACE_DELAY: Duration = Duration::from_secs(20);
/// Once it does, a rival starts after this many times that wait, but no sooner than the shortest delay.
pub(super) const USUAL_WAITS_TO_RACE: u32 = 3;
pub(super) const SHORTEST_RACE_DELAY: Duration = Duration::from_secs(2);
/// After some output, a rival starts after this long.
pub(super) const PAUSE_RACE_DELAY: Duration = Duration::from_secs(30);
/// The oldest attempt keeps its place at least this long, since a slow model may be about to answer.
pub(super) const OLDEST_IS_KEPT_FOR: Duration = Duration::from_secs(60);
/// A rival that the budget or the run turned down is asked for again after this long.
pub(super) const RIVAL_RETRY: Duration = Duration::from_millis(500);

/// The longest wait for the usage that follows a finish reason.
pub(super) const USAGE_TIMEOUT: Duration = Duration::from_secs(5);
/// The longest wait for the body's end after its end mark. Only then can the connection be used again.
pub(super) const CLOSE_TIMEOUT: Duration = Duration::from_millis(100);

pub(crate) const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

/// `start + time`, or far enough off if that cannot be represented.
pub(crate) fn later(start: Instant, time: Duration) -> Instant {
    const TEN_YEARS: Duration = Duration::from_secs(10 * 365 * 86_400);
    start + time.min(TEN_YEARS)
}

/// The pause after `earlier_failures` passing failures and one more. `jitter` is from 0 to 1.
pub(crate) fn backoff(first: Duration, earlier_failures: usize, jitter: f64) -> Duration {
    first
        .saturating_mul(1 << earlier_failures.min(16))
        .min(LONGEST_BACKOFF)
        .mul_f64(0.5 + jitter / 2.0)
}
