//! Joins the rows of overlapping pieces into one sequence, in which each row comes once.

use std::collections::VecDeque;
use std::ops::Range;

use super::answer::{Entry, Replies};
use super::cut::Piece;
use super::doubt::{Border, Doubt, Question, may_go_on};
use super::findings::{Finding, Located, RejectedRow, Unread};
use super::pairing;
use super::request::{Answer, unreadable_reply};
use super::reread::{self, Unsettled};
use super::sighting::{Sighting, covering};
use super::splice::{self, Plan, Seam};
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
    /// The furthest byte that an added piece saw.
    seen_to: usize,
    /// The next piece with its rows, while its overlap with the held rows is read again.
    waiting: Option<(Piece, Vec<Sighting<Row>>)>,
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
            seen_to: 0,
            waiting: None,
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
        let mut seen = Sighting::all(replies.last, &piece, text);
        // Earlier replies matter only for the rows that the model withdrew, which the caller is
        // told of.
        let earlier = replies
            .earlier
            .into_iter()
            .flat_map(|entries| Sighting::all(entries, &piece, text));
        seen.extend(earlier.filter(|row| row.entry.is_withdrawn));
        self.errors
            .extend(error.map(|error| (piece.clone(), error)));
        seen.sort_by_key(|row| row.position);

        let seam = Seam::new(&self.held, self.seen_to, &seen, &piece, text);
        if let Some(plan) = seam.plan() {
            return self.join(piece, seen, plan, None, text);
        }
        let overlap = seam.piece();
        self.waiting = Some((piece, seen));
        vec![Doubt {
            overlap: overlap.window.clone(),
            piece: overlap,
            question: Question::WhichAreShared,
        }]
    }

    /// Whether no piece can be added until a doubt has been settled.
    pub fn is_waiting(&self) -> bool {
        self.waiting.is_some()
    }

    /// Adds the rows of the waiting piece, by the `answer` for its overlap alone.
    fn resume(&mut self, doubt: &Doubt, answer: Answer<Row>, text: &str) -> Vec<Doubt> {
        let Some((piece, seen)) = self.waiting.take() else {
            return Vec::new();
        };
        let seam = Seam::new(&self.held, self.seen_to, &seen, &piece, text);
        let plan = match answer.replies {
            Some(replies) => {
                let mut fresh = Sighting::all(replies.last, &doubt.piece, text);
                fresh.sort_by_key(|row| row.position);
                seam.plan_with(&fresh)
            }
            None => Plan::Unknown(seam.most_that_fit()),
        };
        self.join(piece, seen, plan, answer.error, text)
    }

    /// Adds the `seen` rows by `plan`. `error` is that of the call that read the overlap again.
    fn join(
        &mut self,
        piece: Piece,
        mut seen: Vec<Sighting<Row>>,
        plan: Plan,
        error: Option<Error>,
        text: &str,
    ) -> Vec<Doubt> {
        let overlap = piece.window.start..self.seen_to.min(piece.window.end);
        self.seen_to = self.seen_to.max(piece.window.end);
        let previous = self.previous.replace(piece.clone());
        let paired = match plan {
            Plan::ByPlace => Some(self.pair_by_place(seen, text)),
            Plan::Splice(count) => {
                let has_equal_pair = splice::splice(&mut self.held, seen, count);
                // Otherwise a row may run through the overlap, which the doubts below look into.
                if has_equal_pair || count > 1 {
                    return Vec::new();
                }
                None
            }
            Plan::NothingNew => return Vec::new(),
            Plan::Unknown(count) => {
                let span = splice::drop_first(&mut seen, count, overlap);
                self.add_gap(span, Unsettled::Guessed.into_error(error));
                splice::splice(&mut self.held, seen, 0);
                return Vec::new();
            }
        };
        // A piece that follows a blank or a failed one has no neighbour to be compared with.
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

    /// Adds the `seen` rows by their spans, and returns the canonical JSON of those that were held already.
    fn pair_by_place(&mut self, mut seen: Vec<Sighting<Row>>, text: &str) -> Vec<String> {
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
            pairing::confirm(&mut self.held[old], &mut seen[new]);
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
        paired
    }

    /// Corrects the rows at a border by the answer to `doubt`. If that does not settle it, the rows
    /// in doubt give way to an error, or it returns further doubts that must be settled in turn.
    pub fn settle(&mut self, doubt: &Doubt, answer: Answer<Row>, text: &str) -> Vec<Doubt> {
        if matches!(doubt.question, Question::WhichAreShared) {
            let doubts = self.resume(doubt, answer, text);
            self.release(self.frontier, text);
            return doubts;
        }
        let outcome = match answer.replies {
            Some(replies) => {
                let fresh = Sighting::all(replies.last, &doubt.piece, text);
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
        Vec::from_iter(wider)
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
        // The frontier has passed the waiting piece, whose rows are yet to be joined to those held.
        if self.is_waiting() {
            return;
        }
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
