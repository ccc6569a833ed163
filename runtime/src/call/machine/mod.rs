//! The state of one call, and what can happen to it.
//!
//! The driver reports with the `handle_*` methods, and then calls [`Call::poll`] until that says to wait.

mod ending;
mod racing;
mod retrying;

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::failure::Failure;
use super::history::{History, Rejection};
use super::kind::ErrorKind;
use super::memory::{Advice, Subject};
use super::open_attempt::{OpenAttempt, StartTimes};
use super::piece::Piece;
use super::planner::Planner;
use super::report::Report;
use super::route::{Roster, Route};
use super::setup::Setup;
use super::signal::{Action, AttemptId, StreamEvent};
use super::stream_view::StreamView;
use super::timing::later;
use super::transcript::Transcript;
use crate::decode::{Cursor, UntypedDecoder};

pub(crate) struct Call {
    setup: Setup,
    started: Instant,
    deadline: Instant,
    random: fastrand::Rng,
    model: ModelState,
    /// At most two, oldest first.
    open: Vec<OpenAttempt>,
    stage: Stage,
    race: Race,
    stream_view: StreamView,
    actions: VecDeque<Action>,
    report: Report,
    next_id: AttemptId,
    parsed_files: Vec<String>,
    /// The first and the latest reply that had wrong values, to tell what the model changed.
    first_rejected: Option<Arc<UntypedDecoder>>,
    last_rejected: Option<Arc<UntypedDecoder>>,
    /// The rejected reply whose valid rows a corrected answer must still have.
    rows_to_keep: Option<Arc<UntypedDecoder>>,
    /// The reply of the last attempt that failed by itself.
    last_failed: Option<Arc<UntypedDecoder>>,
}

/// What is known about the model that is being asked.
struct ModelState {
    index: usize,
    /// Stands for this model with this schema in the memory.
    topic: u64,
    history: History,
    roster: Option<Roster>,
    is_looking_up: bool,
}

enum Stage {
    Asking,
    /// An attempt is ready, and waits for the run to admit it.
    Admitting {
        launch: NextAttempt,
        since: Instant,
    },
    /// This attempt's reply meets the schema, and the driver is judging it.
    Judging(Box<OpenAttempt>),
    /// With the attempt that gave the value, if one did.
    Over(Option<Box<OpenAttempt>>),
}

/// An attempt that is about to be sent.
struct NextAttempt {
    route: Route,
    /// The open attempt that has to make room for it.
    replaces: Option<AttemptId>,
}

#[derive(Default)]
struct Race {
    /// A part of the client's budget for rivals is set aside for this call.
    has_reservation: bool,
    /// How many rivals were closed without an answer.
    lost: usize,
    /// No rival is considered before this time.
    not_before: Option<Instant>,
}

impl Call {
    /// `started` is when the deadline began to run.
    pub fn new(setup: Setup, started: Instant) -> Self {
        setup.memory.count_call();
        Self {
            started,
            deadline: later(started, setup.limits.deadline),
            random: fastrand::Rng::with_seed(setup.seed),
            model: ModelState::new(&setup, 0),
            open: Vec::with_capacity(1),
            stage: Stage::Asking,
            race: Race::default(),
            stream_view: StreamView::default(),
            actions: VecDeque::new(),
            report: Report::default(),
            next_id: 0,
            parsed_files: Vec::new(),
            first_rejected: None,
            last_rejected: None,
            rows_to_keep: None,
            last_failed: None,
            setup,
        }
    }

    /// What to do next.
    pub fn poll(&mut self, now: Instant) -> Action {
        if let Some(action) = self.actions.pop_front() {
            return action;
        }
        let wake_at = self.decide(now);
        self.actions.pop_front().unwrap_or(Action::Wait(wake_at))
    }

    /// The next action that is due whatever the time is.
    pub fn take_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    /// Queues an action, or else gives the time at which one may be due.
    fn decide(&mut self, now: Instant) -> Option<Instant> {
        let is_late = now >= self.deadline;
        match self.stage {
            // No timer is needed: the deadline stands still while a run holds the call back.
            Stage::Over(_) | Stage::Admitting { .. } => return None,
            Stage::Judging(_) if is_late => {
                self.reject(
                    Failure::new(
                        ErrorKind::Deadline,
                        "the call's deadline passed while a validator ran",
                    ),
                    now,
                );
                return None;
            }
            Stage::Judging(_) => return Some(self.deadline),
            Stage::Asking => {}
        }
        // Attempts are ended one at a time, since each ending queues actions for the driver.
        if let Some(expired) = self
            .open
            .iter()
            .find(|attempt| is_late || now >= attempt.expires_at())
        {
            let failure = if is_late {
                Failure::new(ErrorKind::Deadline, "the call's deadline passed")
            } else {
                expired.expiry()
            };
            self.handle_end(expired.id, Some(failure), now);
            return None;
        }
        let next = if self.open.is_empty() {
            self.retry(now)
        } else {
            self.consider_rival(now)
        };
        self.open
            .iter()
            .map(OpenAttempt::expires_at)
            .chain(next)
            .chain([self.deadline])
            .min()
    }

    pub fn handle_piece(&mut self, id: AttemptId, piece: Piece<'_>, now: Instant) {
        let Some(attempt) = self.open.iter_mut().find(|attempt| attempt.id == id) else {
            return;
        };
        let reasoning = match piece {
            Piece::Reasoning(text) if self.setup.is_watched && !self.setup.hides_reasoning => {
                Some(text.to_owned())
            }
            _ => None,
        };
        // Text can also come in a tool's call or be held back, so only the decoder knows if it
        // grew.
        let length_before = attempt.transcript.decoder.reply().len();
        attempt.absorb(piece, now);
        let has_text = attempt.transcript.decoder.reply().len() > length_before;
        if self.setup.is_watched && (has_text || reasoning.is_some()) {
            let mut tell = |event| self.actions.push_back(Action::Show(event));
            if self.stream_view.update(attempt, &mut tell) {
                tell(reasoning.map_or(StreamEvent::Text, StreamEvent::Reasoning));
            }
        }
    }

    /// Says that one message of the server is over. A failure in it ends the attempt only now, because
    /// the same message may also hold the finish reason and the cost.
    pub fn handle_message_end(&mut self, id: AttemptId, now: Instant) {
        if self
            .open
            .iter()
            .any(|attempt| attempt.id == id && attempt.transcript.failure.is_some())
        {
            self.handle_end(id, None, now);
        }
    }

    pub fn handle_roster(&mut self, model: usize, roster: Roster) {
        // A slow lookup may end after the call has moved on to a fallback model.
        if model == self.model.index {
            self.model.roster = Some(roster);
        }
    }

    /// Says that the caller did not ask for more during this time, so that it was no provider's silence.
    pub fn handle_caller_delay(&mut self, time: Duration) {
        self.open
            .iter_mut()
            .for_each(|attempt| attempt.pause_clocks(time));
    }

    /// Answers [`Action::Admit`]. If the run has stopped, the driver cancels the call instead.
    pub fn handle_admission(&mut self, is_admitted: bool, now: Instant) {
        match std::mem::replace(&mut self.stage, Stage::Asking) {
            Stage::Admitting { launch, since } if is_admitted => {
                // The time that the run held the call back is added to its deadline.
                self.started = later(self.started, now.saturating_duration_since(since));
                self.deadline = later(self.started, self.setup.limits.deadline);
                self.send(launch, now);
            }
            // Only a rival is ever turned down. Any other attempt waits until it is admitted.
            Stage::Admitting { .. } => self.postpone_rival(now),
            other => self.stage = other,
        }
    }

    /// The value that the caller sees, as far as it has come. There is none while the model is
    /// correcting rows, because those corrections do not have the caller's type.
    pub fn value(&self) -> Option<Cursor<'_>> {
        let attempt = match &self.stage {
            Stage::Judging(attempt) | Stage::Over(Some(attempt)) => attempt,
            _ => self
                .open
                .iter()
                .find(|attempt| Some(attempt.id) == self.stream_view.shown())?,
        };
        attempt
            .transcript
            .row_retry
            .is_none()
            .then(|| attempt.transcript.decoder.cursor())
    }

    /// When the deadline began to run, not counting the time for which a run held the call back.
    pub fn started(&self) -> Instant {
        self.started
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    pub fn take_report(&mut self) -> Report {
        std::mem::take(&mut self.report)
    }

    /// The JSON of the files that the server has parsed for an earlier attempt.
    pub fn parsed_files(&self) -> &[String] {
        &self.parsed_files
    }

    /// What `route` shows to the model of an earlier attempt.
    pub fn rejection(&self, route: &Route) -> Option<&Rejection> {
        self.model
            .history
            .0
            .iter()
            .find(|tried| Some(tried.record) == route.rejected)?
            .rejection
            .as_ref()
    }

    fn subject(&self) -> Subject<'_> {
        Subject {
            model: &self.setup.models[self.model.index].name,
            topic: self.model.topic,
            account: self.setup.account,
        }
    }

    fn planner<'a>(&'a self, roster: &'a Roster, advice: &'a Advice, now: Instant) -> Planner<'a> {
        Planner {
            history: &self.model.history,
            open_routes: self.open.iter().map(|attempt| &attempt.route).collect(),
            asks_again: self.setup.limits.asks_again,
            deadline: self.deadline,
            roster,
            advice,
            now,
        }
    }

    /// Asks the driver who can serve the model, once for each model.
    fn look_up(&mut self) {
        if !std::mem::replace(&mut self.model.is_looking_up, true) {
            self.actions.push_back(Action::LookUp {
                model: self.model.index,
            });
        }
    }

    /// Sends an attempt, after asking the run for admission if the call is part of one.
    fn launch(&mut self, launch: NextAttempt, now: Instant) {
        if self.setup.is_paced {
            self.actions.push_back(Action::Admit {
                is_rival: !self.open.is_empty(),
            });
            self.stage = Stage::Admitting { launch, since: now };
        } else {
            self.send(launch, now);
        }
    }

    fn send(&mut self, NextAttempt { route, replaces }: NextAttempt, now: Instant) {
        let is_rival = !self.open.is_empty();
        self.close_where(
            |attempt| Some(attempt.id) == replaces,
            "to make room for another attempt",
            now,
        );
        let first_race_delay = self.setup.memory.first_race_delay(self.model.topic);
        let times = StartTimes {
            now,
            deadline: self.deadline,
            first_race_delay,
        };
        let id = self.next_id;
        let model = self.model.index;
        self.next_id += 1;
        let row_retry = self
            .rejection(&route)
            .and_then(|rejection| rejection.row_retry.clone());
        let transcript = Transcript::new(&self.setup, row_retry);
        let setup = &self.setup;
        self.open.push(OpenAttempt::new(
            id,
            route.clone(),
            transcript,
            is_rival,
            &setup.limits,
            &setup.models[model],
            &times,
        ));
        self.actions.push_back(Action::Send { id, model, route });
    }
}

impl ModelState {
    fn new(setup: &Setup, index: usize) -> Self {
        let mut topic = DefaultHasher::new();
        (&setup.models[index].name, setup.task).hash(&mut topic);
        Self {
            index,
            topic: topic.finish(),
            history: History::default(),
            roster: None,
            is_looking_up: false,
        }
    }
}
