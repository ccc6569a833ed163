//! Keeps a run within its spend cap.

use super::ending::Ending;
use super::policy::Policy;
use crate::call::kind::ErrorKind;

/// How many failed attempts of unknown cost a capped run risks before it has seen any price.
const MOST_UNPRICED_FAILURES: u64 = 4;

pub(super) struct Budget {
    cap: Option<f64>,
    pub spent: f64,
    /// Attempts that may have been billed, and did not say for how much.
    unknown: u64,
    /// What an attempt of unknown cost counts as.
    highest_cost: Option<f64>,
    /// Generations that were cut short without a cost.
    unpriced_failures: u64,
    /// A reply came to its end without a cost.
    lacks_costs: bool,
}

impl Budget {
    pub fn new(policy: &Policy) -> Self {
        let (cap, highest_cost) = (policy.spend_cap, policy.assumed_cost);
        Self {
            cap,
            spent: 0.0,
            unknown: 0,
            highest_cost,
            unpriced_failures: 0,
            lacks_costs: false,
        }
    }

    pub fn count(&mut self, ending: &Ending) {
        match ending.cost {
            // A cached or refused request is free, and says nothing of what the next one costs.
            Some(0.0) => {}
            Some(cost) => {
                self.spent += cost;
                self.highest_cost = Some(
                    self.highest_cost
                        .map_or(cost, |highest_cost| highest_cost.max(cost)),
                );
            }
            None if ending.is_error_inside_200() => {}
            None => {
                self.unknown += 1;
                // A reply that succeeded or counted its tokens would have stated a cost if the
                // server ever did.
                self.lacks_costs |= ending.failure.is_none() || ending.usage.is_some();
                // A gateway's timeout shows no more than that there is an outage.
                let has_generated =
                    ending.status == Some(200) && ending.failure != Some(ErrorKind::Cancelled);
                self.unpriced_failures += u64::from(has_generated);
            }
        }
    }

    /// Why one more attempt, beside those `in_flight`, could pass the cap.
    pub fn refusal(&self, in_flight: usize, is_rival: bool) -> Option<String> {
        let cap = self.cap?;
        // Without any known price, nothing can be reserved for an attempt.
        let Some(highest_cost) = self.highest_cost else {
            // Until a price is known, calls go one at a time. One that hangs may still be raced.
            let cannot_price = (in_flight > 0 && !is_rival)
                || self.lacks_costs
                || self.unpriced_failures >= MOST_UNPRICED_FAILURES;
            let message =
                "the server reports no costs, so the spend cap cannot be kept. Set `assumed_cost`.";
            return (cannot_price || cap == 0.0).then(|| {
                if cannot_price {
                    message
                } else {
                    "the spend cap is zero"
                }
                .to_owned()
            });
        };
        let Self { spent, unknown, .. } = *self;
        // With $1 spent, a highest cost of $0.10 and two attempts in flight, one more commits
        // $1.30.
        let committed = spent + highest_cost * (unknown + in_flight as u64 + 1) as f64;
        // Sums of floats are a little off, and an exact budget should still be usable.
        (committed > cap * (1.0 + 1e-9)).then(|| {
            format!(
                "one more attempt could pass the spend cap of ${cap}: ${spent:.6} is spent, and \
                 {unknown} attempts of unknown cost count as ${highest_cost} each. \
                 Raise `spend_cap`, and run the remaining inputs."
            )
        })
    }
}
