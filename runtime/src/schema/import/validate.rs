//! Holds a value to the assertions of a graph, in time that is bounded by the sizes of the two.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::graph::{Assertion, Bound, Graph, Id, JsonTypes};
use super::value::{canonical, compare, is_multiple, size};
use super::{with_stack, words};
use crate::schema::sketch::Check;

const MOST_FAULTS: usize = 20;
const MOST_DEPTH: usize = 2_000;

/// The value must meet all of these nodes.
pub struct Nodes {
    pub graph: Arc<Graph>,
    pub ids: Vec<Id>,
}

impl Check for Nodes {
    fn faults(&self, value: &Value) -> Vec<(String, String)> {
        // This is enough to hold each part of the value to each node several times. Only references that
        // multiply need more.
        let work_left = size(value).saturating_mul(1_000 + 8 * self.graph.nodes.len());
        let mut run = Run {
            is_quiet: false,
            ..Run::new(&self.graph, work_left)
        };
        run.each(&self.ids, |run, id| run.node(*id, value));
        // The check did not finish, so the value must not pass.
        if run.work_left == 0 {
            return vec![(
                String::new(),
                "the schema's rules take too long to check on this value".into(),
            )];
        }
        run.faults
    }
}

/// Whether `value` meets all of `ids`. The work is taken from `work_left`, and the answer is no if that runs out.
pub fn holds(graph: &Graph, ids: &[Id], value: &Value, work_left: &mut usize) -> bool {
    let mut run = Run::new(graph, *work_left);
    let is_valid = ids.iter().all(|id| run.node(*id, value));
    *work_left = run.work_left;
    is_valid && run.work_left > 0
}

struct Run<'a> {
    graph: &'a Graph,
    work_left: usize,
    depth: usize,
    /// A failure is no fault by itself, as under `not` or in one branch of `anyOf`.
    is_quiet: bool,
    faults: Vec<(String, String)>,
    /// The positions of the items or members that assertions have evaluated, for `unevaluated*`.
    evaluated: Vec<usize>,
}

impl<'a> Run<'a> {
    fn new(graph: &'a Graph, work_left: usize) -> Self {
        Self {
            graph,
            work_left,
            depth: 0,
            is_quiet: true,
            faults: Vec::new(),
            evaluated: Vec::new(),
        }
    }

    fn spend(&mut self, work: usize) {
        self.work_left = self.work_left.saturating_sub(work);
    }

    /// Like `Iterator::all`, but it goes on after a failure while faults are wanted.
    fn each<T>(
        &mut self,
        all: impl IntoIterator<Item = T>,
        mut test: impl FnMut(&mut Self, T) -> bool,
    ) -> bool {
        let mut is_valid = true;
        for one in all {
            self.spend(1);
            is_valid &= test(self, one);
            if self.work_left == 0
                || (!is_valid && (self.is_quiet || self.faults.len() >= MOST_FAULTS))
            {
                return false;
            }
        }
        is_valid
    }

    fn node(&mut self, id: Id, value: &Value) -> bool {
        // A recursion that goes too deep uses up the budget, which ends the whole check.
        self.spend(if self.depth < MOST_DEPTH {
            1
        } else {
            usize::MAX
        });
        if self.work_left == 0 {
            return false;
        }
        let start = self.evaluated.len();
        self.depth += 1;
        let is_valid = with_stack(|| {
            self.each(self.graph.assertions(id), |run, assertion| {
                let faults_before = run.faults.len();
                let is_valid = run.assertion(assertion, value, start);
                // A fault in a part of the value says more than the assertion that led to it.
                if !is_valid && !run.is_quiet && run.faults.len() == faults_before {
                    run.faults.push((
                        String::new(),
                        format!("expected {}", words::of_assertion(run.graph, assertion)),
                    ));
                }
                is_valid
            })
        });
        self.depth -= 1;
        if !is_valid {
            // What a failed schema has looked at does not count as evaluated.
            self.evaluated.truncate(start);
        }
        is_valid
    }

    fn quietly<T>(&mut self, test: impl FnOnce(&mut Self) -> T) -> T {
        let was_quiet = std::mem::replace(&mut self.is_quiet, true);
        let result = test(self);
        self.is_quiet = was_quiet;
        result
    }

    /// Tests the item or member at `position`. `name` gives its step in a fault's path.
    fn part(&mut self, id: Id, part: &Value, position: usize, name: impl Fn() -> String) -> bool {
        let faults_before = self.faults.len();
        let evaluated_before = self.evaluated.len();
        let is_valid = self.node(id, part);
        // The positions inside the part are of no use to its parent, which notes only the part
        // itself.
        self.evaluated.truncate(evaluated_before);
        if is_valid && self.graph.has_unevaluated {
            self.evaluated.push(position);
        }
        // Paths are built on the way out, so that a valid value never pays for one.
        for (path, _) in &mut self.faults[faults_before..] {
            let dot = if path.is_empty() || path.starts_with('[') {
                ""
            } else {
                "."
            };
            *path = format!("{}{dot}{path}", name());
        }
        is_valid
    }

    fn item(&mut self, id: Id, item: &Value, index: usize) -> bool {
        self.part(id, item, index, || format!("[{index}]"))
    }

    /// `start` is where the positions that this node has evaluated begin.
    fn assertion(&mut self, assertion: &Assertion, value: &Value, start: usize) -> bool {
        // `minLength` says nothing about a number, and likewise for the other keywords.
        if assertion
            .subject()
            .is_some_and(|subject| !subject.intersects(JsonTypes::of(value)))
        {
            return true;
        }
        if let Value::String(text) = value {
            self.spend(text.len() / 16);
        }
        match (assertion, value) {
            (Assertion::Never, _) => false,
            (Assertion::Types(types), _) if self.graph.is_draft_4 && value.is_f64() => {
                types.intersects(JsonTypes::FRACTION)
            }
            (Assertion::Types(types), _) => types.intersects(JsonTypes::of(value)),
            (Assertion::Values(_, texts), _) => {
                self.spend(size(value));
                texts.contains(&canonical(value))
            }
            (Assertion::Bound(bound, limit), Value::Number(number)) => match bound {
                Bound::Minimum => compare(number, limit).is_ge(),
                Bound::Maximum => compare(number, limit).is_le(),
                Bound::ExclusiveMinimum => compare(number, limit).is_gt(),
                Bound::ExclusiveMaximum => compare(number, limit).is_lt(),
                Bound::MultipleOf => is_multiple(number, limit),
            },
            (Assertion::Least(_, least), _) => length(value) >= *least,
            (Assertion::Most(_, most), _) => length(value) <= *most,
            (Assertion::Pattern(pattern), Value::String(text)) => pattern.matches(text),
            (Assertion::Format(format), Value::String(text)) => format.accepts(text),
            (Assertion::All(ids), _) => self.each(ids, |run, id| run.node(*id, value)),
            // Each branch that holds adds to what is evaluated, so none can be skipped.
            (Assertion::Any(ids), _) if self.graph.has_unevaluated => {
                self.count(ids, value, usize::MAX) > 0
            }
            (Assertion::Any(ids), _) => self.count(ids, value, 1) == 1,
            // Counting stops at two, which is already too many.
            (Assertion::One(ids), _) => self.count(ids, value, 2) == 1,
            (Assertion::Not(id), _) => self.count(&[*id], value, 1) == 0,
            (
                Assertion::If {
                    test,
                    then,
                    otherwise,
                },
                _,
            ) => {
                let branch = if self.count(&[*test], value, 1) == 1 {
                    then
                } else {
                    otherwise
                };
                branch.is_none_or(|id| self.node(id, value))
            }
            (Assertion::Depends(key, id), _) => value.get(key).is_none() || self.node(*id, value),
            (_, Value::Array(items)) => self.list_assertion(assertion, items, start),
            (_, Value::Object(members)) => self.object_assertion(assertion, members, start),
            _ => true,
        }
    }

    /// How many of `ids` the value meets, up to `most`.
    fn count(&mut self, ids: &[Id], value: &Value, most: usize) -> usize {
        self.quietly(|run| {
            ids.iter()
                .filter(|id| run.node(**id, value))
                .take(most)
                .count()
        })
    }

    fn evaluated_since(&self, start: usize) -> HashSet<usize> {
        self.evaluated[start..].iter().copied().collect()
    }

    fn list_assertion(&mut self, assertion: &Assertion, items: &[Value], start: usize) -> bool {
        let indexed = items.iter().enumerate();
        match assertion {
            Assertion::Items { prefix, rest } => self.each(indexed, |run, (index, item)| {
                prefix
                    .get(index)
                    .or(rest.as_ref())
                    .is_none_or(|id| run.item(*id, item, index))
            }),
            Assertion::Unique => {
                self.spend(items.iter().map(size).sum());
                let mut seen = HashSet::new();
                items.iter().all(|item| seen.insert(canonical(item)))
            }
            Assertion::Contains {
                item: id,
                least,
                most,
            } => {
                let count = self.quietly(|run| {
                    indexed
                        .filter(|(index, item)| run.item(*id, item, *index))
                        .count()
                });
                count >= *least && most.is_none_or(|most| count <= most)
            }
            Assertion::Unevaluated(_, id) => {
                let done = self.evaluated_since(start);
                self.each(indexed, |run, (index, item)| {
                    done.contains(&index) || run.item(*id, item, index)
                })
            }
            _ => true,
        }
    }

    /// A key that the schema does not name is the model's own, so a fault's path has `*` in its place.
    fn object_assertion(
        &mut self,
        assertion: &Assertion,
        object: &Map<String, Value>,
        start: usize,
    ) -> bool {
        let indexed = object.iter().enumerate();
        match assertion {
            Assertion::Members(members) => self.each(indexed, |run, (position, (key, value))| {
                run.spend((1 + key.len() / 16) * (1 + members.patterns.len()));
                let name = || {
                    if members.by_key.contains_key(key) {
                        key.clone()
                    } else {
                        "*".into()
                    }
                };
                run.each(members.of(key), |run, id| {
                    run.part(id, value, position, name)
                })
            }),
            Assertion::Required(keys) => self.each(keys, |run, key| {
                let is_there = object.contains_key(key);
                if !is_there && !run.is_quiet {
                    run.faults
                        .push((key.clone(), "expected a value here".into()));
                }
                is_there
            }),
            Assertion::Names(id) => {
                self.quietly(|run| object.keys().all(|key| run.node(*id, &key.as_str().into())))
            }
            Assertion::Unevaluated(_, id) => {
                let done = self.evaluated_since(start);
                self.each(indexed, |run, (position, (_, value))| {
                    done.contains(&position) || run.part(*id, value, position, || "*".into())
                })
            }
            _ => true,
        }
    }
}

fn length(value: &Value) -> usize {
    match value {
        Value::String(text) => text.chars().count(),
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    }
}
