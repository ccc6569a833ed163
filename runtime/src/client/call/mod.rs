//! One call, for any type: attempts, until one gives a value or the policy stops.

mod outcome;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout_at};
use tracing::{Instrument, Span};

use super::classify::Failure;
use super::exchange::{Exchange, Progress};
use super::extract::Validator;
use super::health::Memory;
use super::policy::{self, Facts, Next, Route, Tried};
use super::prepared::{Additions, Output, Prepared};
use super::transcript::Transcript;
use super::{Attempt, Client, Error, ErrorKind, Input, Report, later, telemetry};
use crate::decode::{Cursor, UntypedDecoder};
use crate::wire::request::TOKEN_CAPS;
use crate::{Endpoint, Mode};

/// Paces the attempts of many calls.
pub(crate) trait Supervisor: Send + Sync {
    /// Waits until an attempt may be sent, or refuses it.
    fn admit(&self) -> BoxFuture<'_, Result<(), Error>>;
    /// Hears of each attempt that was admitted.
    fn settle(&self, attempt: &Attempt);
}

/// What a call needs to begin.
pub(super) struct Order<'a> {
    pub client: Client,
    pub input: Input,
    pub output: Output,
    pub validators: Vec<Validator<'a>>,
    pub supervisor: Option<Arc<dyn Supervisor>>,
}

pub(super) enum Step {
    /// The value so far has grown.
    Text,
    Reasoning(String),
    /// What was shown is void, for this reason.
    Restart(Restart),
    Tick,
    /// A reply is valid. The caller builds it, and then calls `accept` or `reject`.
    Candidate,
}

/// Why a stream starts over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Restart {
    /// The attempt failed, and another follows.
    Retry(ErrorKind),
    /// A closing mark of reasoning, such as `</think>`, showed that the value so far was a draft.
    Draft,
}

pub(super) struct Call<'a> {
    order: Order<'a>,
    prepared: Prepared,
    deadline: Instant,
    span: Span,
    report: Report,
    model: ModelState,
    stage: Stage,
    /// The current attempt, or else the last.
    flight: Option<Flight>,
    /// Steps that one event brought, beyond the first.
    queued: Vec<Step>,
    annotations: Vec<Value>,
    /// The first and the latest reply that had wrong values.
    first_rejected: Option<Arc<UntypedDecoder>>,
    last_rejected: Option<Arc<UntypedDecoder>>,
}

/// What is known about the model being asked.
struct ModelState {
    index: usize,
    name: String,
    tried: Vec<Tried>,
    /// The place of its first attempt in the report.
    first_attempt: usize,
    catalogue: Option<Arc<[Endpoint]>>,
}

enum Stage {
    Planning,
    Pausing(Route, Duration),
    Reading,
}

struct Flight {
    exchange: Exchange,
    route: Route,
    span: Span,
    drafts: usize,
}

impl<'a> Call<'a> {
    pub async fn begin(order: Order<'a>) -> Result<Box<Self>, Error> {
        let Order { client, input, output, .. } = &order;
        let deadline = later(Instant::now(), client.settings.deadline);
        let prepared = timeout_at(deadline, Prepared::new(client, *output, input)).await;
        Ok(Box::new(Self {
            prepared: prepared.map_err(|_| {
                Error::new(ErrorKind::Deadline, "the call's deadline passed while its files were read")
            })??,
            deadline,
            span: telemetry::call(client),
            report: Report::default(),
            model: ModelState::new(client, 0, &client.settings.model, 0),
            stage: Stage::Planning,
            flight: None,
            queued: Vec::new(),
            annotations: Vec::new(),
            first_rejected: None,
            last_rejected: None,
            order,
        }))
    }

    /// The value so far.
    pub fn cursor(&self) -> Option<Cursor<'_>> {
        self.flight.as_ref().map(|flight| flight.exchange.transcript.decoder.cursor())
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Goes on until there is something to tell. It must be awaited to its end.
    pub async fn advance(&mut self, wake_at: Option<Instant>) -> Result<Step, Error> {
        loop {
            if let Some(step) = self.queued.pop() {
                return Ok(step);
            }
            if let Stage::Reading = self.stage {
                if let Some(step) = self.read(wake_at).await {
                    return Ok(step);
                }
            } else {
                // Boxed, so that the future made for each event stays small.
                match timeout_at(self.deadline, Box::pin(self.prepare_attempt())).await {
                    Ok(result) => result?,
                    Err(_) => return Err(self.out_of_time()),
                }
            }
        }
    }

    async fn prepare_attempt(&mut self) -> Result<(), Error> {
        let Stage::Pausing(route, pause) = std::mem::replace(&mut self.stage, Stage::Planning) else {
            return self.plan().await;
        };
        if !pause.is_zero() {
            sleep(pause).await;
        }
        if let Some(supervisor) = &self.order.supervisor {
            supervisor.admit().await.map_err(|refusal| refusal.with_report(self.report.clone(), None))?;
        }
        self.send(route);
        Ok(())
    }

    async fn plan(&mut self) -> Result<(), Error> {
        let client = self.order.client.clone();
        let last_failure = self.model.tried.last().map(|last| last.failure.kind);
        loop {
            match self.decide() {
                Next::Send { route, after } => {
                    self.queued.extend(last_failure.map(|kind| Step::Restart(Restart::Retry(kind))));
                    self.stage = Stage::Pausing(route, after);
                    return Ok(());
                }
                Next::NeedCatalogue => self.model.catalogue = Some(client.cached_endpoints(&self.model.name).await),
                Next::GiveUpModel if let Some(name) = client.settings.models().nth(self.model.index + 1) => {
                    self.model = ModelState::new(&client, self.model.index + 1, name, self.report.attempts.len());
                }
                Next::GiveUpModel | Next::Fail => {
                    if last_failure == Some(ErrorKind::NoEndpoint) {
                        self.model.catalogue = Some(client.cached_endpoints(&self.model.name).await);
                    }
                    return Err(self.error());
                }
            }
        }
    }

    fn decide(&self) -> Next {
        let (Client { shared, settings }, now) = (&self.order.client, Instant::now());
        let remembers = !settings.memory.is_zero();
        let memory = if remembers {
            shared.health.recall(&self.model.name, self.prepared.fingerprint, now)
        } else {
            Memory::default()
        };
        let facts = Facts {
            settings,
            is_router: shared.server.is_router,
            // OpenAI's reasoning models refuse the older name, which is all that some other servers know.
            plain_token_cap: TOKEN_CAPS[usize::from(shared.server.host().ends_with("api.openai.com"))],
            catalogue: self.model.catalogue.as_deref(),
            memory: &memory,
            time_left: self.deadline.saturating_duration_since(now),
            jitter: fastrand::f64(),
        };
        policy::next(&self.model.tried, &facts)
    }

    fn send(&mut self, route: Route) {
        let (client, model) = (&self.order.client, &self.model);
        let rejected = route.shows.and_then(|index| {
            Some((
                self.report.attempts[model.first_attempt + index].reply(),
                model.tried[index].failure.decode_error.as_ref()?,
            ))
        });
        let additions =
            Additions { rejected, annotations: &self.annotations, is_retry: !self.report.attempts.is_empty() };
        let request = self.prepared.request(client, &model.name, &route, &additions);

        let settings = &client.settings;
        let tool = (settings.parameters.mode == Mode::Tool).then(|| self.prepared.output.name().to_owned());
        let transcript = Transcript::new(
            UntypedDecoder::new(self.order.output.shape, &self.prepared.decoding),
            tool,
            settings.decoding.max_bytes,
        );
        let exchange = Exchange::new(request, transcript, client, route.streams, self.deadline);
        self.flight =
            Some(Flight { exchange, route, span: telemetry::attempt(&self.span, client, &model.name), drafts: 0 });
        self.stage = Stage::Reading;
    }

    async fn read(&mut self, wake_at: Option<Instant>) -> Option<Step> {
        let flight = self.flight.as_mut()?;
        match flight.exchange.next(wake_at).instrument(flight.span.clone()).await {
            Progress::Tick => Some(Step::Tick),
            Progress::News(news) => {
                let drafts = flight.exchange.transcript.decoder.restarts();
                self.queued.extend(news.has_text.then_some(Step::Text));
                self.queued.extend(
                    (std::mem::replace(&mut flight.drafts, drafts) < drafts).then_some(Step::Restart(Restart::Draft)),
                );
                news.reasoning.map(Step::Reasoning)
            }
            Progress::Ended => {
                let verdict = match flight.exchange.conclude() {
                    Ok(()) => Box::pin(self.validate()).await,
                    Err(failure) => Err(failure),
                };
                verdict.map_err(|failure| self.reject(failure)).ok().map(|()| Step::Candidate)
            }
        }
    }

    async fn validate(&mut self) -> Result<(), Failure> {
        let Some(flight) = &self.flight else { return Ok(()) };
        let checks: Vec<_> = self
            .order
            .validators
            .iter()
            .map(|validator| validator(flight.exchange.transcript.decoder.cursor()))
            .collect();
        let verdict = timeout_at(self.deadline, super::extract::judge(checks)).await;
        verdict.unwrap_or_else(|_| {
            Err(Failure::new(ErrorKind::Deadline, "the call's deadline passed while a validator ran"))
        })
    }
}

impl ModelState {
    fn new(client: &Client, index: usize, name: &str, first_attempt: usize) -> Self {
        Self {
            index,
            name: name.to_owned(),
            tried: Vec::new(),
            first_attempt,
            catalogue: client.shared.catalogue.known(name),
        }
    }
}
