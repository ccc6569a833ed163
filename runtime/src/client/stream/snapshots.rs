//! Owned copies of the value so far, at a limited rate.

use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};
use tokio::time::{Instant, timeout_at};

use crate::call::error::Error;
use crate::call::report::{Extracted, Report};
use crate::call::signal::{Restart, StreamEvent};
use crate::call::timing::later;
use crate::client::driver::Update;
use crate::client::extract::Extract;
use crate::client::session::Session;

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

struct Throttle {
    interval: Duration,
    /// No partial value is given before this.
    next_at: Option<Instant>,
    /// Text has come that no snapshot has shown yet.
    has_unshown_text: bool,
}

impl<'a, T: DeserializeOwned + 'a> Extract<'a, T> {
    /// The value so far as a `futures::Stream`, with at most one partial value each `interval`.
    ///
    /// Each is a whole copy, so the interval is what keeps a long reply cheap. The stream is
    /// `'static` unless a validator borrows, and dropping it closes the connection.
    pub fn snapshots(self, interval: Duration) -> BoxStream<'a, Result<Snapshot<T>, Error>> {
        let start = (
            Session::new(self.question, true),
            Throttle {
                interval,
                next_at: None,
                has_unshown_text: false,
            },
        );
        stream::try_unfold(Some(start), next::<T>).boxed()
    }
}

type State<'a> = Option<(Session<'a>, Throttle)>;

async fn next<T: DeserializeOwned>(
    state: State<'_>,
) -> Result<Option<(Snapshot<T>, State<'_>)>, Error> {
    let Some((mut session, mut throttle)) = state else {
        return Ok(None);
    };
    loop {
        let update = match throttle.next_at.filter(|_| throttle.has_unshown_text) {
            // Text that was held back is shown when its time comes, even if no more follows.
            Some(next_at) => timeout_at(next_at, session.next())
                .await
                .unwrap_or(Ok(Update::Stream(StreamEvent::Text)))?,
            None => session.next().await?,
        };
        let json = || {
            session
                .value()
                .filter(|value| value.is_started())
                .and_then(|value| to_raw_value(&value).ok())
        };
        let snapshot = match update {
            Update::Stream(StreamEvent::Restart(reason)) => {
                // The text that was held back belongs to the value that is now void.
                throttle.has_unshown_text = false;
                Snapshot::Restart { reason }
            }
            Update::Candidate => match (json(), session.take_candidate()) {
                (Some(json), Some(Extracted { value, report })) => {
                    return Ok(Some((
                        Snapshot::Done {
                            json,
                            value,
                            report,
                        },
                        None,
                    )));
                }
                // The type's own `Deserialize` has refused the value, and the call goes on.
                _ => continue,
            },
            Update::Stream(StreamEvent::Reasoning(_)) => continue,
            Update::Stream(StreamEvent::Text) => {
                let now = Instant::now();
                // Text that comes too soon after the last snapshot is held back.
                throttle.has_unshown_text = throttle.next_at.is_some_and(|next_at| now < next_at);
                let Some(json) = (!throttle.has_unshown_text).then(json).flatten() else {
                    continue;
                };
                throttle.next_at = Some(later(now.into_std(), throttle.interval).into());
                Snapshot::Partial { json }
            }
        };
        return Ok(Some((snapshot, Some((session, throttle)))));
    }
}
