//! The ways to place all the leaves of one row, and what each way costs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::Placer;
use super::row::{Leaf, Node};
use crate::source::folded::Span;

/// How many places of a leaf are tried in search of one that no other leaf of its row has.
const MOST_PLACES_TRIED: usize = 8;
/// How many bytes of a row are searched for a line break.
const LONGEST_LINE: usize = 4096;

// Costs are in doublings of the distance between two fields.
const SHARED_BYTES: u32 = 4;
const ODD_ORDER: u32 = 4;
/// Without this, a line break would cost no more than a few hundred bytes within a line.
const SEVERAL_LINES: u32 = 3;

/// A span for each of a row's leaves, in the order of `WholeRow::leaves`.
pub(super) type Seating = Vec<Span>;

/// The bytes from the first of some spans to the last.
pub(super) fn extent(spans: &[Span]) -> Span {
    Span {
        start: spans.iter().map(|span| span.start).min().unwrap_or(0),
        end: spans.iter().map(|span| span.end).max().unwrap_or(0),
    }
}

/// An item of a list, with every one of its leaves that is in the source.
pub(super) struct WholeRow<'a> {
    pub node: &'a Node,
    /// The row's own fields come first, and then the leaves of the lists in it.
    pub leaves: Vec<usize>,
    /// The column of each of its own fields.
    columns: Vec<u64>,
    pub has_list: bool,
}

impl<'a> WholeRow<'a> {
    pub fn all(items: &'a [Node], leaves: &[Leaf<'_>]) -> Vec<Self> {
        let row_of = |node: &'a Node| {
            let mut fields = Vec::new();
            node.collect(leaves, 0, &mut fields);
            let own = fields.iter().filter(|field| field.list.is_none());
            let (mut found, columns): (Vec<_>, Vec<_>) =
                own.map(|field| (field.leaf, field.column)).unzip();
            for items in fields.iter().filter_map(|field| field.list) {
                let rows = Self::all(items, leaves);
                found.extend(rows.into_iter().flat_map(|row| row.leaves));
            }
            (!found.is_empty()).then_some(Self {
                node,
                has_list: found.len() > columns.len(),
                leaves: found,
                columns,
            })
        };
        items.iter().filter_map(row_of).collect()
    }

    /// For each two fields that are neighbours in the type, their columns, and 1 if `seating` has them
    /// in the type's order or -1 if it has them the other way round.
    fn directions(&self, seating: &[Span]) -> impl Iterator<Item = ((u64, u64), i64)> {
        let pairs = self.columns.windows(2).zip(seating.windows(2));
        pairs.map(|(columns, spans)| {
            let direction = spans[1].start.cmp(&spans[0].start) as i64;
            ((columns[0], columns[1]), direction)
        })
    }
}

/// The order in which most rows have their fields, as the sum of the rows' directions.
#[derive(Default)]
pub(super) struct Layout(HashMap<(u64, u64), i64>);

impl Layout {
    pub fn learn(rows: &[WholeRow<'_>], seatings: &[Seating]) -> Self {
        let mut votes = HashMap::new();
        for (row, seating) in rows.iter().zip(seatings) {
            for (columns, direction) in row.directions(seating) {
                *votes.entry(columns).or_default() += direction;
            }
        }
        Self(votes)
    }

    /// How many pairs of fields `seating` has the other way round than most rows.
    pub fn oddities(&self, row: &WholeRow<'_>, seating: &[Span]) -> u64 {
        let odd = row.directions(seating).filter(|(columns, direction)| {
            self.0
                .get(columns)
                .is_some_and(|votes| votes * direction < 0)
        });
        odd.count() as u64
    }
}

impl Placer<'_> {
    /// The seating from byte `from` on that ends first, drawn as close to that end as it can be.
    pub(super) fn first_seating(&self, row: &WholeRow<'_>, from: u32) -> Option<Seating> {
        let end = row.leaves.iter().try_fold(0, |end, &leaf| {
            let leaf = &self.leaves[leaf];
            Some(leaf.spans.get(leaf.first_from(from))?.end.max(end))
        })?;
        self.last_seating(row, end)
    }

    /// The seating that has each leaf at its last place up to byte `end`.
    pub(super) fn last_seating(&self, row: &WholeRow<'_>, end: u32) -> Option<Seating> {
        let last = |&leaf: &usize| {
            let spans = &self.leaves[leaf].spans;
            spans[..spans.partition_point(|span| span.end <= end)]
                .last()
                .copied()
        };
        row.leaves.iter().map(last).collect()
    }

    /// If leaves share bytes in `seating`, a seating from the same byte on that keeps them apart where it can.
    /// The row `Size 2 bolt`, 2 fits in the first three words of `Size 2 bolt 2`, but more likely means all four.
    pub(super) fn spread(&self, row: &WholeRow<'_>, seating: &[Span]) -> Option<Seating> {
        if gaps(seating).all(|gap| gap.is_some()) {
            return None;
        }
        let start = extent(seating).start;
        // Long leaves go first, because short ones may lie within them.
        let mut indexes: Vec<_> = (0..seating.len()).collect();
        indexes.sort_by_key(|&index| Reverse(seating[index].range().len()));
        let mut spread = seating.to_vec();
        let mut ends_by_start = BTreeMap::new();
        let mut next_places = HashMap::new();
        for index in indexes {
            let leaf = &self.leaves[row.leaves[index]];
            let next = next_places
                .entry(leaf.identity())
                .or_insert_with(|| leaf.first_from(start));
            let is_free = |span: &Span| {
                let before = ends_by_start.range(..span.end).next_back();
                before.is_none_or(|(_, &end)| end <= span.start)
            };
            let mut places = leaf.spans[*next..].iter().take(MOST_PLACES_TRIED);
            if let Some(offset) = places.position(is_free) {
                spread[index] = leaf.spans[*next + offset];
                ends_by_start.insert(spread[index].start, spread[index].end);
                *next += offset + 1;
            }
        }
        Some(spread)
    }

    /// How badly a row fits a seating.
    pub(super) fn seating_cost(
        &self,
        row: &WholeRow<'_>,
        seating: &[Span],
        layout: &Layout,
    ) -> u64 {
        let looseness = gaps(seating).map(|gap| {
            gap.map_or(SHARED_BYTES, |(first, second)| {
                super::looseness(self.distance(first, second))
            })
        });
        let spellings = row.leaves.iter().zip(seating);
        let spellings =
            spellings.map(|(&leaf, &span)| self.spelling_cost(&self.leaves[leaf], span));
        looseness.chain(spellings).map(u64::from).sum::<u64>()
            + u64::from(ODD_ORDER) * layout.oddities(row, seating)
            + u64::from(SEVERAL_LINES * u32::from(!self.is_on_one_line(seating)))
    }

    /// Whether a seating has no line break. Only the first few thousand bytes are read, which keeps the time linear.
    pub(super) fn is_on_one_line(&self, seating: &[Span]) -> bool {
        let bytes = &self.text.as_bytes()[extent(seating).range()];
        memchr::memchr2(b'\n', b'\r', &bytes[..bytes.len().min(LONGEST_LINE)]).is_none()
    }
}

/// The two spans around each gap in a seating, in the source's order. A span that overlaps an earlier one gives `None`.
fn gaps(seating: &[Span]) -> impl Iterator<Item = Option<(Span, Span)>> {
    let mut sorted = seating.to_vec();
    sorted.sort_unstable();
    let mut spans = sorted.into_iter();
    let mut furthest = spans.next();
    spans.map(move |span| {
        let before = furthest?;
        if span.end > before.end {
            furthest = Some(span);
        }
        (before.end <= span.start).then_some((before, span))
    })
}
