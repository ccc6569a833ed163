//! Lowers strings, numbers, booleans and lists of allowed values.

use std::collections::HashSet;

use serde_json::Value;

use super::case::{Case, shared};
use super::text::paragraph;
use super::{Leftovers, Lowering, Obstacle};
use crate::schema::import::graph::{Assertion, Id, JsonTypes};
use crate::schema::sketch::{Form, Sketch};

/// What one case lets the model write.
pub struct Allowed<'c, 'a> {
    pub case: &'c Case<'a>,
    pub types: JsonTypes,
    /// The values of its `enum` or `const` that meet all its assertions.
    pub values: Option<Vec<&'a Value>>,
}

impl<'a> Lowering<'a> {
    pub fn allowed<'c>(&mut self, case: &'c Case<'a>) -> Result<Allowed<'c, 'a>, Obstacle> {
        if let Some(listed) = case.values() {
            let values: Vec<&Value> = listed
                .iter()
                .filter(|value| self.holds(&case.nodes, value))
                .collect();
            let types = values
                .iter()
                .fold(JsonTypes::NONE, |types, value| types | JsonTypes::of(value));
            // No form can say "exactly this list" or "exactly this object".
            if types.intersects(JsonTypes::LIST | JsonTypes::OBJECT) {
                return Err(Obstacle::NoForm);
            }
            return Ok(Allowed {
                case,
                types,
                values: Some(values),
            });
        }
        let mut types = case.types().ok_or(Obstacle::NoForm)?;
        // No check sees null, so it is tried against every assertion now.
        if types.intersects(JsonTypes::NULL) && !self.holds(&case.nodes, &Value::Null) {
            types = types.without(JsonTypes::NULL);
        }
        Ok(Allowed {
            case,
            types,
            values: None,
        })
    }

    /// The one branch for all the strings, all the numbers or both booleans. It leaves out the notes of
    /// the nodes that are `noted_elsewhere`.
    pub fn scalar(
        &mut self,
        json_type: JsonTypes,
        allowed_by_case: &[&Allowed<'_, 'a>],
        noted_elsewhere: &[Id],
        leftovers: &mut Leftovers<'a>,
    ) -> Result<Sketch, Obstacle> {
        let nodes = shared(
            &allowed_by_case
                .iter()
                .map(|allowed| allowed.case)
                .collect::<Vec<_>>(),
        );
        let mut sketch = Sketch::new(match json_type {
            JsonTypes::STRING => Form::String,
            JsonTypes::BOOLEAN => Form::Boolean,
            _ if allowed_by_case
                .iter()
                .any(|allowed| allowed.types.intersects(JsonTypes::FRACTION)) =>
            {
                Form::Number
            }
            _ => Form::Integer,
        });
        sketch.text = self.notes(&nodes, noted_elsewhere);
        // One case that allows any such value makes the listed values of the others no limit.
        if allowed_by_case
            .iter()
            .any(|allowed| allowed.values.is_none())
        {
            sketch.constraints = self.constraints(json_type, &nodes, leftovers)?;
            leftovers.has_merged |= allowed_by_case.len() > 1;
            // The constraint divides the number as written, and the nearest float may be no multiple.
            let has_step = sketch
                .constraints
                .iter()
                .any(|constraint| constraint.keyword.json == "multipleOf");
            leftovers.needs_check |= has_step && matches!(sketch.form, Form::Number);
            return Ok(sketch);
        }

        // Every case lists its values. What a case says about its own values goes into the
        // description, as in `"a", "b": Small sizes`.
        let mut sentences = vec![std::mem::take(&mut sketch.text)];
        let mut values = Vec::new();
        let mut seen = HashSet::new();
        for allowed in allowed_by_case {
            let own = allowed
                .values
                .iter()
                .flatten()
                .copied()
                .filter(|value| JsonTypes::of(value).intersects(json_type));
            let own: Vec<&Value> = own.filter(|value| seen.insert(*value)).collect();
            let notes = self.notes(&allowed.case.nodes, &nodes);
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
        if json_type == JsonTypes::STRING {
            sketch.form = Form::Labels(
                values
                    .iter()
                    .filter_map(|value| Some(value.as_str()?.to_owned()))
                    .collect(),
            );
        } else if json_type == JsonTypes::NUMBER || values.len() == 1 {
            // Only strings can be sent as an `enum` to every target.
            let noun = if json_type == JsonTypes::NUMBER {
                "number"
            } else {
                "boolean"
            };
            let choice = if values.len() == 1 { "" } else { "one of " };
            sentences.push(format!("The {noun} must be {choice}{}.", listed(&values)));
            leftovers.needs_check = true;
        }
        sketch.text = paragraph(sentences);
        Ok(sketch)
    }

    /// The one string that meets `ids`, if they allow nothing else.
    pub fn only_label(&mut self, ids: &[Id]) -> Option<&'a str> {
        self.flat(ids)
            .assertions()
            .find_map(|assertion| match assertion {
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
