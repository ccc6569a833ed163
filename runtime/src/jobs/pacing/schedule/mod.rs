//! Decides which call of a run may send, and keeps the counts of those that have.

mod holdup;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::Instant;

use super::budget::Budget;
use super::disruption::{Disruption, Failures, Pause};
use super::ending::Ending;
use super::policy::Policy;
use super::queue::{CallId, Place, Priority, Queue};
use super::throttle::Throttle;
use super::totals::Totals;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::call::timing::later;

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
