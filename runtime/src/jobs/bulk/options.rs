//! The options of a bulk run.

use std::fmt;
use std::sync::Arc;

use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, Stream, StreamExt};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::job::Job;
use super::run::{BulkRun, Validator, Work};
use crate::client::handle::Client;
use crate::client::input::Input;
use crate::client::objection::Objection;
use crate::client::options::request_options;
use crate::client::settings::Settings;
use crate::jobs::pacing::rules::Rules;
use crate::schema::{OutputSchema, StructuredOutput};

/// The options of a bulk run.
///
/// ```no_run
/// # async fn run(client: strictly::Client) {
/// use futures_util::StreamExt;
///
/// let notes = [(17, "We flew from Oslo to Lima."), (18, "Then on to Quito.")];
/// let mut run = client.extract_many::<Vec<String>>(notes).concurrency(32).spend_cap(5.0).run();
/// while let Some((key, result)) = run.next().await {
///     println!("{key}: {:?}", result.map(|extracted| extracted.value));
/// }
/// # }
/// ```
#[must_use = "nothing is sent until `run` is called and polled"]
pub struct Bulk<'a, T> {
    client: Client,
    output: OutputSchema,
    jobs: BoxStream<'a, Job>,
    validators: Vec<Validator<T>>,
    concurrency: usize,
    is_ordered: bool,
    spend_cap: Option<f64>,
    assumed_cost: Option<f64>,
}

impl Client {
    /// Asks for a `T` from each input. They are taken only as they are needed.
    pub fn extract_many<'a, T: StructuredOutput>(
        &self,
        inputs: impl IntoIterator<Item = impl Into<Job> + 'a, IntoIter: Send + 'a>,
    ) -> Bulk<'a, T> {
        self.extract_many_from(stream::iter(inputs))
    }

    /// Like [`Self::extract_many`], for inputs that come from a stream, such as a database's rows.
    pub fn extract_many_from<'a, T: StructuredOutput>(
        &self,
        inputs: impl Stream<Item = impl Into<Job> + 'a> + Send + 'a,
    ) -> Bulk<'a, T> {
        self.bulk(OutputSchema::of::<T>(), inputs.map(Into::into).boxed())
    }

    /// Like [`Self::extract_many`], for a schema that is known only at run time.
    pub fn extract_many_with<'a>(
        &self,
        schema: &OutputSchema,
        inputs: impl IntoIterator<Item = impl Into<Job> + 'a, IntoIter: Send + 'a>,
    ) -> Bulk<'a, Value> {
        self.extract_many_from_with(schema, stream::iter(inputs))
    }

    /// Like [`Self::extract_many_from`], for a schema that is known only at run time.
    pub fn extract_many_from_with<'a>(
        &self,
        schema: &OutputSchema,
        inputs: impl Stream<Item = impl Into<Job> + 'a> + Send + 'a,
    ) -> Bulk<'a, Value> {
        self.bulk(schema.clone(), inputs.map(Into::into).boxed())
    }

    pub(crate) fn bulk<'a, T>(&self, output: OutputSchema, jobs: BoxStream<'a, Job>) -> Bulk<'a, T> {
        Bulk {
            client: self.clone(),
            output,
            jobs,
            validators: Vec::new(),
            concurrency: 8,
            is_ordered: false,
            spend_cap: None,
            assumed_cost: None,
        }
    }
}

impl<'a, T: DeserializeOwned + Send + 'static> Bulk<'a, T> {
    /// The most calls at once: 8 by default. Under a rate limit, the run sends fewer.
    pub fn concurrency(mut self, calls: usize) -> Self {
        if calls == 0 {
            self.settings_mut().refuse("`concurrency` must be at least 1");
        }
        Self { concurrency: calls.max(1), ..self }
    }

    /// Gives results in the order of the inputs, not as they finish. At most four times
    /// [`Self::concurrency`] are then under way or waiting for an earlier one, and up to 64 more
    /// while inputs wait out a limit or an outage.
    pub fn in_order(self) -> Self {
        Self { is_ordered: true, ..self }
    }

    /// Stops the run before it would spend more US dollars than this, failed attempts included.
    ///
    /// Each attempt in flight, and each whose cost is unknown, counts as much as the dearest so far.
    /// The cap can therefore be passed only by attempts dearer than any before, and until a cost
    /// above zero is known, calls go one at a time.
    pub fn spend_cap(mut self, dollars: f64) -> Self {
        self.spend_cap = Some(self.amount("spend_cap", dollars));
        self
    }

    /// The least that the spend cap reserves for an attempt. Set it if costs vary a lot, or if the
    /// server reports none. For a model that is free, set it to zero.
    pub fn assumed_cost(mut self, dollars: f64) -> Self {
        self.assumed_cost = Some(self.amount("assumed_cost", dollars));
        self
    }

    /// Like [`Extract::validate`](crate::Extract::validate). The check also gets the value's input.
    pub fn validate<F>(mut self, check: impl Fn(T, Input) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), Objection>> + Send + 'static,
    {
        self.validators.push(Arc::new(move |value, input| check(value, input).boxed()));
        self
    }

    request_options!();

    /// The results, as a stream.
    pub fn run(self) -> BulkRun<'a, T> {
        let Self { client, output, jobs, validators, concurrency, is_ordered, spend_cap, assumed_cost } = self;
        let rules = Rules { concurrency, spend_cap, assumed_cost, limits: client.settings.limits };
        BulkRun::new(Work { client, output, jobs, validators, is_ordered }, rules)
    }

    fn amount(&mut self, name: &str, dollars: f64) -> f64 {
        if !(dollars.is_finite() && dollars >= 0.0) {
            self.settings_mut().refuse(format!("`{name}` must be a finite amount of at least 0"));
        }
        dollars
    }

    fn settings_mut(&mut self) -> &mut Settings {
        self.client.settings_mut()
    }
}

impl<T> fmt::Debug for Bulk<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bulk")
            .field("client", &self.client)
            .field("concurrency", &self.concurrency)
            .finish_non_exhaustive()
    }
}
