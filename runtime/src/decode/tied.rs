//! Walks the values of a reply that are tied to the source.

use std::borrow::Cow;

use super::error::{push_index, push_key};
use super::plan::{Expect, Plan, Role, Tie};
use super::tree::{Node, Status};
use super::{Cursor, Violation};
use crate::source::{Outline, Sought};

/// A string or a number that is looked for.
pub(super) struct Leaf<'a> {
    text: Cow<'a, str>,
    is_number: bool,
}

impl<'a> Leaf<'a> {
    pub fn new(plan: &Plan, value: Cursor<'a>) -> Self {
        let is_decimal = matches!(&plan.expects, Expect::Text(checks) if checks.parsed.is_some_and(|parsed| parsed.is_decimal));
        match (value.text(), value.node) {
            (Some(text), _) => Self {
                text: text.into(),
                is_number: is_decimal,
            },
            (None, Node::Digits { written, .. }) => Self {
                text: value.spanned(written).into(),
                is_number: true,
            },
            (None, _) => Self {
                text: value.canonical().into(),
                is_number: true,
            },
        }
    }

    pub fn sought(&self) -> Sought<'_> {
        if self.is_number {
            Sought::Number(&self.text)
        } else {
            Sought::Text(&self.text)
        }
    }

    /// The violation which says that the value is not in `place`, such as "the source".
    pub fn violation(&self, path: String, place: &str) -> Violation {
        let message = match self.is_number {
            true => format!("expected a number that is written in {place}, found one that is not"),
            false => {
                format!("expected text that is copied from {place}, found text that is not in it")
            }
        };
        Violation::not_found(path, &message, &self.text)
    }
}

/// A leaf that has a place of its own in the source.
pub(super) struct Claim<'a> {
    pub leaf: Leaf<'a>,
    pub path: String,
    /// The `Cited` whose quote it is.
    pub cited: Option<Node>,
}

/// How the claims of a value are grouped, which helps to place them. A leaf is a claim's index.
pub(super) enum Grouping {
    Leaf(usize),
    List(Vec<Self>),
    Object(Vec<Self>),
}

impl Grouping {
    pub fn outline<'a>(&self, claims: &'a [Claim<'_>]) -> Outline<'a> {
        let all = |groups: &[Self]| groups.iter().map(|group| group.outline(claims)).collect();
        match self {
            Self::Leaf(index) => Outline::Leaf(claims[*index].leaf.sought()),
            Self::List(items) => Outline::List(all(items)),
            Self::Object(fields) => Outline::Object(all(fields)),
        }
    }
}

/// The claims of a value, in the order of the reply's schema.
pub(super) fn claims<'a>(
    plan: &'static Plan,
    value: Cursor<'a>,
) -> (Vec<Claim<'a>>, Option<Grouping>) {
    let mut walk = Walk {
        wanted: Tie::InSource,
        path: String::new(),
        claims: Vec::new(),
    };
    let grouping = walk.visit(plan, value);
    (walk.claims, grouping)
}

/// Calls `each` with the values that must be in the quote of `cited`, and their paths inside it.
pub(super) fn each_in_quote(cited: Cursor<'_>, each: &mut dyn FnMut(&Leaf<'_>, &str)) {
    let Node::Object { object, .. } = cited.node else {
        return;
    };
    let plan = object.fields[1].get();
    // Only strings, numbers and lists of them can be wanted there.
    if plan.tie == Tie::InQuote
        || matches!(plan.expects, Expect::List(_) | Expect::OptionalAsList(_))
    {
        let mut walk = Walk {
            wanted: Tie::InQuote,
            path: object.keys.get(1).into(),
            claims: Vec::new(),
        };
        walk.visit(plan, cited.member(1));
        walk.claims
            .iter()
            .for_each(|claim| each(&claim.leaf, &claim.path));
    }
}

struct Walk<'a> {
    wanted: Tie,
    path: String,
    claims: Vec<Claim<'a>>,
}

impl<'a> Walk<'a> {
    /// `None` if the value has no claims.
    fn visit(&mut self, plan: &'static Plan, value: Cursor<'a>) -> Option<Grouping> {
        let plan = plan.followed_by(value.class()?);
        match (value.node, &plan.expects) {
            // A `verbatim` on a `Cited` does not reach into the fields of a struct.
            (Node::Object { .. }, _) if self.wanted == Tie::InQuote => None,
            (Node::Object { object, .. }, _) => {
                let mut groups = Vec::new();
                for (index, ((key, field), lazy_plan)) in
                    value.fields().zip(&object.fields).enumerate()
                {
                    if object.role == Role::Cited && index == 0 {
                        // The span is listed under the path of the `Cited` itself.
                        let cited = (value.status() == Status::Valid).then_some(value.node);
                        groups.extend(self.claim(lazy_plan.get(), field, cited));
                    } else {
                        groups.extend(self.visit_at(
                            |path| push_key(path, key),
                            lazy_plan.get(),
                            field,
                        ));
                    }
                }
                // An object with a single claim groups nothing, and is left out.
                if groups.len() > 1 {
                    Some(Grouping::Object(groups))
                } else {
                    groups.pop()
                }
            }
            (Node::List { .. }, Expect::List(list)) => {
                let items = value.items().enumerate().filter_map(|(index, item)| {
                    self.visit_at(|path| push_index(path, index), list.item.get(), item)
                });
                let items: Vec<_> = items.collect();
                (!items.is_empty()).then_some(Grouping::List(items))
            }
            _ => self.claim(plan, value, None),
        }
    }

    fn visit_at(
        &mut self,
        step: impl FnOnce(&mut String),
        plan: &'static Plan,
        value: Cursor<'a>,
    ) -> Option<Grouping> {
        let parent_len = self.path.len();
        step(&mut self.path);
        let grouping = self.visit(plan, value);
        self.path.truncate(parent_len);
        grouping
    }

    fn claim(&mut self, plan: &Plan, value: Cursor<'a>, cited: Option<Node>) -> Option<Grouping> {
        let is_null = matches!(value.node, Node::Null | Node::Omitted(_));
        (plan.tie == self.wanted && !is_null && value.status() == Status::Valid).then(|| {
            self.claims.push(Claim {
                leaf: Leaf::new(plan, value),
                path: self.path.clone(),
                cited,
            });
            Grouping::Leaf(self.claims.len() - 1)
        })
    }
}
