//! Finds out whether a model's providers honour a schema, before it matters.

mod display;
mod report;
mod sampler;

use std::fmt;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

pub use report::{EndpointResult, Enforcement, SmokeReport, Tally, Verdict};

use crate::client::options::request_options;
use crate::client::settings::Settings;
use crate::{Client, Error, Input, StructuredOutput};

/// The options of a smoke test. Await it for the [`SmokeReport`].
///
/// It sends identical requests with no retries and no memory of providers, each in a session of
/// its own, so that it samples what the router really does. Each is paid for.
///
/// ```no_run
/// # async fn run(client: strictly::Client) -> Result<(), strictly::Error> {
/// let report = client
///     .smoke_test::<Vec<String>>("We flew from Oslo to Lima. List the cities.")
///     .check(|cities| cities.len() == 2)
///     .await?;
/// println!("{report}");
/// let client = strictly::Client::builder(&report.model).routing(report.recommendation()).build()?;
/// # Ok(())
/// # }
/// ```
#[must_use = "nothing is sent until the test is awaited"]
pub struct SmokeTest<'a, T> {
    client: Client,
    input: Input,
    checks: Vec<Check<'a, T>>,
    requests: usize,
    threshold: f64,
    concurrency: usize,
    tests_every_endpoint: bool,
    record_patience: Duration,
}

type Check<'a, T> = Box<dyn Fn(&T) -> bool + Send + Sync + 'a>;

impl Client {
    /// Tests how this model's providers treat the schema of `T`, with `input` as the sample.
    pub fn smoke_test<'a, T: StructuredOutput>(&self, input: impl Into<Input>) -> SmokeTest<'a, T> {
        SmokeTest {
            client: self.clone(),
            input: input.into(),
            checks: Vec::new(),
            requests: 10,
            threshold: 0.9,
            concurrency: 5,
            tests_every_endpoint: false,
            record_patience: Duration::from_secs(15),
        }
    }
}

impl<'a, T: StructuredOutput> SmokeTest<'a, T> {
    /// A reply passes only if `makes_sense` agrees. Without a check, every valid one does.
    pub fn check(mut self, makes_sense: impl Fn(&T) -> bool + Send + Sync + 'a) -> Self {
        self.checks.push(Box::new(makes_sense));
        self
    }

    /// A reply passes only if it is this value.
    pub fn expect(self, value: T) -> Self
    where
        T: PartialEq + Send + Sync + 'a,
    {
        self.check(move |given| *given == value)
    }

    /// How many requests to send, and to confirm a pin with: 10 by default.
    pub fn requests(self, requests: usize) -> Self {
        Self { requests, ..self }
    }

    /// The share of requests that must pass: 0.9 by default.
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// The most requests at once: 5 by default.
    pub fn concurrency(self, concurrency: usize) -> Self {
        Self { concurrency, ..self }
    }

    /// Also tests each capable endpoint, pinned by its tag, and probes it with three prompts that
    /// ask for what the schema forbids. That shows which enforce a schema and which take it as a hint.
    pub fn every_endpoint(self) -> Self {
        Self { tests_every_endpoint: true, ..self }
    }

    /// How long to wait for the generation record of a reply that names no provider: 15 s by default.
    pub fn record_patience(self, record_patience: Duration) -> Self {
        Self { record_patience, ..self }
    }

    request_options!();

    fn settings_mut(&mut self) -> &mut Settings {
        self.client.settings_mut()
    }
}

impl<'a, T: StructuredOutput + 'a> IntoFuture for SmokeTest<'a, T> {
    /// An error only if nothing could be learnt, as with a bad key or an unknown model.
    type Output = Result<SmokeReport, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        sampler::run(self).boxed()
    }
}

impl<T> fmt::Debug for SmokeTest<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SmokeTest")
            .field("client", &self.client)
            .field("requests", &self.requests)
            .finish_non_exhaustive()
    }
}
