//! Lowers strings, numbers, booleans and lists of allowed values.

use std::collections::HashSet;

use serde_json::Value;

use super::case::{Case, shared};
use super::text::paragraph;
use super::{Lowering, Obstacle, Unsaid};
use crate::schema::import::graph::{Assertion, Id, Kinds};
use crate::schema::sketch::{Form, Sketch};

/// What one case lets the model write.
pub struct Offer<'c, 'a> {
    pub case: &'c Case<'a>,
    pub kinds: Kinds,
    /// The values of its `enum` or `const` that meet all its assertions.
    pub values: Option<Vec<&'a Value>>,
}

impl<'a> Lowering<'a> {
    pub fn offer<'c>(&mut self, case: &'c Case<'a>) -> Result<Offer<'c, 'a>, Obstacle> {
        if let Some(listed) = case.values() {
            let values: Vec<&Value> = listed
                .iter()
                .filter(|value| self.holds(&case.nodes, value))
                .collect();
            let kinds = values
                .iter()
                .fold(Kinds::NONE, |kinds, value| kinds | Kinds::of(value));
            // No form can say "exactly this list" or "exactly this object".
            if kinds.meets(Kinds::LIST | Kinds::OBJECT) {
                return Err(Obstacle::Formless);
            }
            return Ok(Offer {
                case,
                kinds,
                values: Some(values),
            });
        }
        let mut kinds = case.kinds().ok_or(Obstacle::Formless)?;
        // No check sees null, so it is tried against every rule now.
        if kinds.meets(Kinds::NULL) && !self.holds(&case.nodes, &Value::Null) {
            kinds = kinds.without(Kinds::NULL);
        }
        Ok(Offer {
            case,
            kinds,
            values: None,
        })
    }

    /// The one branch for all the strings, all the numbers or both booleans. `said` have their notes elsewhere.
    pub fn scalar(
        &mut self,
        kind: Kinds,
        offers: &[&Offer<'_, 'a>],
        said: &[Id],
        unsaid: &mut Unsaid<'a>,
    ) -> Result<Sketch, Obstacle> {
        let nodes = shared(&offers.iter().map(|offer| offer.case).collect::<Vec<_>>());
        let mut sketch = Sketch::new(match kind {
            Kinds::STRING => Form::String,
            Kinds::BOOLEAN => Form::Boolean,
            _ if offers
                .iter()
                .any(|offer| offer.kinds.meets(Kinds::FRACTION)) =>
            {
                Form::Number
            }
            _ => Form::Integer,
        });
        sketch.text = self.notes(&nodes, said);
        // One case that allows any such value makes the listed values of the others no limit.
        if offers.iter().any(|offer| offer.values.is_none()) {
            sketch.constraints = self.constraints(kind, &nodes, unsaid)?;
            unsaid.has_merged |= offers.len() > 1;
            // The constraint divides the number as written, and the nearest float may be no multiple.
            let has_step = sketch
                .constraints
                .iter()
                .any(|constraint| constraint.keyword.json == "multipleOf");
            unsaid.needs_check |= has_step && matches!(sketch.form, Form::Number);
            return Ok(sketch);
        }

        // Every case lists its values. What a case says about its own values goes into the
        // description, as in `"a", "b": Small sizes`.
        let mut sentences = vec![std::mem::take(&mut sketch.text)];
        let mut values = Vec::new();
        let mut seen = HashSet::new();
        for offer in offers {
            let own = offer
                .values
                .iter()
                .flatten()
                .copied()
                .filter(|value| Kinds::of(value).meets(kind));
            let own: Vec<&Value> = own.filter(|value| seen.insert(*value)).collect();
            let notes = self.notes(&offer.case.nodes, &nodes);
            if !notes.is_empty() && !own.is_empty() {
                sentences.push(format!("{}: {notes}", listed(&own)));
            }
            values.extend(own);
        }
        self.spend(
            values
                .iter()
                .map(|value| value.as_str().map_or(8, str::len))
                .sum(),
        );
        if kind == Kinds::STRING {
            sketch.form = Form::Labels(
                values
                    .iter()
                    .filter_map(|value| Some(value.as_str()?.to_owned()))
                    .collect(),
            );
        } else if kind == Kinds::NUMBER || values.len() == 1 {
            // Only strings can be sent as an `enum` to every target.
            let noun = if kind == Kinds::NUMBER {
                "number"
            } else {
                "boolean"
            };
            let choice = if values.len() == 1 { "" } else { "one of " };
            sentences.push(format!("The {noun} must be {choice}{}.", listed(&values)));
            unsaid.needs_check = true;
        }
        sketch.text = paragraph(sentences);
        Ok(sketch)
    }

    /// The one string that meets `ids`, if they allow nothing else.
    pub fn only_label(&mut self, ids: &[Id]) -> Option<&'a str> {
        self.flat(ids).assertions().find_map(|rule| match rule {
            Assertion::Values(values, _) if values.len() == 1 => values[0].as_str(),
            _ => None,
        })
    }
}

fn listed(values: &[&Value]) -> String {
    values
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}
