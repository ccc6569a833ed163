//! What a call keeps of each attempt, and how it ends.

use std::sync::Arc;

use tokio::time::Instant;
use tracing::Span;

use super::{Call, Flight, Stage};
use crate::client::classify::Failure;
use crate::client::exchange::Exchange;
use crate::client::health::Memory;
use crate::client::policy::{self, Route, Tried};
use crate::client::transcript::Transcript;
use crate::client::{explain, later, redact, telemetry};
use crate::decode::{Cursor, UntypedDecoder, changes};
use crate::wire::catalogue::slug_of;
use crate::wire::message::Message;
use crate::{Attempt, Client, DecodeErrorKind, Error, ErrorKind, Outcome, Report};

impl Call<'_> {
    /// Ends the call with the candidate.
    pub fn accept(&mut self) -> Report {
        self.record(None);
        if let (Some(before), Some(after)) = (&self.first_rejected, self.cursor()) {
            self.report.changes = changes(before.cursor(), after);
        }
        std::mem::take(&mut self.report)
    }

    /// Ends the current attempt without a value.
    pub fn reject(&mut self, failure: Failure) {
        self.record(Some(&failure));
        let Some(Flight { exchange: Exchange { transcript, .. }, route, .. }) = &mut self.flight else { return };
        if self.annotations.is_empty() {
            self.annotations = std::mem::take(&mut transcript.annotations);
        }
        let is_worth_showing = failure.is_worth_showing(transcript.decoder.reply());
        let mut is_repeat = false;
        if failure.kind == ErrorKind::WrongValues {
            let blank = UntypedDecoder::new(self.order.output.shape, &self.order.client.settings.decoding);
            let rejected = Arc::new(std::mem::replace(&mut transcript.decoder, blank));
            let earlier =
                route.shows.map(|index| &self.model.tried[index].failure.decode_error).zip(self.last_rejected.as_ref());
            is_repeat = earlier.is_some_and(|(error, reply)| {
                *error == failure.decode_error && changes(reply.cursor(), rejected.cursor()).is_empty()
            });
            self.first_rejected.get_or_insert_with(|| rejected.clone());
            self.last_rejected = Some(rejected);
        }
        self.model.tried.push(Tried {
            route: route.clone(),
            failure,
            provider: transcript.provider.clone(),
            is_worth_showing,
            is_repeat,
        });
        self.stage = Stage::Planning;
    }

    fn record(&mut self, failure: Option<&Failure>) {
        let Some(Flight { exchange, route, span, .. }) = &self.flight else { return };
        let (transcript, key) = (&exchange.transcript, self.order.client.shared.server.key());
        let (reply, is_from_model) = transcript.reply();
        let decode_error = failure.and_then(|failure| failure.decode_error.as_ref());
        // A request that was turned away is free, unless a file was parsed or the provider ran on.
        let was_turned_away = exchange.status.is_some_and(|status| status >= 400 && ![408, 504, 524].contains(&status));
        let is_free = exchange.was_unsent || (was_turned_away && !self.prepared.messages.iter().any(Message::has_file));
        let attempt = Attempt {
            model: self.model.name.clone(),
            served_model: transcript.model.clone(),
            provider: transcript.provider.clone().or_else(|| route.pinned.clone()),
            generation_id: transcript.id.clone(),
            status: exchange.status,
            outcome: failure.map_or(Outcome::Accepted, |failure| Outcome::Failed(failure.kind)),
            problem: failure.map(|failure| {
                redact::problem(failure, key, &self.private_texts(transcript), self.prepared.output.schema())
            }),
            violations: decode_error.map(|error| error.violations().to_vec()).unwrap_or_default(),
            repairs: transcript.decoder.repairs().to_vec(),
            elapsed: exchange.started.elapsed(),
            usage: transcript.usage,
            cost: transcript.cost.or(is_free.then_some(0.0)),
            reply: if is_from_model { reply.to_owned() } else { redact::without_key(reply, key) },
            is_from_model,
            retry_after: failure.and_then(|failure| failure.retry_after),
            is_json: failure.is_none_or(|failure| failure.kind == ErrorKind::GaveUp)
                || decode_error.is_some_and(|error| {
                    matches!(error.kind(), DecodeErrorKind::WrongValues | DecodeErrorKind::OtherSchema)
                }),
        };
        telemetry::record(span, &attempt, transcript.finish_reason.as_deref());
        if let Some(supervisor) = &self.order.supervisor {
            supervisor.settle(&attempt);
        }
        if failure.is_none_or(|failure| failure.kind == ErrorKind::WrongValues) {
            self.learn(route, attempt.provider.as_deref());
        }
        self.report.attempts.push(attempt);
        if let Some(flight) = &mut self.flight {
            flight.span = Span::none();
        }
    }

    /// Everything that a server's message must not repeat.
    fn private_texts<'s>(&'s self, transcript: &'s Transcript) -> Vec<&'s str> {
        let replies = self.report.attempts.iter().filter(|attempt| attempt.is_from_model).map(Attempt::reply);
        let echoed = transcript.error.iter().filter_map(|error| error.metadata["flagged_input"].as_str());
        let sent =
            self.prepared.messages.iter().flat_map(Message::texts).chain(self.order.client.settings.system.as_deref());
        sent.chain(replies).chain(echoed).chain([transcript.decoder.reply()]).collect()
    }

    /// Once a provider has answered the very request that others failed, the fault was theirs.
    fn learn(&self, route: &Route, provider: Option<&str>) {
        let (Client { shared, settings }, model) = (&self.order.client, &self.model);
        let Some(provider) = provider.filter(|_| !model.tried.is_empty() && !settings.memory.is_zero()) else { return };
        let catalogue = model.catalogue.as_deref().unwrap_or_default();
        let (good, now) = (slug_of(provider, catalogue), Instant::now());
        let same_request = || model.tried.iter().filter(|each| each.route.shows == route.shows);
        let lesson = Memory {
            faulty: same_request().filter_map(|each| each.culprit(catalogue)).collect(),
            preferred: same_request().any(Tried::is_mystery).then(|| good.clone()),
        };
        shared.health.learn(&model.name, self.prepared.fingerprint, &good, lesson, (now, later(now, settings.memory)));
    }

    pub(super) fn error(&mut self) -> Error {
        let Some((index, Tried { failure, .. })) = policy::decisive(&self.model.tried) else {
            return self.out_of_time();
        };
        let context = explain::Context {
            settings: &self.order.client.settings,
            shape: self.order.output.shape,
            catalogue: self.model.catalogue.as_deref().unwrap_or_default(),
            report: &self.report,
        };
        let message = explain::message(failure.kind, &self.report.attempts[self.model.first_attempt + index], &context);
        let rejected =
            self.last_rejected.as_ref().filter(|_| failure.kind == ErrorKind::WrongValues).map(|reply| reply.cursor());
        let partial = rejected.or(self.cursor()).filter(|value| value.is_started()).and_then(Cursor::finished_parts);
        Error::new(failure.kind, message).with_report(std::mem::take(&mut self.report), partial)
    }

    pub(super) fn out_of_time(&mut self) -> Error {
        let before = self
            .report
            .attempts
            .last()
            .and_then(|last| last.problem.as_ref())
            .map(|problem| format!("; before that, {problem}"));
        let message =
            format!("the call's deadline passed between attempts{}. Raise `deadline`.", before.unwrap_or_default());
        Error::new(ErrorKind::Deadline, message).with_report(std::mem::take(&mut self.report), None)
    }
}
