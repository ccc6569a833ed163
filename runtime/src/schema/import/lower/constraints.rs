//! Turns assertions into the constraints that a type could have too.

use strictly_rules::{Constraint, KEYWORDS, Value};

use super::{Leftovers, Lowering, Obstacle};
use crate::schema::import::graph::{Assertion, Bound, Id, JsonTypes};
use crate::schema::import::value::{compare, float};

/// The work that it takes to compile a pattern for one more value.
const WORK_PER_PATTERN: usize = 2_000;

impl<'a> Lowering<'a> {
    /// The constraints that `nodes` put on strings, numbers or the length of lists. What is left goes to `leftovers`.
    pub fn constraints(
        &mut self,
        json_type: JsonTypes,
        nodes: &[Id],
        leftovers: &mut Leftovers<'a>,
    ) -> Result<Vec<Constraint>, Obstacle> {
        let graph = self.graph;
        let mut kept: Vec<(&Assertion, Constraint)> = Vec::new();
        for assertion in nodes
            .iter()
            .flat_map(|id| graph.assertions(*id))
            .filter(|assertion| assertion.subject() == Some(json_type))
        {
            match assertion {
                // The caller deals with these, since they depend on the list's item.
                Assertion::Items { .. } | Assertion::Unique => continue,
                Assertion::Pattern(_) if !self.spend(WORK_PER_PATTERN) => continue,
                Assertion::Format(format) => leftovers.needs_check |= format.further.is_some(),
                _ => {}
            }
            let Some(new) = constraint(assertion) else {
                leftovers.assertions.push(assertion);
                continue;
            };
            // A keyword can be sent only once.
            match kept
                .iter_mut()
                .find(|(_, old)| old.keyword.json == new.keyword.json)
            {
                None => kept.push((assertion, new)),
                // Of `minimum: 1` and `minimum: 5`, the second says it all. Of two patterns, one is
                // sent and the other is left to the check.
                Some(old) => match is_tighter(assertion, old.0) {
                    Some(true) => *old = (assertion, new),
                    Some(false) => {}
                    None => leftovers.assertions.push(assertion),
                },
            }
        }
        let constraints: Vec<Constraint> =
            kept.into_iter().map(|(_, constraint)| constraint).collect();
        if constraints
            .iter()
            .any(|lower| constraints.iter().any(|upper| lower.contradicts(upper)))
        {
            return Err(Obstacle::Impossible(Vec::new()));
        }
        Ok(constraints)
    }
}

pub fn named(json: &str, value: Value) -> Option<Constraint> {
    Some(Constraint {
        keyword: KEYWORDS.iter().find(|keyword| keyword.json == json)?,
        value,
    })
}

fn constraint(assertion: &Assertion) -> Option<Constraint> {
    match assertion {
        Assertion::Bound(bound, number) => named(
            bound.keyword(),
            Value::Number {
                digits: number.to_string(),
                nearest: float(number),
            },
        ),
        Assertion::Least(JsonTypes::STRING, count) => named("minLength", Value::Count(*count)),
        Assertion::Most(JsonTypes::STRING, count) => named("maxLength", Value::Count(*count)),
        Assertion::Least(_, count) => named("minItems", Value::Count(*count)),
        Assertion::Most(_, count) => named("maxItems", Value::Count(*count)),
        Assertion::Pattern(matcher) => named("pattern", Value::Pattern(matcher.as_constraint()?)),
        Assertion::Format(format) => named("format", Value::Format(format.sent?)),
        _ => None,
    }
}

/// Compares two assertions with the same keyword. `None` if neither implies the other.
fn is_tighter(new: &Assertion, old: &Assertion) -> Option<bool> {
    match (new, old) {
        (Assertion::Least(_, new), Assertion::Least(_, old)) => Some(new > old),
        (Assertion::Most(_, new), Assertion::Most(_, old)) => Some(new < old),
        (Assertion::Bound(bound, new), Assertion::Bound(_, old)) => match bound {
            Bound::Minimum | Bound::ExclusiveMinimum => Some(compare(new, old).is_gt()),
            Bound::Maximum | Bound::ExclusiveMaximum => Some(compare(new, old).is_lt()),
            Bound::MultipleOf => None,
        },
        _ => None,
    }
}
