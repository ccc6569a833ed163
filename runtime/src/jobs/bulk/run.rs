//! Keeps a bounded number of calls going, and hands over their results.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{FutureExt, Stream, StreamExt};
use serde::de::DeserializeOwned;
use tokio::task::JoinSet;

use super::job::Job;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::call::report::Extracted;
use crate::client::handle::Client;
use crate::client::input::Input;
use crate::client::objection::Objection;
use crate::jobs::pacing::governor::Governor;
use crate::jobs::pacing::policy::Policy;
use crate::jobs::pacing::totals::Totals;
use crate::schema::OutputSchema;

type Outcome<T> = Result<Extracted<T>, Error>;
type Keyed<T> = (String, Outcome<T>);

pub(super) type Validator<T> =
    Arc<dyn Fn(T, Input) -> BoxFuture<'static, Result<(), Objection>> + Send + Sync>;

/// What a run is to do.
pub(super) struct Work<'a, T> {
    pub client: Client,
    pub output: OutputSchema,
    pub jobs: BoxStream<'a, Job>,
    pub validators: Vec<Validator<T>>,
    pub is_ordered: bool,
}

/// A bulk run: a `futures::Stream` of each input's key with its result.
///
/// Every input that is taken gets exactly one result. If the run [stops](Totals::stopped), no more
/// are taken, what is in flight is finished, and those not yet sent get the error that stopped it.
/// The calls are tasks of their own, so a slow reader does not stall them. Dropping the run
/// cancels them. A panic in a validator is raised again where the run is polled, in place of that
/// input's result.
#[must_use = "nothing is sent until the stream is polled"]
pub struct BulkRun<'a, T> {
    work: Work<'a, T>,
    concurrency: usize,
    governor: Governor,
    /// Each gives its input's position with its result.
    calls: JoinSet<(usize, std::thread::Result<Outcome<T>>)>,
    /// The keys of the inputs whose calls have not ended, by position.
    open_keys: BTreeMap<usize, String>,
    /// Results that wait for an earlier one. A call that panicked leaves `None`.
    early: BTreeMap<usize, Option<Keyed<T>>>,
    taken: usize,
    delivered: usize,
    has_more: bool,
}

impl<'a, T: DeserializeOwned + Send + 'static> BulkRun<'a, T> {
    pub(super) fn new(work: Work<'a, T>, policy: Policy) -> Self {
        Self {
            work,
            concurrency: policy.concurrency,
            governor: Governor::new(policy),
            calls: JoinSet::new(),
            open_keys: BTreeMap::new(),
            early: BTreeMap::new(),
            taken: 0,
            delivered: 0,
            has_more: true,
        }
    }

    /// Gives the counts and costs so far, such as for a progress bar.
    pub fn totals(&self) -> Totals {
        self.governor.totals()
    }

    /// Whether another input may be taken. Results that wait for an earlier one count too, so that
    /// one slow input cannot make them pile up.
    fn has_room(&self, spare: usize) -> bool {
        self.calls.len() < self.concurrency.saturating_add(spare)
            && self.taken - self.delivered
                < self.concurrency.saturating_mul(4).saturating_add(spare)
    }

    fn start(&mut self, Job { key, input }: Job) {
        let (position, governor) = (self.taken, self.governor.clone());
        let (client, output) = (self.work.client.clone(), self.work.output.clone());
        let validators = self.work.validators.clone();
        let call = governor.call(move || {
            let mut request = client.request::<T>(output.clone(), input.clone());
            for validator in &validators {
                let (validator, input) = (validator.clone(), input.clone());
                request = request.validate(move |value| validator(value, input.clone()));
            }
            request
        });
        self.taken += 1;
        self.open_keys
            .insert(position, key.unwrap_or_else(|| position.to_string()));
        self.calls.spawn(async move {
            let result = AssertUnwindSafe(call).catch_unwind().await;
            match &result {
                Ok(result) => governor.finish(result.as_ref().err()),
                Err(_) => {
                    governor.finish(Some(&Error::new(ErrorKind::GaveUp, "the call panicked")))
                }
            }
            (position, result)
        });
    }

    /// Queues the result of the input at `position`, which is `None` if its call panicked.
    fn receive(&mut self, position: usize, outcome: Option<Outcome<T>>) {
        let key = self.open_keys.remove(&position).unwrap_or_default();
        // Without an order, each result is the next to be delivered.
        let place = if self.work.is_ordered {
            position
        } else {
            self.delivered
        };
        self.early
            .insert(place, outcome.map(|outcome| (key, outcome)));
    }
}

/// Nothing in it is ever pinned.
impl<T> Unpin for BulkRun<'_, T> {}

impl<T: DeserializeOwned + Send + 'static> Stream for BulkRun<'_, T> {
    type Item = Keyed<T>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let run = &mut *self;
        loop {
            if let Some(result) = run.early.remove(&run.delivered) {
                run.delivered += 1;
                match result {
                    Some(result) => return Poll::Ready(Some(result)),
                    // The call's panic was raised in place of this result.
                    None => continue,
                }
            }
            // A run that has stopped takes no more inputs, so that the caller can resume with them.
            run.has_more &= run.governor.totals().stopped.is_none();
            let spare = run.governor.spare_calls(context);
            while run.has_more && run.has_room(spare) {
                match run.work.jobs.poll_next_unpin(context) {
                    Poll::Ready(Some(job)) => run.start(job),
                    Poll::Ready(None) => run.has_more = false,
                    Poll::Pending => break,
                }
            }
            match std::task::ready!(run.calls.poll_join_next(context)) {
                Some(Ok((position, Ok(outcome)))) => run.receive(position, Some(outcome)),
                Some(Ok((position, Err(panic)))) => {
                    // A caller that catches the panic can go on with the other inputs.
                    run.receive(position, None);
                    resume_unwind(panic)
                }
                Some(Err(_)) => {}
                // A call is lost only when its runtime shuts down. Its input still gets a result.
                None if let Some(&position) = run.open_keys.keys().next() => {
                    let error =
                        Error::new(ErrorKind::Connection, "the async runtime was shut down");
                    run.governor.finish(Some(&error));
                    run.receive(position, Some(Err(error)));
                }
                // The stream of inputs is pending, and will wake this task.
                None if run.has_more => return Poll::Pending,
                None => return Poll::Ready(None),
            }
        }
    }
}

impl<T> fmt::Debug for BulkRun<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BulkRun")
            .field("totals", &self.governor.totals())
            .finish_non_exhaustive()
    }
}
