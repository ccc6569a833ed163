//! Where a long text may be cut into pieces.

use super::characters::{self, Category, category, is_attached, is_flag_half, is_invisible, plain};
use super::{address, fold, numbers};

/// How many characters on either side of a cut are looked at.
const REACH: usize = 48;

/// Whether a piece of `text` may begin or end at byte `at` without splitting a word, a number (with its sign and
/// groups), an address, a grapheme or a hyphenated line end.
pub(crate) fn is_safe_cut(text: &str, at: usize) -> bool {
    let Some((before, after)) = text.split_at_checked(at) else {
        return false;
    };
    let (Some(last), Some(next)) = (before.chars().next_back(), after.chars().next()) else {
        return true;
    };
    // Flags are pairs of letters, so an odd number before the cut leaves one half alone.
    let flag_halves = before
        .chars()
        .rev()
        .take(REACH)
        .take_while(|&character| is_flag_half(character))
        .count();
    let splits_flag = is_flag_half(next) && flag_halves % 2 == 1;
    if is_attached(next)
        || last == '\u{200D}'
        || next == '\u{200D}'
        || splits_flag
        || (last, next) == ('\r', '\n')
    {
        return false;
    }
    let left = Side::new(before.chars().rev());
    let right = Side::new(after.chars());
    // Only a hyphenated word goes on across a line break.
    if left.has_line_break || right.has_line_break {
        let is_hyphenated = left
            .characters
            .first()
            .is_some_and(|&character| characters::is_hyphen(character));
        return !(is_hyphenated
            && left.category(1) == Category::Letter
            && right.category(0) == Category::Letter);
    }
    let splits_word = left.spaces + right.spaces == 0 && joins(&left, &right);
    !splits_word && !address::is_inside_address(text, at) && !is_inside_number(text, at)
}

/// Whether byte `at` lies inside a number such as `1 250`, `12 3/4`, `-$ 5` or `6 × 10²³`. The text
/// around it is read just as it is when a value is looked up.
fn is_inside_number(text: &str, at: usize) -> bool {
    let start = text.floor_char_boundary(at.saturating_sub(REACH));
    let near = &text[start..text.ceil_char_boundary(at + REACH)];
    if !near.contains(char::is_numeric) {
        return false;
    }
    let folded = fold::fold(near);
    numbers::extents(&folded).any(|extent| {
        let span = folded.span(near, extent, false, false).range();
        start + span.start < at && at < start + span.end
    })
}

/// What stands on one side of a cut, from near to far.
struct Side {
    spaces: usize,
    has_line_break: bool,
    /// The first few characters beyond the spaces.
    characters: Vec<char>,
}

impl Side {
    fn new(characters: impl Iterator<Item = char>) -> Self {
        let mut visible = characters
            .take(REACH)
            .filter(|&c| c == '\u{AD}' || !is_invisible(c))
            .peekable();
        let mut side = Self {
            spaces: 0,
            has_line_break: false,
            characters: Vec::new(),
        };
        while let Some(space) = visible.next_if(|&character| characters::is_space(character)) {
            side.spaces += 1;
            side.has_line_break |= characters::is_line_break(space);
        }
        side.characters.extend(visible.take(6));
        side
    }

    fn get(&self, index: usize) -> char {
        self.characters
            .get(index)
            .map_or(' ', |&character| plain(character))
    }

    fn category(&self, index: usize) -> Category {
        category(self.get(index))
    }
}

/// Whether the two sides, with no space between them, may be one word or number.
fn joins(left: &Side, right: &Side) -> bool {
    // These can stand inside a word or a number, or be its sign: `can't`, `1,250`, `-$5`, `(5.00)`.
    let is_joint = |c: char| "-.,'_*`/^+()\u{AD}".contains(c) || characters::is_currency_sign(c);
    let is_part = |c: char| characters::is_in_word(c) || is_joint(c);
    if left.category(0) == Category::Unspaced || right.category(0) == Category::Unspaced {
        // Whether the dash in `3月-5月` is a sign depends on what stands before it.
        return right.get(0) == '-' || characters::are_one_numeral(left.get(0), right.get(0));
    }
    // A comma ends a word, and ends a number unless digits stand on both sides.
    let ends_in_comma = left.get(0) == ','
        && (left.category(1) != Category::Digit || right.category(0) != Category::Digit);
    !ends_in_comma && is_part(left.get(0)) && is_part(right.get(0))
}
