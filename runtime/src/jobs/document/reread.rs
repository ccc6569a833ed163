//! Corrects the rows at a border by what the model says when it reads that stretch again.

use std::ops::Range;

use super::cut::Piece;
use super::doubt::{Doubt, Question, has_no_words};
use super::recount;
use super::sighting::{FieldSpan, Sighting, covering, has_cut_start, intersection, overlaps};
use crate::call::error::Error;
use crate::call::kind::ErrorKind;

/// Why the rows in doubt still cannot be given out.
pub(super) enum Unsettled {
    TooLong,
    /// The new reading has too few rows to tell which of the earlier ones are the same.
    Disagreement,
    /// The row is faulty when it is seen whole.
    Faulty,
    /// The spans are guesses, and the lists do not match at their ends.
    Guessed,
}

impl Unsettled {
    /// `of_call` is the error of the call that read the stretch again, if it had one.
    pub fn into_error(self, of_call: Option<Error>) -> Error {
        match self {
            Self::TooLong => Error::new(
                ErrorKind::InvalidInput,
                "a row there is longer than the overlap of two pieces, so neither saw all of it. \
                 Raise `overlap`, and `piece_size` with it.",
            ),
            Self::Faulty | Self::Guessed if let Some(error) = of_call => error,
            Self::Guessed => Error::new(
                ErrorKind::WrongValues,
                "the words that the rows quote occur several times, and the readings of a border do \
                 not show which rows two pieces have in common. Quote something unique in each row.",
            ),
            Self::Disagreement | Self::Faulty => Error::new(
                ErrorKind::WrongValues,
                "two pieces list different rows at their border, and reading it again did not show \
                 which are the same. Describe which words each field should quote, or raise `overlap`.",
            ),
        }
    }
}

/// Answers `doubt` with the `fresh` rows of its piece, and corrects the rows that are `held`.
///
/// If the piece showed too little for that, it changes nothing and returns a wider doubt.
pub(super) fn settle<Row>(
    doubt: &Doubt,
    held: &mut Vec<Sighting<Row>>,
    mut fresh: Vec<Sighting<Row>>,
    text: &str,
) -> Result<Option<Doubt>, Unsettled> {
    match &doubt.question {
        Question::IsInOverlap { canonical, paired } => {
            fresh.retain(|row| row.is_valid() && row.entry.canonical == *canonical);
            // Each further equal row in the overlap was listed by both pieces. If there is none,
            // the pieces meant two rows, and both stay.
            for row in fresh.into_iter().skip(*paired) {
                merge_equal(doubt, held, row);
            }
        }
        Question::IsWhole { .. } => {
            // A piece that shows more after a row may show less before it, and then guess what the first one read.
            let changes_untied_values = |old: &Sighting<Row>| {
                !old.is_guess
                    && old.entry.fill().values > old.field_spans.len()
                    && fresh
                        .iter()
                        .any(|row| includes(row, old) && row.entry.canonical != old.entry.canonical)
            };
            if held
                .iter()
                .any(|old| is_about(doubt, old) && changes_untied_values(old))
                && let Some(wider) = doubt.widened(text)
            {
                return Ok(Some(wider));
            }
            let rest = complete(doubt, held, fresh, text)?;
            add_unlisted(doubt, held, rest, text)?;
        }
        Question::HowMany { least, between } => {
            return recount::count_rows(doubt, *least, between, held, fresh, text);
        }
        Question::IsUnlisted { gap, both } => {
            return recount::fill_gap(doubt, gap, both, held, fresh, text);
        }
        // The merger answers this one, since the later piece's rows are not held yet.
        Question::WhichAreShared => {}
    }
    Ok(None)
}

/// Whether `row` is one of those that `doubt` is about.
pub(super) fn is_about<Row>(doubt: &Doubt, row: &Sighting<Row>) -> bool {
    row.is_doubted
        && match &doubt.question {
            Question::IsInOverlap { canonical, .. } => {
                row.entry.canonical == *canonical
                    && overlaps(&row.possible_range, &doubt.piece.core)
            }
            Question::IsUnlisted { .. } => false,
            _ => row.anchor.is_some() && overlaps(&row.own_extent(), &doubt.piece.core),
        }
}

/// Puts `row`, which lies in the overlap, in the place of the equal row of each of the two pieces.
fn merge_equal<Row>(doubt: &Doubt, held: &mut Vec<Sighting<Row>>, row: Sighting<Row>) {
    let is_earlier = |old: &Sighting<Row>| old.piece.window.end <= doubt.piece.window.end;
    let is_candidate = |old: &Sighting<Row>| is_about(doubt, old) && !old.is_confirmed;
    // Of several equal rows, those nearest to the border are the ones that both pieces saw.
    let earlier = held
        .iter()
        .rposition(|old| is_candidate(old) && is_earlier(old));
    let later = held
        .iter()
        .position(|old| is_candidate(old) && !is_earlier(old));
    if let (Some(earlier), Some(later)) = (earlier, later) {
        held[earlier] = confirmed(row);
        held.remove(later);
    }
}

/// Replaces each row in doubt by a fresh row that holds all of it. It returns the other fresh rows.
fn complete<Row>(
    doubt: &Doubt,
    held: &mut Vec<Sighting<Row>>,
    mut fresh: Vec<Sighting<Row>>,
    text: &str,
) -> Result<Vec<Sighting<Row>>, Unsettled> {
    // Another doubt may have removed the row.
    let Some(old) = held.iter().find(|old| is_about(doubt, old)) else {
        return Ok(fresh);
    };
    // The usual case: with more text in view, the model gives the same row again.
    if fresh
        .iter()
        .any(|row| row.entry.canonical == old.entry.canonical && share_place(old, row))
    {
        return Ok(fresh);
    }
    let reaches_further = |row: &Sighting<Row>| !contains(&old.piece.window, &row.own_extent());
    let Some(index) = fresh.iter().position(|row| includes(row, old)) else {
        // The row does go on, and yet this piece lacks a part that the first one had.
        return match fresh
            .iter()
            .any(|row| share_place(old, row) && reaches_further(row))
        {
            true => Err(Unsettled::TooLong),
            false => Ok(fresh),
        };
    };
    // At a guessed place there may be another row with the same words. So only a row that adds to
    // this one, from beyond the edge of its piece, is taken for the whole of it.
    let size = |row: &Sighting<Row>| {
        let quoted: usize = row.quotes(text).map(str::len).sum();
        (row.entry.fill().values, quoted)
    };
    let is_guess = old.is_guess || fresh[index].is_guess;
    if is_guess && !(reaches_further(&fresh[index]) && size(&fresh[index]) > size(old)) {
        return Ok(fresh);
    }
    let mut whole = fresh.remove(index);
    if reaches_further(&whole) {
        check_whole(&whole, text)?;
    } else if !whole.is_valid() || whole.entry.fill().values < old.entry.fill().values {
        // It quotes nothing new, and has lost a value for which the first piece had the context.
        return Ok(fresh);
    }
    // The other piece may have listed the rest of the row as a row of its own.
    let parts: Vec<_> = held
        .extract_if(.., |old| old.is_valid() && includes(&whole, old))
        .collect();
    for part in parts {
        stand_in_for(&mut whole, &part);
    }
    held.push(whole);
    Ok(fresh)
}

/// Adds the fresh rows of which neither piece saw both ends, and which both left out.
pub(super) fn add_unlisted<Row>(
    doubt: &Doubt,
    held: &mut Vec<Sighting<Row>>,
    fresh: Vec<Sighting<Row>>,
    text: &str,
) -> Result<(), Unsettled> {
    for row in fresh.into_iter().filter(|row| row.is_certain) {
        let extent = row.own_extent();
        if extent.start < doubt.overlap.start
            && doubt.overlap.end < extent.end
            && !is_listed(held, &row)
        {
            check_whole(&row, text)?;
            held.push(confirmed(row));
        }
    }
    Ok(())
}

pub(super) fn is_listed<Row>(held: &[Sighting<Row>], row: &Sighting<Row>) -> bool {
    held.iter()
        .any(|old| old.is_valid() && share_place(old, row))
}

/// Lets `row` take the place of `replaced`, also at the next border and in other open doubts.
pub(super) fn stand_in_for<Row>(row: &mut Sighting<Row>, replaced: &Sighting<Row>) {
    row.piece.window = covering(row.piece.window.clone(), replaced.piece.window.clone());
    row.seen_to = row.seen_to.max(replaced.seen_to);
    row.is_last = replaced.is_last;
    row.is_confirmed = true;
    row.is_doubted = true;
}

pub(super) fn confirmed<Row>(row: Sighting<Row>) -> Sighting<Row> {
    Sighting {
        is_confirmed: true,
        ..row
    }
}

/// Fails if a fresh row is faulty, or if a quote of it runs up to an edge of its piece.
pub(super) fn check_whole<Row>(row: &Sighting<Row>, text: &str) -> Result<(), Unsettled> {
    let (extent, Piece { core, window }) = (row.own_extent(), &row.piece);
    let is_cut_before = has_cut_start(window, text)
        && extent.start < core.start
        && has_no_words(window.start..extent.start, text);
    let is_cut_after = window.end < text.len()
        && extent.end > core.end
        && has_no_words(extent.end..window.end, text);
    match row.is_valid() {
        true if is_cut_before || is_cut_after => Err(Unsettled::TooLong),
        true => Ok(()),
        false => Err(Unsettled::Faulty),
    }
}

/// Whether the two rows have a field whose spans overlap, other than a heading.
pub(super) fn share_place<Row>(old: &Sighting<Row>, new: &Sighting<Row>) -> bool {
    let is_at = |ours: &FieldSpan, theirs: &FieldSpan| {
        ours.field == theirs.field && !theirs.is_shared && overlaps(&ours.span, &theirs.span)
    };
    let mut own = old.field_spans.iter().filter(|field| !field.is_shared);
    own.any(|ours| new.field_spans.iter().any(|theirs| is_at(ours, theirs)))
}

/// Whether `whole` is at the place of `part`, and quotes all that `part` does.
fn includes<Row>(whole: &Sighting<Row>, part: &Sighting<Row>) -> bool {
    // Words that occur several times may have been put on another occurrence.
    let has = |ours: &FieldSpan| {
        whole.field_spans.iter().any(|theirs| {
            ours.field == theirs.field
                && (contains(&theirs.span, &ours.span) || ours.is_ambiguous || theirs.is_ambiguous)
        })
    };
    share_place(part, whole) && part.field_spans.iter().all(has)
}

pub(super) fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    intersection(outer, inner) == *inner
}
