//! Decides when the next attempt of a run may be sent.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::call::signal::Holdup;
use crate::call::timing::later;
use crate::client::pacer::Pacer;
use crate::client::settings::Settings;
use crate::{Attempt, Error, ErrorKind, Outcome, Usage};

/// How many failed attempts of unknown cost a capped run risks before it has seen any cost.
const MOST_BLIND_ATTEMPTS: u64 = 4;

/// How a bulk run stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// Inputs that gave a value.
    pub succeeded: u64,
    /// Inputs that gave an error.
    pub failed: u64,
    /// Requests that have ended.
    pub attempts: u64,
    /// Requests under way.
    pub in_flight: usize,
    /// How many may be under way, which is less than was set after a 429.
    pub concurrency: usize,
    /// The tokens that were reported.
    pub usage: Usage,
    /// US dollars for the attempts whose cost is known.
    pub known_cost: f64,
    /// Attempts whose cost is not known.
    pub unpriced_attempts: u64,
    /// Why the run takes no more inputs, if it stopped early.
    pub stopped: Option<ErrorKind>,
}

pub(super) struct Governor {
    state: Mutex<State>,
    /// Calls queue here, so that they go in turn and only one at a time waits for a change.
    turnstile: tokio::sync::Mutex<()>,
    changed: Notify,
    most_at_once: usize,
    spend_cap: Option<f64>,
    backoff: Duration,
    deadline: Duration,
}

struct State {
    totals: Totals,
    /// What an attempt of unknown cost counts as.
    dearest: Option<f64>,
    paused_until: Instant,
    stop: Option<Error>,
}

enum Admission {
    Go,
    Wait(Option<Instant>),
}

impl Governor {
    pub fn new(most_at_once: usize, spend_cap: Option<f64>, assumed_cost: Option<f64>, settings: &Settings) -> Self {
        let totals = Totals { concurrency: most_at_once, ..Totals::default() };
        Self {
            state: Mutex::new(State { totals, dearest: assumed_cost, paused_until: Instant::now(), stop: None }),
            turnstile: tokio::sync::Mutex::new(()),
            changed: Notify::new(),
            most_at_once,
            spend_cap,
            backoff: settings.limits.backoff,
            deadline: settings.limits.deadline,
        }
    }

    pub fn totals(&self) -> Totals {
        self.state().totals
    }

    /// Counts a finished call, and stops the run if every other would fail in the same way.
    pub fn finish(&self, error: Option<&Error>) {
        let mut state = self.state();
        let Some(error) = error else { return state.totals.succeeded += 1 };
        state.totals.failed += 1;
        let is_hopeless = match error.kind() {
            ErrorKind::BadKey | ErrorKind::NoCredit | ErrorKind::UnknownModel | ErrorKind::InvalidOptions => true,
            // A limit on the whole account that lasts longer than a call may, such as a daily one.
            ErrorKind::RateLimited => error
                .report()
                .attempts
                .last()
                .is_some_and(|last| last.provider.is_none() && last.retry_after >= Some(self.deadline)),
            _ => false,
        };
        if is_hopeless {
            state.stop(Error::new(error.kind(), format!("the run stopped before this input was done: {error}")));
            self.changed.notify_one();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn try_admit(&self) -> Result<Admission, Error> {
        let mut state = self.state();
        if let Some(stop) = &state.stop {
            return Err(stop.clone());
        }
        let Totals { in_flight, concurrency, .. } = state.totals;
        match self.spend_cap.and_then(|cap| state.overspend(cap)) {
            // What is in flight may cost less than was reserved.
            Some(_) if in_flight > 0 => Ok(Admission::Wait(None)),
            Some(message) => Err(state.stop(Error::new(ErrorKind::SpendCap, message))),
            None if state.paused_until > Instant::now() => Ok(Admission::Wait(Some(state.paused_until))),
            None if in_flight >= concurrency => Ok(Admission::Wait(None)),
            None => {
                state.totals.in_flight += 1;
                Ok(Admission::Go)
            }
        }
    }
}

impl State {
    fn stop(&mut self, error: Error) -> Error {
        self.totals.stopped.get_or_insert(error.kind());
        self.stop.get_or_insert(error).clone()
    }

    /// Why one more attempt could pass the cap.
    fn overspend(&self, cap: f64) -> Option<String> {
        let Totals { in_flight, known_cost, unpriced_attempts, usage, .. } = self.totals;
        let Some(dearest) = self.dearest else {
            let is_blind = in_flight > 0
                || (unpriced_attempts > 0 && usage != Usage::default())
                || unpriced_attempts >= MOST_BLIND_ATTEMPTS;
            let message = "the server reports no costs, so the spend cap cannot be kept. Set `assumed_cost`.";
            return (is_blind || cap == 0.0)
                .then(|| if is_blind { message } else { "the spend cap is zero" }.to_owned());
        };
        let committed = known_cost + dearest * (unpriced_attempts + in_flight as u64 + 1) as f64;
        // Sums of floats are a little off, and an exact budget should still be usable.
        (committed > cap * (1.0 + 1e-9)).then(|| {
            format!(
                "one more attempt could pass the spend cap of ${cap}: ${known_cost:.6} is spent, and \
                 {unpriced_attempts} attempts of unknown cost count as ${dearest} each. \
                 Raise `spend_cap`, and run the remaining inputs."
            )
        })
    }
}

impl Pacer for Governor {
    fn admit(self: Arc<Self>) -> BoxFuture<'static, Result<(), Error>> {
        async move {
            let _turn = self.turnstile.lock().await;
            loop {
                match self.try_admit()? {
                    Admission::Go => return Ok(()),
                    Admission::Wait(Some(until)) => drop(timeout_at(until, self.changed.notified()).await),
                    Admission::Wait(None) => self.changed.notified().await,
                }
            }
        }
        .boxed()
    }

    fn admit_rival(&self) -> bool {
        matches!(self.try_admit(), Ok(Admission::Go))
    }

    fn hold_up(&self, _: &Holdup) -> bool {
        false
    }

    fn settle(&self, attempt: &Attempt) {
        let (mut guard, now) = (self.state(), Instant::now());
        let State { totals, dearest, paused_until, .. } = &mut *guard;
        totals.in_flight -= 1;
        totals.attempts += 1;
        totals.usage = totals.usage.plus(attempt.usage.unwrap_or_default());
        totals.known_cost += attempt.cost.unwrap_or(0.0);
        totals.unpriced_attempts += u64::from(attempt.cost.is_none());
        // A refusal is free, and says nothing about what an answer costs.
        if let Some(cost) = attempt.cost.filter(|&cost| cost > 0.0 || attempt.outcome == Outcome::Accepted) {
            *dearest = Some(dearest.unwrap_or(0.0).max(cost));
        }

        match attempt.outcome {
            Outcome::Failed(ErrorKind::RateLimited) => {
                // The requests that were already out when the limit hit count as one signal.
                if now - attempt.elapsed >= *paused_until {
                    totals.concurrency = totals.concurrency.div_ceil(2);
                }
                let pause = attempt.retry_after.filter(|&wait| wait < self.deadline).unwrap_or(self.backoff);
                *paused_until = Instant::from(later(now.into_std(), pause)).max(*paused_until);
            }
            Outcome::Accepted => totals.concurrency = totals.concurrency.saturating_add(1).min(self.most_at_once),
            Outcome::Failed(_) => {}
        }
        self.changed.notify_one();
    }
}
