//! Moves whole rows, so that they follow each other in the source without overlapping.
//!
//! Pivots alone cannot do this where words repeat. In `Bob … 1. Bob 1. Bob 2`, the first `1` is nearer
//! to the second `Bob` than to its own, and only the room that the other rows need shows where it belongs.

use std::ops::Range;

use super::Placer;
use super::row::Node;
use super::seating::{Layout, Seating, WholeRow, extent};
use crate::source::folded::Span;

/// How many partial sequences are kept after each row.
const MOST_SEQUENCES: usize = 12;
/// How many stretches of the source are tried for a row after each partial sequence.
const LOOKAHEAD: usize = 16;
/// What it costs to move a row, so that it stays where another place is only as good.
const MOVED: u32 = 1;

/// One way to seat the rows so far.
#[derive(Clone, Copy)]
struct Sequence {
    /// Where its last row ends.
    end: u32,
    cost: u64,
    /// The index of its last row's seating, among all that have been kept.
    last_row: Option<usize>,
}

impl Placer<'_> {
    /// Puts the rows of every list in `node` one after the other within `window`, where that is possible.
    pub(super) fn sequence_lists(&mut self, node: &Node, window: &Range<u32>) {
        match node {
            Node::Leaf(_) => {}
            Node::Object(parts) => {
                for part in parts {
                    self.sequence_lists(part, window);
                }
            }
            Node::List(items) => self.sequence_list(items, window),
        }
    }

    fn sequence_list(&mut self, items: &[Node], window: &Range<u32>) {
        let rows = WholeRow::all(items, self.leaves);
        let mut seatings: Vec<_> = rows.iter().map(|row| self.seating_of(row)).collect();
        if let Some(better) = self.better_seatings(&rows, &seatings, window) {
            seatings = better;
            for (row, seating) in rows.iter().zip(&seatings) {
                for (&leaf, &span) in row.leaves.iter().zip(seating) {
                    self.chosen[leaf] = Some(span);
                }
            }
        }
        let extents = extents(&seatings);
        let has_sequence = is_sequence(&extents);
        let mut start = window.start;
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| row.has_list) {
            // A list in a row may use the gaps on either side of that row. Among rows that are
            // out of order no gap is known to be free, so it stays within the row.
            let room = if has_sequence {
                let before = extents[..index].last().map_or(0, |row| row.end);
                let after = extents.get(index + 1).map_or(window.end, |row| row.start);
                start.max(before)..after
            } else {
                extents[index].start..extents[index].end
            };
            self.sequence_lists(row.node, &room);
            start = extent(&self.seating_of(row)).end;
        }
    }

    fn seating_of(&self, row: &WholeRow<'_>) -> Seating {
        let spans = row.leaves.iter().filter_map(|&leaf| self.chosen[leaf]);
        spans.collect()
    }

    /// Seatings in which the rows follow each other, or `None` if the `current` ones are to stay.
    fn better_seatings(
        &self,
        rows: &[WholeRow<'_>],
        current: &[Seating],
        window: &Range<u32>,
    ) -> Option<Vec<Seating>> {
        let mut extents = extents(current);
        // Rows that already follow each other can only gain by drawing their fields closer.
        let can_tighten = |row: &WholeRow<'_>| row.leaves.len() > 1 && !row.has_list;
        if rows.len() < 2 || is_sequence(&extents) && !rows.iter().any(can_tighten) {
            return None;
        }
        let limits = self.latest_ends(rows, window)?;
        let search = |layout| self.cheapest_sequence(rows, current, window.start, &limits, layout);
        // The first search shows in which order the source has a row's fields. The second holds
        // every row to that order, so that none takes a field from a neighbour that is not listed.
        let unknown = Layout::default();
        let mut seatings = search(&unknown)?;
        let layout = Layout::learn(rows, &seatings);
        let is_odd = |(row, seating): (_, &Seating)| layout.oddities(row, seating) > 0;
        if rows.iter().zip(&seatings).any(is_odd) {
            seatings = search(&layout)?;
        }
        // Rows that each have their own part of one line are not torn across lines for the sake of order.
        // In `bolt 2⏎nut 3⏎bolt 4⏎nut 2`, the rows `nut 2` and `bolt 2` were listed out of order.
        let are_whole = |seatings: &[Seating]| seatings.iter().all(|row| self.is_on_one_line(row));
        extents.sort_unstable();
        if is_sequence(&extents) && are_whole(current) && !are_whole(&seatings) {
            let is_in_order = current.is_sorted_by_key(|seating| extent(seating));
            return self
                .first_whole_sequence(rows, window)
                .filter(|_| !is_in_order);
        }
        Some(seatings)
    }

    /// The earliest sequence within `window` in which no row has a line break. Unlike the beam search,
    /// this finds one whenever there is one.
    fn first_whole_sequence(
        &self,
        rows: &[WholeRow<'_>],
        window: &Range<u32>,
    ) -> Option<Vec<Seating>> {
        let mut from = window.start;
        let seat = |row| {
            let mut seating = self.first_seating(row, from)?;
            while !self.is_on_one_line(&seating) {
                seating = self.first_seating(row, extent(&seating).start + 1)?;
            }
            from = extent(&seating).end;
            (from <= window.end).then_some(seating)
        };
        rows.iter().map(seat).collect()
    }

    /// For each row, the last byte at which it can end and still leave room for the rows after it.
    /// This is `None` if the rows cannot follow each other within `window`.
    fn latest_ends(&self, rows: &[WholeRow<'_>], window: &Range<u32>) -> Option<Vec<u32>> {
        let mut limits = vec![0; rows.len()];
        let mut end = window.end;
        for (row, limit) in rows.iter().zip(&mut limits).rev() {
            *limit = end;
            end = extent(&self.last_seating(row, end)?).start;
        }
        (end >= window.start).then_some(limits)
    }

    /// A beam search for the cheapest sequence from byte `start`. No row ends beyond its entry in
    /// `limits`, so every partial sequence can be completed, whichever ones the search drops.
    fn cheapest_sequence(
        &self,
        rows: &[WholeRow<'_>],
        current: &[Seating],
        start: u32,
        limits: &[u32],
        layout: &Layout,
    ) -> Option<Vec<Seating>> {
        // Each seating links to that of the row before it.
        let mut kept: Vec<(Seating, Option<usize>)> = Vec::new();
        // Each sequence ends later, and costs less, than the one before it.
        let mut sequences = vec![Sequence {
            end: start,
            cost: 0,
            last_row: None,
        }];
        for ((row, current), &limit) in rows.iter().zip(current).zip(limits) {
            let extend = |seating: Seating| {
                let Span { start, end } = extent(&seating);
                let before = sequences.iter().rfind(|before| before.end <= start);
                let before = before.filter(|_| end <= limit)?;
                let cost = self.seating_cost(row, &seating, layout)
                    + u64::from(MOVED * u32::from(seating != *current));
                let sequence = Sequence {
                    end,
                    cost: before.cost + cost,
                    ..*before
                };
                Some((sequence, seating))
            };
            // The current seating is tried too, since it may lie beyond the lookahead.
            let mut longer: Vec<_> = std::iter::once(current.clone())
                .chain(self.seatings_after(row, &sequences, limit))
                .filter_map(extend)
                .collect();
            longer.sort_by_key(|(sequence, _)| (sequence.end, sequence.cost));
            longer.dedup_by(|later, earlier| later.0.cost >= earlier.0.cost);
            // The first ones leave the most room for the rows to come, and the last are the cheapest.
            if longer.len() > MOST_SEQUENCES {
                longer.drain(MOST_SEQUENCES / 2..longer.len() - MOST_SEQUENCES / 2);
            }
            sequences.clear();
            for (sequence, seating) in longer {
                sequences.push(Sequence {
                    last_row: Some(kept.len()),
                    ..sequence
                });
                kept.push((seating, sequence.last_row));
            }
        }
        let trail = std::iter::successors(sequences.last()?.last_row, |&index| kept[index].1);
        let mut seatings: Vec<_> = trail.map(|index| kept[index].0.clone()).collect();
        seatings.reverse();
        Some(seatings)
    }

    /// A row's seatings in the first few stretches that hold it after each of `sequences`, up to byte `limit`.
    fn seatings_after(
        &self,
        row: &WholeRow<'_>,
        sequences: &[Sequence],
        limit: u32,
    ) -> Vec<Seating> {
        let mut seatings = Vec::new();
        let mut from = 0;
        for sequence in sequences {
            from = sequence.end.max(from);
            for _ in 0..LOOKAHEAD {
                let seating = self.first_seating(row, from);
                let Some(seating) = seating.filter(|seating| extent(seating).end <= limit) else {
                    return seatings;
                };
                from = extent(&seating).start + 1;
                seatings.extend(self.spread(row, &seating));
                seatings.push(seating);
            }
        }
        seatings
    }
}

fn extents(seatings: &[Seating]) -> Vec<Span> {
    seatings.iter().map(|seating| extent(seating)).collect()
}

fn is_sequence(extents: &[Span]) -> bool {
    extents.is_sorted_by(|first, second| first.end <= second.start)
}
