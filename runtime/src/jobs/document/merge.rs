//! Joins the rows of overlapping pieces into one sequence, in which each row comes once.

use std::collections::VecDeque;
use std::ops::Range;

use super::answer::{Entry, Replies};
use super::cut::Piece;
use super::findings::{Finding, Located, RejectedRow, Unread};
use super::seam;
use super::sighting::{Sighting, overlaps};
use crate::call::error::Error;
use crate::call::kind::ErrorKind;

/// It is given the pieces in order, and holds back only what a later piece may also see.
pub(super) struct Merger<Row> {
    /// In the document's order.
    held: Vec<Sighting<Row>>,
    /// The errors of the calls whose faulty rows may still be held.
    errors: Vec<(Piece, Error)>,
    /// In the document's order. Each waits for the rows before it.
    gaps: VecDeque<Unread>,
    pub ready: VecDeque<Finding<Row>>,
}

impl<Row> Merger<Row> {
    pub fn new() -> Self {
        Self {
            held: Vec::new(),
            errors: Vec::new(),
            gaps: VecDeque::new(),
            ready: VecDeque::new(),
        }
    }

    pub fn add_rows(
        &mut self,
        piece: Piece,
        replies: Replies<Row>,
        error: Option<Error>,
        text: &str,
    ) {
        let mut seen = Sighting::all(replies.last, &piece);
        let earlier = replies
            .earlier
            .into_iter()
            .flat_map(|entries| Sighting::all(entries, &piece));
        seen.extend(earlier.filter(|row| row.entry.is_withdrawn));
        self.errors.extend(error.map(|error| (piece, error)));

        let (mut keeps_old, mut keeps_new) = (vec![true; self.held.len()], vec![true; seen.len()]);
        for (old, new, likeness) in seam::pairs(&self.held, &seen, text) {
            let torn = seam::torn_quote(&self.held[old], &seen[new]);
            let is_better = seam::is_better(&self.held[old], &seen[new], likeness, text);
            keeps_old[old] = torn.is_none() && !is_better;
            keeps_new[new] = torn.is_none() && is_better;
            if let Some(span) = torn {
                let message = "a row there is longer than the overlap of two pieces, so neither saw all of it. \
                               Raise `overlap`, and `piece_size` with it.";
                self.add_gap(span, Error::new(ErrorKind::InvalidInput, message));
            }
            // The winner is no longer one piece's word alone, so it stands even if it lies in a margin.
            self.held[old].is_confirmed = true;
            self.held[old].seen_to = seen[new].seen_to;
            seen[new].is_confirmed = true;
        }
        let all = std::mem::take(&mut self.held)
            .into_iter()
            .zip(keeps_old)
            .chain(seen.into_iter().zip(keeps_new));
        self.held = all
            .filter_map(|(row, is_kept)| is_kept.then_some(row))
            .collect();
        self.held.sort_by_key(|row| row.position);
    }

    pub fn add_gap(&mut self, span: Range<usize>, error: Error) {
        let place = self
            .gaps
            .partition_point(|gap| gap.span.start <= span.start);
        self.gaps.insert(
            place,
            Unread {
                error: error.in_document(span.clone(), "could not be read"),
                span,
            },
        );
    }

    /// Makes ready what ends before `frontier`, which is the first byte that a later piece can see.
    pub fn release(&mut self, frontier: usize, text: &str) {
        let is_settled = |row: &&Sighting<Row>| row.extent().end.max(row.room.end) <= frontier;
        let settled = self.held.iter().take_while(is_settled).count();
        let later = self.held.split_off(settled);
        for row in std::mem::replace(&mut self.held, later) {
            self.release_gaps(row.position);
            if stands(&row, text) {
                self.ready.push_back(self.finding(row));
            }
        }
        self.release_gaps(
            self.held
                .first()
                .map_or(frontier, |row| row.position.min(frontier)),
        );
        self.errors
            .retain(|(piece, _)| self.held.iter().any(|row| row.piece.core == piece.core));
    }

    fn release_gaps(&mut self, before: usize) {
        let count = self.gaps.partition_point(|gap| gap.span.start <= before);
        self.ready
            .extend(self.gaps.drain(..count).map(Finding::Unread));
    }

    fn finding(&self, row: Sighting<Row>) -> Finding<Row> {
        let span = row.extent();
        let Entry {
            value,
            json,
            spans,
            violations,
            is_withdrawn,
            ..
        } = row.entry;
        if let Some(value) = value.filter(|_| !is_withdrawn) {
            return Finding::Row(Located { value, spans });
        }
        let error = (!is_withdrawn).then(|| {
            let of_call = self
                .errors
                .iter()
                .find(|(piece, _)| piece.core == row.piece.core);
            // The call accepted the list, so only a `Deserialize` that changes its mind leaves no error.
            let unbuilt = || {
                Error::new(
                    ErrorKind::WrongValues,
                    "the row could not be built a second time",
                )
            };
            of_call
                .map_or_else(unbuilt, |(_, error)| error.clone())
                .in_document(span.clone(), "hold a faulty row")
        });
        Finding::Rejected(
            RejectedRow {
                json,
                violations,
                is_withdrawn,
                span,
            },
            error,
        )
    }
}

/// Whether a sighting counts. A valid row that only a margin has is kept, since its owner may not have seen all
/// of it. A fragment or a faulty row there is not, since its owner saw more and found no such row.
fn stands<Row>(row: &Sighting<Row>, text: &str) -> bool {
    match (row.is_confirmed, row.is_valid()) {
        (true, _) => true,
        (false, true) => !row.may_be_cut(text),
        (false, false) => {
            row.may_lie_in(row.piece.core.clone(), text) || overlaps(&row.extent(), &row.piece.core)
        }
    }
}
