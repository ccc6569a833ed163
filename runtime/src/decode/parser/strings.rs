//! Reads a string's content, with its escapes.

use super::{Parser, Stop, escapes, scan};
use crate::decode::RepairKind;
use crate::decode::tree::Span;

impl Parser {
    /// `at` is just past the opening quote.
    #[inline(always)]
    pub(super) fn begin_string(&mut self, at: usize) {
        self.token_start = at;
        self.has_doubtful_escape = false;
        // JSON that was inside a string is not a part of the reply, so its strings are always
        // copied.
        self.copy_start = (self.embedding > 0).then_some(self.tree.copied.len());
    }

    /// The string as far as `at`, which is never inside an escape.
    #[inline(always)]
    pub(super) fn string_so_far(&self, at: usize) -> Span {
        match self.copy_start {
            Some(start) => Span::in_copied(start, self.tree.copied.len()),
            None => Span::in_reply(self.token_start, at),
        }
    }

    /// Frees the copy of the current string, if it has one. A probe reads a string once for each
    /// late tag around it, and must not keep them all.
    #[inline(always)]
    pub(super) fn forget_string(&mut self) {
        if let Some(start) = self.copy_start {
            self.tree.copied.truncate(start);
        }
    }

    /// Reads up to and over the closing quote.
    #[inline(always)]
    pub(super) fn string_content(&mut self, text: &str, at: &mut usize) -> Result<Span, Stop> {
        // A string without escapes is never copied. Its node only points into the reply.
        if self.copy_start.is_none() {
            *at = scan::plain_text(text.as_bytes(), *at);
            if *text.as_bytes().get(*at).ok_or(Stop::NeedsText)? == b'"' {
                *at += 1;
                return Ok(Span::in_reply(self.token_start, *at - 1));
            }
        }
        let (result, end) = self.copy_content(text, *at);
        *at = end;
        result.map(|()| self.string_so_far(end))
    }

    /// Unescapes the string into the copied text, and gives the place that it has reached.
    #[inline(never)]
    fn copy_content(&mut self, text: &str, mut at: usize) -> (Result<(), Stop>, usize) {
        if self.copy_start.is_none() {
            self.copy_start = Some(self.tree.copied.len());
            if self.tree.copied.is_empty() {
                // The copies are seldom longer than the rest of the text, so they are then never moved.
                self.tree.copied.reserve(text.len() - self.token_start);
            }
            self.tree.copied.push_str(&text[self.token_start..at]);
        }
        let bytes = text.as_bytes();
        loop {
            let end = scan::plain_text(bytes, at);
            self.tree.copied.push_str(&text[at..end]);
            at = end;
            let unescaped = match bytes.get(at) {
                None => Err(Stop::NeedsText),
                Some(b'"') => return (Ok(()), at + 1),
                Some(b'\\') => {
                    self.has_doubtful_escape |= escapes::may_be_command(&bytes[at + 1..]);
                    escape(&bytes[at..])
                }
                Some(&raw @ (b'\n' | b'\r' | b'\t')) if self.repair(RepairKind::RawWhitespace) => {
                    Ok((char::from(raw), 1))
                }
                Some(_) => Err(Stop::Syntax),
            };
            match unescaped {
                Ok((character, len)) => {
                    self.tree.copied.push(character);
                    at += len;
                }
                // `at` is still before the backslash, so half an escape is read again with the next
                // piece.
                Err(stop) => return (Err(stop), at),
            }
        }
    }
}

/// The character that `bytes` begin with as an escape, and the escape's length.
#[inline(always)]
fn escape(bytes: &[u8]) -> Result<(char, usize), Stop> {
    let character = match *bytes.get(1).ok_or(Stop::NeedsText)? {
        b'n' => '\n',
        same @ (b'"' | b'\\' | b'/') => char::from(same),
        b't' => '\t',
        b'r' => '\r',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'u' => return unicode_escape(bytes),
        _ => return Err(Stop::Syntax),
    };
    Ok((character, 2))
}

fn unicode_escape(bytes: &[u8]) -> Result<(char, usize), Stop> {
    let byte = |index: usize| bytes.get(index).copied().ok_or(Stop::NeedsText);
    let unit = |start: usize| {
        if byte(start)? != b'\\' || byte(start + 1)? != b'u' {
            return Err(Stop::Syntax);
        }
        (start + 2..start + 6).try_fold(0, |unit, index| {
            Ok(unit << 4 | char::from(byte(index)?).to_digit(16).ok_or(Stop::Syntax)?)
        })
    };
    let (code, len) = match unit(0)? {
        // A character beyond 16 bits comes as two escapes, as in `\ud83d\ude00`.
        high @ 0xD800..=0xDBFF => match unit(6)? {
            low @ 0xDC00..=0xDFFF => (0x1_0000 + ((high - 0xD800) << 10) + (low - 0xDC00), 12),
            _ => return Err(Stop::Syntax),
        },
        single => (single, 6),
    };
    // A second half with no first half is no character.
    Ok((char::from_u32(code).ok_or(Stop::Syntax)?, len))
}
