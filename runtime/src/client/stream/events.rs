//! Everything that happens in a call, with borrowed partial values.

use serde::de::DeserializeOwned;
use std::fmt;
use std::marker::PhantomData;

use crate::call::error::Error;
use crate::call::report::Extracted;
use crate::call::signal::{Restart, StreamEvent};
use crate::client::driver::Update;
use crate::client::extract::Extract;
use crate::client::session::Session;
use crate::decode::Partial;

/// What an [`ExtractStream`] gives.
#[derive(Debug)]
pub enum Event<'a, T> {
    /// The value so far. Nothing in it is taken back without a restart.
    Partial(Partial<'a, T>),
    /// The next piece of the model's reasoning.
    Reasoning(String),
    /// Forget what was shown; the value begins again.
    Restart(Restart),
    /// The valid value. It is the last event.
    Done(Extracted<T>),
}

/// The events of one call. Dropping it closes the connection.
///
/// It lends each partial value, and so is not a `futures::Stream`. For one of those, see
/// [`Extract::snapshots`] and [`Extract::items`].
#[must_use = "nothing is sent until the first event is asked for"]
pub struct ExtractStream<'a, T> {
    session: Session<'a>,
    is_over: bool,
    output: PhantomData<fn() -> T>,
}

impl<'a, T: DeserializeOwned> Extract<'a, T> {
    /// Shows the value as it arrives.
    ///
    /// ```no_run
    /// # async fn run(client: strictly::Client) -> Result<(), strictly::Error> {
    /// use strictly::Event;
    ///
    /// let mut stream = client.extract::<Vec<String>>("We flew from Oslo to Lima.").stream();
    /// while let Some(event) = stream.next().await {
    ///     match event? {
    ///         Event::Partial(cities) => println!("{} so far", cities.items().len()),
    ///         Event::Done(done) => println!("{:?}", done.value),
    ///         Event::Reasoning(_) | Event::Restart(_) => {}
    ///     }
    /// }
    /// # Ok(())
    /// # }
    /// ```
    pub fn stream(self) -> ExtractStream<'a, T> {
        ExtractStream {
            session: Session::new(self.question, true),
            is_over: false,
            output: PhantomData,
        }
    }
}

impl<T: DeserializeOwned> ExtractStream<'_, T> {
    /// Waits for the next event, and gives `None` after the value or an error. Dropping the future
    /// loses no event.
    pub async fn next(&mut self) -> Option<Result<Event<'_, T>, Error>> {
        while !self.is_over {
            let last = match self.session.next().await {
                // Corrections to single rows are not a value of the caller's type, and are not
                // shown.
                Ok(Update::Stream(StreamEvent::Text)) if self.session.value().is_none() => {
                    continue;
                }
                Ok(Update::Stream(StreamEvent::Text)) => {
                    return self
                        .session
                        .value()
                        .map(|value| Ok(Event::Partial(Partial::new(value))));
                }
                Ok(Update::Stream(StreamEvent::Reasoning(text))) => {
                    return Some(Ok(Event::Reasoning(text)));
                }
                Ok(Update::Stream(StreamEvent::Restart(why))) => {
                    return Some(Ok(Event::Restart(why)));
                }
                Ok(Update::Candidate) => self
                    .session
                    .take_candidate()
                    .map(|extracted| Ok(Event::Done(extracted))),
                Err(error) => Some(Err(error)),
            };
            // `None` means that the type's own `Deserialize` has refused the value, and the call
            // goes on.
            if last.is_some() {
                self.is_over = true;
                return last;
            }
        }
        None
    }
}

impl<T> fmt::Debug for ExtractStream<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExtractStream").finish_non_exhaustive()
    }
}
