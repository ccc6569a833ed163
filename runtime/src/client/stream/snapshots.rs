//! Owned copies of the value so far, at a limited rate.

use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use tokio::time::Instant;

use super::Pending;
use crate::client::call::{Restart, Step};
use crate::client::extract::take_candidate;
use crate::client::later;
use crate::{Error, Extract, Extracted, Report, StructuredOutput};

/// What [`Extract::snapshots`] gives.
///
/// It serialises as `{"type": "partial", "value": ..}`, `{"type": "restart"}` or
/// `{"type": "done", "value": ..}`, whether or not `T` does. The report is left out, because a
/// browser has no business with costs and rejected replies.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", bound = "")]
pub enum Snapshot<T> {
    /// The value so far.
    Partial {
        /// As JSON.
        #[serde(rename = "value")]
        json: Box<RawValue>,
    },
    /// Forget what was shown; the value begins again.
    Restart {
        /// Why.
        #[serde(skip)]
        reason: Restart,
    },
    /// The valid value. It is the last snapshot.
    Done {
        /// As JSON, in the form that the partial values had.
        #[serde(rename = "value")]
        json: Box<RawValue>,
        /// As its type.
        #[serde(skip)]
        value: T,
        /// Every attempt.
        #[serde(skip)]
        report: Report,
    },
}

struct Pace {
    interval: Duration,
    /// No partial value is given before this.
    next_at: Option<Instant>,
    has_news: bool,
}

impl<'a, T: StructuredOutput + 'a> Extract<'a, T> {
    /// The value so far as a `futures::Stream`, with at most one partial value each `interval`.
    ///
    /// Each is a whole copy, so the interval is what keeps a long reply cheap. The stream is
    /// `'static` unless a validator borrows, and dropping it closes the connection.
    pub fn snapshots(self, interval: Duration) -> BoxStream<'a, Result<Snapshot<T>, Error>> {
        let start = (Pending::Order(Box::new(self.order)), Pace { interval, next_at: None, has_news: false });
        stream::try_unfold(Some(start), next::<T>).boxed()
    }
}

type State<'a> = Option<(Pending<'a>, Pace)>;

async fn next<T: StructuredOutput>(state: State<'_>) -> Result<Option<(Snapshot<T>, State<'_>)>, Error> {
    let Some((pending, mut pace)) = state else { return Ok(None) };
    let mut call = pending.call().await?;
    loop {
        let step = call.advance(pace.next_at.filter(|_| pace.has_news)).await?;
        let json = || call.cursor().filter(|value| value.is_started()).and_then(|value| to_raw_value(&value).ok());
        let snapshot = match step {
            Step::Restart(reason) => {
                pace.has_news = false;
                Snapshot::Restart { reason }
            }
            Step::Candidate => match (json(), take_candidate(&mut call)) {
                (Some(json), Some(Extracted { value, report })) => {
                    return Ok(Some((Snapshot::Done { json, value, report }, None)));
                }
                _ => continue,
            },
            Step::Reasoning(_) => continue,
            Step::Text | Step::Tick => {
                let now = Instant::now();
                pace.has_news = pace.next_at.is_some_and(|next_at| now < next_at);
                let Some(json) = (!pace.has_news).then(json).flatten() else { continue };
                pace.next_at = Some(later(now, pace.interval));
                Snapshot::Partial { json }
            }
        };
        return Ok(Some((snapshot, Some((Pending::Call(call), pace)))));
    }
}
