//! Keeps a bounded number of calls going, and hands over their results.

use std::collections::BTreeMap;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::{Stream, StreamExt};
use tokio::task::JoinSet;

use super::governor::{Governor, Totals};
use super::{Bulk, Job};
use crate::{Error, Extracted, StructuredOutput};

type Keyed<T> = (String, Result<Extracted<T>, Error>);

/// A bulk run: a `futures::Stream` of each input's key with its result.
///
/// Every input that is taken gets exactly one result. If the run [stops](Totals::stopped), no more
/// are taken, what is in flight is finished, and those not yet sent get the error that stopped it.
/// The calls are tasks of their own, so a slow reader does not stall them. Dropping the run
/// cancels them.
#[must_use = "nothing is sent until the stream is polled"]
pub struct BulkRun<'a, T> {
    bulk: Bulk<'a, T>,
    governor: Arc<Governor>,
    calls: JoinSet<(usize, Keyed<T>)>,
    /// Results that wait for an earlier one.
    early: BTreeMap<usize, Keyed<T>>,
    taken: usize,
    delivered: usize,
    has_more: bool,
}

impl<'a, T: StructuredOutput + Send + 'static> BulkRun<'a, T> {
    pub(super) fn new(bulk: Bulk<'a, T>) -> Self {
        let governor =
            Arc::new(Governor::new(bulk.concurrency, bulk.spend_cap, bulk.assumed_cost, &bulk.client.settings));
        Self { bulk, governor, calls: JoinSet::new(), early: BTreeMap::new(), taken: 0, delivered: 0, has_more: true }
    }

    /// The counts and costs so far, such as for a progress bar.
    pub fn totals(&self) -> Totals {
        self.governor.totals()
    }

    fn has_room(&self) -> bool {
        let concurrency = self.bulk.concurrency;
        self.calls.len() < concurrency && self.taken - self.delivered < concurrency.saturating_mul(4)
    }

    fn start(&mut self, Job { key, input }: Job) {
        let (position, governor) = (self.taken, self.governor.clone());
        let mut request = self.bulk.client.extract::<T>(input.clone()).paced_by(governor.clone());
        for validator in &self.bulk.validators {
            let (validator, input) = (validator.clone(), input.clone());
            request = request.validate(move |value| validator(value, input.clone()));
        }
        self.taken += 1;
        self.calls.spawn(async move {
            let result = request.with_report().await;
            governor.finish(result.as_ref().err());
            (position, (key.unwrap_or_else(|| position.to_string()), result))
        });
    }
}

/// Nothing in it is ever pinned.
impl<T> Unpin for BulkRun<'_, T> {}

impl<T: StructuredOutput + Send + 'static> Stream for BulkRun<'_, T> {
    type Item = Keyed<T>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let run = &mut *self;
        loop {
            if let Some(result) = run.early.remove(&run.delivered) {
                run.delivered += 1;
                return Poll::Ready(Some(result));
            }
            run.has_more &= run.governor.totals().stopped.is_none();
            while run.has_more && run.has_room() {
                match run.bulk.jobs.poll_next_unpin(context) {
                    Poll::Ready(Some(job)) => run.start(job),
                    Poll::Ready(None) => run.has_more = false,
                    Poll::Pending => break,
                }
            }
            match std::task::ready!(run.calls.poll_join_next(context)) {
                Some(Ok((position, result))) => {
                    run.early.insert(if run.bulk.is_ordered { position } else { run.delivered }, result);
                }
                Some(Err(failure)) if failure.is_panic() => std::panic::resume_unwind(failure.into_panic()),
                None if run.has_more => return Poll::Pending,
                // A call is cancelled only when the runtime shuts down.
                Some(Err(_)) | None => return Poll::Ready(None),
            }
        }
    }
}

impl<T> fmt::Debug for BulkRun<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BulkRun").field("totals", &self.governor.totals()).finish_non_exhaustive()
    }
}
