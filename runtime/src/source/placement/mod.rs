//! Chooses among the places of repeated values.
//!
//! Each item of a list is a row, and has one field as its pivot. The pivots are put in the source's order
//! first, and then each row's other fields go near its pivot. Last, whole rows are moved so that they
//! follow each other without overlapping, in every list for which the source allows that.

mod fields;
mod order;
mod row;
mod seating;
mod sequence;

use std::collections::HashMap;
use std::ops::Range;

use self::row::{Leaf, Node, Row};
use super::folded::Span;
use super::{Outline, Place, Sought, Source};

pub(super) fn place(source: &Source, outline: &Outline<'_>) -> Vec<Option<Place>> {
    let mut leaves = Vec::new();
    let root = Node::new(source, outline, &mut leaves);
    let mut placer = Placer {
        text: source.text(),
        leaves: &leaves,
        // A value that occurs once is already in its place.
        chosen: leaves
            .iter()
            .map(|leaf| leaf.spans.first().copied())
            .collect(),
        taken: HashMap::new(),
        owners: HashMap::new(),
        rankings: HashMap::new(),
        places_to_rank: source.text().len() / 4 + 4096,
    };
    if leaves.iter().any(|leaf| leaf.spans.len() > 1) {
        // A value that is no list is placed as a list of one row.
        let items = if let Node::List(items) = &root {
            items
        } else {
            std::slice::from_ref(&root)
        };
        placer.place_list(items, 0, &[]);
        placer.sequence_lists(&root, &EVERYWHERE);
    }
    let places = placer.chosen.iter().zip(&leaves);
    places
        .map(|(span, leaf)| {
            span.map(|span| Place {
                span: span.range(),
                is_choice: leaf.spans.len() > 1,
            })
        })
        .collect()
}

struct Placer<'a> {
    text: &'a str,
    leaves: &'a [Leaf<'a>],
    chosen: Vec<Option<Span>>,
    /// The places that are taken. The key is a row's identity with a place of its pivot that an
    /// identical row already has, and the value is a later place to try instead.
    taken: HashMap<(u64, usize), usize>,
    /// For each span that has been chosen, the leaf that is the pivot of the row that has it.
    owners: HashMap<Span, usize>,
    /// For a row's identity, the cost and the index of each place of its pivot, with the cheapest last.
    rankings: HashMap<u64, Vec<(u32, usize)>>,
    /// How many more places may be ranked. The limit keeps the time linear in the source.
    places_to_rank: usize,
}

impl Placer<'_> {
    /// Places the items of a list. `role` is the same for the lists in one field of several rows, and
    /// `windows` are the parts of the source in which the list is expected, the likeliest first.
    fn place_list(&mut self, items: &[Node], role: u64, windows: &[Range<u32>]) {
        let rows = Row::all(items, self.leaves, role);
        let pivots = self.place_pivots(&rows, windows);
        self.place_fields(
            &rows,
            &pivots,
            role,
            windows.last().cloned().unwrap_or(EVERYWHERE),
        );
    }

    /// How far apart two spans are for a reader: the bytes between them, and more for each separator.
    fn distance(&self, first: Span, second: Span) -> u32 {
        let start = first.end.min(second.end) as usize;
        let end = first.start.max(second.start) as usize;
        // Spans that overlap have nothing between them.
        let Some(between) = self.text.as_bytes().get(start..end) else {
            return 0;
        };
        let weights =
            between
                .iter()
                .take(LINE as usize)
                .enumerate()
                .map(|(offset, byte)| match byte {
                    b'\n' => LINE,
                    b'\r' if between.get(offset + 1) != Some(&b'\n') => LINE,
                    b';' | b'.' | b'!' | b'?' if between.get(offset + 1) == Some(&b' ') => LINE / 4,
                    b',' => LINE / 16,
                    _ => 0,
                });
        between.len() as u32 + weights.sum::<u32>()
    }

    /// The cost of a place that is spelled otherwise than the quote. "May" more likely means the month
    /// than the verb.
    fn spelling_cost(&self, leaf: &Leaf<'_>, span: Span) -> u32 {
        let letters = |text| {
            str::chars(text)
                .take(64)
                .filter(|character| character.is_alphanumeric())
                .take(24)
        };
        let is_respelled = matches!(leaf.sought, Sought::Text(quote) if !letters(quote).eq(letters(&self.text[span.range()])));
        OTHER_SPELLING * u32::from(is_respelled)
    }
}

/// The cost of a distance between two fields of a row. The logarithm keeps one distant field, such as
/// a heading, from outweighing the near ones.
fn looseness(distance: u32) -> u32 {
    (distance / 8 + 1).ilog2()
}

const EVERYWHERE: Range<u32> = 0..u32::MAX;
/// The distance that a line break adds.
const LINE: u32 = 256;
/// This costs as much as two doublings of a distance.
const OTHER_SPELLING: u32 = 2;
