//! Joins the rows of overlapping pieces into one sequence, in which each row comes once.

use std::collections::VecDeque;
use std::ops::Range;

use super::answer::{Entry, Replies};
use super::cut::Piece;
use super::doubt::{Border, Doubt, may_go_on};
use super::findings::{Finding, Located, RejectedRow, Unread};
use super::pairing;
use super::request::{Answer, unreadable_reply};
use super::reread::{self, Unsettled};
use super::sighting::{Sighting, covering};
use crate::call::error::Error;
use crate::call::kind::ErrorKind;

/// Takes the pieces in order, and holds back only the rows that a later reply may change.
pub(super) struct Merger<Row> {
    /// The rows that have not been given out yet, in the document's order.
    held: Vec<Sighting<Row>>,
    /// The errors of the calls whose faulty rows may still be held.
    errors: Vec<(Piece, Error)>,
    /// The parts that could not be read, in the document's order. Each waits for the rows before
    /// it.
    gaps: VecDeque<Unread>,
    /// The last piece whose rows were added.
    previous: Option<Piece>,
    /// Where each stretch begins that is being read again. The rows from there on have to wait.
    unsettled: Vec<usize>,
    /// The first byte that a piece which has not been added yet can see.
    frontier: usize,
    /// Where the last row ends that has been made ready.
    released_to: usize,
    /// Where the last part ends that has been given out as unread.
    unread_to: usize,
    pub ready: VecDeque<Finding<Row>>,
}

impl<Row> Merger<Row> {
    pub fn new() -> Self {
        Self {
            held: Vec::new(),
            errors: Vec::new(),
            gaps: VecDeque::new(),
            previous: None,
            unsettled: Vec::new(),
            frontier: 0,
            released_to: 0,
            unread_to: 0,
            ready: VecDeque::new(),
        }
    }

    /// Adds the rows of the next piece. Each doubt that it returns must be given to [`Self::settle`].
    pub fn add_rows(
        &mut self,
        piece: Piece,
        replies: Replies<Row>,
        error: Option<Error>,
        text: &str,
    ) -> Vec<Doubt> {
        let mut seen = Sighting::all(replies.last, &piece);
        // Earlier replies matter only for the rows that the model withdrew, which the caller is
        // told of.
        let earlier = replies
            .earlier
            .into_iter()
            .flat_map(|entries| Sighting::all(entries, &piece));
        seen.extend(earlier.filter(|row| row.entry.is_withdrawn));
        self.errors
            .extend(error.map(|error| (piece.clone(), error)));

        let mut paired = Vec::new();
        let (mut keeps_old, mut keeps_new) = (vec![true; self.held.len()], vec![true; seen.len()]);
        for (old, new, likeness) in pairing::pairs(&self.held, &seen, text) {
            let split_quote = pairing::quote_through_overlap(&self.held[old], &seen[new]);
            let is_better = pairing::is_better(&self.held[old], &seen[new], likeness, text);
            // Of each pair, the better sighting stays. If neither saw the whole quote, both give
            // way to an error.
            keeps_old[old] = split_quote.is_none() && !is_better;
            keeps_new[new] = split_quote.is_none() && is_better;
            if let Some(span) = split_quote {
                self.add_gap(span, Unsettled::TooLong.into_error(None));
            }
            // The winner is no longer one piece's word alone, so it stands even if it lies in a margin.
            self.held[old].is_confirmed = true;
            self.held[old].seen_to = seen[new].seen_to;
            seen[new].is_confirmed = true;
            seen[new].is_doubted = self.held[old].is_doubted;
            // One piece saw more before the row and the other more after it. If they agree, it is whole.
            if self.held[old].entry.canonical == seen[new].entry.canonical {
                self.held[old].is_last = false;
                seen[new].is_first = false;
            }
            paired.push(seen[new].entry.canonical.clone());
        }
        let all = std::mem::take(&mut self.held)
            .into_iter()
            .zip(keeps_old)
            .chain(seen.into_iter().zip(keeps_new));
        self.held = all
            .filter_map(|(row, is_kept)| is_kept.then_some(row))
            .collect();
        self.held.sort_by_key(|row| row.position);

        // A piece that follows a blank or a failed one has no neighbour to be compared with.
        let previous = self.previous.replace(piece.clone());
        let Some(earlier) = previous.filter(|earlier| earlier.core.end == piece.core.start) else {
            return Vec::new();
        };
        let border = Border {
            text,
            earlier: &earlier,
            later: &piece,
            paired,
            released_to: self.released_to,
        };
        let doubts = border.doubts(&mut self.held);
        self.unsettled
            .extend(doubts.iter().map(|doubt| doubt.piece.window.start));
        doubts
    }

    /// Corrects the rows at a border by the answer to `doubt`. If that does not settle it, the rows
    /// in doubt give way to an error, or it returns a wider doubt that must be settled in turn.
    pub fn settle(&mut self, doubt: &Doubt, answer: Answer<Row>, text: &str) -> Option<Doubt> {
        let outcome = match answer.replies {
            Some(replies) => {
                let fresh = Sighting::all(replies.last, &doubt.piece);
                reread::settle(doubt, &mut self.held, fresh, text)
                    .map_err(|unsettled| unsettled.into_error(answer.error))
            }
            None => Err(answer.error.unwrap_or_else(unreadable_reply)),
        };
        let wider = outcome.unwrap_or_else(|error| {
            let doubted = self.held.extract_if(.., |row| reread::is_about(doubt, row));
            let span = doubted
                .map(|row| row.own_extent())
                .fold(doubt.piece.core.clone(), covering);
            self.add_gap(span, error);
            None
        });
        self.unsettled
            .extend(wider.iter().map(|wider| wider.piece.window.start));
        self.held.sort_by_key(|row| row.position);
        let start = doubt.piece.window.start;
        if let Some(index) = self.unsettled.iter().position(|&other| other == start) {
            self.unsettled.swap_remove(index);
        }
        self.release(self.frontier, text);
        wider
    }

    /// How many bytes have been added since the oldest doubt that is still open.
    pub fn bytes_waiting(&self) -> usize {
        let oldest = self.unsettled.iter().min();
        oldest.map_or(0, |&start| self.frontier.saturating_sub(start))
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
        self.frontier = frontier;
        let frontier = self.unsettled.iter().copied().fold(frontier, usize::min);
        // A long row in doubt may begin before the stretch that is read again, so it waits in any
        // case.
        let is_settled = |row: &&Sighting<Row>| {
            row.extent().end.max(row.possible_range.end) <= frontier
                && (self.unsettled.is_empty() || !row.is_doubted)
        };
        let mut settled = self.held.iter().take_while(is_settled).count();
        if self.held[..settled]
            .last()
            .is_some_and(|row| self.awaits_next_piece(row, text))
        {
            settled -= 1;
        }
        let later = self.held.split_off(settled);
        for row in std::mem::replace(&mut self.held, later) {
            // An error is given out in its place among the rows.
            self.release_gaps(row.position);
            // Nothing has checked a possible fragment in an unread part, whose error stands for it.
            let is_unread =
                row.position < self.unread_to && !row.is_doubted && row.is_suspect(text);
            if row.counts(text) && !is_unread {
                self.released_to = row
                    .anchor
                    .as_ref()
                    .map_or(self.released_to, |_| row.own_extent().end);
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

    /// Whether the next piece may put `row` in doubt, which is the last one that it cannot see.
    fn awaits_next_piece(&self, row: &Sighting<Row>, text: &str) -> bool {
        self.previous
            .as_ref()
            .is_some_and(|Piece { core, window }| {
                let has_overlap = core.end < window.end;
                // The frontier passes the latest piece when the text ends, or goes on with no rows.
                self.frontier < core.end
                    && (has_overlap || may_go_on(row, row.own_extent().end..window.end, text))
            })
    }

    fn release_gaps(&mut self, before: usize) {
        let count = self.gaps.partition_point(|gap| gap.span.start <= before);
        for gap in self.gaps.drain(..count) {
            self.unread_to = self.unread_to.max(gap.span.end);
            self.ready.push_back(Finding::Unread(gap));
        }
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
