//! A call from its first poll on: first its files are read, and then a driver runs it.

use std::sync::Arc;
use std::task::{Context, Poll, ready};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout};

use super::driver::{Driver, Step};
use super::handle::Client;
use super::input::Input;
use super::objection::Validator;
use super::pacer::Pacer;
use super::prepared::Prepared;
use crate::call::error::Error;
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;
use crate::call::report::{Extracted, Report};
use crate::decode::Cursor;
use crate::schema::OutputSchema;

/// What a call needs in order to begin.
pub(super) struct Question<'a> {
    pub client: Client,
    pub input: Input,
    pub output: OutputSchema,
    pub validators: Vec<Validator<'a>>,
    pub pacer: Option<Arc<dyn Pacer>>,
}

pub(super) enum Session<'a> {
    Preparing(BoxFuture<'a, Result<Box<Driver<'a>>, Error>>),
    Running(Box<Driver<'a>>),
    /// It has failed, and has said why.
    Failed,
}

impl<'a> Session<'a> {
    /// `is_watched` asks for a step for each piece of the reply.
    pub fn new(Question { client, input, output, validators, pacer }: Question<'a>, is_watched: bool) -> Self {
        Self::Preparing(Box::pin(async move {
            let (started, deadline) = (Instant::now(), client.settings.limits.deadline);
            let too_late = |_| Error::new(ErrorKind::Deadline, "the call's deadline passed while its files were read");
            let prepared = timeout(deadline, Prepared::new(client, output, &input)).await.map_err(too_late)??;
            Ok(Box::new(Driver::new(prepared, validators, pacer, is_watched, started.into_std())))
        }))
    }

    /// Goes on until there is something to tell. It is safe to cancel, and is not called after an error.
    pub async fn next(&mut self) -> Result<Step, Error> {
        std::future::poll_fn(|context| self.poll_next(context)).await.inspect_err(|_| *self = Self::Failed)
    }

    fn poll_next(&mut self, context: &mut Context<'_>) -> Poll<Result<Step, Error>> {
        loop {
            match self {
                Self::Preparing(preparing) => *self = Self::Running(ready!(preparing.poll_unpin(context))?),
                Self::Running(driver) => return driver.poll_step(context),
                Self::Failed => return Poll::Pending,
            }
        }
    }

    /// The value so far.
    pub fn value(&self) -> Option<Cursor<'_>> {
        match self {
            Self::Running(driver) => driver.call().value(),
            _ => None,
        }
    }

    /// The attempts so far. It is empty once the call has given its value.
    pub fn report(&self) -> Report {
        match self {
            Self::Running(driver) => driver.call().report().clone(),
            _ => Report::default(),
        }
    }

    /// Answers [`Step::Candidate`]. `None` if the type's own `Deserialize` objects, which counts as a
    /// violation like any other.
    pub fn take_candidate<T: DeserializeOwned>(&mut self) -> Option<Extracted<T>> {
        let Self::Running(driver) = self else { return None };
        match driver.call().value()?.build() {
            Ok(value) => Some(Extracted { value, report: driver.accept() }),
            Err(error) => {
                driver.reject(Failure::of_reply(error));
                None
            }
        }
    }
}
