//! What a call asks of whoever drives it.

use std::time::{Duration, Instant};

use super::failure::Failure;
use super::kind::ErrorKind;
use super::route::Route;

/// Counts a call's attempts from zero, in the order in which they were sent.
pub(crate) type AttemptId = usize;

pub(crate) enum Action {
    /// Send a request, and report on it with `handle_piece` and `handle_end`.
    Send {
        id: AttemptId,
        model: usize,
        route: Route,
    },
    /// The attempt is over, so close its connection. Its record has this place in the report.
    Close {
        id: AttemptId,
        record: usize,
    },
    /// Find out who can serve this model, and answer with `handle_roster`.
    LookUp {
        model: usize,
    },
    /// Ask the run whether an attempt may be sent, and answer with `handle_admission`. A rival must
    /// be answered at once. Any other attempt may wait, which costs the call none of its time.
    Admit {
        is_rival: bool,
    },
    /// Tell the run that only waiting can help, and answer at once with `handle_holdup_answer`.
    ReportHoldup(Holdup),
    Show(StreamEvent),
    /// A reply meets the schema. Run the validators and build the value, then `accept` or `reject`.
    Judge,
    /// There is nothing to do before this time, or before something is reported.
    Wait(Option<Instant>),
    /// The call has ended without a value.
    Fail(Box<CallFailure>),
}

/// Why a call in a run has nowhere to send its next attempt.
pub(crate) struct Holdup {
    pub kind: ErrorKind,
    /// How long the server asked for, if it said.
    pub retry_after: Option<Duration>,
    /// When the call would go on by itself.
    pub until: Instant,
    /// When the attempt that failed was sent.
    pub sent: Instant,
    /// The call can go on with another model.
    pub has_fallback: bool,
}

/// What someone who watches the call should hear.
pub(crate) enum StreamEvent {
    /// The value so far has grown.
    Text,
    Reasoning(String),
    /// What was shown is void.
    Restart(Restart),
}

/// Why a stream starts over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Restart {
    /// The attempt failed or fell silent, and another takes its place.
    Retry(ErrorKind),
    /// A closing mark of reasoning, such as `</think>`, showed that the value so far was a draft.
    Draft,
}

pub(crate) struct CallFailure {
    /// The failure that decided the call, with its attempt's place in the report. `None` if the
    /// deadline passed between attempts.
    pub decisive: Option<(Failure, usize)>,
    /// What had arrived of the value, as JSON.
    pub partial: Option<String>,
}
