//! Runs a call on tokio: it carries out what the call asks for, and reports what happens.

use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tracing::Span;

use super::backend::generation::Generation;
use super::clock::{Clock, now};
use super::exchange::Exchange;
use super::feed::{Feed, Origin};
use super::objection::judge;
use super::pacer::Pacer;
use super::prepared::Prepared;
use super::question::Question;
use super::store::entry::Entry;
use super::store::replay::Replay;
use super::{backend, explain, telemetry};
use crate::api::openrouter::catalogue::Endpoint;
use crate::api::openrouter::roster::roster;
use crate::call::error::Error;
use crate::call::failure::Failure;
use crate::call::machine::Call;
use crate::call::report::{Report, Stored};
use crate::call::route::Roster;
use crate::call::signal::{Action, AttemptId, StreamEvent};

/// What a driver has to tell its caller.
pub(super) enum Update {
    Stream(StreamEvent),
    /// A reply is valid. The caller builds it, and then calls `accept` or `reject`.
    Candidate,
}

pub(super) struct Driver<'a> {
    call: Call,
    prepared: Arc<Prepared>,
    question: Arc<Question<'a>>,
    pacer: Option<Arc<dyn Pacer>>,
    span: Span,
    feeds: Vec<Feed>,
    /// It is set if the reply comes from a store.
    stored: Option<Stored>,
    /// That reply, until its attempt begins.
    replay: Option<Replay>,
    /// The endpoints of the model with this index, once they have been looked up.
    catalogue: (usize, Arc<[Endpoint]>),
    lookup: Option<(usize, BoxFuture<'static, Arc<[Endpoint]>>)>,
    pending_work: Option<PendingWork<'a>>,
    clock: Clock,
}

/// What the call is waiting for, while no attempt is open.
enum PendingWork<'a> {
    Admission(BoxFuture<'static, Result<(), Error>>),
    Verdict(BoxFuture<'a, Result<(), Failure>>),
    /// The call has failed, and its message is being written.
    Explanation(BoxFuture<'static, Error>),
}

impl<'a> Driver<'a> {
    /// If there is a `stored` reply, that is the call's only attempt, and nothing is sent.
    pub fn new(
        prepared: Arc<Prepared>,
        question: Arc<Question<'a>>,
        stored: Option<Entry>,
        is_watched: bool,
        started: Instant,
    ) -> Self {
        // A stored reply sends nothing, so the run need not admit it.
        let pacer = question.pacer.clone().filter(|_| stored.is_none());
        let setup = match &stored {
            Some(entry) => prepared.replay_setup(&entry.model, is_watched),
            None => prepared.setup(is_watched, pacer.is_some()),
        };
        Self {
            call: Call::new(setup, started),
            stored: stored.as_ref().map(Entry::stored),
            replay: stored.map(|entry| Replay::new(entry, is_watched)),
            span: telemetry::call(&prepared.client),
            feeds: Vec::with_capacity(1),
            catalogue: (0, Arc::default()),
            lookup: None,
            pending_work: None,
            clock: Clock::new(now()),
            prepared,
            question,
            pacer,
        }
    }

    pub fn call(&self) -> &Call {
        &self.call
    }

    pub fn prepared(&self) -> &Arc<Prepared> {
        &self.prepared
    }

    /// Ends the call with the candidate.
    pub fn accept(&mut self) -> Report {
        self.call.accept(now());
        self.close_finished();
        self.take_report()
    }

    pub fn is_validating(&self) -> bool {
        matches!(self.pending_work, Some(PendingWork::Verdict(_)))
    }

    pub fn is_replay(&self) -> bool {
        self.stored.is_some()
    }

    fn take_report(&mut self) -> Report {
        let mut report = self.call.take_report();
        report
            .attempts
            .iter_mut()
            .for_each(|attempt| attempt.stored = self.stored);
        report
    }

    pub fn reject(&mut self, failure: Failure) {
        self.call.reject(failure, now());
    }

    pub fn poll_update(&mut self, context: &mut Context<'_>) -> Poll<Result<Update, Error>> {
        loop {
            // Actions that are due come first, so that the caller sees each piece before the next
            // is read. Messages that have arrived come before the clock, so that they are never
            // taken for a silence.
            let action = match self.call.take_action() {
                Some(action) => action,
                None if self
                    .feeds
                    .iter_mut()
                    .any(|each| each.read(&mut self.call, self.clock.now)) =>
                {
                    continue;
                }
                None => {
                    let caller_delay = self.clock.advance();
                    self.call.handle_caller_delay(caller_delay);
                    self.call.poll(self.clock.now)
                }
            };
            let update = match action {
                Action::Wait(wake_at) => ready!(self.poll_io(context, wake_at))?,
                action => self.carry_out(action),
            };
            if let Some(update) = update {
                // The time until the next poll is the caller's, and must not count as a silence.
                self.clock.has_yielded = true;
                return Poll::Ready(Ok(update));
            }
        }
    }

    /// Does what the call asks for, and gives the update if the caller has to hear of it.
    fn carry_out(&mut self, action: Action) -> Option<Update> {
        let now = self.clock.now;
        let client = &self.prepared.client;
        match action {
            Action::Show(event) => return Some(Update::Stream(event)),
            // A stored reply takes the place of the first and only request.
            Action::Send { id, .. } if let Some(replay) = self.replay.take() => {
                self.feeds.push(Feed {
                    id,
                    span: Span::none(),
                    origin: Origin::Store(replay),
                });
            }
            Action::Send {
                id,
                model: index,
                route,
            } => {
                let model = self.prepared.model(index);
                // The endpoints of the model before a fallback say nothing of this one.
                let catalogue = if self.catalogue.0 == index {
                    &self.catalogue.1[..]
                } else {
                    &[]
                };
                let span = telemetry::attempt(&self.span, client, model);
                let origin =
                    self.prepared
                        .with_request(
                            &self.call,
                            model,
                            &route,
                            catalogue,
                            |request| match &client.shared.backend {
                                Some(generate) => Origin::Backend(Generation::new(
                                    generate,
                                    backend::Request::of(request),
                                )),
                                None => {
                                    let written = client.shared.server.protocol().write(request);
                                    Origin::Http(Exchange::new(
                                        id,
                                        written,
                                        &self.prepared,
                                        span.clone(),
                                    ))
                                }
                            },
                        );
                self.feeds.push(Feed { id, span, origin });
            }
            Action::Close { id, record } => self.close(id, record),
            // Only OpenRouter has providers to choose among.
            Action::LookUp { model } if !client.is_router() => {
                self.call.handle_roster(model, Roster::single())
            }
            Action::LookUp { model } => {
                let client = client.clone();
                let name = self.prepared.model(model).to_owned();
                self.lookup = Some((
                    model,
                    async move { client.cached_endpoints(&name).await }.boxed(),
                ));
            }
            // A rival cannot wait for admission, since the open attempt must go on being read.
            Action::Admit { is_rival: true } => {
                self.call.handle_admission(
                    self.pacer.as_ref().is_none_or(|pacer| pacer.admit_rival()),
                    now,
                );
            }
            Action::Admit { .. } => {
                self.pending_work = self
                    .pacer
                    .clone()
                    .map(|pacer| PendingWork::Admission(pacer.admit()))
            }
            Action::ReportHoldup(holdup) => {
                let is_taken_by_run = self
                    .pacer
                    .as_ref()
                    .is_some_and(|pacer| pacer.hold_up(&holdup));
                self.call
                    .handle_holdup_answer(&holdup, is_taken_by_run, now);
            }
            Action::Judge if self.question.validators.is_empty() => return Some(Update::Candidate),
            Action::Judge => {
                // Each validator builds its own copy of the value now, so that its future need not
                // borrow the call.
                let checks = self
                    .question
                    .validators
                    .iter()
                    .zip(std::iter::repeat(self.call.value()?));
                self.pending_work = Some(PendingWork::Verdict(
                    judge(checks.map(|(check, value)| check(value)).collect()).boxed(),
                ));
            }
            // The message may need the catalogue, so writing it is asynchronous.
            Action::Fail(call_failure) => {
                let error = explain::error(
                    *call_failure,
                    self.call.take_report(),
                    client.clone(),
                    self.prepared.schema.handle.clone(),
                );
                self.pending_work = Some(PendingWork::Explanation(error.boxed()));
            }
            Action::Wait(_) => {}
        }
        None
    }

    /// Ready once anything has happened that the call should decide on.
    fn poll_io(
        &mut self,
        context: &mut Context<'_>,
        wake_at: Option<Instant>,
    ) -> Poll<Result<Option<Update>, Error>> {
        let now = self.clock.now;
        self.clock.wake_at = wake_at;
        match &mut self.pending_work {
            Some(PendingWork::Explanation(error)) => return error.poll_unpin(context).map(Err),
            // No attempt is open and the deadline stands still, so nothing else has to be polled.
            Some(PendingWork::Admission(admission)) => {
                let admission = ready!(admission.poll_unpin(context));
                self.pending_work = None;
                // The run has stopped. Its error takes the attempts that this call has paid for.
                admission.map_err(|stop| stop.with_report(self.call.take_report(), None))?;
                self.call.handle_admission(true, now);
                return Poll::Ready(Ok(None));
            }
            // The deadline still runs while the validators do.
            Some(PendingWork::Verdict(verdict)) => {
                if let Poll::Ready(verdict) = verdict.poll_unpin(context) {
                    self.pending_work = None;
                    return Poll::Ready(Ok(verdict
                        .map_err(|failure| self.reject(failure))
                        .ok()
                        .map(|()| Update::Candidate)));
                }
            }
            None => {}
        }

        let mut has_progress = false;
        // Every feed is polled, so that a fast one cannot starve its rival.
        for feed in &mut self.feeds {
            has_progress |= feed.poll(context, &mut self.call, now).is_ready();
        }
        if let Some((model, lookup)) = &mut self.lookup
            && let Poll::Ready(endpoints) = lookup.poll_unpin(context)
        {
            let parameters = &self.prepared.client.settings.parameters;
            self.call.handle_roster(
                *model,
                roster(self.prepared.model(*model), &endpoints, parameters),
            );
            self.catalogue = (*model, endpoints);
            self.lookup = None;
            has_progress = true;
        }
        if has_progress {
            Poll::Ready(Ok(None))
        } else {
            self.clock.poll_timer(context).map(|()| Ok(None))
        }
    }

    /// Drops the attempt's connection, and tells the trace, the run and the observers how it ended.
    fn close(&mut self, id: AttemptId, record: usize) {
        let attempt = &self.call.report().attempts[record];
        for feed in self.feeds.extract_if(.., |feed| feed.id == id) {
            telemetry::record(&feed.span, attempt);
        }
        self.pacer.iter().for_each(|pacer| pacer.settle(attempt));
        // Observers meter costs, and a stored reply has none.
        if self.stored.is_none() {
            self.prepared
                .client
                .settings
                .observers
                .iter()
                .for_each(|observe| observe(attempt));
        }
    }

    /// Reports the attempts of a call that is over. Whatever else it asked for is void.
    fn close_finished(&mut self) {
        while let Some(action) = self.call.take_action() {
            if let Action::Close { id, record } = action {
                self.close(id, record);
            }
        }
    }
}

/// Attempts that are cut short have a cost too, so observers still hear of them.
impl Drop for Driver<'_> {
    fn drop(&mut self) {
        // This does nothing if the call has ended already.
        self.call.cancel(now());
        self.close_finished();
    }
}
