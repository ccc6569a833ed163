//! Finds what the two pieces at a border have left in doubt, and picks the stretch to read again.
//!
//! Most borders leave no doubt: both pieces list the same rows in the overlap, so each saw where
//! its own last row ends.

use std::ops::Range;

use super::cut::{Piece, first_byte, has_line_end, has_paragraph_end, sentence_end};
use super::sighting::{Sighting, covering, has_cut_start, intersection, overlaps};

/// The least text that is shown on either side of a doubted row, however small the overlap is.
const LEAST_MARGIN: usize = 16;
/// Two occurrences of a row's words count as alike if this many bytes around them are equal too.
const CONTEXT_BYTES: usize = 6;

/// A stretch that has to be read again before the rows in it are given out.
#[derive(Clone)]
pub(super) struct Doubt {
    /// Its core holds the rows that are in doubt.
    pub piece: Piece,
    /// What both of the neighbouring pieces saw.
    pub overlap: Range<usize>,
    pub question: Question,
}

impl Doubt {
    /// The same doubt, with all the text in view that its rows can cover. It is `None` if that text
    /// is in view already.
    pub fn widened(&self, text: &str) -> Option<Self> {
        let (Question::IsWhole { room: all }
        | Question::HowMany { between: all, .. }
        | Question::IsUnlisted { both: all, .. }) = &self.question
        else {
            return None;
        };
        let mut wider = self.clone();
        let all = text.floor_char_boundary(all.start.max(first_byte(text)))
            ..text.ceil_char_boundary(all.end.min(text.len()));
        wider.piece.window = covering(self.piece.window.clone(), all);
        (wider.piece.window != self.piece.window).then_some(wider)
    }
}

#[derive(Clone)]
pub(super) enum Question {
    /// Does a row go on beyond what its piece saw? It can reach no further than its `room`.
    IsWhole { room: Range<usize> },
    /// The pieces list different rows at the border. Are those the same rows, quoted in other
    /// ways, or fragments? There are at least as many as the `least` that one piece listed away from
    /// its edge. They lie `between` the rows that are not in doubt.
    HowMany { least: usize, between: Range<usize> },
    /// Does a row run through the overlap that neither piece listed? It would lie in the `gap` between
    /// the rows that they did list, and within the text that `both` pieces cover.
    IsUnlisted {
        gap: Range<usize>,
        both: Range<usize>,
    },
    /// Both pieces list this row, and its words do not show where. It is one row if it lies in the
    /// overlap, where `paired` equal rows are already known to lie.
    IsInOverlap { canonical: String, paired: usize },
    /// The spans at the border are guesses. Which rows lie in the overlap, and so are in both lists?
    WhichAreShared,
}

/// Two neighbouring pieces, whose rows have just been paired.
pub(super) struct Border<'a> {
    pub text: &'a str,
    pub earlier: &'a Piece,
    pub later: &'a Piece,
    /// The canonical JSON of each row that both pieces listed. It is `None` if the lists were joined
    /// by their content, which has settled which equal rows are one.
    pub paired: Option<Vec<String>>,
    /// Where the last row ends that has been given out.
    pub released_to: usize,
}

impl Border<'_> {
    /// The doubts about `rows`, which are in the document's order. It marks the rows in doubt.
    pub fn doubts<Row>(&self, rows: &mut [Sighting<Row>]) -> Vec<Doubt> {
        // A faulty row is an error in any case, so only the valid ones can make a wrong result.
        let mut valid: Vec<_> = rows
            .iter_mut()
            .filter(|row| row.is_valid())
            // A row at the far edge of the later piece is a matter for the next border.
            .filter(|row| {
                !row.is_suspect(self.text) || overlaps(&row.own_extent(), &self.overlap())
            })
            .collect();
        let mut doubts = self.about_equal_rows(&mut valid);
        valid.retain(|row| row.anchor.is_some());
        doubts.extend(self.about_different_rows(&mut valid));
        doubts.extend(self.about_fragments(&mut valid));
        doubts.extend(self.about_unlisted_row(&valid));
        // The doubts above also settle whether a suspect row is whole.
        valid.retain(|row| !row.is_suspect(self.text));
        doubts.extend(self.about_last_row(&mut valid));
        doubts.extend(self.about_first_row(&mut valid));
        doubts
    }

    /// In "Ask Ada. [..] Ada is paid. [..] Thank Ada.", the overlap holds the one row. The earlier
    /// piece may have put it on the first "Ada", and the later piece on the last.
    fn about_equal_rows<Row>(&self, rows: &mut [&mut Sighting<Row>]) -> Vec<Doubt> {
        let Some(paired) = &self.paired else {
            return Vec::new();
        };
        let mut candidates: Vec<_> = rows
            .iter_mut()
            .filter(|row| !row.is_confirmed && self.may_be_misplaced(row))
            .collect();
        candidates.sort_by(|first, second| first.entry.canonical.cmp(&second.entry.canonical));
        let mut doubts = Vec::new();
        for equal in candidates.chunk_by_mut(|a, b| a.entry.canonical == b.entry.canonical) {
            let canonical = equal[0].entry.canonical.clone();
            let paired = paired.iter().filter(|it| **it == canonical).count();
            // If the paired rows account for every occurrence in the overlap, these rows lie
            // elsewhere.
            let has_free_place = equal[0].anchor.clone().is_none_or(|anchor| {
                self.text[self.overlap()]
                    .matches(&self.text[anchor])
                    .count()
                    > paired
            });
            let from_later = equal.iter().filter(|row| self.is_later(row)).count();
            if has_free_place && 0 < from_later && from_later < equal.len() {
                equal.iter_mut().for_each(|row| row.is_doubted = true);
                doubts.push(Doubt {
                    piece: Piece {
                        core: self.overlap(),
                        window: self.overlap(),
                    },
                    overlap: self.overlap(),
                    question: Question::IsInOverlap { canonical, paired },
                });
            }
        }
        doubts
    }

    /// Whether `row` could lie in the overlap, wherever it was put.
    fn may_be_misplaced<Row>(&self, row: &Sighting<Row>) -> bool {
        let (text, overlap) = (self.text, self.overlap());
        // In a run of identical lines, the line outside the overlap is as much a row as those in it.
        let is_like_overlap = |anchor: &Range<usize>| {
            let start = text.floor_char_boundary(anchor.start.saturating_sub(CONTEXT_BYTES));
            let end = text.ceil_char_boundary(anchor.end + CONTEXT_BYTES);
            !overlaps(anchor, &overlap) && text[overlap.clone()].contains(&text[start..end])
        };
        row.may_lie_in(overlap.clone(), text) && !row.anchor.as_ref().is_some_and(is_like_overlap)
    }

    /// In "Rent is due. Pay it to Ada.", one piece may quote the first sentence and the other piece
    /// the second. Then each lists a row that the other saw and does not list.
    fn about_different_rows<Row>(&self, rows: &mut [&mut Sighting<Row>]) -> Option<Doubt> {
        let overlap = self.overlap();
        let is_unpaired = |row: &Sighting<Row>| !row.is_confirmed && row.is_certain;
        let is_disputed =
            |row: &Sighting<Row>| is_unpaired(row) && overlaps(&row.own_extent(), &overlap);
        let before = rows.partition_point(|row| row.position < self.later.core.start);
        let mut disputed = match rows.iter().position(|row| is_disputed(row)) {
            Some(first) => first..rows.iter().rposition(|row| is_disputed(row))? + 1,
            // A line that runs through the whole overlap may be one row, quoted on both sides.
            None if !has_line_end(self.text, overlap.start.saturating_sub(1)..overlap.end) => {
                before..before
            }
            None => return None,
        };
        // A long row may also have been quoted outside the overlap, by the piece that saw that part.
        let is_from = |index: usize, is_later: bool| {
            rows.get(index)
                .is_some_and(|row| is_unpaired(row) && self.is_later(row) == is_later)
        };
        let takes_previous = disputed.start > 0
            && is_from(disputed.start - 1, false)
            // A new reading stays within these two pieces, so it may cut a row of a piece before them.
            && rows[disputed.start - 1].piece.core == self.earlier.core
            && is_from(disputed.start, true);
        let takes_next =
            disputed.end > 0 && is_from(disputed.end - 1, false) && is_from(disputed.end, true);
        let extent_of = |range: Range<usize>| {
            rows[range]
                .iter()
                .map(|row| row.own_extent())
                .reduce(covering)
        };
        let wider =
            disputed.start - usize::from(takes_previous)..disputed.end + usize::from(takes_next);
        // Quotes that no piece could show together are taken to be of different rows.
        if extent_of(wider.clone())?.len() + 2 * LEAST_MARGIN <= self.width() {
            disputed = wider;
        }

        let unpaired = || rows[disputed.clone()].iter().filter(|row| is_unpaired(row));
        let from_later = unpaired().filter(|row| self.is_later(row)).count();
        let from_earlier = unpaired().count() - from_later;
        if from_earlier == 0 || from_later == 0 {
            return None;
        }
        // Rows that did pair off may stand among the disputed ones, and the new reply lists them
        // too.
        let paired = disputed.len() - from_earlier - from_later;
        let sure_of = |is_later: bool| {
            unpaired()
                .filter(|row| self.is_later(row) == is_later && !row.is_suspect(self.text))
                .count()
        };
        let least = paired + sure_of(false).max(sure_of(true));
        let core = extent_of(disputed.clone())?;
        // The rows on either side stay out of sight, so that the reply does not list them.
        let between = covering(self.room_of(rows, disputed.clone()), core.clone());
        let margin = self
            .margin()
            .min(self.width().saturating_sub(core.len()) / 2)
            .max(LEAST_MARGIN);
        let most = intersection(
            &(core.start.saturating_sub(margin)..core.end + margin),
            &between,
        );
        rows[disputed]
            .iter_mut()
            .for_each(|row| row.is_doubted = true);
        Some(Doubt {
            piece: Piece::around(self.text, core, most, self.margin()),
            overlap,
            question: Question::HowMany { least, between },
        })
    }

    /// If a piece begins with "Ada, who is owed [..] 5 pounds.", its row for Ada may be the rest of an
    /// earlier row. It may also be a row of its own, whose end the other piece did not see.
    fn about_fragments<Row>(&self, rows: &mut [&mut Sighting<Row>]) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        for index in 0..rows.len() {
            if rows[index].is_doubted || !rows[index].is_suspect(self.text) {
                continue;
            }
            rows[index].is_doubted = true;
            let core = rows[index].own_extent();
            let most = self.with_room_for_row(&core);
            // A whole row lies within its own piece, so the other piece's text is needed only nearby.
            let seen = covering(rows[index].piece.window.clone(), core.clone());
            let piece = Piece::around(self.text, core.clone(), most, self.margin() / 2);
            let room = intersection(
                &self.room_of(rows, index..index + 1),
                &covering(seen, piece.window.clone()),
            );
            doubts.push(Doubt {
                piece,
                overlap: self.overlap(),
                question: Question::HowMany {
                    least: 0,
                    between: covering(room, core),
                },
            });
        }
        doubts
    }

    /// The part of [`Self::between`] that the two pieces cover.
    fn room_of<Row>(&self, rows: &[&mut Sighting<Row>], range: Range<usize>) -> Range<usize> {
        intersection(&self.between(rows, range), &self.both())
    }

    /// The bytes between the rows on either side of `rows[range]`.
    fn between<Row>(&self, rows: &[&mut Sighting<Row>], range: Range<usize>) -> Range<usize> {
        let previous_end = rows[..range.start]
            .last()
            .map_or(self.released_to, |row| row.own_extent().end);
        let next_start = rows
            .get(range.end)
            .map_or(usize::MAX, |row| row.own_extent().start);
        previous_end..next_start
    }

    /// The earlier piece's last row is read again from its start, up to the next row.
    fn about_last_row<Row>(&self, rows: &mut [&mut Sighting<Row>]) -> Option<Doubt> {
        let index = rows
            .iter()
            .rposition(|row| row.is_last && !self.is_later(row))?;
        let (core, edge) = (rows[index].own_extent(), self.earlier.window.end);
        if edge == self.text.len() || !may_go_on(rows[index], core.end..edge, self.text) {
            return None;
        }
        let mut most = self.with_room_for_row(&core);
        let next = rows
            .get(index + 1)
            .map(|row| self.with_room_for_row(&row.own_extent()).end);
        most.end = most
            .end
            .max(next.unwrap_or(usize::MAX).min(most.start + self.width()));
        // The row stands at the start of its piece, so no piece could show more after it.
        if most.end <= edge {
            return None;
        }
        rows[index].is_doubted = true;
        let room = self
            .between(rows, index..index + 1)
            .start
            .max(core.start.saturating_sub(self.width()))..core.end;
        Some(self.doubt(core, most, Question::IsWhole { room }))
    }

    /// The later piece's first row is read again from the row before it, up to its own end.
    fn about_first_row<Row>(&self, rows: &mut [&mut Sighting<Row>]) -> Option<Doubt> {
        let index = rows
            .iter()
            .position(|row| row.is_first && self.is_later(row))?;
        let (core, window) = (rows[index].own_extent(), &self.later.window);
        if !has_cut_start(window, self.text)
            || !may_go_on(rows[index], window.start..core.start, self.text)
        {
            return None;
        }
        let mut most = self.with_room_for_row(&core);
        let previous = rows[..index]
            .last()
            .map(|row| self.with_room_for_row(&row.own_extent()).start);
        most.start = most.start.min(
            previous
                .unwrap_or(0)
                .max(most.end.saturating_sub(self.width())),
        );
        if most.start >= window.start {
            return None;
        }
        rows[index].is_doubted = true;
        let room = core.start
            ..self
                .between(rows, index..index + 1)
                .end
                .min(core.end + self.width());
        Some(self.doubt(core, most, Question::IsWhole { room }))
    }

    /// A sentence that runs through the whole overlap may be a row that both pieces left out,
    /// because each saw only a part of it.
    fn about_unlisted_row<Row>(&self, rows: &[&mut Sighting<Row>]) -> Option<Doubt> {
        let overlap = self.overlap();
        if !self.splits_sentence() || rows.iter().any(|row| overlaps(&row.own_extent(), &overlap)) {
            return None;
        }
        let start = self.later.core.start.saturating_sub(self.width() / 2);
        let most = covering(start..start + self.width(), overlap.clone());
        let before = rows.partition_point(|row| row.position < overlap.start);
        let (gap, both) = (self.room_of(rows, before..before), self.both());
        Some(self.doubt(overlap, most, Question::IsUnlisted { gap, both }))
    }

    fn doubt(&self, core: Range<usize>, most: Range<usize>, question: Question) -> Doubt {
        Doubt {
            piece: Piece::around(self.text, core, most, self.margin() / 2),
            overlap: self.overlap(),
            question,
        }
    }

    /// Whether no sentence and no line ends in the overlap, or at either end of it.
    fn splits_sentence(&self) -> bool {
        let overlap = self.overlap();
        sentence_end(self.text, overlap.start.saturating_sub(1)..overlap.end).is_none()
    }

    fn is_later<Row>(&self, row: &Sighting<Row>) -> bool {
        row.piece.core == self.later.core
    }

    fn overlap(&self) -> Range<usize> {
        intersection(&self.earlier.window, &self.later.window)
    }

    fn margin(&self) -> usize {
        (self.overlap().len() / 2).max(LEAST_MARGIN)
    }

    /// A row that is as long as the overlap may lie wholly on either side of its `quotes`.
    fn with_room_for_row(&self, quotes: &Range<usize>) -> Range<usize> {
        let room = 2 * self.margin();
        quotes.start.saturating_sub(room)..quotes.end + room
    }

    fn both(&self) -> Range<usize> {
        covering(self.earlier.window.clone(), self.later.window.clone())
    }

    /// How much text the model is known to take.
    fn width(&self) -> usize {
        self.earlier.window.len().max(self.later.window.len())
    }
}

/// Whether `row` may have more parts beyond `rest`, which is the text from it to its piece's edge.
pub(super) fn may_go_on<Row>(row: &Sighting<Row>, rest: Range<usize>, text: &str) -> bool {
    let fill = row.entry.fill();
    // A value that is not tied to the text may be a guess about the part that was cut off.
    let may_have_guess =
        fill.values > row.field_spans.len() && !has_paragraph_end(text, rest.clone());
    fill.has_gaps
        || may_have_guess
        || has_no_words(rest, text)
        || row.piece.cuts_sentence_of(&row.own_extent(), text)
}

/// Whether `range` holds nothing that would show that a quote beside it ended of its own accord.
pub(super) fn has_no_words(range: Range<usize>, text: &str) -> bool {
    !text
        .get(range)
        .is_some_and(|between| between.contains(char::is_alphanumeric))
}
