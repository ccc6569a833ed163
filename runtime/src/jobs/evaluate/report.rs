//! What an evaluation found.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::display::Overview;
use super::lead::Lead;
use super::scoring::{Mismatch, Score};
use super::summary::{Cost, Summary};
use crate::call::kind::ErrorKind;
use crate::call::report::{Usage, seconds};
use crate::schema::printable;

pub(super) const UNNAMED: &str = "(unnamed)";

/// What an evaluation found. `Display` gives tables, and serialising gives everything. `Debug` shows no values.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EvaluationReport {
    /// One for each model, in the order in which they were given.
    pub models: Vec<ModelResult>,
    /// The best model's lead, if at least two were asked the same examples.
    pub lead: Option<Lead>,
    /// What this run spent. Replies from a store add nothing to it.
    pub spent: Cost,
    /// Why the run stopped early, if it did. The examples that it left are [not scored](ExampleResult::is_scored).
    pub stopped: Option<ErrorKind>,
}

/// How one model did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ModelResult {
    /// The model, or the name that was given to its client.
    pub model: String,
    /// The score over the leaves of all examples that were scored.
    pub score: Score,
    /// The score for each field, by a path such as `lines[].price`. A root that is itself a leaf
    /// has the empty path.
    pub fields: BTreeMap<String, Score>,
    /// The wholly right examples, the failures, the cost and the time.
    pub summary: Summary,
    /// The same figures for each provider on which calls ended. A call that named no provider is
    /// under `(unnamed)`.
    pub providers: BTreeMap<String, ProviderResult>,
    /// One for each example, in their order.
    pub examples: Vec<ExampleResult>,
}

/// How a model did on the calls that ended on one provider.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProviderResult {
    /// The score over the leaves of those calls.
    pub score: Score,
    /// The score of those calls for each field.
    pub fields: BTreeMap<String, Score>,
    /// The wholly right examples, the failures, the cost and the time.
    pub summary: Summary,
}

/// How one model did on one example.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ExampleResult {
    /// Its place among the examples, from 0.
    pub index: usize,
    /// `false` if the run stopped before the model had its chance, or the input could not be sent.
    /// The example then counts neither for the model nor against it.
    pub is_scored: bool,
    /// The score over the example's leaves. A call that failed has missed them all.
    pub score: Score,
    /// The example's score for each field.
    pub fields: BTreeMap<String, Score>,
    /// The first 100 leaves that are not right, if the call gave a value.
    pub mismatches: Vec<Mismatch>,
    /// Its lists were too long to pair at their best, so the model may have done better than `score` says.
    pub is_approximate: bool,
    /// Why there is no value.
    pub failure: Option<ErrorKind>,
    /// Why there is no value, in words that are safe to log.
    pub problem: Option<String>,
    /// The provider of the last attempt.
    pub provider: Option<String>,
    /// The reply came from a store. Its cost, tokens and time are those of the call that first got it.
    pub is_stored: bool,
    /// What went wrong with the store, such as a full disk. The score is good all the same.
    pub store_problems: Vec<String>,
    /// What all its attempts cost.
    pub cost: Cost,
    /// The tokens that its attempts reported.
    pub usage: Usage,
    /// How long its attempts took, without the time spent waiting for a turn. It is serialised as
    /// seconds.
    #[serde(serialize_with = "seconds")]
    pub elapsed: Duration,
}

impl ExampleResult {
    /// Whether the model gave a value with no mistake.
    pub fn is_wholly_right(&self) -> bool {
        self.is_scored && self.failure.is_none() && self.score.mistakes() == 0
    }
}

impl ModelResult {
    /// How many examples were not scored.
    pub fn unasked(&self) -> usize {
        self.examples.len() - self.summary.scored
    }

    /// The examples that have [mismatches](ExampleResult::mismatches), those with the most mistakes first.
    pub fn worst(&self) -> Vec<&ExampleResult> {
        let mut worst: Vec<_> = self
            .examples
            .iter()
            .filter(|result| !result.mismatches.is_empty())
            .collect();
        worst.sort_by_key(|result| Reverse(result.score.mistakes()));
        worst
    }

    pub(super) fn of(model: String, examples: Vec<ExampleResult>) -> Self {
        let scored: Vec<&ExampleResult> =
            examples.iter().filter(|result| result.is_scored).collect();
        let mut groups = BTreeMap::<&str, Vec<&ExampleResult>>::new();
        for result in &scored {
            groups
                .entry(result.provider.as_deref().unwrap_or(UNNAMED))
                .or_default()
                .push(result);
        }
        let providers = groups
            .iter()
            .map(|(name, group)| (name.to_string(), ProviderResult::of(group)))
            .collect();
        let ProviderResult {
            score,
            fields,
            summary,
        } = ProviderResult::of(&scored);
        Self {
            model,
            score,
            fields,
            summary,
            providers,
            examples,
        }
    }
}

impl ProviderResult {
    fn of(results: &[&ExampleResult]) -> Self {
        let mut sum = Self {
            score: Score::default(),
            fields: BTreeMap::new(),
            summary: Summary::of(results),
        };
        for (path, &score) in results.iter().flat_map(|result| &result.fields) {
            sum.score += score;
            *sum.fields.entry(path.clone()).or_default() += score;
        }
        sum
    }
}

impl EvaluationReport {
    /// Asserts that every model was asked every example, and got at least `share` of them wholly
    /// right. It is meant for tests.
    ///
    /// # Panics
    ///
    /// If a model falls short, or if `share` is not from 0 to 1. The message has the table of
    /// models, and none of the examples' values.
    #[track_caller]
    pub fn assert_wholly_right(&self, share: f64) {
        assert!(
            (0.0..=1.0).contains(&share),
            "the share must be from 0 to 1, such as 0.9 for 90%"
        );
        for result in &self.models {
            let (
                model,
                Summary {
                    wholly_right,
                    scored,
                    ..
                },
            ) = (printable(&result.model, 120), &result.summary);
            assert!(
                result.unasked() == 0,
                "{model} was not asked every example\n\n{}",
                Overview(self)
            );
            assert!(
                result.summary.share() >= Some(share),
                "{model} has {wholly_right} of {scored} examples wholly right, a share of less than {share}\n\n{}",
                Overview(self)
            );
        }
    }
}
