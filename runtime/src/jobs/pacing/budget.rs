//! Keeps a run within its spend cap.

use super::ending::Ending;
use super::rules::Rules;
use crate::call::kind::ErrorKind;

/// How many failed attempts of unknown cost a capped run risks before it has seen any price.
const MOST_BLIND_FAILURES: u64 = 4;

pub(super) struct Budget {
    cap: Option<f64>,
    pub spent: f64,
    /// Attempts that may have been billed, and did not say for how much.
    unknown: u64,
    /// What an attempt of unknown cost counts as.
    dearest: Option<f64>,
    /// Generations that were cut short without a cost.
    blind_failures: u64,
    /// A reply came to its end without a cost.
    lacks_costs: bool,
}

impl Budget {
    pub fn new(rules: &Rules) -> Self {
        let (cap, dearest) = (rules.spend_cap, rules.assumed_cost);
        Self {
            cap,
            spent: 0.0,
            unknown: 0,
            dearest,
            blind_failures: 0,
            lacks_costs: false,
        }
    }

    pub fn count(&mut self, ending: &Ending) {
        match ending.cost {
            // A cached or refused request is free, and says nothing of what the next one costs.
            Some(0.0) => {}
            Some(cost) => {
                self.spent += cost;
                self.dearest = Some(self.dearest.map_or(cost, |dearest| dearest.max(cost)));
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
                self.blind_failures += u64::from(has_generated);
            }
        }
    }

    /// Why one more attempt, beside those `in_flight`, could pass the cap.
    pub fn objection(&self, in_flight: usize, is_rival: bool) -> Option<String> {
        let cap = self.cap?;
        // Without any known price, nothing can be reserved for an attempt.
        let Some(dearest) = self.dearest else {
            // Until a price is known, calls go one at a time. One that hangs may still be raced.
            let is_blind = (in_flight > 0 && !is_rival)
                || self.lacks_costs
                || self.blind_failures >= MOST_BLIND_FAILURES;
            let message =
                "the server reports no costs, so the spend cap cannot be kept. Set `assumed_cost`.";
            return (is_blind || cap == 0.0).then(|| {
                if is_blind {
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
        let committed = spent + dearest * (unknown + in_flight as u64 + 1) as f64;
        // Sums of floats are a little off, and an exact budget should still be usable.
        (committed > cap * (1.0 + 1e-9)).then(|| {
            format!(
                "one more attempt could pass the spend cap of ${cap}: ${spent:.6} is spent, and \
                 {unknown} attempts of unknown cost count as ${dearest} each. \
                 Raise `spend_cap`, and run the remaining inputs."
            )
        })
    }
}
