//! Decides by a new reading which rows there are at a border.
//!
//! A model may leave out a row that it sees only in part. So a row is dropped only by a reading that
//! showed all the text which the row can cover.

use std::ops::Range;

use super::doubt::Doubt;
use super::reread::{
    Unsettled, add_unlisted, check_whole, confirmed, contains, is_about, is_listed, share_place,
    stand_in_for,
};
use super::sighting::{Sighting, overlaps};

/// Answers [`Question::HowMany`](super::doubt::Question::HowMany), or returns a wider doubt.
pub(super) fn count_rows<Row>(
    doubt: &Doubt,
    least: usize,
    between: &Range<usize>,
    held: &mut Vec<Sighting<Row>>,
    fresh: Vec<Sighting<Row>>,
    text: &str,
) -> Result<Option<Doubt>, Unsettled> {
    let (mut fresh, faulty): (Vec<_>, Vec<_>) = fresh
        .into_iter()
        .filter(|row| row.anchor.is_some())
        .partition(Sighting::is_valid);
    let doubted = || held.iter().filter(|old| is_about(doubt, old));
    let own = range_of_doubted(doubt, between, held, &fresh);
    let is_own = |row: &Sighting<Row>| {
        let extent = row.own_extent();
        own.contains(&extent.start.midpoint(extent.end))
            || overlaps(&extent, &doubt.piece.core)
            || doubted().any(|old| is_repeated(old, row))
    };
    if fresh.iter().filter(|row| is_own(row)).count() >= least {
        fresh.retain(is_own);
    }
    let is_vouched_for = |old: &Sighting<Row>| {
        !old.is_suspect(text) || fresh.iter().any(|row| is_repeated(old, row))
    };
    if fresh.len() >= least.max(doubted().count()) && doubted().all(is_vouched_for) {
        add_unlisted(doubt, held, fresh, text)?;
        return Ok(None);
    }
    if let Some(wider) = doubt.widened(text) {
        return Ok(Some(wider));
    }
    if fresh.len() < least {
        return Err(Unsettled::Disagreement);
    }
    // A row that the new reading has only as a faulty one is still a row.
    if doubted().any(|old| is_listed_in(&faulty, old) && !is_listed_in(&fresh, old)) {
        return Err(Unsettled::Faulty);
    }
    keep_one_of_each(doubt, held, fresh, text);
    Ok(None)
}

/// Answers [`Question::IsUnlisted`](super::doubt::Question::IsUnlisted), or returns a wider doubt.
pub(super) fn fill_gap<Row>(
    doubt: &Doubt,
    gap: &Range<usize>,
    both: &Range<usize>,
    held: &mut Vec<Sighting<Row>>,
    fresh: Vec<Sighting<Row>>,
    text: &str,
) -> Result<Option<Doubt>, Unsettled> {
    let has_quote_at = |byte: usize| fresh.iter().any(|row| row.extent().contains(&byte));
    // If a row beside the gap is not found again, a row in the gap may be that one with other quotes.
    let has_neighbours = (gap.start == both.start || has_quote_at(gap.start - 1))
        && (gap.end == both.end || has_quote_at(gap.end));
    let (through, beside): (Vec<_>, Vec<_>) = fresh
        .into_iter()
        .filter(|row| row.is_certain && !is_listed(held, row))
        .partition(|row| contains(&row.own_extent(), &doubt.overlap));
    // A row may run through the overlap although its quotes do not.
    let mut in_gap = beside
        .into_iter()
        .filter(|row| row.is_valid() && contains(gap, &row.own_extent()))
        .peekable();
    if in_gap.peek().is_some()
        && let Some(wider) = doubt.widened(text)
    {
        return Ok(Some(wider));
    }
    add_unlisted(doubt, held, through, text)?;
    // The outer edges of the two pieces belong to other borders.
    for row in in_gap.filter(|row| {
        has_neighbours && row.clearance(&row.own_extent(), text) > doubt.overlap.len() as isize
    }) {
        check_whole(&row, text)?;
        // The gap may be there only because this very row was put on another occurrence of its words.
        if held
            .iter()
            .any(|old| old.is_guess && old.entry.canonical == row.entry.canonical)
        {
            return Err(Unsettled::Guessed);
        }
        held.push(confirmed(row));
    }
    Ok(None)
}

/// Whether `row` is equal to `old`, and is at its place or may have been put on another occurrence of its words.
fn is_repeated<Row>(old: &Sighting<Row>, row: &Sighting<Row>) -> bool {
    old.entry.canonical == row.entry.canonical
        && (share_place(old, row) || !row.is_certain && !row.has_equal_row)
}

fn is_listed_in<Row>(fresh: &[Sighting<Row>], old: &Sighting<Row>) -> bool {
    fresh.iter().any(|row| share_place(old, row))
}

/// The bytes in which a fresh row is one of those in doubt, and not the rest of a neighbouring row.
///
/// If the outermost row in doubt is found again in its place, nothing beyond it belongs. Otherwise
/// it may now be quoted further out, up to halfway to its neighbour.
fn range_of_doubted<Row>(
    doubt: &Doubt,
    between: &Range<usize>,
    held: &[Sighting<Row>],
    fresh: &[Sighting<Row>],
) -> Range<usize> {
    let doubted = || held.iter().filter(|old| is_about(doubt, old));
    let is_found = |old: &Sighting<Row>| is_listed_in(fresh, old);
    let mut range = doubt.piece.core.clone();
    if !doubted().next().is_some_and(is_found) {
        range.start = range.start.midpoint(between.start);
    }
    if !doubted().next_back().is_some_and(is_found) {
        range.end = range.end.midpoint(between.end);
    }
    range
}

/// Keeps one row for each `fresh` row, of all those that `doubt` is about.
fn keep_one_of_each<Row>(
    doubt: &Doubt,
    held: &mut Vec<Sighting<Row>>,
    fresh: Vec<Sighting<Row>>,
    text: &str,
) {
    let mut doubted: Vec<_> = held.extract_if(.., |old| is_about(doubt, old)).collect();
    let mut kept = Vec::new();
    for row in fresh {
        // A first sighting is better if it says as much, since it may also have seen a heading.
        let is_as_full = |old: &Sighting<Row>| {
            is_repeated(old, &row)
                || share_place(old, &row)
                    && !old.is_suspect(text)
                    && old.entry.fill().values >= row.entry.fill().values
        };
        match doubted.iter().position(is_as_full) {
            Some(index) => kept.push(doubted.remove(index)),
            // The answer to another doubt may have added the row already.
            None if is_listed(held, &row) => {}
            None => kept.push(row),
        }
    }
    if let Some(last) = kept.iter_mut().max_by_key(|row| row.position) {
        doubted
            .iter()
            .for_each(|dropped| stand_in_for(last, dropped));
    }
    held.extend(kept.into_iter().map(|row| Sighting {
        is_doubted: true,
        ..confirmed(row)
    }));
}
