//! Lowers objects whose keys are not known.

use strictly_rules::Value;

use super::case::Case;
use super::constraints::named;
use super::{Leftovers, Lowering, Obstacle};
use crate::schema::import::graph::{Assertion, Id, JsonTypes};
use crate::schema::sketch::{Form, Sketch};

impl<'a> Lowering<'a> {
    /// Whether the schema describes the values of keys that it does not name.
    pub fn describes_other_keys(&self, case: &Case<'a>) -> bool {
        let says_something =
            |id: Id| !self.graph.assertions(id).is_empty() && !self.graph.is_never(id);
        case.members().any(|members| {
            !members.patterns.is_empty() || members.additional.is_some_and(says_something)
        })
    }

    pub fn map(
        &mut self,
        case: &Case<'a>,
        leftovers: &mut Leftovers<'a>,
    ) -> Result<Sketch, Obstacle> {
        let additional: Vec<Id> = case
            .members()
            .filter_map(|members| members.additional)
            .collect();
        let patterns: Vec<_> = case
            .members()
            .flat_map(|members| &members.patterns)
            .collect();
        let has_other_keys =
            !additional.is_empty() && !additional.iter().any(|id| self.graph.is_never(*id));
        // A value may be what any pattern allows. The check then holds it to the pattern of its own
        // key.
        let mut options: Vec<Vec<Id>> = patterns.iter().map(|(_, id)| vec![*id]).collect();
        options.extend(has_other_keys.then_some(additional));
        let value = self.value(&options).map_err(|_| Obstacle::NoForm)?;

        let mut key = Sketch::new(Form::String);
        let names = case.names();
        // If `propertyNames` lists the keys, they can be sent as labels.
        if !names.is_empty() {
            key = self
                .value(&[names])
                .ok()
                .filter(|key| matches!(key.form, Form::Labels(_)))
                .unwrap_or(key);
        }
        // If every key has to match one pattern, that pattern can be a constraint on the key.
        if let ([(matcher, _)], Form::String, false) = (&patterns[..], &key.form, has_other_keys) {
            key.constraints.extend(
                matcher
                    .as_constraint()
                    .and_then(|it| named("pattern", Value::Pattern(it))),
            );
        }
        leftovers.needs_check |= !patterns.is_empty();
        leftovers
            .assertions
            .extend(case.assertions().filter(|assertion| match assertion {
                // With one pattern as the key's constraint, the form says it all.
                Assertion::Members(members) => {
                    !members.patterns.is_empty() && key.constraints.is_empty()
                }
                Assertion::Names(_) => !matches!(key.form, Form::Labels(_)),
                other => other.subject() == Some(JsonTypes::OBJECT),
            }));
        Ok(Sketch::new(Form::Map(Box::new(key), Box::new(value))))
    }
}
