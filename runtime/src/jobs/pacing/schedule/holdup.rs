//! Decides whether a limit or an outage is the server's or one input's, and how long the run waits.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::Schedule;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::call::signal::Holdup;
use crate::call::timing::later;
use crate::jobs::pacing::disruption::{Disruption, Pause};
use crate::jobs::pacing::ending::Ending;
use crate::jobs::pacing::queue::{CallId, Priority};

/// A failure pauses the run only once this many inputs have met it. With fewer, those inputs may be
/// the cause.
const FEWEST_CALLS_TO_PAUSE: usize = 3;
/// An input that is refused this often while others pass is too large for the limit.
const MOST_REFUSALS: u32 = 16;
/// After this many such refusals, the input no longer slows the others.
const REFUSALS_TO_SUSPECT: u32 = 3;

impl Schedule {
    /// Whether the run takes the call's last failure on itself.
    pub fn hold_up(&mut self, call: CallId, holdup: &Holdup, now: Instant) -> bool {
        // The user has said where to turn when this model fails, and that is better than waiting.
        let Some(state) = self.calls.get_mut(&call).filter(|_| !holdup.has_fallback) else {
            return false;
        };
        let Some((serial, ending)) = state.last_failure.take() else {
            return false;
        };
        // The call has used up its own attempts. If the requests just before and after its last one
        // did not fail, and a later one was answered, then the input is the cause of the silence.
        if ending.is_hang
            && self.last_answered > Some(serial)
            && !self.failures.has_streak(serial, 2)
        {
            return false;
        }
        // The call may have a provider left that asked for a shorter wait than the last one did.
        let hint = holdup
            .retry_after
            .min(ending.retry_after)
            .filter(|hint| !hint.is_zero());

        // The call was held up before, and a request that was sent since then has been answered. So
        // the server works, and yet this input has failed again.
        let has_failed_alone = state
            .held_at
            .replace(self.next_serial)
            .is_some_and(|at| self.last_answered >= Some(at));
        // Under a limit that refuses many in a row, any input may be unlucky several times.
        let is_limit_shared =
            ending.is_limit() && self.resting.len() >= 2 && self.failures.has_streak(serial, 2);
        state.lone_failures += u32::from(has_failed_alone && !is_limit_shared);
        // One such failure puts an input under suspicion. A rate limit refuses by chance, so there
        // it takes several.
        let is_suspect = !is_limit_shared
            && state.lone_failures
                >= if ending.is_limit() {
                    REFUSALS_TO_SUSPECT
                } else {
                    1
                };
        // The call's own pause doubles each time that it is held up.
        let rest = self
            .policy
            .first_pause()
            .saturating_mul(1 << state.holdups.min(16))
            .min(self.policy.longest_pause());
        // A hang takes so long to show that the run's patience may be over before a call's first one ends.
        let is_first_hang = ending.is_hang && state.holdups == 0;
        state.holdups += 1;
        let is_too_large = ending.is_limit() && state.lone_failures >= MOST_REFUSALS;
        // A fallback's limit need not bind the first model, which the other calls are asking.
        let is_account_limit =
            ending.is_limit() && hint.is_some() && !is_suspect && !state.is_on_fallback;
        self.resting.insert(call);

        let blank = || Disruption {
            since: now,
            ends_from: serial,
            affected_calls: BTreeSet::new(),
            pause: None,
        };
        let disruption = self.disruption.get_or_insert_with(blank);
        // An input under suspicion is no evidence that the server is down.
        disruption
            .affected_calls
            .extend((!is_suspect).then_some(call));
        let (affected_calls, lasted) = (
            disruption.affected_calls.len(),
            now.saturating_duration_since(disruption.since),
        );
        // The whole run pauses if the server says so, or if several inputs fail in a row.
        let is_shared = is_account_limit
            || (affected_calls >= FEWEST_CALLS_TO_PAUSE
                && self
                    .failures
                    .has_streak(serial, self.policy.streak_to_pause()));
        if ending.is_limit() && !is_suspect {
            self.throttle.handle_refusal(
                serial,
                self.next_serial,
                now.saturating_duration_since(holdup.sent),
            );
        }

        // A wait of hours, as for a daily limit, is not worth keeping the run open for.
        if let Some(hint) = hint.filter(|&hint| hint > self.policy.longest_hint()) {
            if is_shared {
                let why = format!("the server asks for a wait of {} s", hint.as_secs());
                self.give_up(&why, holdup.kind, &ending, Some(hint));
            }
            return false;
        }
        if is_shared || self.pause().is_some() {
            self.extend_pause(&ending, hint.filter(|_| is_shared), now);
        }
        // A failure of the input's own counts against its attempts, as it would outside a run.
        let is_own_fault =
            has_failed_alone || (affected_calls == 0 && ending.may_be_inputs_fault());
        if is_own_fault && !ending.is_limit() {
            return false;
        }

        let few = u32::try_from(affected_calls).unwrap_or(u32::MAX);
        // Too few inputs have met the failure to blame the server, and they have waited long
        // enough.
        let is_alone = (ending.may_be_inputs_fault() || affected_calls == 0)
            && !is_first_hang
            && lasted >= self.policy.patience_with(few);
        let mut own_error = None;
        if lasted >= self.policy.patience() && affected_calls > 0 {
            self.give_up(
                &format!("no request was answered for {} s", lasted.as_secs()),
                holdup.kind,
                &ending,
                hint,
            );
        } else if is_too_large || is_alone {
            let message = format!(
                "{}. This input failed each time, so check it, or try it again later.",
                ending.problem
            );
            own_error = Some(Error::new(holdup.kind, message).with_retry_after(hint));
        }
        let state = self.calls.entry(call).or_default();
        state.own_error = own_error;
        state.priority = Priority::Held;
        state.rests_until = Some(later(now, rest.max(hint.unwrap_or_default())));
        true
    }

    /// Begins the pause, or puts off its next probe by as long as it has lasted so far.
    fn extend_pause(&mut self, ending: &Ending, hint: Option<Duration>, now: Instant) {
        let (first, longest) = (self.policy.first_pause(), self.policy.longest_pause());
        self.asked_until = self.asked_until.max(later(now, hint.unwrap_or_default()));
        let Some(disruption) = &mut self.disruption else {
            return;
        };
        if disruption.pause.is_none() {
            // What was sent before the pause may still be answered, which proves nothing.
            disruption.ends_from = self.next_serial;
        }
        let blank = Pause {
            began: now,
            is_for_limit: false,
            next_probe: now,
            prober: None,
            probe_time: longest,
        };
        let pause = disruption.pause.get_or_insert(blank);
        pause.is_for_limit = ending.is_limit();
        // A limit refuses quickly, so a probe that stays open has most likely passed.
        pause.probe_time = if ending.is_limit() {
            (ending.elapsed * 4).clamp(first, longest)
        } else {
            longest
        };
        if pause.prober.is_none() || ending.is_limit() {
            // A window that was closed for a minute the last time will not open within a second now.
            let remembered = self
                .throttle
                .last_pause
                .filter(|_| ending.is_limit())
                .unwrap_or_default()
                / 4;
            let wait = now
                .saturating_duration_since(pause.began)
                .max(remembered)
                .clamp(first, longest);
            pause.next_probe = later(now, hint.unwrap_or(wait));
        }
    }

    fn give_up(&mut self, why: &str, kind: ErrorKind, last: &Ending, hint: Option<Duration>) {
        let message = format!(
            "the run stopped because {why}: {}. Run the remaining inputs later.",
            last.problem
        );
        self.stop
            .get_or_insert(Error::new(kind, message).with_retry_after(hint));
    }
}
