//! Lowers lists and tuples.

use strictly_rules::Value;

use super::case::{Case, shared};
use super::constraints::named;
use super::{Leftovers, Lowering, Obstacle};
use crate::schema::import::graph::{Assertion, Id, JsonTypes};
use crate::schema::sketch::{Form, Sketch};

impl<'a> Lowering<'a> {
    pub fn list(
        &mut self,
        cases: &[&Case<'a>],
        noted_elsewhere: &[Id],
        leftovers: &mut Leftovers<'a>,
    ) -> Result<Sketch, Obstacle> {
        let nodes = shared(cases);
        let mut constraints = self.constraints(JsonTypes::LIST, &nodes, leftovers)?;
        leftovers.has_merged |= cases.len() > 1;
        let mut options = Vec::new();
        for case in cases {
            options.extend(self.item_options(case, leftovers));
        }

        let item = match self.value(&options) {
            Ok(item) => item,
            Err(ids) if constraints.iter().any(|it| it.keyword.json == "minItems") => {
                return Err(Obstacle::Impossible(ids));
            }
            // No item is valid, but the empty list is.
            Err(_) => {
                constraints = named("maxItems", Value::Count(0)).into_iter().collect();
                Sketch::new(Form::String)
            }
        };
        let graph = self.graph;
        if let Some(unique) = nodes
            .iter()
            .flat_map(|id| graph.assertions(*id))
            .find(|assertion| matches!(assertion, Assertion::Unique))
        {
            // Only for these forms is equality in the reply the same as JSON Schema's. For the
            // others, the check compares the items.
            match item.form {
                Form::String | Form::Labels(_) | Form::Integer => {
                    constraints.extend(named("uniqueItems", Value::Nothing))
                }
                _ => leftovers.assertions.push(unique),
            }
        }
        Ok(Sketch {
            text: self.notes(&nodes, noted_elsewhere),
            constraints,
            ..Sketch::new(Form::List(Box::new(item)))
        })
    }

    /// What an item may be. A tuple travels as a list of any of its items, and a check holds each to its place.
    fn item_options(&mut self, case: &Case<'a>, leftovers: &mut Leftovers<'a>) -> Vec<Vec<Id>> {
        let mut lists = Vec::new();
        for assertion in case.assertions() {
            if let Assertion::Items { prefix, rest } = assertion {
                lists.push((prefix, *rest));
                leftovers
                    .assertions
                    .extend((!prefix.is_empty()).then_some(assertion));
            }
        }
        let longest = lists
            .iter()
            .map(|(prefix, _)| prefix.len())
            .max()
            .unwrap_or(0);
        if !self.spend(longest * lists.len()) {
            return Vec::new();
        }
        // Position `longest` stands for every item after the tuple's own.
        let at = |index| {
            lists
                .iter()
                .filter_map(|(prefix, rest)| prefix.get(index).copied().or(*rest))
                .collect()
        };
        let mut options: Vec<Vec<Id>> = (0..=longest).map(at).collect();
        // A tuple that says nothing of further items is closed, as an open object is.
        options.pop_if(|further| longest > 0 && further.is_empty());
        options
    }
}
