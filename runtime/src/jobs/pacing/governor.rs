//! Runs a schedule on tokio: it keeps the time, and wakes the calls whose turn has come.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Waker};
use std::time::Instant;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use tokio::sync::Notify;
use tokio::time::timeout_at;

use super::ending::Ending;
use super::policy::Policy;
use super::queue::CallId;
use super::schedule::{Admission, Schedule};
use super::totals::Totals;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::call::report::{Attempt, Extracted, Report};
use crate::call::signal::Holdup;
use crate::client::extract::Extract;
use crate::client::pacer::Pacer;

/// Paces any number of calls, which may join at any time. Clones share one run.
#[derive(Clone)]
pub(crate) struct Governor(Arc<Mutex<State>>);

struct State {
    schedule: Schedule,
    /// What wakes each call when it should ask for admission again.
    wakeups: HashMap<CallId, Arc<Notify>>,
    next_call: CallId,
    /// The job that wants to hear when it should start spare calls.
    job: Option<Waker>,
}

/// One call's part in a run. Dropping it frees whatever the call holds.
struct Ticket {
    governor: Governor,
    call: CallId,
    wakeup: Arc<Notify>,
}

impl Governor {
    pub fn new(policy: Policy) -> Self {
        let schedule = Schedule::new(policy, now());
        Self(Arc::new(Mutex::new(State {
            schedule,
            wakeups: HashMap::new(),
            next_call: 0,
            job: None,
        })))
    }

    /// Makes one call as a part of the run.
    ///
    /// A call cannot tell a server that hangs from a slow one, so it spends its attempts and its
    /// deadline on it. If the run then takes the silence for an outage, the call is made again
    /// from a new `request`, and its report keeps the earlier attempts.
    pub fn call<T, R>(
        &self,
        request: R,
    ) -> impl Future<Output = Result<Extracted<T>, Error>> + Send + use<T, R>
    where
        T: DeserializeOwned + Send + 'static,
        R: Fn() -> Extract<'static, T> + Send,
    {
        let ticket = self.ticket();
        async move {
            let mut earlier = Report::default();
            loop {
                let call = request().paced_by(ticket.clone()).with_report();
                match call.await {
                    Ok(Extracted { value, report }) => {
                        let report = report.after(earlier);
                        return Ok(Extracted { value, report });
                    }
                    Err(error) if ticket.waits_out_hang(&error) => {
                        earlier = error.report().clone().after(earlier);
                    }
                    Err(error) if earlier.attempts.is_empty() => return Err(error),
                    Err(error) => {
                        let report = error.report().clone().after(earlier);
                        let partial = error.partial().map(str::to_owned);
                        return Err(error.with_report(report, partial));
                    }
                }
            }
        }
    }

    /// The pacer for one more call.
    fn ticket(&self) -> Arc<Ticket> {
        let (mut state, wakeup) = (self.state(), Arc::new(Notify::new()));
        let call = state.next_call;
        state.next_call += 1;
        state.wakeups.insert(call, wakeup.clone());
        Arc::new(Ticket {
            governor: self.clone(),
            call,
            wakeup,
        })
    }

    pub fn totals(&self) -> Totals {
        self.state().schedule.totals()
    }

    /// How many calls a job that starts them lazily should have beyond its concurrency. The task is
    /// woken when that may have grown.
    pub fn spare_calls(&self, context: &Context<'_>) -> usize {
        let mut state = self.state();
        state.job = Some(context.waker().clone());
        state.schedule.spare_calls()
    }

    /// Counts a call's result, and stops the run if every other call would fail in the same way.
    pub fn finish(&self, error: Option<&Error>) {
        self.change(None, |schedule| schedule.finish(error));
    }

    /// Stops the run for a reason that only the job can see.
    pub fn stop(&self, error: Error) {
        self.change(None, |schedule| _ = schedule.stop.get_or_insert(error));
    }

    /// The error for the calls that will not be made, if the run has stopped.
    pub fn stop_error(&self) -> Option<Error> {
        self.state().schedule.stop.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the schedule, and wakes whoever may now go on, but for the call that is `asking`.
    fn change<R>(&self, asking: Option<CallId>, change: impl FnOnce(&mut Schedule) -> R) -> R {
        let mut state = self.state();
        let was_stopped = state.schedule.is_stopped();
        let result = change(&mut state.schedule);
        // Every waiting call has to hear of a stop. Otherwise only the head of the queue can go on,
        // and it wakes the next one when it is admitted.
        if state.schedule.is_stopped() && !was_stopped {
            state
                .wakeups
                .values()
                .for_each(|wakeup| wakeup.notify_one());
        }
        let head = state.schedule.head().filter(|&head| Some(head) != asking);
        head.and_then(|head| state.wakeups.get(&head))
            .inspect(|wakeup| wakeup.notify_one());
        result
    }
}

impl Ticket {
    /// Whether `error` comes from a server that hangs, and the run will wait for that to end.
    fn waits_out_hang(&self, error: &Error) -> bool {
        // An error without attempts is the run's own refusal, which may have the same kind.
        let last = error.report().attempts.last().map(Ending::of);
        matches!(error.kind(), ErrorKind::Stalled | ErrorKind::Deadline)
            && last.is_some_and(|ending| ending.is_hang)
            && self.hold_up(&Holdup {
                kind: error.kind(),
                retry_after: None,
                until: now(),
                sent: now(),
                has_fallback: false,
            })
    }
}

impl Pacer for Ticket {
    fn admit(self: Arc<Self>) -> BoxFuture<'static, Result<(), Error>> {
        async move {
            loop {
                match self
                    .governor
                    .change(Some(self.call), |schedule| schedule.admit(self.call, now()))
                {
                    Admission::Go => return Ok(()),
                    Admission::Refused(error) => return Err(error),
                    // `notify_one` leaves a permit, so a wake-up that came since the check above is
                    // not lost.
                    Admission::Wait(Some(until)) => {
                        drop(timeout_at(until.into(), self.wakeup.notified()).await)
                    }
                    Admission::Wait(None) => self.wakeup.notified().await,
                }
            }
        }
        .boxed()
    }

    fn admit_rival(&self) -> bool {
        self.governor.state().schedule.admit_rival(self.call, now())
    }

    fn settle(&self, attempt: &Attempt) {
        let ending = Ending::of(attempt);
        self.governor
            .change(None, |schedule| schedule.settle(self.call, ending, now()));
    }

    fn hold_up(&self, holdup: &Holdup) -> bool {
        let is_excused = self
            .governor
            .change(None, |schedule| schedule.hold_up(self.call, holdup, now()));
        // A call that now rests leaves room for a spare one, which only the job can start.
        let job = self.governor.state().job.take();
        job.into_iter().for_each(Waker::wake);
        is_excused
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.governor
            .change(None, |schedule| schedule.leave(self.call, now()));
        self.governor.state().wakeups.remove(&self.call);
    }
}

/// tokio's clock, which a user's test can pause.
fn now() -> Instant {
    tokio::time::Instant::now().into_std()
}
