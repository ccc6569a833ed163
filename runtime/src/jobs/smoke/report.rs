//! What a smoke test found.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use crate::api::openrouter::routing::Routing;
use crate::call::kind::ErrorKind;
use crate::call::report::{Attempt, Outcome, seconds};

pub(super) const UNNAMED: &str = "(unnamed)";

/// What a smoke test found. `Display` gives a table, and it serialises.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SmokeReport {
    /// The model that was tested.
    pub model: String,
    /// One of the account's presets chose the providers, so none was pinned and none can be.
    pub is_preset: bool,
    /// What to do.
    pub verdict: Verdict,
    /// The share of requests that had to pass.
    pub threshold: f64,
    /// The requests that the router was free to route.
    pub total: Tally,
    /// The same requests, by the display name of the provider, or `(unnamed)`.
    pub providers: BTreeMap<String, Tally>,
    /// The tags of capable endpoints whose provider served none of them.
    pub undrawn: Vec<String>,
    /// The results of [`every_endpoint`](crate::SmokeTest::every_endpoint).
    pub endpoints: Vec<EndpointResult>,
    /// The further requests with which each candidate for a pin was tested.
    pub confirmations: BTreeMap<String, Tally>,
}

/// What to do with a model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Verdict {
    /// Enough requests passed, and one provider served them.
    Ship,
    /// Enough passed, but several providers served, so each was tried only a few times.
    Lottery {
        /// The slugs of those that met the threshold on their own.
        passing: Vec<String>,
    },
    /// Too few passed, but this provider then met the threshold in a round of its own.
    Pin {
        /// Its slug, or an endpoint's tag.
        provider: String,
    },
    /// Too few passed, and no provider that was tried did better. Under a preset, no pin is tried.
    ChangeModel,
}

/// The scores of some requests. Each level counts only replies that reached the one before.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// How many were sent.
    pub requests: usize,
    /// Replies that held JSON.
    pub parsed: usize,
    /// Replies that met the schema as they came.
    pub valid: usize,
    /// Valid replies that made sense.
    pub passed: usize,
    /// Replies that met the schema only after a repair. A call would accept them, but they show
    /// that the schema was not enforced, so they are not counted as valid.
    pub repaired: usize,
    /// The others, by cause.
    pub failures: BTreeMap<ErrorKind, usize>,
    /// The first failure, in words.
    pub first_problem: Option<String>,
    /// The failure rate that these results still allow, with 95% confidence.
    pub worst_failure_rate: f64,
    /// The median time of a request. Serialised as seconds.
    #[serde(serialize_with = "seconds")]
    pub median_latency: Duration,
    /// US dollars for the requests whose cost is known.
    pub known_cost: f64,
    /// Requests whose cost is not known.
    pub unpriced: usize,
}

/// How one endpoint did when pinned.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EndpointResult {
    /// The endpoint.
    pub tag: String,
    /// What the probes showed.
    pub enforcement: Enforcement,
    /// The ordinary requests.
    pub tally: Tally,
    /// The requests that asked for what the schema forbids.
    pub probes: Tally,
}

/// Whether an endpoint keeps a model to the schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Enforcement {
    /// No probe was answered.
    Unknown,
    /// Every answer kept to the schema. That is evidence, not proof: a model may do so unforced.
    Enforced,
    /// An answer broke the schema when asked to.
    Hint,
}

pub(super) struct Sample {
    pub attempt: Attempt,
    pub makes_sense: bool,
}

impl SmokeReport {
    /// The routing to give a client. It is empty if there is nothing to change, or if nothing helps.
    /// It is also empty under a preset, whose own rules it would replace.
    pub fn recommendation(&self) -> Routing {
        match &self.verdict {
            _ if self.is_preset => Routing::new(),
            Verdict::Pin { provider } => Routing::new().pin(provider),
            Verdict::Lottery { passing } if !passing.is_empty() => Routing::new().only(passing),
            _ => Routing::new(),
        }
    }

    /// Asserts that enough requests passed, as the client routes them now. It is meant for a test
    /// in CI.
    ///
    /// # Panics
    ///
    /// If the share that passed is below the threshold. The message has the whole report.
    #[track_caller]
    pub fn assert_passes(&self) {
        assert!(
            self.total.meets(self.threshold),
            "the smoke test failed\n{self}"
        );
    }
}

impl Tally {
    pub(super) fn of<'a>(samples: impl Iterator<Item = &'a Sample>) -> Self {
        let (mut tally, mut latencies) = (Self::default(), Vec::new());
        for Sample {
            attempt,
            makes_sense,
        } in samples
        {
            tally.requests += 1;
            tally.parsed += usize::from(attempt.is_json);
            match attempt.outcome {
                Outcome::Failed(kind) => *tally.failures.entry(kind).or_default() += 1,
                Outcome::Accepted if !attempt.repairs.is_empty() => tally.repaired += 1,
                Outcome::Accepted => {
                    tally.valid += 1;
                    tally.passed += usize::from(*makes_sense);
                }
            }
            tally.first_problem = tally.first_problem.or_else(|| attempt.problem.clone());
            tally.known_cost += attempt.cost.unwrap_or(0.0);
            tally.unpriced += usize::from(attempt.cost.is_none());
            latencies.push(attempt.elapsed);
        }
        latencies.sort();
        tally.median_latency = latencies
            .get(latencies.len() / 2)
            .copied()
            .unwrap_or_default();
        tally.worst_failure_rate = upper_bound(tally.requests - tally.passed, tally.requests);
        tally
    }

    pub(super) fn meets(&self, threshold: f64) -> bool {
        self.passed as f64 / self.requests as f64 >= threshold
    }
}

/// The one-sided Clopper–Pearson bound: the rate at which so few failures have a chance of 5%.
fn upper_bound(failures: usize, trials: usize) -> f64 {
    let chance_of_so_few = |rate: f64| {
        // In logarithms, because the first term underflows for large samples.
        let mut term = trials as f64 * (1.0 - rate).ln();
        let mut sum = term.exp();
        for count in 0..failures {
            term += ((trials - count) as f64 / (count + 1) as f64 * rate / (1.0 - rate)).ln();
            sum += term.exp();
        }
        sum
    };
    // The chance falls as the rate rises, so bisection finds the rate at which it is 5%.
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..40 {
        let middle = f64::midpoint(low, high);
        if chance_of_so_few(middle) > 0.05 {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}
