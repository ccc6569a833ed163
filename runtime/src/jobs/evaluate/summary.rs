//! The figures for a group of examples.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::report::ExampleResult;
use crate::call::kind::ErrorKind;
use crate::call::report::{Usage, seconds};

/// US dollars for some attempts. A cost that the server did not report is unknown, and not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// The sum of the costs that are known: a lower bound.
    pub known: f64,
    /// The attempts whose cost is not known.
    pub unpriced_attempts: usize,
}

impl Cost {
    /// The whole cost, or `None` if any part of it is unknown.
    pub fn total(self) -> Option<f64> {
        (self.unpriced_attempts == 0).then_some(self.known)
    }

    pub(super) fn add(&mut self, attempt: Option<f64>) {
        self.known += attempt.unwrap_or(0.0);
        self.unpriced_attempts += usize::from(attempt.is_none());
    }
}

/// How a model, or one of its providers, did on the examples that were scored.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The examples that were scored, with those whose call failed.
    pub scored: usize,
    /// The scored examples for which the model gave a value with no mistake.
    pub wholly_right: usize,
    /// The least and the greatest likely share of wholly right examples: Wilson's 95% interval.
    pub interval: (f64, f64),
    /// The calls that gave no value, by their cause.
    pub failures: BTreeMap<ErrorKind, usize>,
    /// What the calls cost. A stored reply counts with what it cost when it was made.
    pub cost: Cost,
    /// The tokens that were reported. A stored reply counts with those of the call that made it.
    pub usage: Usage,
    /// The median time of a call, in which a stored reply counts with its first time. It is
    /// serialised as seconds.
    #[serde(serialize_with = "seconds")]
    pub median_time: Duration,
}

impl Summary {
    /// The share of the scored examples that are wholly right, or `None` if none was scored.
    pub fn share(&self) -> Option<f64> {
        (self.scored > 0).then(|| self.wholly_right as f64 / self.scored as f64)
    }

    /// The mean cost of an example in US dollars, if all costs are known.
    pub fn cost_per_example(&self) -> Option<f64> {
        self.cost
            .total()
            .filter(|_| self.scored > 0)
            .map(|total| total / self.scored as f64)
    }

    pub(super) fn of(results: &[&ExampleResult]) -> Self {
        let mut summary = Self {
            scored: results.len(),
            ..Self::default()
        };
        for result in results {
            summary.wholly_right += usize::from(result.is_wholly_right());
            if let Some(kind) = result.failure {
                *summary.failures.entry(kind).or_default() += 1;
            }
            summary.cost.known += result.cost.known;
            summary.cost.unpriced_attempts += result.cost.unpriced_attempts;
            summary.usage = summary.usage.plus(result.usage);
        }
        let mut times: Vec<Duration> = results.iter().map(|result| result.elapsed).collect();
        times.sort();
        summary.median_time = times.get(times.len() / 2).copied().unwrap_or_default();
        summary.interval = summary
            .share()
            .map_or((0.0, 1.0), |share| wilson(share, results.len() as f64));
        summary
    }
}

fn wilson(share: f64, count: f64) -> (f64, f64) {
    // A normal variable lies within this many deviations of its mean 95% of the time.
    const Z: f64 = 1.959_963_984_540_054;
    let pull = Z * Z / count;
    let middle = (share + pull / 2.0) / (1.0 + pull);
    let reach = Z * (share * (1.0 - share) / count + pull / (4.0 * count)).sqrt() / (1.0 + pull);
    // Rounding must not leave a share of 0 or 1 outside its own interval.
    (
        (middle - reach).clamp(0.0, share),
        (middle + reach).clamp(share, 1.0),
    )
}
