//! What a simulated provider does with a request.

use std::time::Duration;

use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;

/// The number that a healthy provider answers. Any other value is a wrong one.
pub const RIGHT: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Behaviour {
    /// It is silent for `wait`, and then for `pause` in the middle of its answer.
    Healthy {
        wait: Duration,
        pause: Duration,
    },
    /// It answers wrongly, and rightly when it is shown its mistake.
    Misreads,
    Hangs {
        is_named: bool,
    },
    /// It stops for good in the middle of its answer.
    Stalls,
    /// It reasons without end, in the same words or in ever new ones.
    Reasons {
        repeats: bool,
    },
    Chats,
    Empty,
    RefusesSchema,
    RunsOutOfTokens,
    Limited {
        retry_after: Option<Duration>,
    },
    Down {
        is_named: bool,
    },
    /// It gives a whole, wrong answer and then an error.
    FailsLate,
    /// It gives a whole, wrong answer, and the connection breaks.
    Breaks,
}

pub enum Event {
    Name,
    Text(&'static str),
    Reasoning(String),
    Finish,
    Fail(Failure),
    End(Option<Failure>),
}

pub const QUICK: Behaviour = Behaviour::Healthy {
    wait: Duration::from_millis(400),
    pause: Duration::ZERO,
};

impl Behaviour {
    /// What it sends, each with the time since the event before. `is_follow_up` says that it is asked again.
    pub fn script(self, is_follow_up: bool) -> Box<dyn Iterator<Item = (Duration, Event)>> {
        use Event::*;
        const SOON: Duration = Duration::from_millis(200);
        const AT_ONCE: Duration = Duration::ZERO;
        let answer = |text| {
            vec![
                (SOON, Name),
                (AT_ONCE, Text(text)),
                (SOON, Finish),
                (AT_ONCE, End(None)),
            ]
        };
        let error = |kind, retry_after| {
            Fail(Failure {
                retry_after,
                ..Failure::new(kind, "simulated")
            })
        };
        let events = match self {
            Self::Healthy { wait, pause } => vec![
                (wait, Name),
                (AT_ONCE, Text(r#"{"value":1"#)),
                (pause, Text("2}")),
                (SOON, Finish),
                (AT_ONCE, End(None)),
            ],
            Self::Misreads => answer(if is_follow_up {
                r#"{"value":12}"#
            } else {
                r#"{"value":-12}"#
            }),
            Self::Hangs { is_named } => Vec::from_iter(is_named.then_some((SOON, Name))),
            Self::Stalls => vec![(SOON, Name), (AT_ONCE, Text(r#"{"value":9"#))],
            Self::Reasons { repeats } => {
                let thought = move |step: u64| {
                    format!(
                        "Let me look at line {} again. ",
                        if repeats { 0 } else { step }
                    )
                };
                let words = (0..)
                    .map(move |step| Reasoning((8 * step..8 * step + 8).map(thought).collect()));
                return Box::new(
                    [(SOON, Name)]
                        .into_iter()
                        .chain(words.map(|event| (Duration::from_secs(4), event))),
                );
            }
            Self::Chats => answer("It could be nine."),
            Self::Empty => answer(""),
            Self::RefusesSchema => vec![
                (SOON, Name),
                (AT_ONCE, error(ErrorKind::ProviderRejected, None)),
            ],
            Self::RunsOutOfTokens => {
                vec![(SOON, Name), (AT_ONCE, error(ErrorKind::TokenLimit, None))]
            }
            Self::Limited { retry_after } => vec![
                (SOON, Name),
                (AT_ONCE, error(ErrorKind::RateLimited, retry_after)),
            ],
            Self::Down { is_named } => is_named
                .then_some((SOON, Name))
                .into_iter()
                .chain([(SOON, error(ErrorKind::Unavailable, None))])
                .collect(),
            Self::FailsLate => {
                vec![
                    (SOON, Name),
                    (AT_ONCE, Text(r#"{"value":9}"#)),
                    (SOON, error(ErrorKind::Unavailable, None)),
                ]
            }
            Self::Breaks => {
                vec![
                    (SOON, Name),
                    (AT_ONCE, Text(r#"{"value":9}"#)),
                    (SOON, End(Some(Failure::cut_off("simulated")))),
                ]
            }
        };
        Box::new(events.into_iter())
    }
}
