//! What may stand before the answer: a lead-in, a fence, and tags that are known to hold an answer.

use super::marks::{ANSWER_TAGS, FENCE_LANGUAGES, HEADERS, strip_prefix, strip_suffix};
use super::{Objection, is_blank, lead_in};
use crate::decode::{DecodeErrorKind, RepairKind};

/// What stood before the answer, and so what must close after it.
#[derive(Default)]
pub(super) struct Preamble {
    /// The sentence that introduces the answer, or nothing.
    pub lead_in: String,
    pub fence: Option<Fence>,
    /// The closing tags that are due, each once.
    pub closing_tags: Vec<&'static str>,
    /// Markdown would show the answer as a quoted block.
    pub is_indented: bool,
    has_prose: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Fence {
    /// A backtick or a tilde.
    pub character: char,
    /// The fence has fewer than three backticks, which makes it Markdown's inline code.
    pub is_inline: bool,
}

impl Preamble {
    #[inline]
    pub fn is_bare(&self) -> bool {
        !self.has_prose && self.fence.is_none()
    }

    pub fn repairs(&self) -> impl Iterator<Item = RepairKind> {
        self.has_prose
            .then_some(RepairKind::Prose)
            .into_iter()
            .chain(self.fence.map(|_| RepairKind::CodeFence))
    }

    /// Takes a header or an opening answer tag off one end of `text`.
    fn strip_tag<'a>(
        &mut self,
        text: &'a str,
        strip: fn(&'a str, &str) -> Option<&'a str>,
    ) -> Option<&'a str> {
        // A mark begins with a bracket, and ends with one or with `assistant` or `json`.
        if !text.starts_with(['<', '[']) && !text.ends_with(['>', ']', 't', 'T', 'n', 'N']) {
            return None;
        }
        if let Some(rest) = HEADERS.iter().find_map(|header| strip(text, header)) {
            return Some(rest);
        }
        let (rest, closing) = ANSWER_TAGS
            .iter()
            .find_map(|&(opening, closing)| Some((strip(text, opening)?, closing)))?;
        if !self.closing_tags.contains(&closing) {
            self.closing_tags.push(closing);
        }
        Some(rest)
    }
}

/// Judges `text`, which is all that stands before the first value except reasoning.
pub(super) fn judge(text: &str, follows_reasoning: bool) -> Result<Preamble, Objection> {
    let mut preamble = Preamble::default();
    let mut rest = text.trim();
    // In `[{"n":1},{"n":2}]`, the first object is only an item.
    if rest.ends_with('[') {
        let summary = "the reply is a list, where the schema asks for an object";
        return Err(Objection {
            kind: DecodeErrorKind::OtherSchema,
            summary,
        });
    }
    // Whitespace that JSON does not know, such as a no-break space, is skipped as prose.
    preamble.has_prose = text
        .chars()
        .any(|character| character.is_whitespace() && !u8::try_from(character).is_ok_and(is_blank));
    // Tags and one fence are peeled off in any order, and what remains is the lead-in. Of
    // `<answer>Here it is:` and a fence on the next line, that is "Here it is:".
    loop {
        if let Some(shorter) = preamble
            .strip_tag(rest, strip_suffix)
            .or_else(|| preamble.strip_tag(rest, strip_prefix))
        {
            preamble.has_prose = true;
            rest = shorter.trim();
        } else if let Some((shorter, fence)) =
            strip_fence(rest).filter(|_| preamble.fence.is_none())
        {
            preamble.fence = Some(fence);
            rest = shorter.trim();
        } else {
            break;
        }
    }
    if !rest.is_empty() {
        // In "I end with </think> and then write:", the mark was only a word and the reasoning goes on.
        let is_on_first_line = text.lines().next().is_some_and(|line| line.contains(rest));
        if follows_reasoning && is_on_first_line && rest.starts_with(char::is_lowercase) {
            return Err(lead_in::IN_PROSE);
        }
        lead_in::judge(rest)?;
        preamble.lead_in = rest.to_owned();
        preamble.has_prose = true;
    }
    // Markdown makes a block of a line that begins with four spaces or a tab.
    let line = text.rsplit('\n').next().unwrap_or_default();
    preamble.is_indented = line.trim().is_empty() && (line.len() >= 4 || line.contains('\t'));
    Ok(preamble)
}

/// Takes an opening fence, with its language, off the end of `text`.
fn strip_fence(text: &str) -> Option<(&str, Fence)> {
    FENCE_LANGUAGES.iter().find_map(|language| {
        let fenced = strip_suffix(text, language)?.trim_end_matches(' ');
        let character = fenced
            .chars()
            .next_back()
            .filter(|character| matches!(character, '`' | '~'))?;
        let rest = fenced.trim_end_matches(character);
        let is_inline = fenced.len() - rest.len() < 3;
        // Two tildes strike the object out.
        (character == '`' || !is_inline).then_some((
            rest,
            Fence {
                character,
                is_inline,
            },
        ))
    })
}
