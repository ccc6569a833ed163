//! A router with providers, a clock, and a driver for one call at a time.

use std::iter::Peekable;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::provider::{Behaviour, Event};
use crate::api::openrouter::catalogue::Endpoint;
use crate::api::openrouter::roster::roster;
use crate::api::parameters::Parameters;
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;
use crate::call::machine::Call;
use crate::call::memory::Memory;
use crate::call::piece::Piece;
use crate::call::report::Report;
use crate::call::route::Route;
use crate::call::setup::{Limits, Model, Setup};
use crate::call::signal::{Action, AttemptId, StreamEvent};
use crate::schema::OutputSchema;

pub struct World {
    /// Provider number `n` is called `pn`. The router draws among those with the greatest weight.
    pub providers: Vec<(Behaviour, u8)>,
    pub parameters: Parameters,
    pub limits: Limits,
    pub has_catalogue: bool,
    pub is_silent_model: bool,
    pub account: u64,
    /// How long the caller is busy after each thing that it is shown.
    pub caller_delay: Duration,
    pub now: Instant,
    pub random: fastrand::Rng,
    memory: Arc<Memory>,
}

pub struct Ending {
    pub result: Result<u32, ErrorKind>,
    pub elapsed: Duration,
    /// How much of that time the caller was busy after the deadline.
    pub overrun: Duration,
    pub report: Report,
    /// The provider of each request, or `None` if routing left none.
    pub served_by: Vec<Option<usize>>,
    pub most_open: usize,
    /// `T` for text and `R` for a restart, in the order shown.
    pub shown: String,
}

struct Connection {
    id: AttemptId,
    provider: usize,
    last_event_at: Instant,
    script: Peekable<Box<dyn Iterator<Item = (Duration, Event)>>>,
}

impl World {
    /// The router prefers the earlier of `providers`, unless it is told otherwise.
    pub fn new(providers: &[Behaviour]) -> Self {
        Self {
            providers: providers
                .iter()
                .zip((0..u8::MAX).rev())
                .map(|(&behaviour, weight)| (behaviour, weight))
                .collect(),
            parameters: Parameters::default(),
            limits: Limits::default(),
            has_catalogue: true,
            is_silent_model: false,
            account: 0,
            caller_delay: Duration::ZERO,
            now: Instant::now(),
            random: fastrand::Rng::with_seed(0),
            memory: Arc::default(),
        }
    }

    fn draw(&mut self, route: &Route) -> Option<usize> {
        let sent = json!(self.parameters.routing.narrowed(route, &[]));
        let mut allowed = allowed_by(&sent, self.providers.len());
        let by_user = allowed_by(&json!(self.parameters.routing), self.providers.len());
        assert!(
            allowed.iter().all(|provider| by_user.contains(provider)),
            "{sent} is wider than what the user allowed"
        );
        // An order beats the weights, as it turns off the real router's load balancing.
        let mut order = sent["order"].as_array().into_iter().flatten();
        if let Some(first) = order.find_map(|name| {
            allowed
                .iter()
                .find(|provider| *name == format!("p{provider}"))
        }) {
            return Some(*first);
        }
        let heaviest = allowed
            .iter()
            .map(|&provider| self.providers[provider].1)
            .max()?;
        allowed.retain(|&provider| self.providers[provider].1 == heaviest);
        self.random.choice(allowed)
    }

    fn catalogue(&self) -> &'static [Endpoint] {
        static ENDPOINTS: LazyLock<Vec<Endpoint>> = LazyLock::new(|| {
            let listing = |n| json!({"provider_name": format!("P{n}"), "tag": format!("p{n}/fp8"), "supported_parameters": ["structured_outputs"]});
            serde_json::from_value((0..8).map(listing).collect()).unwrap()
        });
        &ENDPOINTS[..if self.has_catalogue {
            self.providers.len()
        } else {
            0
        }]
    }

    fn setup(&mut self) -> Setup {
        Setup {
            models: vec![Model {
                name: "a/b".into(),
                is_silent: self.is_silent_model,
                needs_roster: false,
            }],
            limits: self.limits,
            output: OutputSchema::of::<u32>(),
            decoding: Default::default(),
            tool: None,
            needs_finish_reason: false,
            is_watched: true,
            hides_reasoning: false,
            is_paced: false,
            has_fallback_client: false,
            secrets: Default::default(),
            memory: self.memory.clone(),
            task: 0,
            account: self.account,
            seed: self.random.u64(..),
        }
    }

    pub fn call(&mut self) -> Ending {
        let started = self.now;
        let mut call = Call::new(self.setup(), started);
        let mut connections = Vec::<Connection>::new();
        let mut served_by = Vec::new();
        let mut shown = String::new();
        let mut most_open = 0;
        let mut overrun = Duration::ZERO;
        let result = loop {
            match call.poll(self.now) {
                Action::Send { id, route, .. } => {
                    served_by.push(self.draw(&route));
                    call.handle_piece(id, Piece::Status(200), self.now);
                    match served_by[id] {
                        None => call.handle_end(
                            id,
                            Some(Failure::new(ErrorKind::NoEndpoint, "simulated")),
                            self.now,
                        ),
                        Some(provider) => {
                            let script = self.providers[provider]
                                .0
                                .script(route.rejected.is_some())
                                .peekable();
                            connections.push(Connection {
                                id,
                                provider,
                                last_event_at: self.now,
                                script,
                            });
                            most_open = most_open.max(connections.len());
                        }
                    }
                }
                Action::Close { id, .. } => connections.retain(|connection| connection.id != id),
                Action::LookUp { model } => {
                    call.handle_roster(model, roster("a/b", self.catalogue(), &self.parameters))
                }
                Action::Show(event) => {
                    shown += match event {
                        StreamEvent::Text => "T",
                        StreamEvent::Restart(_) => "R",
                        StreamEvent::Reasoning(_) => "",
                    };
                    // The caller is busy with what it was shown, and the providers go on meanwhile.
                    self.now += self.caller_delay;
                    overrun =
                        overrun.max((self.now - started).saturating_sub(self.limits.deadline));
                    call.handle_caller_delay(self.caller_delay);
                }
                Action::Judge => {
                    let value = call.value().unwrap().build().unwrap();
                    call.accept(self.now);
                    break Ok(value);
                }
                Action::Fail(call_failure) => {
                    break Err(call_failure
                        .decisive
                        .map_or(ErrorKind::Deadline, |(failure, _)| failure.kind));
                }
                Action::Wait(wake_at) => self.wait(
                    &mut call,
                    &mut connections,
                    wake_at.expect("a call never waits for ever"),
                ),
                Action::Admit { .. } | Action::ReportHoldup(_) => {
                    unreachable!("the call is not paced")
                }
            }
        };
        Ending {
            result,
            elapsed: self.now - started,
            overrun,
            report: call.take_report(),
            served_by,
            most_open,
            shown,
        }
    }

    /// Moves the clock to the next event or to `wake_at`, whichever comes first.
    fn wait(&mut self, call: &mut Call, connections: &mut [Connection], wake_at: Instant) {
        assert!(
            wake_at > self.now,
            "a call that asks to be woken at once would spin"
        );
        let due = connections
            .iter_mut()
            .filter_map(|each| Some((each.last_event_at + each.script.peek()?.0, each)));
        let Some((due_at, connection)) = due
            .min_by_key(|(due_at, _)| *due_at)
            .filter(|(due_at, _)| *due_at <= wake_at)
        else {
            self.now = wake_at;
            return;
        };
        self.now = self.now.max(due_at);
        connection.last_event_at = due_at;
        let id = connection.id;
        let now = self.now;
        match connection.script.next().unwrap().1 {
            Event::Name => call.handle_piece(
                id,
                Piece::Provider(&format!("P{}", connection.provider)),
                now,
            ),
            Event::Text(text) => call.handle_piece(id, Piece::Text(text), now),
            Event::Reasoning(text) => call.handle_piece(id, Piece::Reasoning(&text), now),
            Event::Finish => call.handle_piece(
                id,
                Piece::Finish {
                    word: "stop",
                    failure: None,
                },
                now,
            ),
            Event::Fail(failure) => call.handle_piece(id, Piece::Failed { failure, body: "" }, now),
            Event::End(interruption) => call.handle_end(id, interruption, now),
        }
        call.handle_message_end(id, now);
    }
}

/// The providers that a `provider` object allows, as OpenRouter documents it.
pub fn allowed_by(routing: &Value, providers: usize) -> Vec<usize> {
    let is_on = |list: &str, provider: usize| {
        routing[list]
            .as_array()
            .map(|list| list.contains(&json!(format!("p{provider}"))))
    };
    let allows = |&provider: &usize| {
        is_on("only", provider) != Some(false)
            && is_on("ignore", provider) != Some(true)
            && (routing["allow_fallbacks"] != false || is_on("order", provider) != Some(false))
    };
    (0..providers).filter(allows).collect()
}
