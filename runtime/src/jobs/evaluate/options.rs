//! The options of an evaluation.

use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::comparison::{Comparison, FieldOptions};
use super::labels;
use super::report::EvaluationReport;
use super::run::{Example, Run, Suite};
use super::summary::Cost;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::client::handle::Client;
use crate::client::input::Input;
use crate::client::options::request_options;
use crate::client::settings::Settings;
use crate::decode::{DecodeOptions, as_reply};
use crate::jobs::pacing::options::{Pace, pace_options};
use crate::schema::{OutputSchema, StructuredOutput, printable};

/// The options of an evaluation. Await it for the report.
///
/// ```no_run
/// # async fn run(client: strictly::Client) -> Result<(), strictly::Error> {
/// let examples = [("We flew from Oslo to Lima.", vec!["Oslo".to_owned(), "Lima".to_owned()])];
/// let report = client.evaluate::<Vec<String>>(examples).models(["openai/gpt-4o", "openai/gpt-4o-mini"]).await?;
/// println!("{report}");
/// # Ok(())
/// # }
/// ```
///
/// The model under test is the one that answers, so no fallback is used.
///
/// # Errors
///
/// Awaiting it fails if an option or a label is wrong, which is found before anything is sent, or if no example
/// could be scored. A run that stops later gives a report that [says so](EvaluationReport::stopped).
#[must_use = "nothing is sent until the evaluation is awaited"]
pub struct Evaluation<'a, T> {
    client: Client,
    /// The client's model before any option was set.
    own_model: String,
    has_request_options: bool,
    schema: OutputSchema,
    examples: Result<Vec<Example>, Error>,
    /// The labels are `Value`s, so no compiler has checked them.
    is_untyped: bool,
    /// Each name, with its client unless it is a model of `client`'s. `None` until the user names any.
    candidates: Option<Vec<(String, Option<Client>)>>,
    field_options: FieldOptions,
    pace: Pace,
    watchers: Vec<Watcher<'a>>,
    output: PhantomData<fn() -> T>,
}

pub(super) type Watcher<'a> = Box<dyn FnMut(EvaluationProgress) + Send + 'a>;

/// How far an evaluation has come.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EvaluationProgress {
    /// The calls that have ended.
    pub done: usize,
    /// The examples times the models.
    pub total: usize,
    /// What those calls have spent.
    pub spent: Cost,
}

impl Client {
    /// Asks for a `T` from each example's input, and scores it against the example's label.
    pub fn evaluate<'a, T: StructuredOutput + Serialize>(
        &self,
        examples: impl IntoIterator<Item = (impl Into<Input>, T)>,
    ) -> Evaluation<'a, T> {
        Evaluation::new(self, OutputSchema::of::<T>(), examples)
    }

    /// Like [`Self::evaluate`], for a schema that is known only at run time. Each label must be valid for it.
    pub fn evaluate_with<'a>(
        &self,
        schema: &OutputSchema,
        examples: impl IntoIterator<Item = (impl Into<Input>, Value)>,
    ) -> Evaluation<'a, Value> {
        Evaluation {
            is_untyped: true,
            ..Evaluation::new(self, schema.clone(), examples)
        }
    }
}

impl<'a, T: Serialize> Evaluation<'a, T> {
    fn new(
        client: &Client,
        schema: OutputSchema,
        examples: impl IntoIterator<Item = (impl Into<Input>, T)>,
    ) -> Self {
        // serde's own message could quote the label.
        let examples = examples
            .into_iter()
            .enumerate()
            .map(|(index, (input, label))| {
                let label = serde_json::to_string(&label)
                    .map_err(|_| bad_label(index, "cannot be written as JSON"))?;
                Ok(Example {
                    input: input.into(),
                    label,
                })
            });
        Self {
            client: without_fallbacks(client),
            own_model: client.settings.model.clone(),
            has_request_options: false,
            schema,
            examples: examples.collect(),
            is_untyped: false,
            candidates: None,
            field_options: FieldOptions::default(),
            pace: Pace::default(),
            watchers: Vec::new(),
            output: PhantomData,
        }
    }

    /// Adds models to test on this client's server. Without any, the client's own model is tested.
    pub fn models(mut self, models: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.candidates
            .get_or_insert_default()
            .extend(models.into_iter().map(|model| (model.into(), None)));
        self
    }

    /// Adds clients to test, each under a name, such as to compare servers or prompts.
    ///
    /// Each is asked with its own model and options. Options of a request, such as `temperature` or `store`,
    /// are then refused here: set them where each client is built.
    pub fn clients(
        mut self,
        clients: impl IntoIterator<Item = (impl Into<String>, Client)>,
    ) -> Self {
        let named = clients
            .into_iter()
            .map(|(name, client)| (name.into(), Some(without_fallbacks(&client))));
        self.candidates.get_or_insert_default().extend(named);
        self
    }

    /// Leaves a field, and all within it, out of the score. A path looks like `lines[].note`.
    pub fn ignore(mut self, path: impl Into<String>) -> Self {
        self.field_options.ignored.insert(path.into());
        self
    }

    /// How the leaves at `path` and within it are compared. The longest path that applies wins, and the
    /// empty path is the whole value.
    pub fn compare(mut self, path: impl Into<String>, comparison: Comparison) -> Self {
        self.field_options
            .comparisons
            .insert(path.into(), comparison.0);
        self
    }

    /// Compares the items of the list at `path` by their position, such as for steps or coordinates.
    pub fn keep_order(mut self, path: impl Into<String>) -> Self {
        self.field_options.ordered.insert(path.into());
        self
    }

    /// Calls `watch` each time that a call has ended and is scored.
    pub fn on_progress(mut self, watch: impl FnMut(EvaluationProgress) + Send + 'a) -> Self {
        self.watchers.push(Box::new(watch));
        self
    }

    pace_options!();
    request_options!();

    fn settings_mut(&mut self) -> &mut Settings {
        self.has_request_options = true;
        self.client.settings_mut()
    }

    fn into_run(self) -> Result<Run<'a>, Error> {
        let candidates = self.checked_candidates().map_err(Error::invalid_options)?;
        let Self {
            client,
            schema,
            examples,
            is_untyped,
            field_options,
            pace,
            watchers,
            ..
        } = self;
        let examples = examples?;
        if examples.is_empty() {
            return Err(Error::new(
                ErrorKind::InvalidInput,
                "there are no examples to evaluate",
            ));
        }
        if is_untyped {
            let options = DecodeOptions {
                trusts_ties: true,
                repairs: false,
                ..client.settings.decoding.clone()
            };
            let options = schema.with_own_choices(&options);
            for (index, example) in examples.iter().enumerate() {
                as_reply(&schema.handle, &example.label, &options).map_err(|error| {
                    bad_label(index, &format!("is not valid for the schema: {error}"))
                })?;
            }
        }
        labels::check(
            &schema,
            &field_options,
            examples.iter().map(|example| example.label.as_str()),
        )
        .map_err(Error::invalid_options)?;
        Ok(Run {
            suite: Suite {
                schema,
                field_options,
                examples,
            }
            .into(),
            candidates,
            policy: pace.policy(&client),
            watchers,
        })
    }

    /// Each name with the client that asks its model. An option that would have no effect is refused.
    fn checked_candidates(&self) -> Result<Vec<(String, Client)>, String> {
        let settings = &self.client.settings;
        let only_own = [(settings.model.clone(), None)];
        let candidates = self.candidates.as_deref().unwrap_or(&only_own);
        let mut names = HashSet::new();
        if let Some((name, _)) = candidates.iter().find(|(name, _)| !names.insert(name)) {
            return Err(format!(
                "the model `{}` is given twice",
                printable(name, 120)
            ));
        }
        let problem = match &settings.problem {
            Some(problem) => problem,
            None if candidates.is_empty() => "the list of models is empty",
            None if candidates.iter().any(|(name, _)| name.trim().is_empty()) => {
                "a model's name is empty"
            }
            None if !settings.fallback_models.is_empty() || settings.fallback_client.is_some() => {
                "an evaluation takes no fallback, because the model under test must be the one that answers"
            }
            None if self.candidates.is_some() && settings.model != self.own_model => {
                "`model` has no effect beside `models` or `clients`: add the model to `models`"
            }
            None if self.has_request_options
                && candidates.iter().any(|(_, client)| client.is_some()) =>
            {
                "each of `clients` is asked with its own options: set options such as `temperature` or `store` \
                 where each client is built, and not on the evaluation"
            }
            None if self.field_options.ignored.contains("") => {
                "`ignore` needs a field's path, or nothing would be scored"
            }
            None => {
                let asking = |model: &str| {
                    let mut client = self.client.clone();
                    client.settings_mut().model = model.to_owned();
                    client
                };
                let candidate = |(name, client): &(String, Option<Client>)| {
                    (name.clone(), client.clone().unwrap_or_else(|| asking(name)))
                };
                return Ok(candidates.iter().map(candidate).collect());
            }
        };
        Err(problem.to_owned())
    }
}

fn without_fallbacks(client: &Client) -> Client {
    let mut client = client.clone();
    let settings = client.settings_mut();
    settings.fallback_models.clear();
    settings.fallback_client = None;
    client
}

fn bad_label(index: usize, problem: &str) -> Error {
    Error::new(
        ErrorKind::InvalidInput,
        format!("the label of example {index} (counted from 0) {problem}"),
    )
}

impl<'a, T: DeserializeOwned + Serialize + Send + 'static> IntoFuture for Evaluation<'a, T> {
    type Output = Result<EvaluationReport, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        async move { self.into_run()?.finish::<T>().await }.boxed()
    }
}

impl<T> fmt::Debug for Evaluation<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluation")
            .field("client", &self.client)
            .finish_non_exhaustive()
    }
}
