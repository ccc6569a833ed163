//! How an attempt ends, and how the call does.

use std::sync::Arc;
use std::time::Instant;

use super::{Call, Stage};
use crate::call::failure::{Blame, Failure};
use crate::call::history::{FailedAttempt, Rejection};
use crate::call::kind::ErrorKind;
use crate::call::memory::Findings;
use crate::call::open_attempt::OpenAttempt;
use crate::call::route::{Roster, Route};
use crate::call::row_retry::RowRetry;
use crate::call::signal::{Action, AttemptId, CallFailure, StreamEvent};
use crate::call::timing::{backoff, later};
use crate::decode::{DecodeError, UntypedDecoder, changes, dropped_rows};

pub(super) const LOST_RACE: &str = "because another attempt answered first";

impl Call {
    /// Says that no more will come of an attempt. `interruption` is why, unless its body ended in good order.
    pub fn handle_end(&mut self, id: AttemptId, interruption: Option<Failure>, now: Instant) {
        let Some(place) = self.open.iter().position(|attempt| attempt.id == id) else {
            return;
        };
        let mut attempt = self.open.remove(place);
        let verdict = attempt.transcript.conclude(interruption, &self.setup);
        let verdict = verdict.and_then(|()| {
            let loss = self.lost_rows(&attempt.route, &attempt.transcript.decoder);
            loss.map(Failure::of_reply).map_or(Ok(()), Err)
        });
        if let Err(failure) = verdict {
            if failure.is_answer() && !failure.is_final_answer() {
                // A silent attempt is not worth waiting for once a working provider can be asked again.
                self.close_where(|other| now >= other.too_silent_at(), LOST_RACE, now);
            }
            return self.fail(attempt, failure, now);
        }
        self.close_where(|_| true, LOST_RACE, now);
        // The attempt has won, so a watcher must be looking at it before it is judged.
        if self.setup.is_watched {
            let mut tell = |event| self.actions.push_back(Action::Show(event));
            // A rival's value, or one that has been mended, is seen only now.
            if self.stream_view.show(&attempt, &mut tell)
                || attempt.transcript.corrections.is_some()
            {
                tell(StreamEvent::Text);
            }
        }
        self.stage = Stage::Judging(Box::new(attempt));
        self.actions.push_back(Action::Judge);
    }

    /// Ends the call with the reply that is being judged.
    pub fn accept(&mut self, now: Instant) {
        let Some(attempt) = self.take_candidate() else {
            return;
        };
        self.learn(&attempt, now);
        self.record(&attempt, None, now);
        if let Some(before) = &self.first_rejected {
            self.report.changes = changes(before.cursor(), attempt.transcript.decoder.cursor());
        }
        // The attempt's own reply holds only the corrected rows, and a store needs the whole
        // answer.
        let whole = || attempt.transcript.decoder.reply().to_owned();
        self.report.mended = attempt.transcript.corrections.is_some().then(whole);
        self.report.spans = attempt.transcript.decoder.spans().to_vec();
        // Rivals are wasted only if the first attempt would have done without them.
        if attempt.is_rival {
            self.race.lost = 0;
        }
        self.finish(Some(attempt));
    }

    /// Refuses the reply that is being judged.
    pub fn reject(&mut self, failure: Failure, now: Instant) {
        if let Some(attempt) = self.take_candidate() {
            self.fail(*attempt, failure, now);
        }
    }

    /// Ends the call where it stands, and records the attempts that were open.
    pub fn cancel(&mut self, now: Instant) {
        if !matches!(self.stage, Stage::Over(_)) {
            let candidate = self.take_candidate();
            // A reply that was being judged has been paid for, so it is recorded like an open
            // attempt.
            self.open.extend(candidate.map(|attempt| *attempt));
            self.close_where(|_| true, "because the call was dropped", now);
            self.finish(None);
        }
    }

    /// Ends the call without a value. `is_decided` says that a failure ended it. Otherwise the
    /// deadline passed while there was still something to try.
    pub(super) fn give_up(&mut self, is_decided: bool) {
        let decisive = self.model.history.decisive().filter(|_| is_decided);
        self.actions.push_back(Action::Fail(Box::new(CallFailure {
            decisive: decisive.map(|tried| (tried.failure.clone(), tried.record)),
            partial: self
                .last_failed
                .as_ref()
                .and_then(|reply| reply.finished_parts()),
        })));
        self.finish(None);
    }

    /// Closes the open attempts that `is_closed` picks. `why` completes "the attempt was closed".
    pub(super) fn close_where(
        &mut self,
        is_closed: impl Fn(&OpenAttempt) -> bool,
        why: &str,
        now: Instant,
    ) {
        while let Some(place) = self.open.iter().position(&is_closed) {
            let attempt = self.open.remove(place);
            self.race.lost += usize::from(attempt.is_rival);
            self.fail(
                attempt,
                Failure::new(
                    ErrorKind::Cancelled,
                    format!("the attempt was closed {why}"),
                ),
                now,
            );
        }
    }

    fn take_candidate(&mut self) -> Option<Box<OpenAttempt>> {
        match std::mem::replace(&mut self.stage, Stage::Asking) {
            Stage::Judging(attempt) => Some(attempt),
            other => {
                self.stage = other;
                None
            }
        }
    }

    fn finish(&mut self, accepted: Option<Box<OpenAttempt>>) {
        if self.race.has_reservation || self.race.lost > 0 {
            self.setup
                .memory
                .settle_race(self.race.has_reservation, self.race.lost);
        }
        self.stage = Stage::Over(accepted);
    }

    /// Adds an attempt to the report, and gives its place there.
    fn record(&mut self, attempt: &OpenAttempt, failure: Option<&Failure>, now: Instant) -> usize {
        let model = &self.setup.models[self.model.index];
        let record = self.report.attempts.len();
        self.report.attempts.push(attempt.record(
            failure,
            &self.setup,
            model,
            &self.report.attempts,
            now,
        ));
        self.actions.push_back(Action::Close {
            id: attempt.id,
            record,
        });
        record
    }

    /// Tells the client's memory what an answer shows about the providers that failed before it.
    fn learn(&self, answered: &OpenAttempt, now: Instant) {
        let unneeded = Roster::single();
        let roster = self.model.roster.as_ref().unwrap_or(&unneeded);
        let lasts = self.setup.limits.avoids_for;
        // Without a healthy provider, the memory records no faults. That is how a zero turns it
        // off.
        let healthy = answered.slug(roster).filter(|_| !lasts.is_zero());
        let findings = self
            .model
            .history
            .findings(answered.id, &answered.route, healthy, roster);
        self.setup.memory.learn(
            self.subject(),
            Findings {
                lasts,
                first_wait: answered.first_wait,
                ..findings
            },
            now,
        );
    }

    /// Records a failed attempt, and adds it to the history from which the next one is planned.
    fn fail(&mut self, mut attempt: OpenAttempt, mut failure: Failure, now: Instant) {
        // Corrections that could not be used are no value of the caller's type.
        let is_value = attempt.transcript.row_retry.is_none();
        if !is_value {
            self.stop_row_retry(&attempt.route, &mut failure);
        }
        if failure.is_answer() {
            self.learn(&attempt, now);
        }
        let record = self.record(&attempt, Some(&failure), now);
        // A request that only changes its form, and has shown nothing, is no restart to the caller.
        self.stream_view.fail(
            attempt.id,
            failure.kind,
            self.open.is_empty() && !failure.is_adaptable(),
        );
        // Every attempt has the same files, so the first copy serves all retries.
        if self.parsed_files.is_empty() {
            self.parsed_files = std::mem::take(&mut attempt.transcript.parsed_files);
        }

        // The pause doubles with each wait that the call has made itself, and not with the run's.
        let is_own_wait = |tried: &&FailedAttempt| {
            tried.failure.needs_wait() && tried.is_taken_by_run != Some(true)
        };
        let earlier_waits = self.model.history.0.iter().filter(is_own_wait).count();
        let pause = backoff(self.setup.limits.backoff, earlier_waits, self.random.f64());
        let reply = Arc::new(attempt.transcript.decoder);
        // This compares with `last_rejected`, so it has to come before that is replaced.
        let is_repeat = self.is_repeat(attempt.route.rejected, &failure, &reply);
        if failure.kind == ErrorKind::WrongValues {
            self.first_rejected.get_or_insert_with(|| reply.clone());
            self.last_rejected = Some(reply.clone());
            // A reply that has itself dropped rows must not lower the bar for the next one.
            if is_value && self.lost_rows(&attempt.route, &reply).is_none() {
                self.rows_to_keep = Some(reply.clone());
            }
        }
        let tried = FailedAttempt {
            id: attempt.id,
            record,
            route: attempt.route,
            provider: attempt.transcript.provider,
            was_answered: attempt.transcript.status.is_some(),
            sent: attempt.sent,
            wait_ends_at: later(now, pause.max(failure.retry_after.unwrap_or_default())),
            rejection: self.rejection_of(&reply, &failure).filter(|_| is_value),
            is_repeat,
            is_taken_by_run: None,
            failure,
        };
        // `Error::partial` should show the reply that failed, and not a rival that we closed.
        if is_value && !tried.was_cancelled() && !tried.is_too_narrow() {
            self.last_failed = Some(reply);
        }
        self.model.history.0.push(tried);
    }

    /// What is wrong with `reply` if the model, on being asked to fix some rows, has dropped others too.
    fn lost_rows(&self, route: &Route, reply: &UntypedDecoder) -> Option<DecodeError> {
        // A model that was shown nothing has given an answer of its own.
        route.rejected?;
        dropped_rows(self.rows_to_keep.as_ref()?, reply)
    }

    /// If the model or the server cannot cope with corrections, the next request is for the whole answer.
    fn stop_row_retry(&mut self, route: &Route, failure: &mut Failure) {
        let is_refused = matches!(
            failure.kind,
            ErrorKind::ProviderRejected | ErrorKind::BadRequest
        );
        if (is_refused || failure.decode_error.is_some()) && !failure.is_adaptable() {
            // The provider took the request for the whole answer, so it is not to be avoided.
            failure.blame = Blame::Values;
            let shown = self
                .model
                .history
                .0
                .iter_mut()
                .filter(|tried| Some(tried.record) == route.rejected);
            shown
                .filter_map(|tried| tried.rejection.as_mut())
                .for_each(|rejection| rejection.row_retry = None);
        }
    }

    /// What the model is shown if it is asked again. `None` if that could not help.
    fn rejection_of(&self, reply: &Arc<UntypedDecoder>, failure: &Failure) -> Option<Rejection> {
        let error = failure
            .decode_error
            .clone()
            .filter(|_| failure.is_worth_showing(reply.reply()))?;
        let may_retry_rows = failure.kind == ErrorKind::WrongValues && self.setup.limits.asks_again;
        let row_retry = may_retry_rows
            .then(|| RowRetry::of(reply, &self.setup))
            .flatten()
            .map(Arc::new);
        Some(Rejection {
            reply: reply.clone(),
            error,
            row_retry,
        })
    }

    /// Whether the model was shown the attempt at `rejected`, and has given the same wrong answer.
    fn is_repeat(
        &self,
        rejected: Option<usize>,
        failure: &Failure,
        reply: &UntypedDecoder,
    ) -> bool {
        let shown = self
            .model
            .history
            .0
            .iter()
            .find(|tried| Some(tried.record) == rejected);
        failure.kind == ErrorKind::WrongValues
            && shown.is_some_and(|shown| shown.failure.decode_error == failure.decode_error)
            && self
                .last_rejected
                .as_ref()
                .is_some_and(|last| changes(last.cursor(), reply.cursor()).is_empty())
    }
}
