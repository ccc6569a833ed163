//! The options that every paced job has.

use super::policy::Policy;
use crate::client::handle::Client;

#[derive(Clone, Copy)]
pub(crate) struct Pace {
    pub concurrency: usize,
    pub spend_cap: Option<f64>,
    pub assumed_cost: Option<f64>,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            concurrency: 8,
            spend_cap: None,
            assumed_cost: None,
        }
    }
}

impl Pace {
    pub fn policy(self, client: &Client) -> Policy {
        let Self {
            concurrency,
            spend_cap,
            assumed_cost,
        } = self;
        Policy {
            concurrency,
            spend_cap,
            assumed_cost,
            limits: client.settings.limits,
        }
    }
}

/// Defines the setters on a type that has a field `pace` and `fn settings_mut(&mut self) -> &mut Settings`.
macro_rules! pace_options {
    () => {
        /// The most calls at once: 8 by default. Under a rate limit, the run sends fewer.
        pub fn concurrency(mut self, calls: usize) -> Self {
            if calls == 0 {
                self.settings_mut()
                    .refuse("`concurrency` must be at least 1");
            }
            self.pace.concurrency = calls.max(1);
            self
        }

        /// Stops the run before it would spend more US dollars than this, failed attempts included.
        ///
        /// Each attempt in flight, and each whose cost is unknown, counts as much as the costliest so far.
        /// The cap can therefore be passed only by attempts that cost more than any before, and until a cost
        /// above zero is known, calls go one at a time.
        pub fn spend_cap(mut self, dollars: f64) -> Self {
            self.pace.spend_cap = Some(self.amount("spend_cap", dollars));
            self
        }

        /// The least that the spend cap reserves for an attempt. Set it if costs vary a lot, or if the
        /// server reports none. For a model that is free, set it to zero.
        pub fn assumed_cost(mut self, dollars: f64) -> Self {
            self.pace.assumed_cost = Some(self.amount("assumed_cost", dollars));
            self
        }

        fn amount(&mut self, name: &str, dollars: f64) -> f64 {
            if !(dollars.is_finite() && dollars >= 0.0) {
                self.settings_mut()
                    .refuse(format!("`{name}` must be a finite amount of at least 0"));
            }
            dollars
        }
    };
}
pub(crate) use pace_options;
