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
use crate::jobs::pacing::options::{Pace, pace_options};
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
    pace: Pace,
    is_ordered: bool,
}

impl Client {
    /// Asks for a `T` from each input. An input is taken from the iterator only when the run has
    /// room for it, so the iterator may be very long.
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

    pub(crate) fn bulk<'a, T>(
        &self,
        output: OutputSchema,
        jobs: BoxStream<'a, Job>,
    ) -> Bulk<'a, T> {
        Bulk {
            client: self.clone(),
            output,
            jobs,
            validators: Vec::new(),
            pace: Pace::default(),
            is_ordered: false,
        }
    }
}

impl<'a, T: DeserializeOwned + Send + 'static> Bulk<'a, T> {
    /// Gives results in the order of the inputs, not as they finish. At most four times
    /// [`Self::concurrency`] are then under way or waiting for an earlier one, and up to 64 more
    /// while inputs wait out a limit or an outage.
    pub fn in_order(self) -> Self {
        Self {
            is_ordered: true,
            ..self
        }
    }

    /// Like [`Extract::validate`](crate::Extract::validate). The check also gets the value's input.
    pub fn validate<F>(mut self, check: impl Fn(T, Input) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), Objection>> + Send + 'static,
    {
        self.validators
            .push(Arc::new(move |value, input| check(value, input).boxed()));
        self
    }

    pace_options!();
    request_options!();

    /// Gives a stream of each input's key with its result. Nothing is sent until it is polled. A
    /// wrong option is the error of the first inputs, and stops the run.
    pub fn run(self) -> BulkRun<'a, T> {
        let Self {
            client,
            output,
            jobs,
            validators,
            pace,
            is_ordered,
        } = self;
        let policy = pace.policy(&client);
        BulkRun::new(
            Work {
                client,
                output,
                jobs,
                validators,
                is_ordered,
            },
            policy,
        )
    }

    fn settings_mut(&mut self) -> &mut Settings {
        self.client.settings_mut()
    }
}

impl<T> fmt::Debug for Bulk<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bulk")
            .field("client", &self.client)
            .field("concurrency", &self.pace.concurrency)
            .finish_non_exhaustive()
    }
}
