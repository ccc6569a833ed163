//! An attempt that is open, and its clocks.

use std::time::{Duration, Instant};

use super::adaptation::Adaptations;
use super::failure::Failure;
use super::kind::ErrorKind;
use super::piece::Piece;
use super::repetition::Repetition;
use super::route::{Roster, Route};
use super::setup::{LONGEST_SILENCE, Limits, Model};
use super::signal::AttemptId;
use super::timing::{CLOSE_TIMEOUT, PAUSE_RACE_DELAY, USAGE_TIMEOUT, later};
use super::transcript::Transcript;

pub(super) struct OpenAttempt {
    pub id: AttemptId,
    pub route: Route,
    pub transcript: Transcript,
    pub sent: Instant,
    /// It was sent while another attempt was open.
    pub is_rival: bool,
    /// How long the first output took, once there has been any.
    pub first_wait: Option<Duration>,
    /// When the present silence began. It moves on by the time that the caller spends elsewhere.
    pub silent_since: Instant,
    first_token_timeout: Duration,
    stall_timeout: Duration,
    first_race_delay: Duration,
    /// When half of the time that was left at the start is gone.
    half_time: Instant,
    repetition: Repetition,
}

/// The times by which an attempt is measured.
pub(super) struct StartTimes {
    pub now: Instant,
    pub deadline: Instant,
    pub first_race_delay: Duration,
}

impl OpenAttempt {
    pub fn new(
        id: AttemptId,
        route: Route,
        transcript: Transcript,
        is_rival: bool,
        limits: &Limits,
        model: &Model,
        times: &StartTimes,
    ) -> Self {
        // If nothing comes until the answer is whole, no length of silence shows a hang.
        let is_silent = model.is_silent || route.adaptations.has(Adaptations::NO_STREAM);
        let default_timeout = if is_silent {
            Duration::MAX
        } else {
            LONGEST_SILENCE
        };
        Self {
            id,
            route,
            transcript,
            sent: times.now,
            is_rival,
            first_wait: None,
            silent_since: times.now,
            first_token_timeout: limits.first_token_timeout.unwrap_or(default_timeout),
            stall_timeout: limits.stall_timeout,
            first_race_delay: times.first_race_delay,
            half_time: times.now + times.deadline.saturating_duration_since(times.now) / 2,
            repetition: Repetition::default(),
        }
    }

    pub fn absorb(&mut self, piece: Piece<'_>, now: Instant) {
        let is_progress = match &piece {
            // A call's first piece may bring only its name, which is then the output.
            Piece::ToolCall {
                name: Some(output),
                arguments: "",
                ..
            }
            | Piece::ToolCall {
                arguments: output, ..
            }
            | Piece::Text(output)
            | Piece::Reasoning(output)
            | Piece::OtherOutput(output)
            | Piece::Refusal(output) => {
                // A model that loops, or writes only whitespace, is as stuck as a silent one.
                !output.trim_start().is_empty() && self.repetition.is_new(output, now)
            }
            // A server may repeat these for ever, so only the first counts.
            Piece::Finish { .. } => self.transcript.finish_reason.is_none(),
            Piece::EndMark => !self.transcript.has_end_mark,
            _ => false,
        };
        if is_progress {
            self.first_wait
                .get_or_insert_with(|| now.saturating_duration_since(self.silent_since));
            self.silent_since = now;
        }
        self.transcript.absorb(piece);
    }

    /// Stops the clocks for a time in which the caller did not ask for more.
    pub fn pause_clocks(&mut self, time: Duration) {
        self.silent_since = later(self.silent_since, time);
        self.half_time = later(self.half_time, time);
    }

    pub fn has_output(&self) -> bool {
        self.first_wait.is_some()
    }

    pub fn has_only_reasoned_for(&self, time: Duration, now: Instant) -> bool {
        self.has_output() && !self.transcript.has_content && now >= later(self.sent, time)
    }

    /// The provider that serves it, if the reply or our own pin says.
    pub fn slug(&self, roster: &Roster) -> Option<String> {
        self.transcript
            .provider
            .as_ref()
            .map(|name| roster.slug_of(name))
            .or_else(|| self.route.pinned.clone())
    }

    /// How long the present silence may last, which depends on how far the reply has come.
    fn allowed_silence(&self) -> Duration {
        match &self.transcript {
            Transcript {
                has_end_mark: true, ..
            } => CLOSE_TIMEOUT,
            Transcript {
                finish_reason: Some(_),
                ..
            } => self.stall_timeout.min(USAGE_TIMEOUT),
            Transcript {
                has_content: true, ..
            } => self.stall_timeout,
            _ => self.first_token_timeout,
        }
    }

    /// When the present silence ends the attempt.
    pub fn expires_at(&self) -> Instant {
        later(self.silent_since, self.allowed_silence())
    }

    /// The failure of an attempt that has been silent for too long.
    pub fn expiry(&self) -> Failure {
        let limit = self.allowed_silence();
        let cause = if self.transcript.has_content {
            format!("the reply stalled for {limit:?}, the `stall_timeout`")
        } else {
            format!("no answer began within {limit:?}, the `first_token_timeout`")
        };
        Failure::new(ErrorKind::Stalled, cause)
    }

    /// When the present silence calls for a rival.
    pub fn too_silent_at(&self) -> Instant {
        later(
            self.silent_since,
            if self.has_output() {
                PAUSE_RACE_DELAY
            } else {
                self.first_race_delay
            },
        )
    }

    /// When a rival is due, because the attempt is silent or has used half of the time. `None` if
    /// the model has finished, and only the end of the body is still to come.
    pub fn overdue_at(&self) -> Option<Instant> {
        let is_ending = self.transcript.finish_reason.is_some() || self.transcript.has_end_mark;
        (!is_ending).then(|| self.too_silent_at().min(self.half_time))
    }
}
