//! The options of a smoke test.

use std::fmt;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::report::SmokeReport;
use super::sampler::{self, Plan};
use crate::call::error::Error;
use crate::client::handle::Client;
use crate::client::input::Input;
use crate::client::options::attempt_options;
use crate::client::settings::Settings;
use crate::schema::{OutputSchema, StructuredOutput};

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
pub struct SmokeTest<'a, T>(Plan<'a, T>);

impl Client {
    /// Tests how this model's providers treat the schema of `T`, with `input` as the sample.
    pub fn smoke_test<'a, T: StructuredOutput>(&self, input: impl Into<Input>) -> SmokeTest<'a, T> {
        self.smoke_test_of(OutputSchema::of::<T>(), input.into())
    }

    /// Like [`Self::smoke_test`], for a schema that is known only at run time.
    pub fn smoke_test_with<'a>(
        &self,
        schema: &OutputSchema,
        input: impl Into<Input>,
    ) -> SmokeTest<'a, Value> {
        self.smoke_test_of(schema.clone(), input.into())
    }

    fn smoke_test_of<'a, T>(&self, output: OutputSchema, input: Input) -> SmokeTest<'a, T> {
        SmokeTest(Plan {
            client: self.clone(),
            output,
            input,
            checks: Vec::new(),
            requests: 10,
            threshold: 0.9,
            concurrency: 5,
            tests_every_endpoint: false,
            record_patience: Duration::from_secs(15),
            fallback_models: Vec::new(),
        })
    }
}

impl<'a, T: DeserializeOwned> SmokeTest<'a, T> {
    /// A reply passes only if `makes_sense` agrees. Without a check, every valid one does.
    pub fn check(mut self, makes_sense: impl Fn(&T) -> bool + Send + Sync + 'a) -> Self {
        self.0.checks.push(Box::new(makes_sense));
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
        Self(Plan { requests, ..self.0 })
    }

    /// The share of requests that must pass: 0.9 by default.
    pub fn threshold(self, threshold: f64) -> Self {
        Self(Plan {
            threshold,
            ..self.0
        })
    }

    /// The most requests at once: 5 by default.
    pub fn concurrency(self, concurrency: usize) -> Self {
        Self(Plan {
            concurrency,
            ..self.0
        })
    }

    /// Also tests each capable endpoint, pinned by its tag, and probes it with three prompts that
    /// ask for what the schema forbids. That shows which enforce a schema and which take it as a hint.
    pub fn every_endpoint(self) -> Self {
        Self(Plan {
            tests_every_endpoint: true,
            ..self.0
        })
    }

    /// How long to wait for the generation record of a reply that names no provider: 15 s by default.
    pub fn record_patience(self, record_patience: Duration) -> Self {
        Self(Plan {
            record_patience,
            ..self.0
        })
    }

    /// Models to test in turn for as long as the verdict is to change the model. The report is of the
    /// last one that was tested. The client's own fallbacks are not tested.
    pub fn fallback_models(self, models: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(Plan {
            fallback_models: models.into_iter().map(Into::into).collect(),
            ..self.0
        })
    }

    /// A retry would hide the failures that the test counts, so anything but 1 is an error.
    pub fn max_attempts(self, attempts: usize) -> Self {
        self.refuse_unless(attempts == 1, "`max_attempts` can only be 1")
    }

    /// Asking again would hide the failures that the test counts, so `true` is an error.
    pub fn ask_again(self, enabled: bool) -> Self {
        self.refuse_unless(!enabled, "`ask_again` can only be false")
    }

    /// Avoiding a provider would hide the failures that the test counts, so anything but zero is an error.
    pub fn avoid_faulty_providers_for(self, time: Duration) -> Self {
        self.refuse_unless(
            time.is_zero(),
            "`avoid_faulty_providers_for` can only be zero",
        )
    }

    attempt_options!();

    fn refuse_unless(mut self, is_allowed: bool, limit: &str) -> Self {
        if !is_allowed {
            self.settings_mut().refuse(format!(
                "{limit} in a smoke test, which has to see every failure"
            ));
        }
        self
    }

    fn settings_mut(&mut self) -> &mut Settings {
        self.0.client.settings_mut()
    }
}

impl<'a, T: DeserializeOwned + 'a> IntoFuture for SmokeTest<'a, T> {
    /// An error only if nothing could be learnt, as with a bad key or an unknown model.
    type Output = Result<SmokeReport, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        sampler::run(self.0).boxed()
    }
}

impl<T> fmt::Debug for SmokeTest<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SmokeTest")
            .field("client", &self.0.client)
            .field("requests", &self.0.requests)
            .finish_non_exhaustive()
    }
}
