//! A call from its first poll on. Its files are read, a driver runs it, and a fallback client may take over.

use std::sync::Arc;
use std::task::{Context, Poll, ready};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout_at};

use super::driver::{Driver, Step};
use super::handle::Client;
use super::prepared::Prepared;
use super::question::Question;
use crate::call::error::Error;
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;
use crate::call::report::{Extracted, Report};
use crate::call::signal::{News, Restart};
use crate::call::timing::later;
use crate::decode::Cursor;

pub(super) struct Session<'a> {
    question: Arc<Question<'a>>,
    /// The caller wants a step for each piece of the reply.
    is_watched: bool,
    state: State<'a>,
    /// What has happened before the present driver began.
    earlier: Report,
}

enum State<'a> {
    Preparing(BoxFuture<'a, Result<Box<Driver<'a>>, Error>>),
    Running(Box<Driver<'a>>),
    /// It has failed, and has said why.
    Failed,
}

impl<'a> Session<'a> {
    pub fn new(question: Question<'a>, is_watched: bool) -> Self {
        let question = Arc::new(question);
        let preparing = prepare(question.clone(), question.client.clone(), is_watched, None);
        Self { question, is_watched, state: State::Preparing(preparing.boxed()), earlier: Report::default() }
    }

    /// Goes on until there is something to tell. It is safe to cancel, and is not called after an error.
    pub async fn next(&mut self) -> Result<Step, Error> {
        std::future::poll_fn(|context| self.poll_next(context)).await.map_err(|error| {
            self.state = State::Failed;
            error.after(std::mem::take(&mut self.earlier))
        })
    }

    fn poll_next(&mut self, context: &mut Context<'_>) -> Poll<Result<Step, Error>> {
        loop {
            match &mut self.state {
                State::Preparing(preparing) => self.state = State::Running(ready!(preparing.poll_unpin(context))?),
                State::Running(driver) => {
                    let error = match ready!(driver.poll_step(context)) {
                        Ok(step) => return Poll::Ready(Ok(step)),
                        Err(error) => error,
                    };
                    let client = &driver.prepared().client;
                    let Some(next) = client.successor().filter(|_| client.falls_back_on(&error)) else {
                        return Poll::Ready(Err(error));
                    };
                    let preparing =
                        prepare(self.question.clone(), next, self.is_watched, Some(driver.call().started()));
                    self.state = State::Preparing(preparing.boxed());
                    self.earlier.attempts.extend_from_slice(&error.report().attempts);
                    return Poll::Ready(Ok(Step::News(News::Restart(Restart::Retry(error.kind())))));
                }
                State::Failed => return Poll::Pending,
            }
        }
    }

    /// The value so far.
    pub fn value(&self) -> Option<Cursor<'_>> {
        match &self.state {
            State::Running(driver) => driver.call().value(),
            _ => None,
        }
    }

    /// The attempts so far. It is empty once the call has given its value.
    pub fn report(&self) -> Report {
        match &self.state {
            State::Running(driver) => driver.call().report().clone().after(self.earlier.clone()),
            _ => self.earlier.clone(),
        }
    }

    /// Answers [`Step::Candidate`]. `None` if the type's own `Deserialize` objects, which counts as a
    /// violation like any other.
    pub fn take_candidate<T: DeserializeOwned>(&mut self) -> Option<Extracted<T>> {
        let State::Running(driver) = &mut self.state else { return None };
        match driver.call().value()?.build() {
            Ok(value) => Some(Extracted { value, report: driver.accept().after(std::mem::take(&mut self.earlier)) }),
            Err(error) => {
                driver.reject(Failure::of_reply(error));
                None
            }
        }
    }
}

/// `started` is when the deadline began to run, if another client has had its turn already.
async fn prepare<'a>(
    question: Arc<Question<'a>>,
    client: Client,
    is_watched: bool,
    started: Option<std::time::Instant>,
) -> Result<Box<Driver<'a>>, Error> {
    let started = started.unwrap_or_else(|| Instant::now().into_std());
    let deadline = later(started, client.settings.limits.deadline);
    let too_late = |_| Error::new(ErrorKind::Deadline, "the call's deadline passed while its files were read");
    let preparing = Prepared::new(client, question.output.clone(), &question.input);
    let prepared = timeout_at(deadline.into(), preparing).await.map_err(too_late)??;
    Ok(Box::new(Driver::new(Arc::new(prepared), question, is_watched, started)))
}
