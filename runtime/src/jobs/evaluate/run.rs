//! Makes the calls of an evaluation, as one paced run with one spend cap.

use std::future::poll_fn;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::task::{JoinError, JoinSet, spawn_blocking};

use super::comparison::FieldOptions;
use super::lead::Lead;
use super::options::{EvaluationProgress, Watcher};
use super::report::{EvaluationReport, ExampleResult, ModelResult};
use super::scoring::score;
use super::summary::Cost;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::call::report::{Outcome, Report};
use crate::client::handle::Client;
use crate::client::input::Input;
use crate::jobs::pacing::governor::Governor;
use crate::jobs::pacing::policy::Policy;
use crate::schema::OutputSchema;

pub(super) struct Example {
    pub input: Input,
    /// The value that is right, as JSON.
    pub label: String,
}

/// What every model is asked, and how it is scored.
pub(super) struct Suite {
    pub schema: OutputSchema,
    pub field_options: FieldOptions,
    pub examples: Vec<Example>,
}

pub(super) struct Run<'a> {
    pub suite: Arc<Suite>,
    pub candidates: Vec<(String, Client)>,
    pub policy: Policy,
    pub watchers: Vec<Watcher<'a>>,
}

/// What came of one call.
struct CallResult {
    result: ExampleResult,
    /// What each attempt cost this run.
    costs: Vec<Option<f64>>,
    /// Why the example is not scored.
    unscored_error: Option<Error>,
}

impl Run<'_> {
    pub async fn finish<T: DeserializeOwned + Serialize + Send + 'static>(
        mut self,
    ) -> Result<EvaluationReport, Error> {
        let (examples, models) = (self.suite.examples.len(), self.candidates.len());
        let governor = Governor::new(self.policy);
        let mut progress = EvaluationProgress {
            done: 0,
            total: examples * models,
            spent: Cost::default(),
        };
        let mut results = vec![vec![None; examples]; models];
        let mut unscored_errors: Vec<Error> = Vec::new();
        // The models take turns on each example, so that a run that stops has still compared them.
        let mut pending = (0..progress.total).map(|number| (number / models, number % models));
        let mut calls = JoinSet::new();
        while let Some(ended) = poll_fn(|context| {
            let room = self
                .policy
                .concurrency
                .saturating_add(governor.spare_calls(context));
            while calls.len() < room
                && governor.totals().stopped.is_none()
                && let Some((index, model)) = pending.next()
            {
                let call = ask::<T>(
                    self.suite.clone(),
                    index,
                    &self.candidates[model].1,
                    governor.clone(),
                );
                calls.spawn(async move { (model, call.await) });
            }
            calls.poll_join_next(context)
        })
        .await
        {
            let (model, asked) = ended.map_err(raise)?;
            let CallResult {
                result,
                costs,
                unscored_error,
            } = asked.map_err(raise)?;
            // One error of each kind is enough to explain why examples were not scored.
            unscored_errors.extend(unscored_error.filter(|new| {
                unscored_errors
                    .iter()
                    .all(|known| known.kind() != new.kind())
            }));
            let index = result.index;
            results[model][index] = Some(result);
            progress.done += 1;
            costs.into_iter().for_each(|cost| progress.spent.add(cost));
            self.watchers.iter_mut().for_each(|watch| watch(progress));
        }

        let stopped = governor.totals().stopped;
        let cause = unscored_errors
            .iter()
            .find(|error| Some(error.kind()) == stopped)
            .or(unscored_errors.first());
        let never_started = |index| ExampleResult {
            index,
            failure: stopped,
            problem: cause.map(ToString::to_string),
            ..ExampleResult::default()
        };
        let of_model = |((name, _), results): ((String, Client), Vec<Option<ExampleResult>>)| {
            let results = results.into_iter().enumerate();
            ModelResult::of(
                name,
                results
                    .map(|(index, result)| result.unwrap_or_else(|| never_started(index)))
                    .collect(),
            )
        };
        let models: Vec<ModelResult> = self
            .candidates
            .into_iter()
            .zip(results)
            .map(of_model)
            .collect();
        match cause {
            // A report with nothing scored would hide the cause, such as a bad key.
            Some(error) if models.iter().all(|model| model.summary.scored == 0) => {
                Err(error.clone())
            }
            _ => Ok(EvaluationReport {
                lead: Lead::among(&models),
                models,
                spent: progress.spent,
                stopped,
            }),
        }
    }
}

/// Passes on a panic in code of the user's. Otherwise, a task ends early only when the runtime shuts down.
fn raise(error: JoinError) -> Error {
    match error.try_into_panic() {
        Ok(panic) => resume_unwind(panic),
        Err(_) => Error::new(
            ErrorKind::GaveUp,
            "the runtime shut down during the evaluation",
        ),
    }
}

fn ask<T: DeserializeOwned + Serialize + Send + 'static>(
    suite: Arc<Suite>,
    index: usize,
    client: &Client,
    governor: Governor,
) -> impl Future<Output = Result<CallResult, JoinError>> + use<T> {
    let (client, schema) = (client.clone(), suite.schema.clone());
    let input = suite.examples[index].input.clone();
    let call = governor.call(move || client.request::<T>(schema.clone(), input.clone()));
    async move {
        let outcome = call.await;
        governor.finish(outcome.as_ref().err());
        let report = outcome
            .as_ref()
            .map_or_else(Error::report, |extracted| &extracted.report);
        let mut result = ExampleResult {
            index,
            ..measured(report)
        };
        let costs = report.attempts.iter().map(|attempt| attempt.cost).collect();
        let answer = outcome.and_then(|extracted| {
            serde_json::to_string(&extracted.value)
                .map_err(|_| {
                    Error::new(
                        ErrorKind::WrongValues,
                        "the type cannot write the model's value as JSON",
                    )
                })
                .map_err(|error| error.with_report(extracted.report, None))
        });
        if let Err(error) = &answer {
            result.failure = Some(error.kind());
            result.problem = Some(error.to_string());
            if is_left_unscored(error, governor.totals().stopped) {
                return Ok(CallResult {
                    result,
                    costs,
                    unscored_error: answer.err(),
                });
            }
        }
        // Pairing long lists can take a second, which would hold up every stream on this thread.
        spawn_blocking(move || {
            // A call that failed is scored as null, and so has missed every leaf of the label.
            let json = answer.as_deref().unwrap_or("null");
            let scored = score(
                &suite.schema,
                &suite.field_options,
                &suite.examples[index].label,
                json,
            );
            scored
                .fields
                .values()
                .for_each(|&score| result.score += score);
            let mismatches = if answer.is_ok() {
                scored.mismatches
            } else {
                Vec::new()
            };
            let (fields, is_approximate) = (scored.fields, scored.is_approximate);
            let result = ExampleResult {
                is_scored: true,
                fields,
                mismatches,
                is_approximate,
                ..result
            };
            CallResult {
                result,
                costs,
                unscored_error: None,
            }
        })
        .await
    }
}

/// Whether the error says nothing about the model: it was never asked, or the run or the account cut it short.
fn is_left_unscored(error: &Error, stopped: Option<ErrorKind>) -> bool {
    use ErrorKind::*;
    error.report().attempts.is_empty()
        || stopped == Some(error.kind())
        || matches!(error.kind(), SpendCap | BadKey | NoCredit | UnknownModel)
}

/// What a call took, or for a stored reply, what the call that first got it took.
fn measured(report: &Report) -> ExampleResult {
    let (provider, store_problems) = (
        report.provider().map(str::to_owned),
        report.store_problems.clone(),
    );
    let mut result = ExampleResult {
        provider,
        store_problems,
        ..ExampleResult::default()
    };
    let mut longest = Duration::ZERO;
    for attempt in &report.attempts {
        let (cost, usage, elapsed) = match &attempt.stored {
            Some(stored) => (stored.cost, stored.usage, stored.elapsed),
            None => (
                attempt.cost,
                attempt.usage.unwrap_or_default(),
                attempt.elapsed,
            ),
        };
        result.is_stored |= attempt.stored.is_some();
        result.cost.add(cost);
        result.usage = result.usage.plus(usage);
        longest = longest.max(elapsed);
        // An attempt that lost a race ran beside the winner, and not before it.
        if attempt.outcome != Outcome::Failed(ErrorKind::Cancelled) {
            result.elapsed = result.elapsed.saturating_add(elapsed);
        }
    }
    ExampleResult {
        elapsed: result.elapsed.max(longest),
        ..result
    }
}
