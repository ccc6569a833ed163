//! A value's structure, as rows of fields.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crate::source::folded::Span;
use crate::source::{Outline, Sought, Source};

pub(super) struct Leaf<'a> {
    pub sought: Sought<'a>,
    /// Leaves that are the same text or number share one list.
    pub spans: Arc<[Span]>,
}

impl Leaf<'_> {
    /// A number that is the same for leaves with the same value, because they share their list of
    /// places.
    pub fn identity(&self) -> usize {
        self.spans.as_ptr().addr()
    }

    /// The index of the first place that begins at or after byte `at`.
    pub fn first_from(&self, at: u32) -> usize {
        self.spans.partition_point(|span| span.start < at)
    }
}

/// An outline whose leaves are indexes into a list of `Leaf`s.
pub(super) enum Node {
    Leaf(usize),
    List(Vec<Node>),
    Object(Vec<Node>),
}

impl Node {
    pub fn new<'a>(source: &Source, outline: &Outline<'a>, leaves: &mut Vec<Leaf<'a>>) -> Self {
        match outline {
            Outline::Leaf(sought) => {
                leaves.push(Leaf {
                    sought: *sought,
                    spans: source.spans(*sought),
                });
                Self::Leaf(leaves.len() - 1)
            }
            Outline::List(items) => Self::List(
                items
                    .iter()
                    .map(|item| Self::new(source, item, leaves))
                    .collect(),
            ),
            Outline::Object(parts) => Self::Object(
                parts
                    .iter()
                    .map(|part| Self::new(source, part, leaves))
                    .collect(),
            ),
        }
    }

    /// The first leaf that is in the source.
    fn first_leaf(&self, leaves: &[Leaf<'_>]) -> Option<usize> {
        match self {
            Self::Leaf(leaf) => (!leaves[*leaf].spans.is_empty()).then_some(*leaf),
            Self::List(nodes) | Self::Object(nodes) => {
                nodes.iter().find_map(|node| node.first_leaf(leaves))
            }
        }
    }

    /// Adds the leaves and lists that are in the source, looking through nested objects.
    pub fn collect<'a>(&'a self, leaves: &[Leaf<'_>], column: u64, fields: &mut Vec<Field<'a>>) {
        let list = match self {
            Self::Leaf(_) => None,
            Self::List(items) => Some(&items[..]),
            Self::Object(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    part.collect(leaves, hash((column, index)), fields);
                }
                return;
            }
        };
        fields.extend(
            self.first_leaf(leaves)
                .map(|leaf| Field { leaf, list, column }),
        );
    }
}

#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    /// For a list, this is its first leaf, which shows where the list begins.
    pub leaf: usize,
    pub list: Option<&'a [Node]>,
    /// A hash of the field's position in its row, which is the same for this field in every row.
    pub column: u64,
}

/// An item of a list, of which at least one leaf is in the source.
pub(super) struct Row<'a> {
    /// The field that tells best where the row is.
    pub pivot: Field<'a>,
    pub others: Vec<Field<'a>>,
    /// A hash that is the same for identical rows in lists of the same role.
    pub identity: u64,
}

impl<'a> Row<'a> {
    pub fn all(items: &'a [Node], leaves: &[Leaf<'_>], role: u64) -> Vec<Self> {
        let fields_of = |item: &'a Node| {
            let mut fields = Vec::new();
            item.collect(leaves, 0, &mut fields);
            fields
        };
        let rows: Vec<Vec<Field<'a>>> = items.iter().map(fields_of).collect();
        let mut uses = HashMap::<(usize, u64), usize>::new();
        for field in rows.iter().flatten() {
            *uses
                .entry((leaves[field.leaf].identity(), field.column))
                .or_default() += 1;
        }
        // The rarest field is the best pivot, unless rows must share it, as they do a date in a heading.
        let rank = |field: &Field<'_>| {
            let leaf = &leaves[field.leaf];
            (
                uses[&(leaf.identity(), field.column)] > leaf.spans.len(),
                field.list.is_some(),
                leaf.spans.len(),
            )
        };
        let row_of = |mut fields: Vec<Field<'a>>| {
            let best = (0..fields.len()).min_by_key(|&index| rank(&fields[index]))?;
            let identity = fields.iter().fold(role, |sum, field| {
                hash((sum, leaves[field.leaf].identity()))
            });
            Some(Self {
                pivot: fields.remove(best),
                others: fields,
                identity,
            })
        };
        rows.into_iter().filter_map(row_of).collect()
    }
}

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
