//! Folds a text, so that two spellings of the same words become the same bytes.

use super::characters::{
    self, Category, Form, after_currency, before_currency, category, is_in_word, is_invisible,
    plain,
};
use super::folded::*;
use super::grapheme;

pub(super) fn fold(text: &str) -> Folded {
    let folded = Folded {
        text: String::with_capacity(text.len()),
        gaps: Vec::with_capacity(text.len() + 1),
        ..Folded::default()
    };
    let last = LastCharacter {
        character: ' ',
        category: Category::Other,
        form: Form::Plain,
        end: 0,
        is_in_number: false,
    };
    let mut folder = Folder {
        text,
        at: 0,
        folded,
        gap: 0,
        last,
        scratch: String::new(),
    };
    while let Some(character) = text[folder.at..].chars().next() {
        folder.fold_next(character);
    }
    folder.folded.gaps.push(folder.gap & !HYPHENATED);
    folder.folded
}

struct Folder<'a> {
    text: &'a str,
    at: usize,
    folded: Folded,
    /// What has been passed over since the last folded character.
    gap: Gap,
    last: LastCharacter,
    scratch: String,
}

/// The last folded character.
struct LastCharacter {
    character: char,
    category: Category,
    form: Form,
    /// Where it ends in the original text.
    end: usize,
    /// It is a point or a comma that is part of a number if a digit follows at once.
    is_in_number: bool,
}

impl<'a> Folder<'a> {
    /// Folds what begins with `character`, and moves past it.
    fn fold_next(&mut self, character: char) {
        let width = character.len_utf8();
        match plain(character) {
            'a'..='z' | 'A'..='Z' if width == 1 => self.ascii_run(u8::is_ascii_alphabetic),
            '0'..='9' if width == 1 => self.ascii_run(u8::is_ascii_digit),
            '-' => self.dash(character),
            '.' | ',' => self.point_or_comma(character),
            '\'' | '"' => self.quotation_mark(character),
            mark @ ('*' | '_' | '`') => self.emphasis(mark),
            _ if characters::is_space(character) => self.space(character),
            _ if is_invisible(character) => {
                self.at += width;
                // A soft hyphen shows only at a line's end, where it splits a word.
                if character == '\u{AD}' && self.gap == 0 && self.is_line_end(self.at) {
                    self.gap |= HYPHENATED;
                }
            }
            _ => self.grapheme(character),
        }
    }

    /// The fast path, which takes a whole run of ASCII letters or digits.
    fn ascii_run(&mut self, belongs: impl Fn(&u8) -> bool) {
        let rest = &self.text[self.at..];
        let mut length = rest.bytes().take_while(belongs).count();
        if rest
            .as_bytes()
            .get(length)
            .is_some_and(|byte| !byte.is_ascii())
        {
            // The last one may carry an accent.
            length -= 1;
        }
        if length == 0 {
            return self.grapheme(char::from(rest.as_bytes()[0]));
        }
        let start = self.push(&rest[..length], length, Form::Plain, 0);
        self.folded.text[start..].make_ascii_lowercase();
    }

    fn grapheme(&mut self, first: char) {
        let rest = &self.text[self.at..];
        let length = grapheme::length(rest);
        let mut folded = std::mem::take(&mut self.scratch);
        grapheme::fold(&rest[..length], &mut folded);
        self.push(&folded, length, characters::form(first), INSIDE);
        self.scratch = folded;
    }

    fn space(&mut self, character: char) {
        // The width of a gap decides later whether `1 250` is one number or two cells of a table.
        self.gap |= match character {
            ' ' if self.gap & SPACED == 0 => SPACED,
            _ if characters::is_line_break(character) => SPACED | WIDE | NEW_LINE,
            '\u{A0}' | '\u{2007}' | '\u{2009}' | '\u{202F}' if self.gap & SPACED == 0 => {
                SPACED | BINDING
            }
            _ => SPACED | WIDE,
        };
        self.at += character.len_utf8();
    }

    fn dash(&mut self, first: char) {
        let length = self.run_of('-');
        let end = self.at + length;
        let is_single = length == first.len_utf8();
        let is_long = !is_single || matches!(first, '—' | '―' | '⸺' | '⸻');
        // A raised minus after a digit begins an exponent, as in `10⁻³`.
        if first == '⁻' && self.last.category == Category::Digit && self.gap == 0 {
            self.push("^-", length, Form::Plain, INSIDE);
        } else if self.may_take_sign(is_long) && self.number_follows(end, first == '−') {
            // A sign stays in the text. A long dash, as in `lost —5 points`, may be mere
            // punctuation.
            self.gap |= if is_long { DOUBTFUL } else { 0 };
            self.push("-", length, Form::Plain, INSIDE);
        } else {
            // Any other dash leaves the text, and is only noted in the gap.
            let is_attached = self.gap == 0 && !is_long;
            if is_attached && characters::is_hyphen(first) && self.is_line_end(end) {
                self.gap |= HYPHENATED;
            }
            if is_attached
                && self.last.category == Category::Digit
                && !self.ahead(end).next().is_some_and(is_in_word)
            {
                // Reading the number decides whether this flag stays.
                let is_range_or_arrow =
                    self.number_follows(end, false) || self.ahead(end).next() == Some('>');
                self.gap |= if is_range_or_arrow { 0 } else { TRAILING_MINUS };
            }
            self.gap |= DASH;
            self.at = end;
        }
    }

    /// Whether a dash here can be a sign. It cannot in `5-10`, `A-5`, `5%-10%` or `3月-5月`.
    fn may_take_sign(&self, is_long: bool) -> bool {
        let before = self.folded.text.as_str();
        if before.is_empty() || self.gap & SPACED != 0 {
            return true;
        }
        if is_long {
            return false;
        }
        if let Some(rest) = before_currency(before) {
            // `$-5` has a sign and `5$-10$` has none. In `3 $-5` the currency begins a new amount.
            return !rest.ends_with(|c: char| c.is_ascii_digit())
                || self.folded.has(rest.len(), SPACED);
        }
        let mut earlier = before.chars().rev().skip(1);
        match self.last.category {
            Category::Letter | Category::Digit => false,
            // A digit shortly before makes it a range, as in `3月-5月`.
            Category::Unspaced | Category::Hangul => {
                !earlier.take(2).any(|character| character.is_ascii_digit())
            }
            // An opening quotation mark may stand before a sign, and a closing one may not.
            Category::Other if self.last.character == '\'' => {
                self.folded.has(before.len() - 1, SPACED)
                    || !earlier.next().is_some_and(char::is_alphanumeric)
            }
            Category::Other => !")]}%‰°.!?\"".contains(self.last.character),
        }
    }

    /// Whether a number begins at `at`, perhaps with a currency before it.
    fn number_follows(&self, at: usize, may_be_spaced: bool) -> bool {
        let is_number_part =
            |c: char| c.is_numeric() || c == '.' || characters::is_currency_sign(c);
        if !self.ahead(at).take(5).any(is_number_part) {
            return false;
        }
        let ahead: String = self.ahead(at).collect();
        let is_inline_space = |c: char| c.is_whitespace() && !characters::is_line_break(c);
        let rest = if may_be_spaced {
            ahead.trim_start_matches(is_inline_space)
        } else {
            &ahead
        };
        let rest = after_currency(rest).map_or(rest, str::trim_start);
        let is_digit = |c: char| c.is_ascii_digit() || characters::form(c) == Form::Fraction;
        rest.strip_prefix('.').unwrap_or(rest).starts_with(is_digit)
    }

    fn point_or_comma(&mut self, character: char) {
        let width = character.len_utf8();
        let is_point = plain(character) == '.';
        let digits = self
            .ahead(self.at + width)
            .take_while(char::is_ascii_digit)
            .count();
        let follows_digit =
            self.last.category == Category::Digit && self.last.form == Form::Plain && self.gap == 0;
        let follows_word = self.gap == 0
            && (self.last.category != Category::Other || ".)]!?".contains(self.last.character));
        // The point of `.5` begins a number, and the point of `No.5` does not.
        let is_leading = is_point && digits > 0 && !follows_word;
        if is_leading {
            self.separate(Category::Digit, Form::Plain);
        }
        self.push(if is_point { "." } else { "," }, width, Form::Plain, INSIDE);
        self.last.is_in_number = is_leading || follows_digit;
        // The comma of Chinese and Japanese brings its own space, except between the groups of a number.
        if character == '，' && !(follows_digit && digits == 3) {
            self.gap = SPACED;
        }
    }

    fn quotation_mark(&mut self, character: char) {
        let mut length = character.len_utf8();
        let mut is_double = plain(character) == '"';
        // Two single marks are a common way to type a double one.
        if matches!(character, '\'' | '′') && self.text[self.at + length..].starts_with(character)
        {
            length *= 2;
            is_double = true;
        }
        // After a digit the two kinds differ: 5' is feet, and 5" is inches.
        let is_inches = is_double && self.last.category == Category::Digit && self.gap == 0;
        self.gap |= if is_double { WORD_END } else { 0 };
        self.push(
            if is_inches { "\"" } else { "'" },
            length,
            Form::Plain,
            INSIDE,
        );
    }

    /// Passes over Markdown's marks, and keeps the same characters where they mean something else.
    fn emphasis(&mut self, mark: char) {
        let length = self.run_of(mark);
        let count = self.text[self.at..][..length].chars().count();
        let before = self.text[..self.at].chars().next_back().map_or(' ', plain);
        let after = self.text[self.at + length..]
            .chars()
            .next()
            .map_or(' ', plain);
        let is_alone = before.is_whitespace() && after.is_whitespace();
        let is_within = is_in_word(before) && is_in_word(after);
        let is_product =
            (is_in_word(before) || before == ')') && (is_in_word(after) || after == '(');
        let is_power = is_within && after.is_ascii_digit()
            || is_alone && self.last.category == Category::Digit;
        // The marks stay in `2 * 3`, `2**3` and `snake_case`. A backtick within a word, or a pair
        // of them, stands for a quotation mark.
        let kept = match (mark, count) {
            ('*', 1) if is_alone || is_product => "*",
            ('*', 2) if is_power => "**",
            ('_', 1) if is_within => "_",
            ('_', 2) if is_within => "__",
            ('`', 1) if is_within => "'",
            ('`', 2) => "'",
            _ => {
                // A blank in a form, as in `Name____Ada`, parts words as a space does. So do stars in `12****34`.
                let is_blank = is_within && (mark != '*' || count > 3 || after.is_ascii_digit());
                self.gap |= if is_blank { SPACED | WIDE } else { 0 };
                self.at += length;
                return;
            }
        };
        let joint = if mark == '_' { INSIDE } else { 0 };
        self.gap |= joint;
        self.push(kept, length, Form::Plain, INSIDE);
        self.gap = joint;
    }

    /// Adds `piece` in place of the next `length` original bytes, and returns where it begins.
    fn push(&mut self, piece: &str, length: usize, form: Form, inner_gap: Gap) -> usize {
        let mut characters = piece.chars();
        let first = characters.next().unwrap_or(' ');
        let last = characters.next_back().unwrap_or(first);
        self.separate(category(first), form);
        let Folded {
            text,
            gaps,
            starts,
            ends,
        } = &mut self.folded;
        let start = text.len();
        starts.record(start, self.at);
        text.push_str(piece);
        gaps.push(std::mem::take(&mut self.gap));
        gaps.resize(text.len(), inner_gap);
        self.at += length;
        ends.record(text.len(), self.at);
        self.last = LastCharacter {
            character: last,
            category: category(last),
            form,
            end: self.at,
            is_in_number: false,
        };
        start
    }

    /// Settles the gap before a character of the category `next`, and writes a separator if one is needed.
    fn separate(&mut self, next: Category, form: Form) {
        let is_apart = self.gap & (SPACED | DASH) != 0;
        if self.gap & HYPHENATED != 0 {
            self.settle_hyphenation(next);
        }
        if form != self.last.form || form != Form::Plain {
            self.gap |= if form == Form::Whole || self.last.form == Form::Whole {
                WORD_END
            } else {
                0
            };
            self.gap |= if matches!(form, Form::Raised | Form::Lowered) {
                SMALL
            } else {
                0
            };
        }
        let separator = match (self.last.category, next) {
            (Category::Letter, Category::Letter) | (Category::Hangul, Category::Hangul) => {
                // `a b` keeps its space. `a-b` folds to `ab`, and its dash is compared through the
                // gap.
                (self.gap & (SPACED | DASH | HYPHENATED) == SPACED).then_some(' ')
            }
            // Without a space, `5-10` would read as `510`.
            (Category::Letter | Category::Digit, Category::Digit) if is_apart => Some(' '),
            // `10²` folds to `10^2`, so that it never equals `102`.
            (Category::Digit, Category::Digit) => match (self.last.form, form) {
                (Form::Plain, Form::Plain)
                | (Form::Raised, Form::Raised)
                | (Form::Lowered, Form::Lowered) => None,
                (Form::Plain, Form::Raised) => Some('^'),
                (Form::Plain, Form::Lowered) => Some('_'),
                _ => Some(' '),
            },
            // The space keeps `1, 250` apart from `1,250`.
            (Category::Other, Category::Digit) if matches!(self.last.character, '.' | ',') => {
                (is_apart || !self.last.is_in_number || form != Form::Plain).then_some(' ')
            }
            _ => None,
        };
        if let Some(separator) = separator {
            self.folded.text.push(separator);
            self.folded.gaps.push(self.gap);
            self.last.category = Category::Other;
            self.last.character = separator;
        }
    }

    /// Only a word can be hyphenated. `Paris-` and `London` on the next line are two words.
    fn settle_hyphenation(&mut self, next: Category) {
        if self.last.category != Category::Letter || next != Category::Letter {
            self.gap &= !HYPHENATED;
        } else if self.text[..self.last.end].ends_with(char::is_lowercase)
            && self.text[self.at..].starts_with(char::is_uppercase)
        {
            self.gap |= WORD_END;
        }
    }

    /// The length in bytes of the run of characters whose plain form is `mark`.
    fn run_of(&self, mark: char) -> usize {
        let rest = &self.text[self.at..];
        rest.len()
            - rest
                .trim_start_matches(|character| plain(character) == mark)
                .len()
    }

    /// The next few characters in their plain form, without invisible ones and emphasis marks.
    fn ahead(&self, at: usize) -> impl Iterator<Item = char> + use<'a> {
        self.text[at..]
            .chars()
            .take(16)
            .map(plain)
            .filter(|&c| !is_invisible(c) && !matches!(c, '*' | '_' | '`'))
    }

    fn is_line_end(&self, at: usize) -> bool {
        self.text[at..]
            .chars()
            .take_while(|character| character.is_whitespace())
            .any(characters::is_line_break)
    }
}
