//! A call from its first poll to its value.
//!
//! A session first reads the input's files and asks the store. It then runs one driver after
//! another: one for a stored reply, one for the client, and one for each fallback client. A reply
//! that was paid for is stored before the caller gets it.

use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use tokio::time::timeout_at;

use super::clock::now;
use super::driver::{Driver, Update};
use super::handle::Client;
use super::prepared::Prepared;
use super::question::Question;
use super::store::store_use::StoreUse;
use crate::call::error::Error;
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;
use crate::call::report::{Extracted, Report};
use crate::call::signal::{Restart, StreamEvent};
use crate::call::timing::later;
use crate::decode::{Cursor, DecodeError};

pub(super) struct Session<'a> {
    question: Arc<Question<'a>>,
    /// The caller wants an update for each piece of the reply.
    is_watched: bool,
    /// It is there from the moment a driver begins until the next one is being prepared.
    driver: Option<Box<Driver<'a>>>,
    state: State<'a>,
    store_use: Option<Box<StoreUse>>,
    /// What has happened before the present driver began.
    earlier: Report,
}

type Begun<'a> = (Box<Driver<'a>>, Option<Box<StoreUse>>);

enum State<'a> {
    Preparing(BoxFuture<'a, Result<Begun<'a>, Error>>),
    Running,
    Storing(BoxFuture<'static, Report>),
    /// The reply has been accepted and stored, and the caller has yet to take it.
    Stored(Report),
    /// The caller has yet to hear of it.
    Failing(Error),
    Over,
}

impl<'a> Session<'a> {
    pub fn new(question: Question<'a>, is_watched: bool) -> Self {
        let question = Arc::new(question);
        let state = State::Preparing(begin(question.clone(), is_watched).boxed());
        Self {
            question,
            is_watched,
            driver: None,
            state,
            store_use: None,
            earlier: Report::default(),
        }
    }

    /// Goes on until there is something to tell. It is safe to cancel, and is not called after an error.
    pub async fn next(&mut self) -> Result<Update, Error> {
        let update = std::future::poll_fn(|context| {
            let update = self.poll_next(context);
            // A validator may itself be waiting for an equal request, which must then not wait for this one.
            if !self
                .driver
                .as_ref()
                .is_some_and(|driver| driver.is_validating())
            {
                self.store_use
                    .iter_mut()
                    .for_each(|store_use| store_use.heartbeat(context));
            }
            update
        })
        .await;
        update.map_err(|error| {
            self.state = State::Over;
            self.driver = None;
            error.after(self.take_earlier())
        })
    }

    fn poll_next(&mut self, context: &mut Context<'_>) -> Poll<Result<Update, Error>> {
        loop {
            match (&mut self.state, &mut self.driver) {
                (State::Preparing(preparing), _) => {
                    let (driver, store_use) = ready!(preparing.poll_unpin(context))?;
                    self.driver = Some(driver);
                    // A fallback brings no store of its own, and keeps using the first client's.
                    self.store_use = self.store_use.take().or(store_use);
                    self.state = State::Running;
                }
                (State::Running, Some(driver)) => match ready!(driver.poll_update(context)) {
                    // The reply is stored before the caller hears of it, so that a job which is
                    // killed after using the value does not pay for it again.
                    Ok(Update::Candidate) if self.store_use.is_some() && !driver.is_replay() => {
                        self.store()
                    }
                    Ok(update) => return Poll::Ready(Ok(update)),
                    Err(error) => {
                        // If another driver takes over, a watcher has to drop what it has seen.
                        let restart = Restart::Retry(error.kind());
                        self.hand_over(error)?;
                        return Poll::Ready(Ok(Update::Stream(StreamEvent::Restart(restart))));
                    }
                },
                (State::Storing(storing), _) => {
                    self.state = State::Stored(ready!(storing.poll_unpin(context)))
                }
                (State::Stored(_), _) => return Poll::Ready(Ok(Update::Candidate)),
                (State::Failing(error), _) => return Poll::Ready(Err(error.clone())),
                // The call is over, and callers do not poll it then.
                _ => return Poll::Pending,
            }
        }
    }

    /// Lets the next driver take over from one that has failed. If there is none, the call fails.
    fn hand_over(&mut self, error: Error) -> Result<(), Error> {
        let Some(driver) = self.driver.take() else {
            return Err(error);
        };
        let question = self.question.clone();
        let is_watched = self.is_watched;
        let prepared = driver.prepared().clone();
        let started = driver.call().started();
        if let Some(store_use) = self.store_use.as_mut().filter(|_| driver.is_replay()) {
            // A validator that gives up on this reply does not want another to be paid for.
            if matches!(error.kind(), ErrorKind::GaveUp | ErrorKind::Deadline) {
                return Err(error);
            }
            // The stored reply no longer passes, so the same client now asks the model.
            store_use.refuse(&error)?;
            self.driver = Some(Box::new(Driver::new(
                prepared, question, None, is_watched, started,
            )));
            return Ok(());
        }
        let Some(next) = prepared
            .client
            .fallback()
            .filter(|_| prepared.client.falls_back_on(&error))
        else {
            return Err(error);
        };
        self.earlier
            .attempts
            .extend_from_slice(&error.report().attempts);
        self.state = State::Preparing(Box::pin(async move {
            let prepared = prepare(&question, next, started).await?;
            Ok((
                Box::new(Driver::new(prepared, question, None, is_watched, started)),
                None,
            ))
        }));
        Ok(())
    }

    /// Accepts the candidate and begins to store it, unless the type's own `Deserialize` objects.
    fn store(&mut self) {
        let Some(driver) = &mut self.driver else {
            return;
        };
        // A reply that the type refuses would be stored only to fail on every hit.
        if let Some(Err(error)) = driver.call().value().map(self.question.builds) {
            return driver.reject(Failure::of_reply(error));
        }
        let mut report = driver.accept().after(std::mem::take(&mut self.earlier));
        let store_use = self.store_use.take();
        self.state = State::Storing(Box::pin(async move {
            if let Some(store_use) = store_use {
                report.store_problems = store_use.finish(&report).await;
            }
            report
        }));
    }

    /// The value so far.
    pub fn value(&self) -> Option<Cursor<'_>> {
        self.driver.as_ref()?.call().value()
    }

    /// The attempts so far. It is empty once the call has given its value.
    pub fn report(&self) -> Report {
        let own = self
            .driver
            .as_ref()
            .map(|driver| driver.call().report().clone());
        own.unwrap_or_default().after(self.earlier.clone())
    }

    /// Answers [`Update::Candidate`]. `None` if the type's own `Deserialize` objects, which counts as a
    /// violation like any other.
    pub fn take_candidate<T: DeserializeOwned>(&mut self) -> Option<Extracted<T>> {
        match self.value()?.build() {
            Ok(value) => Some(Extracted {
                value,
                report: self.accept(),
            }),
            Err(error) => {
                self.reject(error);
                None
            }
        }
    }

    fn accept(&mut self) -> Report {
        match std::mem::replace(&mut self.state, State::Over) {
            // The driver accepted the reply when the storing began.
            State::Stored(report) => report,
            _ => self
                .driver
                .as_mut()
                .map(|driver| driver.accept())
                .unwrap_or_default()
                .after(self.take_earlier()),
        }
    }

    fn reject(&mut self, error: DecodeError) {
        if let State::Stored(report) = &mut self.state {
            // Only a `Deserialize` that does not give the same verdict twice gets here.
            self.state = State::Failing(Error::from(error).after(std::mem::take(report)));
        } else if let Some(driver) = &mut self.driver {
            driver.reject(Failure::of_reply(error));
        }
    }

    /// Gives what happened before the present driver. It also lets go of the store, so that an
    /// equal request can have its turn.
    fn take_earlier(&mut self) -> Report {
        self.earlier.store_problems = self
            .store_use
            .take()
            .map(|store_use| store_use.problems)
            .unwrap_or_default();
        std::mem::take(&mut self.earlier)
    }
}

async fn begin<'a>(question: Arc<Question<'a>>, is_watched: bool) -> Result<Begun<'a>, Error> {
    let started = now();
    let prepared = prepare(&question, question.client.clone(), started).await?;
    let (store_use, stored) = match prepared.client.settings.store.clone() {
        Some(store) => {
            let opening = Box::pin(StoreUse::begin(store, prepared.clone(), is_watched));
            let (store_use, stored) =
                before_deadline(&prepared.client, started, "its store was read", opening).await?;
            (Some(Box::new(store_use)), stored)
        }
        None => (None, None),
    };
    // In a run, the equal request that was waited for may have been held back, which costs no call its time.
    let started = if store_use.is_some() && question.pacer.is_some() {
        now()
    } else {
        started
    };
    Ok((
        Box::new(Driver::new(prepared, question, stored, is_watched, started)),
        store_use,
    ))
}

/// `started` is when the deadline began to run.
async fn prepare(
    question: &Question<'_>,
    client: Client,
    started: Instant,
) -> Result<Arc<Prepared>, Error> {
    let preparing = Prepared::new(client.clone(), question.output.clone(), &question.input);
    before_deadline(&client, started, "its files were read", preparing)
        .await
        .map(Arc::new)
}

/// Waits for `work` until the call's deadline. `doing` completes "the call's deadline passed while".
async fn before_deadline<T>(
    client: &Client,
    started: Instant,
    doing: &str,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    let deadline = later(started, client.settings.limits.deadline);
    timeout_at(deadline.into(), work).await.unwrap_or_else(|_| {
        let message = format!("the call's deadline passed while {doing}");
        Err(Error::new(ErrorKind::Deadline, message))
    })
}
