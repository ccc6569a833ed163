//! Which call of a run may send, and what a limit or an outage means for the others.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::{Duration, Instant};

use super::budget::Budget;
use super::disruption::{Disruption, Failures, Pause};
use super::ending::Ending;
use super::policy::Policy;
use super::queue::{CallId, Place, Priority, Queue};
use super::throttle::Throttle;
use super::totals::Totals;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::call::signal::Holdup;
use crate::call::timing::later;

/// A failure pauses the run only once this many inputs have met it. With fewer, those inputs may be
/// the cause.
const FEWEST_CALLS_TO_PAUSE: usize = 3;
/// An input that is refused this often while others pass is too large for the limit.
const MOST_REFUSALS: u32 = 16;
/// After this many such refusals, the input no longer slows the others.
const REFUSALS_TO_SUSPECT: u32 = 3;
const MOST_SPARE_CALLS: usize = 64;

pub(super) enum Admission {
    Go,
    /// Ask again at this time, or on becoming [`Schedule::head`].
    Wait(Option<Instant>),
    Refused(Error),
}

pub(super) struct Schedule {
    policy: Policy,
    calls: HashMap<CallId, CallState>,
    queue: Queue,
    budget: Budget,
    throttle: Throttle,
    failures: Failures,
    disruption: Option<Disruption>,
    /// The server has asked for no request before this time.
    asked_until: Instant,
    /// Requests are numbered as they are admitted.
    next_serial: u64,
    /// The highest serial of a request that a model has answered.
    last_answered: Option<u64>,
    /// How many calls have an attempt open.
    sending: usize,
    /// The calls that have met a limit or an outage, and have not sent again.
    resting: BTreeSet<CallId>,
    totals: Totals,
    pub stop: Option<Error>,
}

/// One call of the run.
#[derive(Default)]
struct CallState {
    priority: Priority,
    place: Option<Place>,
    /// The serials of its open attempts.
    open: VecDeque<u64>,
    /// Its last attempt that met a limit or an outage, with its serial.
    last_failure: Option<(u64, Ending)>,
    /// The serial of the first request of the run after this call was last held up.
    held_at: Option<u64>,
    holdups: u32,
    /// How often it has failed again although others were answered in between.
    lone_failures: u32,
    /// It has had to leave its first model.
    is_on_fallback: bool,
    first_model: Option<String>,
    rests_until: Option<Instant>,
    /// The run has given up on this call alone.
    own_error: Option<Error>,
}

impl Schedule {
    pub fn new(policy: Policy, now: Instant) -> Self {
        Self {
            calls: HashMap::new(),
            queue: Queue::default(),
            budget: Budget::new(&policy),
            throttle: Throttle::new(&policy, now),
            failures: Failures::default(),
            disruption: None,
            asked_until: now,
            next_serial: 0,
            last_answered: None,
            sending: 0,
            resting: BTreeSet::new(),
            totals: Totals::default(),
            stop: None,
            policy,
        }
    }

    pub fn totals(&self) -> Totals {
        Totals {
            concurrency: if self.pause().is_some() {
                1
            } else {
                self.policy.concurrency
            },
            known_cost: self.budget.spent,
            stopped: self.stop.as_ref().map(Error::kind),
            ..self.totals
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.is_some()
    }

    /// How many calls the job should have beyond its concurrency. Only another input can show whether
    /// a failure is the server's or the input's own.
    pub fn spare_calls(&self) -> usize {
        self.resting.len().min(MOST_SPARE_CALLS)
    }

    /// The waiting call that is admitted next.
    pub fn head(&self) -> Option<CallId> {
        self.queue
            .head(self.pause().is_some_and(|pause| !pause.is_for_limit))
    }

    pub fn admit(&mut self, call: CallId, now: Instant) -> Admission {
        let state = self.calls.entry(call).or_default();
        if let Some(error) = state.own_error.as_ref().or(self.stop.as_ref()) {
            return Admission::Refused(error.clone());
        }
        if let Some(until) = state.rests_until.filter(|&until| until > now) {
            return Admission::Wait(Some(until));
        }
        state
            .place
            .get_or_insert_with(|| self.queue.join(call, state.priority));
        // Only the head of the queue is admitted, so that no call is overtaken for ever.
        if self.head() != Some(call) || self.sending >= self.policy.concurrency {
            return Admission::Wait(None);
        }
        // During a pause only probes go out, and otherwise the throttle spaces the requests. A
        // `Retry-After` holds in both cases.
        let opens_at = self
            .pause()
            .map_or(self.throttle.opens_at(), |pause| pause.next_probe)
            .max(self.asked_until);
        match self.budget.refusal(self.totals.in_flight, false) {
            // What is in flight may cost less than was reserved.
            Some(_) if self.totals.in_flight > 0 => Admission::Wait(None),
            // Nothing is in flight, so waiting cannot free any of the budget.
            Some(message) => Admission::Refused(
                self.stop
                    .insert(Error::new(ErrorKind::SpendCap, message))
                    .clone(),
            ),
            None if opens_at > now => Admission::Wait(Some(opens_at)),
            None => {
                // This request is the probe. Another follows if it stays open for too long.
                if let Some(pause) = self.pause_mut() {
                    pause.prober = Some(call);
                    pause.next_probe = later(now, pause.probe_time);
                }
                self.send(call, now);
                Admission::Go
            }
        }
    }

    /// A rival takes no slot of its own, or a full run could never get past a provider that hangs.
    pub fn admit_rival(&mut self, call: CallId, now: Instant) -> bool {
        let is_admitted = self.stop.is_none()
            && now >= self.asked_until
            && self
                .pause()
                .is_none_or(|pause| pause.prober == Some(call) || now >= pause.next_probe)
            && self.budget.refusal(self.totals.in_flight, true).is_none();
        if is_admitted {
            self.send(call, now);
        }
        is_admitted
    }

    fn send(&mut self, call: CallId, now: Instant) {
        let state = self.calls.entry(call).or_default();
        state.place.take().inspect(|&place| self.queue.leave(place));
        state.priority = Priority::UnderWay;
        self.sending += usize::from(state.open.is_empty());
        state.open.push_back(self.next_serial);
        self.next_serial += 1;
        self.totals.in_flight += 1;
        self.resting.remove(&call);
        self.throttle.handle_send(now);
    }

    pub fn settle(&mut self, call: CallId, ending: Ending, now: Instant) {
        let Some(state) = self.calls.get_mut(&call) else {
            return;
        };
        // Which of two rivals has ended is not known, and matters little.
        let Some(serial) = state.open.pop_front() else {
            return;
        };
        self.sending -= usize::from(state.open.is_empty());
        self.totals.in_flight -= 1;
        self.totals.attempts += 1;
        self.totals.usage = self.totals.usage.plus(ending.usage.unwrap_or_default());
        self.totals.unpriced_attempts += u64::from(ending.cost.is_none());
        self.budget.count(&ending);
        state.is_on_fallback |= *state
            .first_model
            .get_or_insert_with(|| ending.model.clone())
            != ending.model;

        if ending.is_limit_or_outage() {
            // Another provider may yet serve the call, so nothing follows until it is held up.
            self.failures.add(serial);
            state.last_failure = Some((serial, ending));
        } else if ending.is_answer() {
            self.handle_answer(serial, now.checked_sub(ending.elapsed).unwrap_or(now), now);
        }
        if let Some(pause) = self.pause_mut()
            && pause.prober.take_if(|prober| *prober == call).is_some()
        {
            // A failure that the call can get round, or that is its own, is no reason to wait longer.
            pause.next_probe = now;
        }
    }

    fn handle_answer(&mut self, serial: u64, sent: Instant, now: Instant) {
        self.last_answered = self.last_answered.max(Some(serial));
        // An answer to a request from before the failures began does not show that they are over.
        let ended = self
            .disruption
            .take_if(|disruption| serial >= disruption.ends_from);
        if let Some(pause) = ended
            .and_then(|disruption| disruption.pause)
            .filter(|pause| pause.is_for_limit)
        {
            self.throttle
                .handle_resumption(sent, sent.saturating_duration_since(pause.began));
        }
        self.throttle.handle_answer(now);
    }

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

    /// Counts a call's result, and stops the run if every other call would fail in the same way.
    pub fn finish(&mut self, error: Option<&Error>) {
        use ErrorKind::*;
        let Some(error) = error else {
            return self.totals.succeeded += 1;
        };
        self.totals.failed += 1;
        if matches!(
            error.kind(),
            BadKey | NoCredit | MissingKey | UnknownModel | InvalidOptions
        ) {
            let message = format!("the run stopped before this input was done: {error}");
            self.stop.get_or_insert(Error::new(error.kind(), message));
        }
    }

    /// Frees whatever the call still holds, however it has ended.
    pub fn leave(&mut self, call: CallId, now: Instant) {
        // A call that was dropped may still have attempts open, whose slots and reserved cost must
        // be freed.
        while self
            .calls
            .get(&call)
            .is_some_and(|state| !state.open.is_empty())
        {
            self.settle(
                call,
                Ending {
                    failure: Some(ErrorKind::Cancelled),
                    ..Ending::default()
                },
                now,
            );
        }
        self.calls
            .remove(&call)
            .and_then(|state| state.place)
            .inspect(|&place| self.queue.leave(place));
        self.resting.remove(&call);
    }

    fn pause(&self) -> Option<&Pause> {
        self.disruption.as_ref()?.pause.as_ref()
    }

    fn pause_mut(&mut self) -> Option<&mut Pause> {
        self.disruption.as_mut()?.pause.as_mut()
    }
}
