//! A list's items, each as soon as it is complete and valid.

use futures_util::stream::{self, BoxStream, StreamExt};
use serde::de::DeserializeOwned;

use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::call::report::Report;
use crate::call::signal::StreamEvent;
use crate::client::driver::Update;
use crate::client::extract::Extract;
use crate::client::session::Session;
use crate::decode::{Cursor, HasItems, Partial};

impl<'a, T: DeserializeOwned + 'a> Extract<'a, T> {
    /// The items of a list, as a `futures::Stream`, each as soon as it is complete and valid.
    ///
    /// Only the end of the stream shows that the list as a whole is valid. After a retry, the new
    /// reply must begin with the items already given, or the stream ends in
    /// [`ErrorKind::ItemsChanged`]. The stream is `'static` unless a validator borrows, and
    /// dropping it closes the connection.
    pub fn items(self) -> BoxStream<'a, Result<T::Item, Error>>
    where
        T: HasItems<Item: DeserializeOwned>,
    {
        self.items_of(|list| list)
    }

    /// Like [`Self::items`], for a list inside the value: `.items_of(|bill| bill.fields().lines)`.
    pub fn items_of<L>(
        self,
        list: impl for<'p> Fn(Partial<'p, T>) -> Partial<'p, L> + Copy + Send + Sync + 'a,
    ) -> BoxStream<'a, Result<L::Item, Error>>
    where
        L: HasItems<Item: DeserializeOwned> + 'a,
    {
        let delivered = DeliveredItems {
            given: Vec::new(),
            matched: 0,
            accepted: None,
        };
        stream::try_unfold(
            (Session::new(self.question, true), delivered),
            move |(mut session, mut delivered)| async move {
                loop {
                    // One piece may complete several items, so these are given before any more is
                    // read.
                    if let Some(value) = session.value()
                        && let Some(item) = delivered
                            .next_item(list(Partial::new(value)).cursor)
                            .map_err(|()| delivered.changed(&session))?
                    {
                        return Ok(Some((item, (session, delivered))));
                    }
                    // The accepted list may be shorter than what an earlier attempt has delivered.
                    if delivered.accepted.is_some() {
                        let len = session
                            .value()
                            .map_or(0, |value| list(Partial::new(value)).cursor.len());
                        return if len == delivered.given.len() {
                            Ok(None)
                        } else {
                            Err(delivered.changed(&session))
                        };
                    }
                    delivered.advance::<T>(&mut session).await?;
                }
            },
        )
        .boxed()
    }
}

struct DeliveredItems {
    /// The canonical JSON of each item that has been given.
    given: Vec<String>,
    /// How many of them the current reply has.
    matched: usize,
    accepted: Option<Report>,
}

impl DeliveredItems {
    /// Goes on until the current reply has more text, or has been accepted.
    async fn advance<T: DeserializeOwned>(
        &mut self,
        session: &mut Session<'_>,
    ) -> Result<(), Error> {
        loop {
            match session.next().await? {
                Update::Stream(StreamEvent::Text) => return Ok(()),
                // The new reply has to repeat the delivered items from the first one on.
                Update::Stream(StreamEvent::Restart(_)) => self.matched = 0,
                Update::Candidate => {
                    self.accepted = session
                        .take_candidate::<T>()
                        .map(|extracted| extracted.report);
                    return Ok(());
                }
                Update::Stream(StreamEvent::Reasoning(_)) => {}
            }
        }
    }

    /// The first item that is ready and new, or `Err` if one differs from what was given.
    fn next_item<I: DeserializeOwned>(&mut self, list: Cursor<'_>) -> Result<Option<I>, ()> {
        loop {
            let next = list.item(self.matched);
            let Some(item) = Partial::<I>::new(next).value() else {
                return Ok(None);
            };
            self.matched += 1;
            match self.given.get(self.matched - 1) {
                // The caller has this item already.
                Some(given) if *given == next.canonical() => {}
                Some(_) => return Err(()),
                None => {
                    self.given.push(next.canonical());
                    return Ok(Some(item));
                }
            }
        }
    }

    fn changed(&self, session: &Session<'_>) -> Error {
        let message = format!(
            "after a restart, the reply did not repeat the {} items already delivered. Discard them, or await \
             the whole list instead.",
            self.given.len()
        );
        Error::new(ErrorKind::ItemsChanged, message).with_report(
            self.accepted.clone().unwrap_or_else(|| session.report()),
            None,
        )
    }
}
