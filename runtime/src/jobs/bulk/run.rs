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
use crate::jobs::pacing::rules::Rules;
use crate::jobs::pacing::totals::Totals;
use crate::schema::OutputSchema;

type Keyed<T> = (String, Result<Extracted<T>, Error>);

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
    calls: JoinSet<(usize, std::thread::Result<Keyed<T>>)>,
    /// Results that wait for an earlier one. A call that panicked leaves `None`.
    early: BTreeMap<usize, Option<Keyed<T>>>,
    taken: usize,
    delivered: usize,
    has_more: bool,
}

impl<'a, T: DeserializeOwned + Send + 'static> BulkRun<'a, T> {
    pub(super) fn new(work: Work<'a, T>, rules: Rules) -> Self {
        Self {
            work,
            concurrency: rules.concurrency,
            governor: Governor::new(rules),
            calls: JoinSet::new(),
            early: BTreeMap::new(),
            taken: 0,
            delivered: 0,
            has_more: true,
        }
    }

    /// The counts and costs so far, such as for a progress bar.
    pub fn totals(&self) -> Totals {
        self.governor.totals()
    }

    fn has_room(&self, spare: usize) -> bool {
        self.calls.len() < self.concurrency.saturating_add(spare)
            && self.taken - self.delivered
                < self.concurrency.saturating_mul(4).saturating_add(spare)
    }

    fn start(&mut self, Job { key, input }: Job) {
        let (position, governor) = (self.taken, self.governor.clone());
        let mut request = self
            .work
            .client
            .request::<T>(self.work.output.clone(), input.clone())
            .paced_by(governor.ticket());
        for validator in &self.work.validators {
            let (validator, input) = (validator.clone(), input.clone());
            request = request.validate(move |value| validator(value, input.clone()));
        }
        self.taken += 1;
        self.calls.spawn(async move {
            let result = AssertUnwindSafe(request.with_report()).catch_unwind().await;
            match &result {
                Ok(result) => governor.finish(result.as_ref().err()),
                Err(_) => {
                    governor.finish(Some(&Error::new(ErrorKind::GaveUp, "the call panicked")))
                }
            }
            (
                position,
                result.map(|result| (key.unwrap_or_else(|| position.to_string()), result)),
            )
        });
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
                    None => continue,
                }
            }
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
                Some(Ok((position, result))) => {
                    let place = if run.work.is_ordered {
                        position
                    } else {
                        run.delivered
                    };
                    match result {
                        Ok(result) => drop(run.early.insert(place, Some(result))),
                        Err(panic) => {
                            // A caller that catches the panic can go on with the other inputs.
                            run.early.insert(place, None);
                            resume_unwind(panic)
                        }
                    }
                }
                None if run.has_more => return Poll::Pending,
                // A call is cancelled only when the runtime shuts down.
                Some(Err(_)) | None => return Poll::Ready(None),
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
