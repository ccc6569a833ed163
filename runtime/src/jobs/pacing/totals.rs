//! The counts of a run.

use serde::Serialize;

use crate::call::kind::ErrorKind;
use crate::call::report::Usage;

/// The counts and costs of a bulk run so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// Inputs that gave a value.
    pub succeeded: u64,
    /// Inputs that gave an error.
    pub failed: u64,
    /// Requests that have ended.
    pub attempts: u64,
    /// The requests that are under way, including the rivals of silent ones.
    pub in_flight: usize,
    /// How many calls may send at once. It is the value that was set, or 1 while the run is paused.
    pub concurrency: usize,
    /// The tokens that were reported.
    pub usage: Usage,
    /// US dollars for the attempts whose cost is known.
    pub known_cost: f64,
    /// Attempts whose cost is not known.
    pub unpriced_attempts: u64,
    /// Why the run takes no more inputs, if it stopped early.
    pub stopped: Option<ErrorKind>,
}
