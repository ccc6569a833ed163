//! Whether the best model's lead could be chance.

use std::cmp::Ordering;
use std::f64::consts::LN_2;

use serde::Serialize;

use super::report::{ExampleResult, ModelResult};

/// The best model against the one that it is hardest to tell from, on the examples that every model was asked.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Lead {
    /// The model with the most examples wholly right. In a tie, it is the one with the fewest mistakes.
    pub best: String,
    /// The model that it is compared with.
    pub rival: String,
    /// The examples that every model was asked.
    pub examples: usize,
    /// Those that the best model has wholly right and the rival has not.
    pub wins: usize,
    /// Those that the rival has wholly right and the best model has not.
    pub losses: usize,
    /// No model has any example wholly right, so a win is an example with fewer mistakes.
    pub is_by_mistakes: bool,
    /// How often equally good models would differ this much: McNemar's exact test, two-sided.
    pub p_value: f64,
}

impl Lead {
    /// Whether [`Self::p_value`] is 0.05 or more.
    pub fn could_be_chance(&self) -> bool {
        self.p_value >= 0.05
    }

    pub(super) fn among(models: &[ModelResult]) -> Option<Self> {
        // A run that stopped early has asked some models more, so only the shared examples are
        // compared.
        let is_common = |index: &usize| models.iter().all(|model| model.examples[*index].is_scored);
        let common: Vec<usize> = (0..models.first()?.examples.len())
            .filter(is_common)
            .collect();
        let results = |model: usize| {
            common
                .iter()
                .map(move |&index| &models[model].examples[index])
        };
        // If no model has any example wholly right, all would tie, so mistakes decide instead.
        let is_by_mistakes = !(0..models.len())
            .flat_map(results)
            .any(ExampleResult::is_wholly_right);
        // Lower is better. Giving no value at all is worse than any number of mistakes.
        let rank = |result: &ExampleResult| match is_by_mistakes {
            true => (
                result.failure.is_some(),
                if result.failure.is_some() {
                    0
                } else {
                    result.score.mistakes()
                },
            ),
            false => (!result.is_wholly_right(), 0),
        };
        let count = |ours, theirs, order| {
            results(ours)
                .zip(results(theirs))
                .filter(|(ours, theirs)| rank(ours).cmp(&rank(theirs)) == order)
                .count()
        };
        let best = (0..models.len()).min_by_key(|&model| {
            let beaten = results(model).filter(|result| rank(result).0).count();
            (
                beaten,
                results(model)
                    .map(|result| result.score.mistakes())
                    .sum::<usize>(),
            )
        })?;
        let against = |rival: usize| {
            let (wins, losses) = (
                count(best, rival, Ordering::Less),
                count(best, rival, Ordering::Greater),
            );
            // Fewer mistakes in all can go with more examples lost, which is no evidence of a lead.
            let p_value = if wins > losses {
                sign_test(wins, losses)
            } else {
                1.0
            };
            let [best, rival] = [best, rival].map(|index| models[index].model.clone());
            Self {
                best,
                rival,
                examples: common.len(),
                wins,
                losses,
                is_by_mistakes,
                p_value,
            }
        };
        // The lead is only as certain as it is against the closest rival, which has the highest
        // p-value.
        let rivals = (0..models.len()).filter(|&rival| rival != best && !common.is_empty());
        rivals
            .map(against)
            .max_by(|one, other| one.p_value.total_cmp(&other.p_value))
    }
}

/// The chance that fair coins split at least as unevenly as `more` to `fewer`.
fn sign_test(more: usize, fewer: usize) -> f64 {
    let tosses = more + fewer;
    // Logarithms, because 2^-tosses is zero as a float from about a thousand tosses on.
    let mut log_chance = -(tosses as f64) * LN_2;
    let mut tail = 0.0;
    for heads in 0..=fewer {
        tail += log_chance.exp();
        log_chance += ((tosses - heads) as f64 / (heads + 1) as f64).ln();
    }
    (2.0 * tail).min(1.0)
}
