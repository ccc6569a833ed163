//! Decides which sightings by two overlapping pieces are of the same row, and which of two is the better.

use std::cmp::Reverse;
use std::ops::Range;

use super::cut::sentence_end;
use super::sighting::{FieldSpan, Sighting, covering, intersection, overlaps};

/// Why two sightings are taken for one row, from the weakest reason to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[allow(clippy::enum_variant_names, reason = "each says what is the same")]
pub(super) enum Likeness {
    /// They quote different words of one sentence, and at least one of them is faulty.
    SameSentence,
    /// One has no span, and stands in its list just where the other does.
    SameGap,
    /// They are equal, and one of them was put on another occurrence of its words.
    SameWords,
    /// Their spans overlap.
    SamePlace {
        agreeing_fields: usize,
        percent_in_common: usize,
        is_equal: bool,
    },
}

/// Pairs each of the `earlier` sightings with at most one of the `later`, the most alike first.
pub(super) fn pairs<Row>(
    earlier: &[Sighting<Row>],
    later: &[Sighting<Row>],
    text: &str,
) -> Vec<(usize, usize, Likeness)> {
    let (Some(next), Some(seen_to)) = (later.first(), earlier.iter().map(|row| row.seen_to).max())
    else {
        return Vec::new();
    };
    let overlap = next.piece.window.start..seen_to;
    // Only rows that may touch the overlap can have been seen by both pieces.
    let near = |rows: &[Sighting<Row>]| -> Vec<usize> {
        (0..rows.len())
            .filter(|&index| {
                overlaps(
                    &covering(rows[index].extent(), rows[index].possible_range.clone()),
                    &overlap,
                )
            })
            .collect()
    };
    let (mut olds, mut news, mut pairs) = (near(earlier), near(later), Vec::new());
    // Nearly all rows pair off by their places, so the dearer tests are made on only a few.
    for likeness in [by_place, by_words, by_gap, by_sentence] {
        let mut candidates = Vec::new();
        for &old in &olds {
            let alike = news
                .iter()
                .filter_map(|&new| Some((old, new, likeness(&earlier[old], &later[new], text)?)));
            candidates.extend(alike);
        }
        // A row cannot be moved past one that both pieces have in the same place.
        let is_between = |old: usize, new: usize, &(paired, _, _): &(usize, usize, Likeness)| {
            earlier[paired].anchor.is_some()
                && (earlier[old].position + 1..later[new].position)
                    .contains(&earlier[paired].position)
        };
        candidates.retain(|&(old, new, likeness)| {
            likeness != Likeness::SameWords
                || earlier[old].anchor.is_none()
                || !pairs.iter().any(|pair| is_between(old, new, pair))
        });
        // Of several equal rows, those nearest the border are the ones that both pieces saw.
        candidates
            .sort_unstable_by_key(|&(old, new, likeness)| (Reverse(likeness), Reverse(old), new));
        for (old, new, likeness) in candidates {
            // A row that has been paired has left its list, so no row is paired twice.
            if let (Ok(old_place), Ok(new_place)) =
                (olds.binary_search(&old), news.binary_search(&new))
            {
                olds.remove(old_place);
                news.remove(new_place);
                pairs.push((old, new, likeness));
            }
        }
    }
    pairs
}

fn by_place<Row>(old: &Sighting<Row>, new: &Sighting<Row>, _: &str) -> Option<Likeness> {
    let (mut agreeing, mut percent_in_common, mut has_proof) = (Vec::new(), 0, false);
    for (ours, theirs) in
        same_fields(old, new).filter(|(ours, theirs)| overlaps(&ours.span, &theirs.span))
    {
        agreeing.push(&ours.field);
        let whole = covering(ours.span.clone(), theirs.span.clone());
        percent_in_common += 100 * intersection(&ours.span, &theirs.span).len() / whole.len();
        // A span identifies a row only if it is no shared heading and its words occur just once.
        has_proof |= [ours, theirs]
            .iter()
            .all(|field| !field.is_shared && !field.is_ambiguous);
    }
    agreeing.sort_unstable();
    agreeing.dedup();
    // Two rows under one heading agree in the heading and differ in the rest. A span of the row's own outweighs
    // such a difference, since a piece that cannot see the heading may give another.
    let is_same = !agreeing.is_empty()
        && (has_proof || same_fields(old, new).all(|(ours, _)| agreeing.contains(&&ours.field)));
    is_same.then(|| Likeness::SamePlace {
        agreeing_fields: agreeing.len(),
        percent_in_common,
        is_equal: old.entry.canonical == new.entry.canonical,
    })
}

fn by_words<Row>(old: &Sighting<Row>, new: &Sighting<Row>, text: &str) -> Option<Likeness> {
    // Values that are not tied to the text may differ, as long as all the quotes are the same.
    let is_equal = old.entry.canonical == new.entry.canonical
        || !old.field_spans.is_empty() && old.quotes(text).eq(new.quotes(text));
    let both_may_be = intersection(&old.possible_range, &new.possible_range);
    let overlap = seen_by_both(old, new);
    // A piece that saw only a fragment of `row` may have left it out, and then its own row is another.
    let was_seen_whole = |row: &Sighting<Row>, other: &Sighting<Row>| {
        row.must_lie_in(overlap.clone(), text)
            && row
                .anchor
                .as_ref()
                .is_none_or(|anchor| !other.piece.cuts_sentence_of(anchor, text))
    };
    // If each could also be in its own piece alone, they may well be two rows, and both are kept.
    let is_same = is_equal
        // In a run of equal rows, there is no telling which one is misplaced, and a wrong guess would lose a row.
        && !(old.has_equal_row || new.has_equal_row)
        && [old, new].iter().all(|row| row.may_lie_in(both_may_be.clone(), text))
        && (was_seen_whole(old, new) || was_seen_whole(new, old));
    is_same.then_some(Likeness::SameWords)
}

fn by_gap<Row>(old: &Sighting<Row>, new: &Sighting<Row>, _: &str) -> Option<Likeness> {
    let fills = |row: &Sighting<Row>, gap: &Sighting<Row>| {
        row.is_certain
            && gap.anchor.is_none()
            && intersection(&row.possible_range, &gap.possible_range) == row.possible_range
    };
    (fills(old, new) || fills(new, old)).then_some(Likeness::SameGap)
}

fn by_sentence<Row>(old: &Sighting<Row>, new: &Sighting<Row>, text: &str) -> Option<Likeness> {
    let both = covering(old.anchor.clone()?, new.anchor.clone()?);
    let between = intersection(&old.possible_range, &new.possible_range);
    // Both pieces must have seen both quotes, and no sentence may end between the two.
    let is_same = old.is_certain
        // Two valid rows may share a sentence, so only a new reading can show that they are one.
        && !(old.is_valid() && new.is_valid())
        && new.is_certain
        // A row that its owner found is never given up for one that only stands near it.
        && !(old.is_owned() && new.is_owned())
        && [old, new].iter().all(|row| intersection(&both, &row.piece.window) == both)
        && sentence_end(text, between.end..between.start).is_none();
    is_same.then_some(Likeness::SameSentence)
}

fn seen_by_both<Row>(old: &Sighting<Row>, new: &Sighting<Row>) -> Range<usize> {
    intersection(&(old.piece.window.start..old.seen_to), &new.piece.window)
}

fn same_fields<'a, Row>(
    old: &'a Sighting<Row>,
    new: &'a Sighting<Row>,
) -> impl Iterator<Item = (&'a FieldSpan, &'a FieldSpan)> {
    let all = old
        .field_spans
        .iter()
        .flat_map(|ours| new.field_spans.iter().map(move |theirs| (ours, theirs)));
    all.filter(|(ours, theirs)| ours.field == theirs.field)
}

/// Notes in both sightings that they are of one row, so that either can stand for it.
pub(super) fn confirm<Row>(old: &mut Sighting<Row>, new: &mut Sighting<Row>) {
    // The row is no longer one piece's word alone, so it stands even if it lies in a margin.
    old.is_confirmed = true;
    old.seen_to = new.seen_to;
    new.is_confirmed = true;
    new.is_doubted = old.is_doubted;
    // One piece saw more before the row and the other more after it. If they agree, it is whole.
    if old.entry.canonical == new.entry.canonical {
        old.is_last = false;
        new.is_first = false;
    }
}

/// Whether `new` is the better sighting of the row that both are of.
pub(super) fn is_better<Row>(
    old: &Sighting<Row>,
    new: &Sighting<Row>,
    likeness: Likeness,
    text: &str,
) -> bool {
    let whole = covering(old.extent(), new.extent());
    let rank = |row: &Sighting<Row>| {
        let clearance = row.clearance(&whole, text);
        match likeness {
            // A valid row beats a faulty one, unless it is valid only because its faulty part was cut away.
            Likeness::SamePlace { .. } => (
                row.is_valid() && clearance >= 0 && !row.may_be_cut(text),
                clearance,
            ),
            // The sighting that can only be in the overlap has the row's true place.
            Likeness::SameWords | Likeness::SameGap => (
                row.is_valid(),
                isize::from(row.must_lie_in(seen_by_both(old, new), text)),
            ),
            Likeness::SameSentence => (row.is_owned(), clearance),
        }
    };
    rank(new) > rank(old)
}

/// The bytes of a quote that runs through the whole overlap, so that each piece saw only one end of it.
pub(super) fn quote_through_overlap<Row>(
    old: &Sighting<Row>,
    new: &Sighting<Row>,
) -> Option<Range<usize>> {
    let is_split = |(ours, theirs): &(&FieldSpan, &FieldSpan)| {
        overlaps(&ours.span, &theirs.span)
            && ours.span.start < new.piece.window.start
            && theirs.span.end > old.piece.window.end
    };
    same_fields(old, new)
        .find(is_split)
        .map(|(ours, theirs)| ours.span.start..theirs.span.end)
}
