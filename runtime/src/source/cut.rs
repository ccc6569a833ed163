//! Where a long text may be cut into pieces.

use super::characters::{self, Category, is_attached, is_flag_half, is_invisible, kind, plain};

/// How many characters on either side of a cut are looked at.
const REACH: usize = 48;

/// Whether a piece of `text` may begin or end at byte `at` without splitting a word, a number (with its sign and
/// groups), a grapheme or a hyphenated line end.
pub(crate) fn is_safe_cut(text: &str, at: usize) -> bool {
    let Some((before, after)) = text.split_at_checked(at) else {
        return false;
    };
    let (Some(last), Some(next)) = (before.chars().next_back(), after.chars().next()) else {
        return true;
    };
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
    if left.has_line_break || right.has_line_break {
        let is_hyphenated = left
            .characters
            .first()
            .is_some_and(|&character| characters::is_hyphen(character));
        return !(is_hyphenated
            && left.kind(1) == Category::Letter
            && right.kind(0) == Category::Letter);
    }
    match left.spaces + right.spaces {
        0 => !joins(&left, &right),
        1 => !is_within_amount(&left, &right),
        _ => true,
    }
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

    fn kind(&self, index: usize) -> Category {
        kind(self.get(index))
    }

    fn digits(&self) -> usize {
        (0..)
            .take_while(|&index| self.kind(index) == Category::Digit)
            .count()
    }
}

/// Whether the two sides, with no space between them, may be one word or number.
fn joins(left: &Side, right: &Side) -> bool {
    // These can stand inside a word or a number, or be its sign: `can't`, `1,250`, `-$5`, `(5.00)`.
    let is_joint = |c: char| "-.,'_*`/^+()\u{AD}".contains(c) || characters::is_currency_sign(c);
    let is_part = |c: char| characters::is_in_word(c) || is_joint(c);
    if left.kind(0) == Category::Unspaced || right.kind(0) == Category::Unspaced {
        // Whether the dash in `3月-5月` is a sign depends on what stands before it.
        return right.get(0) == '-' || characters::are_one_numeral(left.get(0), right.get(0));
    }
    // A comma ends a word, and ends a number unless digits stand on both sides.
    let ends_in_comma =
        left.get(0) == ',' && (left.kind(1) != Category::Digit || right.kind(0) != Category::Digit);
    !ends_in_comma && is_part(left.get(0)) && is_part(right.get(0))
}

/// Whether a single space between the two sides may lie inside `1 250`, `1 1/2`, `− 5` or `-$ 5`.
fn is_within_amount(left: &Side, right: &Side) -> bool {
    let is_fraction =
        characters::form(right.get(0)) == characters::Form::Fraction || right.get(1) == '/';
    if left.digits() > 0 {
        return left.digits() <= 3 && right.digits() == 3 || is_fraction;
    }
    let nearest: String = (0..6).rev().map(|index| left.get(index)).collect();
    let is_signed =
        characters::before_currency(&nearest).is_some_and(|rest| rest.ends_with(['-', '(']));
    right.digits() > 0 && (is_signed || left.characters.first() == Some(&'−'))
}
