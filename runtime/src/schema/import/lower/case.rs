//! Multiplies out `allOf`, `$ref`, `anyOf` and `oneOf` into plain alternatives.

use std::collections::HashSet;

use serde_json::Value;

use super::Lowering;
use crate::schema::import::graph::{Assertion, Graph, Id, JsonTypes, Members};

/// Unions that stand side by side multiply. Past this many cases, the value travels as JSON text.
const MOST_CASES: usize = 1_024;

/// One way to meet a schema: all the nodes that apply once a branch of each union is chosen.
#[derive(Clone)]
pub struct Case<'a> {
    graph: &'a Graph,
    /// The nodes that apply, with the outermost first.
    pub nodes: Vec<Id>,
    /// The unions of which no branch is chosen yet.
    undecided: Vec<&'a [Id]>,
}

impl<'a> Case<'a> {
    pub fn assertions(&self) -> impl Iterator<Item = &'a Assertion> {
        self.nodes.iter().flat_map(|id| self.graph.assertions(*id))
    }

    pub fn members(&self) -> impl Iterator<Item = &'a Members> {
        self.assertions().filter_map(|assertion| {
            if let Assertion::Members(members) = assertion {
                Some(members)
            } else {
                None
            }
        })
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        let lists = self.assertions().filter_map(|assertion| {
            if let Assertion::Required(keys) = assertion {
                Some(keys)
            } else {
                None
            }
        });
        lists.flatten().map(String::as_str)
    }

    /// The nodes of `propertyNames`.
    pub fn names(&self) -> Vec<Id> {
        self.assertions()
            .filter_map(|assertion| {
                if let Assertion::Names(id) = assertion {
                    Some(*id)
                } else {
                    None
                }
            })
            .collect()
    }

    /// The values of its first `enum` or `const`. Other assertions may refuse some of them.
    pub fn values(&self) -> Option<&'a [Value]> {
        self.assertions().find_map(|assertion| {
            if let Assertion::Values(values, _) = assertion {
                Some(&**values)
            } else {
                None
            }
        })
    }

    /// The types that every `type` allows, if there is a `type`.
    pub fn declared(&self) -> Option<JsonTypes> {
        let types = self.assertions().filter_map(|assertion| {
            if let Assertion::Types(types) = assertion {
                Some(*types)
            } else {
                None
            }
        });
        types.reduce(|all, types| all & types)
    }

    /// The types to ask for. Without a `type`, they are those that its keywords are about.
    pub fn types(&self) -> Option<JsonTypes> {
        self.declared().or_else(|| {
            self.assertions()
                .filter_map(Assertion::subject)
                .reduce(|all, types| all | types)
        })
    }

    /// The nodes that describe parts of the value. When they come up again inside it, the schema is recursive.
    pub fn structure(&self) -> impl Iterator<Item = Id> {
        let has_parts = |assertion: &Assertion| {
            matches!(assertion, Assertion::Members(_) | Assertion::Items { .. })
        };
        self.nodes
            .iter()
            .copied()
            .filter(move |id| self.graph.assertions(*id).iter().any(has_parts))
    }

    fn is_possible(&self) -> bool {
        self.declared() != Some(JsonTypes::NONE)
            && !self.nodes.iter().any(|id| self.graph.is_never(*id))
    }
}

impl<'a> Lowering<'a> {
    /// All of `ids`, with what they refer to, and with their unions left undecided.
    pub fn flat(&mut self, ids: &[Id]) -> Case<'a> {
        self.extended(
            &Case {
                graph: self.graph,
                nodes: Vec::new(),
                undecided: Vec::new(),
            },
            ids,
        )
    }

    /// `case` with the nodes `ids` added, and with all that those include through `allOf` and
    /// `$ref`.
    fn extended(&mut self, case: &Case<'a>, ids: &[Id]) -> Case<'a> {
        let mut case = case.clone();
        let mut known: HashSet<Id> = case.nodes.iter().copied().collect();
        let mut waiting: Vec<Id> = ids.iter().rev().copied().collect();
        self.spend(known.len());
        while let Some(id) = waiting.pop() {
            if !self.spend(4 + self.graph.assertions(id).len()) || !known.insert(id) {
                continue;
            }
            case.nodes.push(id);
            for assertion in self.graph.assertions(id) {
                match assertion {
                    Assertion::All(ids) => waiting.extend(ids.iter().rev()),
                    Assertion::Any(ids) | Assertion::One(ids) => case.undecided.push(ids),
                    _ => {}
                }
            }
        }
        case
    }

    /// The cases of a value that meets all the nodes of any one option. `None` if there are too many.
    pub fn cases(&mut self, options: &[Vec<Id>]) -> Option<Vec<Case<'a>>> {
        let mut waiting: Vec<Case> = options.iter().rev().map(|ids| self.flat(ids)).collect();
        let mut cases = Vec::new();
        let mut seen = HashSet::new();
        // Each round replaces a case by one for each branch of one of its unions. So
        // `allOf: [anyOf: [a, b], anyOf: [c, d]]` ends as the four cases ac, ad, bc and bd.
        while let Some(mut case) = waiting.pop() {
            if !case.is_possible() {
                continue;
            }
            match case.undecided.pop() {
                Some(branches)
                    if cases.len() + branches.len() > MOST_CASES || self.work_left == 0 =>
                {
                    return None;
                }
                Some(branches) => {
                    waiting.extend(branches.iter().rev().map(|id| self.extended(&case, &[*id])))
                }
                // Two branches that refer to the same nodes give one case.
                None if seen.insert(case.nodes.clone()) => cases.push(case),
                None => {}
            }
        }
        Some(cases)
    }
}

/// The nodes that all of `cases` have.
pub fn shared(cases: &[&Case]) -> Vec<Id> {
    let Some((first, others)) = cases.split_first() else {
        return Vec::new();
    };
    let mut nodes = first.nodes.clone();
    for other in others {
        let theirs: HashSet<&Id> = other.nodes.iter().collect();
        nodes.retain(|id| theirs.contains(id));
    }
    nodes
}
