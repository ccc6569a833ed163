//! Finds the rate that a server's limit allows, as a gap between requests.
//!
//! One gap serves for windows, token buckets and limits on concurrent requests alike. A refusal widens
//! it a little, and requests narrow it ever faster while none is refused. So a real limit refuses about
//! one request in eight, and refusals that come by chance leave the gap too narrow to matter.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::policy::Policy;

const WIDENING: f64 = 1.15;
/// The nth request since the last refusal narrows the gap by n times this share, and at most by half.
const NARROWING: f64 = 0.005;
const ANSWERS_KEPT: usize = 32;
/// Timers fire a little late. The next requests may make up for this much.
const TIMER_SLACK: Duration = Duration::from_millis(2);

pub(super) struct Throttle {
    gap: Duration,
    widest_gap: Duration,
    first_gap: Duration,
    last_sent: Instant,
    sent_since_refusal: u32,
    /// How long the last refusal took to come back.
    round_trip: Duration,
    /// Requests with a lower serial were out before the gap was last widened, and say nothing new.
    widened_at: u64,
    answers: VecDeque<Instant>,
    /// When the run last resumed, and how many requests have got past the limit since.
    cycle_start: Instant,
    cycle_passed: u32,
    /// How long the limit paused the run the last time.
    pub last_pause: Option<Duration>,
}

impl Throttle {
    pub fn new(policy: &Policy, now: Instant) -> Self {
        Self {
            gap: Duration::ZERO,
            widest_gap: policy.longest_pause() / 2,
            first_gap: policy.first_pause(),
            last_sent: now,
            sent_since_refusal: 0,
            round_trip: TIMER_SLACK,
            widened_at: 0,
            answers: VecDeque::new(),
            cycle_start: now,
            cycle_passed: 0,
            last_pause: None,
        }
    }

    pub fn opens_at(&self) -> Instant {
        self.last_sent + self.gap
    }

    pub fn handle_send(&mut self, now: Instant) {
        // Counting from when the request was due keeps late timers from lowering the rate.
        self.last_sent = self
            .opens_at()
            .max(now.checked_sub(TIMER_SLACK).unwrap_or(now))
            .min(now);
        self.cycle_passed = self.cycle_passed.saturating_add(1);
        self.sent_since_refusal = self.sent_since_refusal.saturating_add(1);
        // The rate must not run away before a refusal can come back, or the whole queue would be sent at once.
        let safe_share = (self.gap.div_duration_f64(self.round_trip) / 4.0).min(0.5);
        self.gap = self
            .gap
            .mul_f64(1.0 - (NARROWING * f64::from(self.sent_since_refusal)).min(safe_share));
    }

    pub fn handle_answer(&mut self, now: Instant) {
        self.answers.truncate(ANSWERS_KEPT - 1);
        self.answers.push_front(now);
    }

    /// The request `serial` was refused, and the next will be `next_serial`.
    pub fn handle_refusal(&mut self, serial: u64, next_serial: u64, round_trip: Duration) {
        self.round_trip = round_trip.clamp(TIMER_SLACK, self.first_gap.max(TIMER_SLACK));
        self.cycle_passed = self.cycle_passed.saturating_sub(1);
        self.sent_since_refusal = 0;
        if serial >= self.widened_at {
            self.widened_at = next_serial;
            // Half of the usual time between answers holds nothing back yet, and is near enough to grow from.
            self.gap = self
                .gap
                .max(self.usual_interval() / 2)
                .mul_f64(WIDENING)
                .min(self.widest_gap);
        }
    }

    /// The limit has let a request through at `resumed`, after a pause of this length.
    pub fn handle_resumption(&mut self, resumed: Instant, pause: Duration) {
        // If 20 requests passed in the 60 s since the run last resumed, the limit allows one every
        // 3 s.
        let measured =
            resumed.saturating_duration_since(self.cycle_start) / self.cycle_passed.max(1);
        // A single pause may have been a passing overload, which says nothing of the rate.
        self.gap = measured.min(if self.last_pause.is_some() {
            self.widest_gap
        } else {
            self.first_gap
        });
        self.last_pause = Some(pause);
        self.cycle_start = resumed;
        self.cycle_passed = 0;
        self.answers.clear();
    }

    /// The mean time between the latest answers.
    fn usual_interval(&self) -> Duration {
        let span = self
            .answers
            .front()
            .zip(self.answers.back())
            .map(|(newest, oldest)| *newest - *oldest);
        span.unwrap_or_default() / self.answers.len().max(1) as u32
    }
}
