//! The driver's time, and how much of it the caller has taken.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::time::{Sleep, sleep_until};

/// If a timer is noticed later than this, nobody was polling the call. The provider may have gone
/// on meanwhile, so its bytes get this long again to come through.
const LATE_WAKE_UP_MARGIN: Duration = Duration::from_millis(250);

pub(super) struct Clock {
    /// The time when it was last read. Messages that are already at hand are read without a new look.
    pub now: Instant,
    timer: Option<Pin<Box<Sleep>>>,
    pub wake_at: Option<Instant>,
    /// The caller has been given an update since `now`.
    pub has_yielded: bool,
    /// The last wake-up was late. Only one in a row is forgiven, or a busy machine would never time out.
    was_late: bool,
}

impl Clock {
    pub fn new(now: Instant) -> Self {
        Self {
            now,
            timer: None,
            wake_at: None,
            has_yielded: false,
            was_late: false,
        }
    }

    /// Reads the time, and says how much of what has passed was the caller's and not the provider's.
    pub fn advance(&mut self) -> Duration {
        let before = std::mem::replace(&mut self.now, now());
        // The driver has not run since it gave an update, so all of the time was the caller's.
        if std::mem::take(&mut self.has_yielded) {
            return self.now.saturating_duration_since(before);
        }
        let Some(lateness) = self
            .wake_at
            .take()
            .and_then(|wake_at| self.now.checked_duration_since(wake_at))
        else {
            return Duration::ZERO;
        };
        self.was_late = lateness > LATE_WAKE_UP_MARGIN && !self.was_late;
        if self.was_late {
            lateness + LATE_WAKE_UP_MARGIN
        } else {
            Duration::ZERO
        }
    }

    pub fn poll_timer(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let Some(wake_at) = self.wake_at.map(tokio::time::Instant::from_std) else {
            return Poll::Pending;
        };
        let timer = self
            .timer
            .get_or_insert_with(|| Box::pin(sleep_until(wake_at)));
        // Each piece moves the wake-up later. Waking once too early is cheaper than resetting each time.
        if timer.is_elapsed() || wake_at < timer.deadline() {
            timer.as_mut().reset(wake_at);
        }
        timer.poll_unpin(context)
    }
}

/// tokio's clock, which a user's test can pause.
pub(super) fn now() -> Instant {
    tokio::time::Instant::now().into_std()
}
