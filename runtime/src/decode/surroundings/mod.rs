//! Finds the answer among what a model puts around it. Only an object that stands on its own counts:
//!
//! ```text
//! reply = [lead-in ":"] [fence or answer tag] object [their ends] [line break, explanation]
//! ```
//!
//! This file is a scanner that can pause anywhere. It takes reasoning out and finds where values
//! begin. The text that is left is judged in one piece, by `before` when the first value begins and
//! by `after` when the reply ends, so the way in which a reply is split cannot change the verdict.

mod after;
mod before;
mod claims;
mod disclaimers;
mod lead_in;
mod marks;
mod mentions;
mod retractions;
mod words;

use std::borrow::Cow;

use before::Preamble;
use marks::{Ahead, Mark, Notation, Undecided};

use super::Cursor;
use super::error::DecodeErrorKind;
use super::parser::Omission;
use super::repair::{RepairKind, Repairs};
use super::tree::Node;

/// Why the text around an object keeps it from being the answer.
#[derive(Clone, Copy)]
pub(super) struct Objection {
    pub kind: DecodeErrorKind,
    pub summary: &'static str,
}

impl Objection {
    const fn not_json(summary: &'static str) -> Self {
        Self {
            kind: DecodeErrorKind::NotJson,
            summary,
        }
    }

    const fn conflicting(summary: &'static str) -> Self {
        Self {
            kind: DecodeErrorKind::Conflicting,
            summary,
        }
    }
}

/// What the scanner reports to the engine.
pub(super) enum Found {
    /// The answer, or a later value that must repeat it, begins here.
    Value {
        at: usize,
        is_list: bool,
    },
    /// The first value does not stand on its own.
    Misplaced(Objection),
    /// A mark such as `<think>` has opened reasoning.
    Reasoning,
    /// A closing mark came that nothing had opened, so all before it was a draft.
    EndOfDraft,
    EndlessWhitespace,
}

/// What the engine tells the scanner each time that it calls.
#[derive(Clone, Copy)]
pub(super) struct ScanOptions {
    pub max_whitespace: usize,
    /// A bare list could be the answer.
    pub takes_list: bool,
    /// The reply has failed, so that only the end of a draft is of interest.
    pub has_failed: bool,
    /// No more text will come.
    pub is_whole: bool,
}

#[derive(Default)]
pub(super) struct Surroundings {
    /// The next byte to read.
    at: usize,
    /// Where the text begins that is not yet in `kept`.
    from: usize,
    /// Earlier text on this side of the answer, without reasoning and values.
    kept: String,
    /// How much of `kept` stands before the last repeat of the answer.
    kept_before_repeat: usize,
    /// Just past the last closing mark of reasoning.
    reasoning_end: usize,
    /// The reasoning that the scanner is inside, if any.
    block: Option<Block>,
    /// The opening marks that have been seen, each once.
    openings: Vec<&'static str>,
    /// What stood before the answer. It is `None` until the answer begins.
    preamble: Option<Preamble>,
    /// Text other than whitespace has come since the last line break, value or closing mark.
    is_mid_line: bool,
    /// The length of the current run of whitespace.
    blanks: usize,
}

/// Reasoning that is open.
#[derive(Clone, Copy)]
struct Block {
    notation: &'static Notation,
    /// The mark stood in mid-line, so it may only be a word in other reasoning, as in
    /// `Others begin with <scratchpad> and so on.</think>`.
    may_be_mention: bool,
}

const BYTE_ORDER_MARK: char = '\u{feff}';

/// How much whitespace may follow a bracket that is taken to begin a value. It bounds the look-ahead.
const MOST_PADDING: usize = 64;

impl Surroundings {
    /// Takes a brace at the very start of the reply as the answer, which spares most replies the scanner.
    #[inline]
    pub fn begins_with_object(&mut self, text: &str) -> bool {
        let is_object = self.at == 0 && self.preamble.is_none() && text.starts_with('{');
        if is_object {
            self.preamble = Some(Preamble::default());
        }
        is_object
    }

    /// Goes on after a value that ended, or failed, at `at`.
    #[inline]
    pub fn resume(&mut self, at: usize) {
        self.at = at;
        self.from = at;
        self.blanks = 0;
        self.is_mid_line = false;
    }

    #[inline]
    pub fn has_read(&self, text: &str) -> bool {
        self.at >= text.len()
    }

    /// Reads on to the next thing that the engine must act on. `None` if that takes more text.
    pub fn next(&mut self, text: &str, scan: ScanOptions) -> Option<Found> {
        loop {
            let byte = *text.as_bytes().get(self.at)?;
            if is_blank(byte) {
                self.at += 1;
                self.blanks += 1;
                self.is_mid_line &= byte != b'\n';
                if self.blanks > scan.max_whitespace {
                    return Some(Found::EndlessWhitespace);
                }
                continue;
            }
            self.blanks = 0;
            if self.at == 0 && text.starts_with(BYTE_ORDER_MARK) {
                self.at = BYTE_ORDER_MARK.len_utf8();
            } else if byte == b'{' || marks::may_begin(byte) {
                match self.read_mark_or_value(text, scan) {
                    Ok(None) => {}
                    Ok(found) => return found,
                    // The text ends in something like `<thi`. `at` stays, so that the next piece
                    // decides.
                    Err(Undecided) => return None,
                }
            } else {
                self.pass_byte();
            }
        }
    }

    fn pass_byte(&mut self) {
        self.at += 1;
        self.is_mid_line = true;
    }

    /// Reads the mark or the start of a value that stands here, or else one byte.
    fn read_mark_or_value(
        &mut self,
        text: &str,
        scan: ScanOptions,
    ) -> Result<Option<Found>, Undecided> {
        let ahead = Ahead {
            bytes: &text.as_bytes()[self.at..],
            is_whole: scan.is_whole,
        };
        // Open reasoning ends at its own closing mark. Moving `from` past it leaves it out of the
        // prose.
        if let Some(block) = self.block
            && let Some(len) = ahead.end_of(block.notation)?
        {
            self.block = None;
            self.resume(self.at + len);
            self.reasoning_end = self.at;
            return Ok(None);
        }
        // Inside reasoning, the marks of other notations are only words.
        let mark = if self.is_surely_reasoning() {
            None
        } else {
            ahead.mark()?
        };
        match mark {
            // Some chat templates put `<think>` in the prompt, so the reply has only the closing
            // mark. All that was seen before it is forgotten.
            Some((Mark::Closing(notation), len)) => {
                let end = self.at + len;
                *self = Self {
                    at: end,
                    from: end,
                    reasoning_end: end,
                    ..Self::default()
                };
                self.openings.push(notation.opening);
                return Ok(Some(Found::EndOfDraft));
            }
            Some((Mark::Opening(notation), len)) if self.block.is_none() => {
                // The prose on both sides of the reasoning is later judged as one text.
                self.keep(text, scan);
                self.block = Some(Block {
                    notation,
                    may_be_mention: self.is_mid_line,
                });
                if !self.openings.contains(&notation.opening) {
                    self.openings.push(notation.opening);
                }
                self.at += len;
                return Ok(Some(Found::Reasoning));
            }
            _ => {}
        }
        // An object inside reasoning is a draft, and is never shown.
        if self.block.is_none() && !scan.has_failed && self.begins_value(ahead, scan)? {
            return Ok(Some(self.enter_value(text, scan)));
        }
        self.pass_byte();
        Ok(None)
    }

    /// Whether the bracket that stands here begins a JSON value, and is not just a part of the
    /// prose.
    fn begins_value(&self, ahead: Ahead<'_>, scan: ScanOptions) -> Result<bool, Undecided> {
        let contents: &[&str] = match ahead.bytes[0] {
            // A lead-in holds no brace, so the first one decides.
            b'{' if self.preamble.is_none() => return Ok(true),
            // After the answer, `{"` and `{}` begin a second object, but `\frac{4}{2}` does not.
            b'{' => &["\"", "}"],
            // `[1]`, `[link]` and `[]` are common in prose.
            b'[' if scan.takes_list => &["\"", "{", "[", "true", "false", "null"],
            _ => return Ok(false),
        };
        let padding = ahead.bytes[1..]
            .iter()
            .take(MOST_PADDING)
            .take_while(|&&byte| is_blank(byte))
            .count();
        let inside = Ahead {
            bytes: &ahead.bytes[1 + padding..],
            ..ahead
        };
        contents.iter().try_fold(false, |is_found, content| {
            Ok(is_found || inside.begins_with(content)?)
        })
    }

    /// Reports the value that begins here. If it is the first, the text before it is judged now.
    fn enter_value(&mut self, text: &str, scan: ScanOptions) -> Found {
        let is_list = text.as_bytes()[self.at] == b'[';
        self.keep(text, scan);
        // This is a later value. The text before it is judged at the end, with the explanation.
        if self.preamble.is_some() {
            self.kept_before_repeat = self.kept.len();
            return Found::Value {
                at: self.at,
                is_list,
            };
        }
        let before = std::mem::take(&mut self.kept);
        let mut before = before.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&before);
        let mut at = self.at;
        // The whole reply may be JSON text in a string, as in `"{\"n\":1}"`.
        if !is_list && before.trim_start() == "\"" && text[..at].ends_with('"') {
            before = "";
            at -= 1;
        }
        match before::judge(before, self.reasoning_end > 0) {
            Ok(preamble) => {
                self.preamble = Some(preamble);
                Found::Value { at, is_list }
            }
            Err(objection) => Found::Misplaced(objection),
        }
    }

    /// Sets aside the text that has been passed, as reasoning or a value is about to interrupt it.
    fn keep(&mut self, text: &str, scan: ScanOptions) {
        // A value that failed may have stopped in the middle of a character.
        if !scan.has_failed {
            self.kept.push_str(&text[self.from..self.at]);
        }
        self.from = self.at;
    }

    pub fn is_reasoning(&self) -> bool {
        self.block.is_some()
    }

    fn is_surely_reasoning(&self) -> bool {
        self.block.is_some_and(|block| !block.may_be_mention)
    }

    pub fn reasoning_end(&self) -> usize {
        self.reasoning_end
    }

    /// How many bytes of text stand on this side of the answer. Reasoning does not count, unless
    /// its opening mark may only be a mention.
    pub fn prose_len(&self) -> usize {
        self.kept.len()
            + if self.is_surely_reasoning() {
                0
            } else {
                self.at - self.from
            }
    }

    /// The text after the answer, or all of it if there is no answer, without reasoning and
    /// repeats. The reply must have been read to its end, and must not have failed.
    fn prose<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let last = &text[self.from..];
        if self.kept.is_empty() {
            last.into()
        } else {
            (self.kept.clone() + last).into()
        }
    }

    /// Whether a reply without an answer holds anything but reasoning.
    pub fn has_prose(&self, text: &str) -> bool {
        !after::without_markup(self.prose(text).trim_start_matches(BYTE_ORDER_MARK)).is_empty()
    }

    /// Whether the answer is all that there is, but for whitespace.
    #[inline]
    pub fn is_bare(&self, text: &str) -> bool {
        self.preamble.as_ref().is_some_and(Preamble::is_bare)
            && self.openings.is_empty()
            && self.kept.is_empty()
            && text.as_bytes()[self.from..]
                .iter()
                .all(|&byte| is_blank(byte))
    }

    /// Records what was skipped before the answer, which has just begun.
    pub fn record_before(&self, text: &str, repairs: &mut Repairs) {
        if text.starts_with(BYTE_ORDER_MARK) {
            repairs.record_once(RepairKind::ByteOrderMark);
        }
        self.preamble
            .iter()
            .flat_map(Preamble::repairs)
            .for_each(|kind| repairs.record_once(kind));
    }

    /// Judges what follows the answer, and records what is skipped there.
    pub fn judge_after(
        &self,
        text: &str,
        answer: Cursor<'_>,
        repairs: &mut Repairs,
    ) -> Result<(), Objection> {
        let Some(preamble) = &self.preamble else {
            return Ok(());
        };
        let prose = self.prose(text);
        let explanation = after::judge(&prose, preamble, repairs)?;
        // No brace has closed a bare list, so any text could be more of it, such as `- b`.
        if matches!(answer.node, Node::List { .. })
            && (!explanation.is_empty() || mentions::is_abridged(&preamble.lead_in))
        {
            return Err(Objection::not_json(
                "the reply's list has text around it that may continue or abridge it",
            ));
        }
        // "Final answer:" is fine if a repeat of the answer followed it, so only the text after the
        // last repeat is looked at.
        if after::ends_with_announcement(&prose[self.kept_before_repeat..]) {
            return Err(Objection::not_json(
                "the text after the reply's object announces something that never comes",
            ));
        }
        // For example, `{"eta":1}` and then "The eta should be 5."
        if claims::contradicts(explanation, answer) {
            return Err(Objection::conflicting(
                "the text after the object gives one of its keys another value",
            ));
        }
        Ok(())
    }

    /// The first of the keys that the answer leaves out which the text around it speaks of.
    pub fn lost_key<'a>(&self, text: &str, omissions: &'a [Omission]) -> Option<&'a Omission> {
        if omissions.is_empty() {
            return None;
        }
        let lead_in = self
            .preamble
            .as_ref()
            .map_or("", |preamble| &preamble.lead_in);
        // A field named `reasoning` may have been written as `<reasoning>`, outside the object.
        let around = format!(
            "{lead_in}\n{}\n{}",
            self.prose(text),
            self.openings.join("\n")
        );
        mentions::lost_key(&around, omissions)
    }
}

#[inline]
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r' | b'\t')
}
