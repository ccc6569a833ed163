//! Which of two open attempts the caller sees.

use super::kind::ErrorKind;
use super::open_attempt::OpenAttempt;
use super::signal::{AttemptId, Restart, StreamEvent};

/// The caller sees one attempt at a time, and hears of a restart before it sees another.
#[derive(Default)]
pub(super) struct StreamView {
    shown: Option<Shown>,
    /// Why the attempt that was shown failed. It is told once another takes its place.
    owed_restart: Option<ErrorKind>,
}

struct Shown {
    id: AttemptId,
    progress: Progress,
    /// How many drafts the decoder had dropped when the caller last saw it.
    drafts: usize,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Progress {
    Nothing,
    Reasoning,
    Content,
}

impl Progress {
    fn of(attempt: &OpenAttempt) -> Self {
        match attempt.transcript.has_content {
            true => Self::Content,
            false if attempt.has_output() => Self::Reasoning,
            false => Self::Nothing,
        }
    }
}

impl StreamView {
    pub fn shown(&self) -> Option<AttemptId> {
        self.shown.as_ref().map(|shown| shown.id)
    }

    /// Takes note that `attempt` has more output, and says whether the caller is to see that.
    pub fn update(&mut self, attempt: &OpenAttempt, tell: &mut impl FnMut(StreamEvent)) -> bool {
        let progress = Progress::of(attempt);
        // Content that has been shown is taken back only for a whole answer, since items may have been used.
        if self
            .shown
            .as_ref()
            .is_none_or(|shown| shown.progress < progress)
        {
            self.show(attempt, tell);
        }
        let Some(shown) = self.shown.as_mut().filter(|shown| shown.id == attempt.id) else {
            return false;
        };
        shown.progress = progress;
        let drafts = attempt.transcript.decoder.restarts();
        if std::mem::replace(&mut shown.drafts, drafts) < drafts {
            tell(StreamEvent::Restart(Restart::Draft));
        }
        true
    }

    /// Makes `attempt` the one that the caller sees, and says whether it was not that before.
    pub fn show(&mut self, attempt: &OpenAttempt, tell: &mut impl FnMut(StreamEvent)) -> bool {
        if self.shown() == Some(attempt.id) {
            return false;
        }
        if self
            .shown
            .as_ref()
            .is_some_and(|shown| shown.progress > Progress::Nothing)
        {
            // The attempt that was shown is still open, and has been overtaken.
            self.owed_restart = Some(ErrorKind::Stalled);
        }
        self.restart(tell);
        let drafts = attempt.transcript.decoder.restarts();
        self.shown = Some(Shown {
            id: attempt.id,
            progress: Progress::of(attempt),
            drafts,
        });
        true
    }

    /// Takes note that attempt `id` has failed. `is_alone` says that no other is open.
    pub fn fail(&mut self, id: AttemptId, kind: ErrorKind, is_alone: bool) {
        // A rival that the caller never saw fails without a restart, unless it was the last one
        // open.
        if self.shown.take_if(|shown| shown.id == id).is_some()
            || (is_alone && self.shown.is_none())
        {
            // To the caller, an attempt that lost a race is one that stalled.
            self.owed_restart = Some(if kind == ErrorKind::Cancelled {
                ErrorKind::Stalled
            } else {
                kind
            });
        }
    }

    /// Tells of the last failure, now that another attempt is sure to follow.
    pub fn restart(&mut self, tell: &mut impl FnMut(StreamEvent)) {
        if let Some(kind) = self.owed_restart.take() {
            tell(StreamEvent::Restart(Restart::Retry(kind)));
        }
    }
}
