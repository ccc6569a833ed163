//! A call seen while it runs.

mod items;
mod snapshots;

use std::fmt;
use std::marker::PhantomData;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

pub use snapshots::Snapshot;

use super::call::{Call, Order, Restart, Step};
use super::extract::take_candidate;
use super::{Error, Extract, Extracted};
use crate::{Partial, StructuredOutput};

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
    state: State<'a>,
    output: PhantomData<fn() -> T>,
}

/// The call moves into the future that advances it, so that dropping `next` loses nothing.
enum State<'a> {
    Idle(Box<Call<'a>>),
    Busy(BoxFuture<'a, Result<(Box<Call<'a>>, Step), Error>>),
    Over,
}

impl<'a, T: StructuredOutput> Extract<'a, T> {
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
        ExtractStream { state: State::Busy(first_step(self.order).boxed()), output: PhantomData }
    }
}

async fn first_step(order: Order<'_>) -> Result<(Box<Call<'_>>, Step), Error> {
    step(Call::begin(order).await?).await
}

async fn step(mut call: Box<Call<'_>>) -> Result<(Box<Call<'_>>, Step), Error> {
    let step = call.advance(None).await?;
    Ok((call, step))
}

impl<T: StructuredOutput> ExtractStream<'_, T> {
    /// The next event, or `None` after the value or an error. It is safe to cancel.
    pub async fn next(&mut self) -> Option<Result<Event<'_, T>, Error>> {
        loop {
            self.state = match std::mem::replace(&mut self.state, State::Over) {
                State::Idle(call) => State::Busy(step(call).boxed()),
                other => other,
            };
            let State::Busy(advancing) = &mut self.state else { return None };
            let advanced = advancing.await;
            self.state = State::Over;
            let (mut call, step) = match advanced {
                Ok(advanced) => advanced,
                Err(error) => return Some(Err(error)),
            };
            if let Step::Candidate = step
                && let Some(extracted) = take_candidate(&mut call)
            {
                return Some(Ok(Event::Done(extracted)));
            }
            self.state = State::Idle(call);
            match step {
                Step::Text => return self.partial().map(|partial| Ok(Event::Partial(partial))),
                Step::Reasoning(text) => return Some(Ok(Event::Reasoning(text))),
                Step::Restart(why) => return Some(Ok(Event::Restart(why))),
                Step::Tick | Step::Candidate => {}
            }
        }
    }

    fn partial(&self) -> Option<Partial<'_, T>> {
        match &self.state {
            State::Idle(call) => call.cursor().map(Partial::new),
            _ => None,
        }
    }
}

impl<T> fmt::Debug for ExtractStream<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExtractStream").finish_non_exhaustive()
    }
}

/// A call that may not have begun, for the streams that own theirs.
enum Pending<'a> {
    Order(Box<Order<'a>>),
    Call(Box<Call<'a>>),
}

impl<'a> Pending<'a> {
    async fn call(self) -> Result<Box<Call<'a>>, Error> {
        match self {
            Self::Order(order) => Box::pin(Call::begin(*order)).await,
            Self::Call(call) => Ok(call),
        }
    }
}
