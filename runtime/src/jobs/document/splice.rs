//! Joins two lists of rows by their content, at a border where the spans are guesses.
//!
//! The rows in the overlap are the last ones of the earlier list and the first ones of the later
//! list. So all that has to be found is how many they are.

use std::ops::Range;

use super::cut::Piece;
use super::guess::keep_order;
use super::pairing::confirm;
use super::reread::share_place;
use super::sighting::{Sighting, covering, overlaps};

/// If both lists have this many rows in common, a reading that finds none of them is not believed.
const TELLING_RUN: usize = 3;

/// How the rows of the next piece are added to those that are held.
pub(super) enum Plan {
    /// The spans can be trusted to show which rows are the same.
    ByPlace,
    /// This many rows end the earlier list and begin the later one.
    Splice(usize),
    /// An earlier piece saw all the text of the next one, and listed the same rows.
    NothingNew,
    /// It is not known which rows are the same, but they are among this many first rows of the later list.
    Unknown(usize),
}

/// The two lists at a border, in the document's order and without withdrawn rows.
pub(super) struct Seam<'a, Row> {
    earlier: Vec<&'a Sighting<Row>>,
    later: Vec<&'a Sighting<Row>>,
    /// The text that both lists cover.
    overlap: Range<usize>,
    /// The earlier list covers text beyond the later one, as it may when a piece has been halved.
    is_enclosed: bool,
    text: &'a str,
}

impl<'a, Row> Seam<'a, Row> {
    /// The `held` rows cover the text up to byte `seen_to`, and the `seen` ones are those of `piece`.
    pub fn new(
        held: &'a [Sighting<Row>],
        seen_to: usize,
        seen: &'a [Sighting<Row>],
        piece: &Piece,
        text: &'a str,
    ) -> Self {
        let listed =
            |rows: &'a [Sighting<Row>]| rows.iter().filter(|row| !row.entry.is_withdrawn).collect();
        Self {
            earlier: listed(held),
            later: listed(seen),
            overlap: piece.window.start..seen_to.min(piece.window.end),
            is_enclosed: seen_to > piece.window.end,
            text,
        }
    }

    /// The piece that shows the overlap alone.
    pub fn piece(&self) -> Piece {
        Piece {
            core: self.overlap.clone(),
            window: self.overlap.clone(),
        }
    }

    /// The plan that the two lists give, or `None` if the overlap has to be read again.
    pub fn plan(&self) -> Option<Plan> {
        let (olds, news) = (self.near(&self.earlier), self.near(&self.later));
        let has_guess =
            olds.iter().chain(&news).any(|row| row.is_guess) || has_loose_twins(&olds, &news);
        if !has_guess || olds.is_empty() || news.is_empty() || self.skips_identical_lines() {
            return Some(Plan::ByPlace);
        }
        if self.is_enclosed {
            let is_repeat = |run: &[&Sighting<Row>]| self.are_alike(run, &self.later);
            return Some(
                match self.earlier.windows(self.later.len()).any(is_repeat) {
                    true => Plan::NothingNew,
                    false => self.plan_after_disagreement(),
                },
            );
        }
        // Equal content alone may be chance: "a b a" and "a b a c" may have 0, 1 or 3 rows in common.
        // One row that both lists have at the same sure place decides it.
        let is_proved = |&count: &usize| {
            let (tail, head) = self.ends(count);
            self.agree(tail, head) && tail.iter().zip(head).any(|(old, new)| is_pinned(old, new))
        };
        (1..=self.most()).find(is_proved).map(Plan::Splice)
    }

    /// The plan once the overlap alone has been read, and has given the `fresh` rows.
    pub fn plan_with(&self, fresh: &[Sighting<Row>]) -> Plan {
        let (fresh, count) = (Vec::from_iter(fresh), fresh.len());
        if count > self.most() {
            return self.plan_after_disagreement();
        }
        let (tail, head) = self.ends(count);
        let is_equal_run = |count| {
            let (tail, head) = self.ends(count);
            let mut pairs = tail.iter().zip(head);
            pairs.all(|(old, new)| old.entry.canonical == new.entry.canonical)
        };
        // The new reading may have left rows out. That shows if the lists match better with more rows.
        let mut longer = count + 1..=self.most().min(self.most_that_fit());
        let is_short = match count {
            0 => longer.any(|more| more >= TELLING_RUN && is_equal_run(more)),
            _ => !is_equal_run(count) && longer.any(is_equal_run),
        };
        match !is_short && self.agree(tail, &fresh) && self.agree(&fresh, head) {
            true => Plan::Splice(count),
            false => self.plan_after_disagreement(),
        }
    }

    /// A guess can double or lose a row only if the other list has a row with the same words.
    fn plan_after_disagreement(&self) -> Plan {
        let (olds, news) = (self.near(&self.earlier), self.near(&self.later));
        let are_rivals = |old: &Sighting<Row>, new: &Sighting<Row>| {
            (old.is_guess || new.is_guess)
                && (old.words(self.text) == new.words(self.text)
                    || old.entry.canonical == new.entry.canonical
                    || share_place(old, new))
        };
        let has_rival = |old: &&Sighting<Row>| news.iter().any(|new| are_rivals(old, new));
        match olds.iter().any(has_rival) || has_loose_twins(&olds, &news) {
            true => Plan::Unknown(self.most_that_fit()),
            false => Plan::ByPlace,
        }
    }

    /// How many of the later list's first rows can lie in the overlap, judged by their words.
    pub fn most_that_fit(&self) -> usize {
        let mut rest = self.text.get(self.overlap.clone()).unwrap_or_default();
        let fits = |row: &&&Sighting<Row>| {
            let words = row.words(self.text).unwrap_or_default();
            let found = rest.split_once(words).map(|(_, after)| rest = after);
            found.is_some()
        };
        self.later.iter().take_while(fits).count()
    }

    /// The `rows` that may lie in the overlap.
    fn near(&self, rows: &[&'a Sighting<Row>]) -> Vec<&'a Sighting<Row>> {
        let is_near = |row: &&Sighting<Row>| match &row.anchor {
            Some(anchor) if !row.is_guess => overlaps(anchor, &self.overlap),
            _ => row.may_lie_in(self.overlap.clone(), self.text),
        };
        rows.iter().copied().filter(is_near).collect()
    }

    /// Whether the model lists only a few of many identical lines. Then no reply shows which it
    /// meant, and joining the lists would only lose rows.
    fn skips_identical_lines(&self) -> bool {
        let first = self.later[0];
        let Some(words) = first.words(self.text) else {
            return false;
        };
        let lines = self.text[first.piece.window.clone()].lines();
        let lines: Vec<_> = lines.filter(|line| line.contains(words)).collect();
        // Each edge of the piece may have cut one line, which the model rightly leaves out.
        lines.len() > self.later.len() + 2 && lines.iter().all(|line| *line == lines[0])
    }

    fn most(&self) -> usize {
        self.earlier.len().min(self.later.len())
    }

    /// The last `count` rows of the earlier list, and the first `count` of the later one.
    fn ends(&self, count: usize) -> (&[&'a Sighting<Row>], &[&'a Sighting<Row>]) {
        let start = self.earlier.len() - count;
        (&self.earlier[start..], &self.later[..count])
    }

    /// Whether two runs of equal length are the same rows. The edges of the overlap may have cut
    /// the first row of `later` and the last row of `earlier`.
    fn agree(&self, earlier: &[&Sighting<Row>], later: &[&Sighting<Row>]) -> bool {
        let mut pairs = earlier.iter().zip(later).enumerate();
        pairs.all(|(index, (old, new))| {
            self.is_alike(old, new)
                || index == 0 && self.quotes_part_of(new, old)
                || index + 1 == later.len() && self.quotes_part_of(old, new)
        })
    }

    fn are_alike(&self, earlier: &[&Sighting<Row>], later: &[&Sighting<Row>]) -> bool {
        let mut pairs = earlier.iter().zip(later);
        pairs.all(|(old, new)| self.is_alike(old, new))
    }

    /// Values that are not tied to the text may differ, and a faulty row may stand for any row.
    fn is_alike(&self, old: &Sighting<Row>, new: &Sighting<Row>) -> bool {
        old.entry.canonical == new.entry.canonical
            || !(old.is_valid() && new.is_valid())
            || is_pinned(old, new)
            || old.quotes(self.text).eq(new.quotes(self.text))
    }

    fn quotes_part_of(&self, part: &Sighting<Row>, whole: &Sighting<Row>) -> bool {
        let is_in_whole = |quote| whole.quotes(self.text).any(|it| it.contains(quote));
        part.anchor.is_some() && part.quotes(self.text).all(is_in_whole)
    }
}

/// Whether both rows are known to be at one place.
fn is_pinned<Row>(old: &Sighting<Row>, new: &Sighting<Row>) -> bool {
    let anchors = old.anchor.as_ref().zip(new.anchor.as_ref());
    !(old.is_guess || new.is_guess)
        && anchors.is_some_and(|(ours, theirs)| overlaps(ours, theirs))
        && share_place(old, new)
}

/// Whether each list has an equal row that no sure place pairs with another, and one of the two
/// has a chosen span. One piece may be sure of a row's name only, and the other of its sum only.
fn has_loose_twins<Row>(olds: &[&Sighting<Row>], news: &[&Sighting<Row>]) -> bool {
    let is_loose = |row: &Sighting<Row>, others: &[&Sighting<Row>]| {
        !others.iter().any(|other| is_pinned(row, other))
    };
    let has_choice = |row: &Sighting<Row>| row.field_spans.iter().any(|field| field.is_ambiguous);
    olds.iter().filter(|old| is_loose(old, news)).any(|old| {
        news.iter().any(|new| {
            old.entry.canonical == new.entry.canonical
                && (has_choice(old) || has_choice(new))
                && is_loose(new, olds)
        })
    })
}

/// Appends `seen` to `held`, with one row for each of the `count` that both have. It says
/// whether the lists had any of those with the same values.
pub(super) fn splice<Row>(
    held: &mut Vec<Sighting<Row>>,
    seen: Vec<Sighting<Row>>,
    count: usize,
) -> bool {
    let mut has_equal_pair = false;
    let is_withdrawn = |row: &mut Sighting<Row>| row.entry.is_withdrawn;
    let (mut withdrawn, mut seen) = (Vec::from_iter(held.extract_if(.., is_withdrawn)), seen);
    withdrawn.extend(seen.extract_if(.., is_withdrawn));
    let (tail, mut seen) = (held.split_off(held.len() - count), seen.into_iter());
    for (index, (mut old, mut new)) in tail.into_iter().zip(&mut seen).enumerate() {
        confirm(&mut old, &mut new);
        let is_equal = old.entry.canonical == new.entry.canonical;
        has_equal_pair |= is_equal;
        let overlap = new.piece.window.start..old.piece.window.end;
        // Of equal rows, the better placed one stays. Of others, the fuller one does.
        let rank = |row: &Sighting<Row>| match is_equal {
            true => (
                row.is_valid(),
                usize::from(!row.is_guess) + usize::from(overlaps(&row.extent(), &overlap)),
            ),
            false => (row.is_valid(), row.entry.fill().values),
        };
        // The later piece saw more around the rows in the second half of the overlap.
        let is_late = match count {
            1 => new.is_owned(),
            _ => 2 * index >= count,
        };
        let takes_new = (rank(&new), is_late) > (rank(&old), !is_late);
        held.push(if takes_new { new } else { old });
    }
    held.extend(seen);
    keep_order(held);
    held.extend(withdrawn);
    held.sort_by_key(|row| row.position);
    has_equal_pair
}

/// Removes the first `count` rows that are not withdrawn, and returns `span` widened to cover them.
pub(super) fn drop_first<Row>(
    seen: &mut Vec<Sighting<Row>>,
    count: usize,
    span: Range<usize>,
) -> Range<usize> {
    let dropped = seen.extract_if(.., |row| !row.entry.is_withdrawn);
    let extents = dropped.take(count).map(|row| row.extent());
    extents.fold(span, covering)
}
