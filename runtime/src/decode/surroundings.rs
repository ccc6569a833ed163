//! Finds the object among what a model puts around it.
//!
//! It looks at each byte once and only ever looks back, so it can pause anywhere.

use super::repair::RepairKind;

pub(super) enum Found {
    /// An object, or a string that holds one, begins here.
    Answer(usize),
    /// A closing think tag that nothing opened: all before it was a draft.
    EndOfDraft,
    /// An object begins inside a list.
    ListItem,
    /// Something that tries to be JSON and is not.
    BrokenJson,
    Extra(RepairKind),
    EndlessWhitespace,
}

#[derive(Default)]
pub(super) struct Surroundings {
    pub at: usize,
    pub is_thinking: bool,
    /// There has been something other than whitespace, reasoning and a byte-order mark.
    pub has_content: bool,
    /// The last byte that is not whitespace, and its place.
    last: (u8, usize),
    blanks: usize,
    open_braces: usize,
    open_brackets: usize,
    /// How many brackets were open when the answer began.
    open_around_answer: usize,
    /// The text began with a quote, as if the first brace were lost.
    began_with_quote: bool,
    run: Run,
    seen: Vec<RepairKind>,
    /// A `<` whose text counts as prose unless it turns out to be a think tag.
    tag_start: Option<usize>,
}

/// What the last few bytes may be part of.
#[derive(Clone, Copy, Default, PartialEq)]
enum Run {
    #[default]
    Prose,
    /// Backticks, and the language's name.
    Fence,
    /// A brace and one word, which a colon would make an unquoted key.
    BareKey,
    /// Nothing since the answer closed.
    AfterAnswer,
    /// Only a comma since then.
    AfterAnswerComma,
}

const OPENING_TAGS: [&str; 2] = ["<think>", "<thinking>"];
const CLOSING_TAGS: [&str; 2] = ["</think>", "</thinking>"];

impl Surroundings {
    /// Goes on after an object that ended, or failed, at `at`.
    pub fn resume(&mut self, at: usize) {
        (self.at, self.last, self.blanks, self.run) = (at, (0, 0), 0, Run::AfterAnswer);
        self.open_around_answer = self.open_braces + self.open_brackets;
    }

    /// The text ends in a brace, so an object may have been about to begin.
    pub fn is_mid_opening(&self) -> bool {
        self.last.0 == b'{'
    }

    /// Reads on to the next thing of note. `None` at the end of `text`.
    pub fn next(&mut self, text: &str, max_whitespace: usize) -> Option<Found> {
        loop {
            let byte = *text.as_bytes().get(self.at)?;
            self.at += 1;
            if matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                self.blanks += 1;
                if self.blanks > max_whitespace {
                    return Some(Found::EndlessWhitespace);
                }
                if self.run == Run::Fence {
                    self.run = Run::Prose;
                }
                continue;
            }
            self.blanks = 0;
            if let Some(found) = self.read(text, byte) {
                return Some(found);
            }
        }
    }

    /// What is left to record once the text has ended.
    pub fn unfinished_tag(&mut self) -> Option<Found> {
        self.tag_start.take().and_then(|_| self.extra(RepairKind::Prose))
    }

    fn read(&mut self, text: &str, byte: u8) -> Option<Found> {
        let (before, here) = (&text.as_bytes()[..self.at], self.at - 1);
        if byte == b'>' && ends_with_any(before, CLOSING_TAGS) {
            self.tag_start = None;
            if std::mem::take(&mut self.is_thinking) {
                return None;
            }
            *self = Self { at: self.at, ..Self::default() };
            return Some(Found::EndOfDraft);
        }
        if self.is_thinking {
            return None;
        }
        if byte == b'>' && ends_with_any(before, OPENING_TAGS) {
            (self.is_thinking, self.tag_start) = (true, None);
            return self.once(RepairKind::ThinkBlock);
        }
        if let Some(start) = self.tag_start {
            if OPENING_TAGS.iter().any(|tag| starts(tag, &before[start..])) {
                return None;
            }
            self.tag_start = None;
            (self.last, self.run) = ((b'<', start), Run::Prose);
            if let Some(prose) = self.extra(RepairKind::Prose) {
                self.at = here;
                return Some(prose);
            }
        }
        if byte == b'<' {
            self.tag_start = Some(here);
            return None;
        }
        if here == 0 && text.starts_with('\u{feff}') {
            self.at = '\u{feff}'.len_utf8();
            return self.once(RepairKind::ByteOrderMark);
        }
        self.read_prose(byte, here)
    }

    fn read_prose(&mut self, byte: u8, here: usize) -> Option<Found> {
        let ((last, last_at), run) = (std::mem::replace(&mut self.last, (byte, here)), std::mem::take(&mut self.run));
        let is_enclosed = self.open_braces > 0 || self.began_with_quote;
        match (last, byte) {
            (b'{', b'"' | b'}') => {
                self.open_braces = self.open_braces.saturating_sub(1);
                self.has_content = true;
                return Some(Found::Answer(last_at));
            }
            (b'"', b'{') if self.began_with_quote && !self.has_content => {
                (self.began_with_quote, self.has_content) = (false, true);
                return Some(Found::Answer(last_at));
            }
            (_, b'}' | b']') if run == Run::AfterAnswer => return Some(Found::BrokenJson),
            (_, b'"' | b'{') if run == Run::AfterAnswerComma => return Some(Found::BrokenJson),
            (_, b',') if run == Run::AfterAnswer => self.run = Run::AfterAnswerComma,
            (b'[' | b',', b'{') if self.open_brackets > 0 => return Some(Found::ListItem),
            (b'"' | b'\'', b':') if is_enclosed => return Some(Found::BrokenJson),
            (_, b':') if run == Run::BareKey && last != b'{' => return Some(Found::BrokenJson),
            (0, b'"') if !self.has_content => {
                self.began_with_quote = true;
                return None;
            }
            (_, b'{') => {
                self.open_braces += 1;
                self.run = Run::BareKey;
                // Only what follows tells whether this one is prose.
                if last != b'{' {
                    return None;
                }
            }
            (_, b'[') => self.open_brackets += 1,
            (_, b'}' | b']') => {
                let open = if byte == b'}' { &mut self.open_braces } else { &mut self.open_brackets };
                *open = open.saturating_sub(1);
                if self.open_braces + self.open_brackets < self.open_around_answer {
                    return Some(Found::BrokenJson);
                }
            }
            (_, b'`') => {
                self.run = Run::Fence;
                return self.extra(RepairKind::CodeFence);
            }
            _ if run != Run::Prose && (byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()) => match run {
                Run::Fence => {
                    self.run = run;
                    return None;
                }
                Run::BareKey if last == b'{' || last_at + 1 == here => self.run = run,
                _ => {}
            },
            _ => {}
        }
        self.extra(RepairKind::Prose)
    }

    fn extra(&mut self, kind: RepairKind) -> Option<Found> {
        self.has_content = true;
        self.once(kind)
    }

    fn once(&mut self, kind: RepairKind) -> Option<Found> {
        (!self.seen.contains(&kind)).then(|| {
            self.seen.push(kind);
            Found::Extra(kind)
        })
    }
}

fn ends_with_any(text: &[u8], tags: [&str; 2]) -> bool {
    tags.iter()
        .any(|tag| text.len() >= tag.len() && text[text.len() - tag.len()..].eq_ignore_ascii_case(tag.as_bytes()))
}

fn starts(tag: &str, start: &[u8]) -> bool {
    tag.as_bytes().get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
}
