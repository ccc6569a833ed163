//! Where one piece saw a row, and how sure that place is.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::answer::Entry;
use super::cut::{Piece, first_byte};
use super::guess;

/// One of a row's spans.
pub(super) struct FieldSpan {
    /// Its path without indices, which may differ between two sightings of one row.
    pub field: String,
    pub span: Range<usize>,
    /// Different rows of the piece have the same span in this field, as they do for a heading.
    pub is_shared: bool,
    /// The words occur more than once in the piece, so the span is a choice among them.
    pub is_ambiguous: bool,
}

/// A row as one piece saw it.
pub(super) struct Sighting<Row> {
    pub entry: Entry<Row>,
    pub piece: Piece,
    pub field_spans: Vec<FieldSpan>,
    /// The span that says best where the row is. It is the first that no other row shares and whose
    /// words occur only once, if there is such a span.
    pub anchor: Option<Range<usize>>,
    /// The bytes in which the row may really lie. They are those of the anchor if that is certain,
    /// and otherwise all those between the certain rows on either side.
    pub possible_range: Range<usize>,
    /// The byte by which rows are put in order. A row with no anchor follows the row before it in the reply.
    pub position: usize,
    /// The anchor's words occur only once in the piece.
    pub is_certain: bool,
    /// The anchor is one of several places that the row could have, even given the reply's order.
    pub is_guess: bool,
    /// The piece has an equal row at another place.
    pub has_equal_row: bool,
    /// Another piece saw the same row.
    pub is_confirmed: bool,
    /// The end of the last piece that saw the row.
    pub seen_to: usize,
    /// The piece has no row before this one, so the start of the piece may have cut it.
    pub is_first: bool,
    /// The piece has no row after this one, so the end of the piece may have cut it.
    pub is_last: bool,
    /// A [`Doubt`](super::doubt::Doubt) is about this row, so reading again may replace it.
    pub is_doubted: bool,
}

impl<Row> Sighting<Row> {
    /// The sightings of the rows of one reply, in the reply's order.
    pub fn all(entries: Vec<Entry<Row>>, piece: &Piece, text: &str) -> Vec<Self> {
        let shared = shared_fields(&entries);
        let mut all: Vec<Self> = entries
            .into_iter()
            .map(|entry| Self::new(entry, piece, &shared))
            .collect();
        narrow_possible_ranges(&mut all, piece);
        let mut counts: HashMap<String, usize> = HashMap::new();
        all.iter()
            .for_each(|row| *counts.entry(row.entry.canonical.clone()).or_default() += 1);
        for row in &mut all {
            row.has_equal_row = row.anchor.is_some() && counts[&row.entry.canonical] > 1;
        }
        guess::order(&mut all, &piece.window, text);
        let starts = || {
            let placed = all.iter().filter(|row| row.anchor.is_some());
            placed.map(|row| row.position)
        };
        let (first, last) = (starts().min(), starts().max());
        for row in &mut all {
            row.is_first = first == Some(row.position);
            row.is_last = last == Some(row.position);
        }
        all
    }

    fn new(entry: Entry<Row>, piece: &Piece, shared: &HashSet<String>) -> Self {
        let field_spans = entry.spans.iter().map(|each| {
            let field = field_of(&each.path);
            FieldSpan {
                is_shared: shared.contains(&field),
                field,
                span: each.span.clone(),
                is_ambiguous: each.is_ambiguous,
            }
        });
        let mut field_spans: Vec<FieldSpan> = field_spans.collect();
        // If a heading is all that is valid in a row, it says nothing about which row that is.
        if entry.is_faulty() && field_spans.iter().all(|field| field.is_shared) {
            field_spans.clear();
        }
        let best = field_spans
            .iter()
            .min_by_key(|field| (field.is_shared, field.is_ambiguous, field.span.start));
        let (anchor, is_certain) = (
            best.map(|field| field.span.clone()),
            best.is_some_and(|field| !field.is_ambiguous),
        );
        let possible_range = anchor
            .clone()
            .filter(|_| is_certain)
            .unwrap_or(piece.window.clone());
        Self {
            entry,
            piece: piece.clone(),
            field_spans,
            anchor,
            possible_range,
            position: 0,
            is_certain,
            is_guess: false,
            has_equal_row: false,
            is_confirmed: false,
            seen_to: piece.window.end,
            is_first: false,
            is_last: false,
            is_doubted: false,
        }
    }

    /// The text of its anchor.
    pub fn words<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.anchor.clone().map(|anchor| &text[anchor])
    }

    /// The text of each of its spans.
    pub fn quotes<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.field_spans
            .iter()
            .map(|field| &text[field.span.clone()])
    }

    /// From the start of its first span to the end of its last.
    pub fn extent(&self) -> Range<usize> {
        self.field_spans
            .iter()
            .map(|field| field.span.clone())
            .reduce(covering)
            .unwrap_or(self.possible_range.clone())
    }

    /// Like [`Self::extent`], but without a heading that the row shares with others.
    pub fn own_extent(&self) -> Range<usize> {
        let own = self
            .field_spans
            .iter()
            .filter(|field| !field.is_shared && !field.is_ambiguous);
        own.map(|field| field.span.clone())
            .chain(self.anchor.clone())
            .reduce(covering)
            .unwrap_or(self.possible_range.clone())
    }

    /// Whether the sighting is given to the caller.
    ///
    /// A valid row that only a margin has is kept, since its owner may not have seen all of it. A
    /// faulty row there is not, since its owner saw more and found no such row.
    pub fn counts(&self, text: &str) -> bool {
        let core = &self.piece.core;
        self.is_confirmed
            || self.is_doubted
            || self.is_valid()
            || self.may_lie_in(core.clone(), text)
            || overlaps(&self.extent(), core)
    }

    /// Whether only one piece has listed this valid row, and so near an edge that it may be a fragment.
    ///
    /// It may as well be a whole row, because its quotes do not show how far it reaches.
    pub fn is_suspect(&self, text: &str) -> bool {
        self.is_valid() && !self.is_confirmed && self.may_be_cut(text)
    }

    pub fn is_valid(&self) -> bool {
        !self.entry.is_faulty() && !self.entry.is_withdrawn
    }

    /// Whether the row lies in the core of its piece, and not in a margin.
    pub fn is_owned(&self) -> bool {
        self.piece.core.contains(&self.position)
    }

    /// Whether the row could be in `range`, wherever it was placed.
    pub fn may_lie_in(&self, range: Range<usize>, text: &str) -> bool {
        let part = intersection(&self.possible_range, &range);
        let Some(there) = text.get(part).filter(|there| !there.trim().is_empty()) else {
            return false;
        };
        match &self.anchor {
            // The row was put there, or its words occur there too.
            Some(anchor) => overlaps(anchor, &range) || there.contains(&text[anchor.clone()]),
            None => true,
        }
    }

    /// Whether the row could be nowhere but in `range`.
    pub fn must_lie_in(&self, range: Range<usize>, text: &str) -> bool {
        !self.may_lie_in(0..range.start, text) && !self.may_lie_in(range.end..text.len(), text)
    }

    /// Whether it lies so near an edge of its piece that it may be a mere fragment.
    pub fn may_be_cut(&self, text: &str) -> bool {
        let Piece { core, window } = &self.piece;
        let (inner, extent) = (
            window.start.midpoint(core.start)..core.end.midpoint(window.end),
            self.extent(),
        );
        // A fragment is the outermost row, and lies wholly in the outer half of a margin. The start
        // and the end of the document cut nothing.
        let is_near_start = has_cut_start(window, text) && extent.end <= inner.start;
        let is_near_end = window.end < text.len() && extent.start >= inner.end;
        (self.is_first || self.is_last)
            && (is_near_start || is_near_end)
            && !self.may_lie_in(inner, text)
    }

    /// How much the piece saw on the narrower side of `row`. It is negative if the piece did not see all of it.
    pub fn clearance(&self, row: &Range<usize>, text: &str) -> isize {
        let window = &self.piece.window;
        let before =
            has_cut_start(window, text).then(|| row.start as isize - window.start as isize);
        let after = (window.end < text.len()).then(|| window.end as isize - row.end as isize);
        before.into_iter().chain(after).min().unwrap_or(isize::MAX)
    }
}

pub(super) fn has_cut_start(window: &Range<usize>, text: &str) -> bool {
    window.start > first_byte(text)
}

/// Confines each row whose place is in doubt to the stretch between the certain rows around it.
fn narrow_possible_ranges<Row>(rows: &mut [Sighting<Row>], piece: &Piece) {
    // A model that does not keep the text's order tells nothing by it.
    if !rows
        .iter()
        .filter(|row| row.is_certain)
        .map(|row| row.possible_range.start)
        .is_sorted()
    {
        return;
    }
    // One pass forwards sets where each range starts, and one backwards sets where it ends.
    let mut before = piece.window.start..piece.window.start;
    for row in rows.iter_mut() {
        match (row.is_certain, &row.anchor) {
            (true, _) => before = row.possible_range.clone(),
            // A span may be nested in its neighbour's.
            (false, Some(_)) => row.possible_range.start = before.start,
            (false, None) => row.possible_range.start = before.end,
        }
    }
    let mut after = piece.window.end..piece.window.end;
    for row in rows.iter_mut().rev() {
        match (row.is_certain, &row.anchor) {
            (true, _) => after = row.possible_range.clone(),
            (false, Some(anchor)) => {
                row.possible_range = covering(row.possible_range.start..after.end, anchor.clone())
            }
            (false, None) => row.possible_range.end = after.start.max(row.possible_range.start),
        }
    }
}

/// The fields in which rows that differ in their spans have one span in common.
fn shared_fields<Row>(entries: &[Entry<Row>]) -> HashSet<String> {
    let (mut first_users, mut shared) = (HashMap::new(), HashSet::new());
    for entry in entries {
        for each in &entry.spans {
            let first = *first_users
                .entry((field_of(&each.path), &each.span))
                .or_insert(entry);
            // Two rows with all their spans in common are a repeat, which shows no heading.
            if !std::ptr::eq(first, entry) && first.spans != entry.spans {
                shared.insert(field_of(&each.path));
            }
        }
    }
    shared
}

/// `lines[2].price` gives `lines.price`.
fn field_of(path: &str) -> String {
    path.split(['[', ']']).step_by(2).collect()
}

pub(super) fn covering(first: Range<usize>, second: Range<usize>) -> Range<usize> {
    first.start.min(second.start)..first.end.max(second.end)
}

/// The bytes that are in both. If there are none, it ends before it starts.
pub(super) fn intersection(first: &Range<usize>, second: &Range<usize>) -> Range<usize> {
    first.start.max(second.start)..first.end.min(second.end)
}

pub(super) fn overlaps(first: &Range<usize>, second: &Range<usize>) -> bool {
    !intersection(first, second).is_empty()
}
