//! A text in the form in which it is compared, with the way back to its original bytes.

use std::ops::Range;

use super::characters::plain;

/// What stood in the gap before a byte of folded text. It is a set of the flags below.
pub(super) type Gap = u16;

pub(super) const SPACED: Gap = 1;
/// The space is too wide to group digits: it is a tab, a line break or several spaces.
pub(super) const WIDE: Gap = 1 << 1;
pub(super) const NEW_LINE: Gap = 1 << 2;
/// The space is a thin or no-break one, which between digits always groups them.
pub(super) const BINDING: Gap = 1 << 3;
/// A hyphen or a dash that is not a sign.
pub(super) const DASH: Gap = 1 << 4;
/// A hyphen at a line's end, which may or may not belong to the word.
pub(super) const HYPHENATED: Gap = 1 << 5;
/// The dash is the minus sign of the number before it, as in `1.250,00-`.
pub(super) const TRAILING_MINUS: Gap = 1 << 6;
/// The gap lies inside a grapheme or a name such as `snake_case`, so no match begins or ends here.
pub(super) const INSIDE: Gap = 1 << 7;
/// A word ends here although no space shows it, as in `Acme™`.
pub(super) const WORD_END: Gap = 1 << 8;
/// The digit after the gap is a superscript or a subscript.
pub(super) const SMALL: Gap = 1 << 9;
/// The sign after the gap was a long dash, so it may be no sign at all.
pub(super) const DOUBTFUL: Gap = 1 << 10;
/// The gap lies inside a number, however that is read, so no quote begins or ends here.
pub(super) const IN_NUMBER: Gap = 1 << 11;

#[derive(Default)]
pub(super) struct Folded {
    /// It has a space only where two words or numbers would otherwise merge, and `-` only as a sign.
    pub text: String,
    /// One entry for each byte of `text`, and one for its end.
    pub gaps: Vec<Gap>,
    pub starts: Offsets,
    pub ends: Offsets,
}

impl Folded {
    /// Whether the gap before byte `at` has any of `flags`.
    pub fn has(&self, at: usize, flags: Gap) -> bool {
        self.gaps[at] & flags != 0
    }

    /// The bytes of `original` that were folded to `range`, with the dash on either side if it is asked for.
    pub fn span(
        &self,
        original: &str,
        range: Range<usize>,
        dash_before: bool,
        dash_after: bool,
    ) -> Span {
        let is_dash = |character| plain(character) == '-';
        let mut start = self.starts.original(range.start);
        let mut end = self.ends.original(range.end);
        // Dashes are not in the folded text, so a quote's outer dash has to be found in the
        // original.
        if dash_before && let Some((dash, found)) = original[..start].rmatch_indices(is_dash).next()
        {
            start = original[..dash + found.len()]
                .trim_end_matches(is_dash)
                .len();
        }
        if dash_after && let Some(dash) = original[end..].find(is_dash) {
            end = original.len() - original[end + dash..].trim_start_matches(is_dash).len();
        }
        Span {
            start: start as u32,
            end: end as u32,
        }
    }
}

/// A range of bytes in half the memory of a `Range<usize>`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Maps folded offsets to original ones. It stores a pair only where their difference changes.
#[derive(Default)]
pub(super) struct Offsets(Vec<(u32, u32)>);

impl Offsets {
    pub fn record(&mut self, folded: usize, original: usize) {
        if Self::counted_from(self.0.last(), folded) != original {
            self.0.push((folded as u32, original as u32));
        }
    }

    fn original(&self, folded: usize) -> usize {
        let earlier = self.0.partition_point(|pair| pair.0 as usize <= folded);
        Self::counted_from(self.0[..earlier].last(), folded)
    }

    fn counted_from(pair: Option<&(u32, u32)>, folded: usize) -> usize {
        pair.map_or(folded, |pair| folded - pair.0 as usize + pair.1 as usize)
    }
}
