//! Cuts a text into overlapping pieces at its largest natural boundaries.

use std::ops::Range;

use crate::source::is_safe_cut;

/// How far back blanks and closing marks are followed. The bound keeps the time linear.
const LOOK_BACK: usize = 80;
const BOM: char = '\u{feff}';

/// A part of the document, in the document's bytes.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    /// The bytes that this piece answers for. The cores of all pieces cover the text once.
    pub core: Range<usize>,
    /// What the model is shown: the core, with a margin on either side.
    pub window: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Boundary {
    /// Inside a word or a number. It is used only where a whole stretch has nothing better.
    Character,
    Safe,
    Word,
    Sentence,
    Line,
    Paragraph,
}

impl Piece {
    /// The first piece of `uncut`. Its core has at most `size` bytes, and each margin at least `margin`.
    pub fn first_of(text: &str, uncut: Range<usize>, size: usize, margin: usize) -> Self {
        let start = uncut.start;
        let end = match uncut.len() <= size {
            true => uncut.end,
            // Only the second half is searched, or an early paragraph would make a tiny piece.
            false => best_cut(text, (start + size / 2..=start + size).rev()),
        };
        // Each margin grows outwards from its least width, until it meets its best boundary.
        let reach = reach(margin);
        let window_start = match start.checked_sub(reach) {
            Some(furthest) if furthest > 0 => best_cut(text, (furthest..=start - margin).rev()),
            _ => 0,
        };
        let window_end = if end + reach < text.len() {
            best_cut(text, end + margin..=end + reach)
        } else {
            text.len()
        };
        Self {
            core: start..end,
            window: window_start.max(first_byte(text))..window_end,
        }
    }

    /// A piece that shows `core` and nearly all of `most`, which contains it. Each edge moves
    /// inwards by up to `slack` bytes to reach a boundary, but keeps half of its margin.
    pub fn around(text: &str, core: Range<usize>, most: Range<usize>, slack: usize) -> Self {
        let (start, end) = (most.start.max(first_byte(text)), most.end.min(text.len()));
        let start_slack = slack.min(core.start.saturating_sub(start) / 2);
        let end_slack = slack.min(end.saturating_sub(core.end) / 2);
        let start = match start_slack < 4 || start == first_byte(text) {
            true => text.floor_char_boundary(start),
            false => best_cut(text, start..=start + start_slack),
        };
        let end = match end_slack < 4 || end == text.len() {
            true => text.ceil_char_boundary(end),
            false => best_cut(text, (end - end_slack..=end).rev()),
        };
        Self {
            core,
            window: start..end,
        }
    }

    /// If the window begins in the middle of a sentence, that may be the rest of a row. This gives
    /// the byte at which that fragment ends, which is at most the start of the core.
    pub fn fragment_end(&self, text: &str) -> usize {
        let start = self.window.start;
        if self.core.start <= start
            || start <= BOM.len_utf8()
            || boundary(text, start) >= Boundary::Line
        {
            return start;
        }
        sentence_end(text, start..self.core.start).unwrap_or(self.core.start)
    }

    /// Whether `span` lies in a margin, in a sentence that the window's edge has cut.
    pub fn cuts_sentence_of(&self, span: &Range<usize>, text: &str) -> bool {
        let is_open = |range| sentence_end(text, range).is_none();
        let Self { core, window } = self;
        span.start < core.start
            && window.start > BOM.len_utf8()
            && is_open(window.start - 1..span.start)
            || span.end > core.end && window.end < text.len() && is_open(span.end..window.end)
    }

    pub fn is_blank(&self, text: &str) -> bool {
        text[self.core.clone()]
            .chars()
            .all(|character| character.is_whitespace() || character == BOM)
    }
}

/// Where the text begins. A byte-order mark is no part of it.
pub(super) fn first_byte(text: &str) -> usize {
    if text.starts_with(BOM) {
        BOM.len_utf8()
    } else {
        0
    }
}

/// Whether a line ends within `range`.
pub(super) fn has_line_end(text: &str, range: Range<usize>) -> bool {
    ends_within(text, range, Boundary::Line).is_some()
}

/// Whether a paragraph ends within `range`.
pub(super) fn has_paragraph_end(text: &str, range: Range<usize>) -> bool {
    ends_within(text, range, Boundary::Paragraph).is_some()
}

/// How wide a margin of at least `margin` bytes may grow to end at a boundary. It has room for any one character.
pub(super) fn reach(margin: usize) -> usize {
    margin + (margin / 2).max(4)
}

/// The first place within `range` at which a sentence or a line ends.
pub(super) fn sentence_end(text: &str, range: Range<usize>) -> Option<usize> {
    ends_within(text, range, Boundary::Sentence)
}

fn ends_within(text: &str, range: Range<usize>, least: Boundary) -> Option<usize> {
    (range.start + 1..=range.end)
        .find(|&at| text.is_char_boundary(at) && boundary(text, at) >= least)
}

/// The first of `places` that has the largest boundary. They must span at least four bytes.
fn best_cut(text: &str, places: impl Iterator<Item = usize>) -> usize {
    let mut best: Option<(Boundary, usize)> = None;
    for at in places.filter(|&at| text.is_char_boundary(at)) {
        let found = boundary(text, at);
        // The test for safety is the costly part, so it is made only for a place that would win.
        if best.is_none_or(|(largest, _)| found > largest) && is_safe_cut(text, at) {
            best = Some((found, at));
        }
        // The first place is the fallback for a stretch with no safe cut. Nothing beats a
        // paragraph.
        if best.get_or_insert((Boundary::Character, at)).0 == Boundary::Paragraph {
            break;
        }
    }
    best.expect("any four bytes hold the start of a character")
        .1
}

/// What ends at byte `at`, if it is safe to cut there.
fn boundary(text: &str, at: usize) -> Boundary {
    let (before, after) = text.split_at(at);
    let (Some(last), Some(next)) = (before.chars().next_back(), after.chars().next()) else {
        return Boundary::Safe;
    };
    let backwards = || before.chars().rev().take(LOOK_BACK);
    match last {
        // The two bytes of a CRLF stay together.
        '\r' if next == '\n' => Boundary::Character,
        // A form feed ends a page, and the other character is Unicode's paragraph separator.
        '\u{c}' | '\u{2029}' => Boundary::Paragraph,
        _ if is_line_break(last) => {
            // A second line break with only blanks between makes an empty line, which ends a
            // paragraph.
            let line = backwards().skip(if before.ends_with("\r\n") { 2 } else { 1 });
            let is_blank = line
                .take_while(|character| character.is_whitespace())
                .any(is_line_break);
            if is_blank {
                Boundary::Paragraph
            } else {
                Boundary::Line
            }
        }
        // The cut belongs after the last blank, so that the next piece begins with a word.
        _ if next.is_whitespace() => Boundary::Safe,
        _ if last.is_whitespace() => {
            let mark =
                backwards().find(|&character| !character.is_whitespace() && !is_closing(character));
            // In "e.g. this", the full stop ends no sentence.
            let ends = mark.is_some_and(|mark| ".!?…؟।۔".contains(mark) || is_wide_stop(mark))
                && !next.is_lowercase();
            if ends {
                Boundary::Sentence
            } else {
                Boundary::Word
            }
        }
        // Closing marks stay with their sentence, which therefore ends after the bracket of `。」`.
        _ if last.is_ascii_alphanumeric() || is_closing(next) || is_wide_stop(next) => {
            Boundary::Safe
        }
        // Chinese and Japanese put no space after their punctuation.
        _ if backwards()
            .find(|&character| !is_closing(character))
            .is_some_and(is_wide_stop) =>
        {
            Boundary::Sentence
        }
        '、' | '，' | '；' => Boundary::Word,
        _ => Boundary::Safe,
    }
}

fn is_line_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}')
}

fn is_wide_stop(character: char) -> bool {
    matches!(character, '。' | '！' | '？' | '｡')
}

fn is_closing(character: char) -> bool {
    matches!(
        character,
        '"' | '\'' | ')' | ']' | '”' | '’' | '»' | '」' | '』' | '）' | '】' | '》'
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_boundary_wins() {
        let cases = [
            (
                "one two three four\n\nfive\nsix. Seven eight nine",
                "one two three four\n\n",
            ),
            (
                "one two three four\r\n \r\nfive\r\nsix. Seven eight",
                "one two three four\r\n \r\n",
            ),
            (
                "one two three four\r\nfive. Six seven eight nine",
                "one two three four\r\n",
            ),
            (
                "one two three \"four.\" Five e.g. six seven eight",
                "one two three \"four.\" ",
            ),
            (
                "one two three four five six seventeen",
                "one two three four five six ",
            ),
            ("他说「今天下雨。」我们，在家里看书", "他说「今天下雨。」"),
            (
                "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
                "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
            ),
        ];
        for (text, core) in cases {
            assert_eq!(
                &text[Piece::first_of(text, 0..text.len(), 32, 4).core],
                core
            );
        }
    }

    #[test]
    fn cores_cover_any_text_and_keep_to_their_size() {
        let mut random = fastrand::Rng::with_seed(1);
        let parts = [
            "\u{feff}", "a", "word ", "\r\n", "\n", "。", "語", "😀", "e\u{301}", "1,250.00", " ",
        ];
        for _ in 0..300 {
            let text: String = (0..random.usize(1..300))
                .map(|_| parts[random.usize(..parts.len())])
                .collect();
            let (size, margin, mut start) = (random.usize(32..100), random.usize(0..16), 0);
            while start < text.len() {
                let Piece { core, window } =
                    Piece::first_of(&text, start..text.len(), size, margin);
                assert!(core.start == start && (1..=size).contains(&core.len()));
                assert!(
                    text.get(window.clone()).is_some()
                        && window.end >= text.len().min(core.end + margin)
                );
                assert!(window.start + reach(margin) >= start);
                start = core.end;
            }
        }
    }
}
