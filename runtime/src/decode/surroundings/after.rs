//! What may stand after the answer: the ends of what it stood in, and an explanation on later lines.

use std::collections::HashSet;

use super::before::Preamble;
use super::marks::{ANSWER_TAGS, ENDS_OF_TURN, HEADERS, strip_prefix, strip_suffix};
use super::retractions::retracts;
use super::words::may_hold_markup;
use super::{Objection, is_blank};
use crate::decode::repair::{RepairKind, Repairs};

const SAME_LINE: Objection = Objection::not_json(
    "text follows the reply's object on the same line, so a quote inside a string may not have been escaped",
);
const MORE_JSON: Objection =
    Objection::not_json("what follows the reply's object looks like more JSON");
const ENCLOSED: Objection = Objection::not_json(
    "the reply's object stands in a block, a quotation or markup together with other text",
);
const RETRACTED: Objection = Objection::not_json("the text after the reply's object takes it back");

/// Judges `text`, which is all that follows the answer except reasoning and repeats, and returns
/// the explanation in it.
pub(super) fn judge<'a>(
    text: &'a str,
    preamble: &Preamble,
    repairs: &mut Repairs,
) -> Result<&'a str, Objection> {
    let mut open_fence = preamble.fence;
    let mut rest = without_markup(text);
    let mut fence_len = 0;
    let character = open_fence.map_or('`', |fence| fence.character);
    // A closing fence is taken off first, with any `</answer>` or `<|im_end|>` around it.
    if rest.starts_with(character) {
        let shorter = without_markup(rest.trim_start_matches(character));
        let len = rest.len() - rest.trim_start_matches(character).len();
        // A fence that nothing opened may close one in the prompt, but only at the very end.
        if open_fence.take().is_some() || len >= 3 && shorter.is_empty() {
            repairs.record_once(RepairKind::CodeFence);
            fence_len = len;
            rest = shorter;
        }
    }
    // Anything besides the fence is recorded as prose, even a lone closing tag.
    if text.bytes().filter(|&byte| !is_blank(byte)).count() > fence_len {
        repairs.record_once(RepairKind::Prose);
    }
    if rest.is_empty() {
        // A stop sequence often swallows a closing fence or tag, but not a lone backtick.
        return if open_fence.is_some_and(|fence| fence.is_inline) {
            Err(ENCLOSED)
        } else {
            Ok(rest)
        };
    }
    // In `{"value":"printf("}");"}`, the object seems to close after `printf(`. Only the text on
    // the same line shows that it was meant to go on.
    if !text[..text.len() - rest.len()].contains(['\n', '\r']) {
        return Err(SAME_LINE);
    }
    let has_markup = may_hold_markup(rest);
    // The same slip can span lines, as in `{"a":"x"}` and then `, 1` or `"more": 1`.
    if rest.starts_with([',', ':', ';', ')']) || has_markup && looks_like_json(rest) {
        return Err(MORE_JSON);
    }
    // An indented object with text after it is something that the text talks about.
    let is_quoted_block =
        preamble.is_indented && preamble.fence.is_none() && preamble.closing_tags.is_empty();
    // An explanation must stand outside whatever holds the answer. So the fence and each `<answer>`
    // must have closed, and nothing like `</draft>` may close later.
    if open_fence.is_some()
        || is_quoted_block
        || preamble
            .closing_tags
            .iter()
            .any(|tag| !text.to_ascii_lowercase().contains(tag))
        || has_markup && closes_something(&rest.to_ascii_lowercase())
    {
        return Err(ENCLOSED);
    }
    if retracts(rest) {
        return Err(RETRACTED);
    }
    Ok(rest)
}

/// Whether the reply ends by announcing something that never comes, as in "Here is the corrected version:".
pub(super) fn ends_with_announcement(text: &str) -> bool {
    let mut rest = text;
    loop {
        rest = rest.trim_end_matches(|character: char| {
            character.is_whitespace() || matches!(character, '*' | '_' | '`')
        });
        // A mark may follow the colon, as in `Final answer:<|im_end|>`.
        let mut marks = ENDS_OF_TURN.iter().chain(
            ANSWER_TAGS
                .iter()
                .flat_map(|(opening, closing)| [opening, closing]),
        );
        match rest
            .ends_with(['>', ']'])
            .then(|| marks.find_map(|mark| strip_suffix(rest, mark)))
            .flatten()
        {
            Some(shorter) => rest = shorter,
            None => return rest.ends_with([':', '：']),
        }
    }
}

/// Takes whitespace, answer tags and the tokens of a turn off the start of `text`.
pub(super) fn without_markup(text: &str) -> &str {
    let mut rest = text.trim_start();
    while let Some(shorter) = strip_markup(rest) {
        rest = shorter.trim_start();
    }
    rest
}

fn strip_markup(text: &str) -> Option<&str> {
    if !text.starts_with(['<', '[']) {
        return None;
    }
    // Opening tags count too, because a repeat of the answer may have stood in them.
    let tags = ANSWER_TAGS
        .iter()
        .flat_map(|(opening, closing)| [opening, closing]);
    tags.chain(ENDS_OF_TURN)
        .chain(HEADERS)
        .find_map(|mark| strip_prefix(text, mark))
}

/// Whether the text could be the rest of the object, or another value in JSON or a notation like it.
fn looks_like_json(text: &str) -> bool {
    let is_list = |line: &str| {
        line.starts_with('[') && serde_json::from_str::<serde::de::IgnoredAny>(line).is_ok()
    };
    has_odd_brackets(text)
        || has_quoted_item(text)
        || has_open_quote(text)
        // `[1]` alone on a line is a value, and before other words it is a footnote.
        || text.lines().any(|line| is_list(line.trim()))
}

/// Whether a bracket is unmatched, or braces hold more than `{name}` or `\frac{1}{2}` do.
fn has_odd_brackets(text: &str) -> bool {
    let mut braces = 0_usize;
    let mut brackets = 0_usize;
    for character in text.chars() {
        match character {
            '{' | '｛' => braces += 1,
            '[' => brackets += 1,
            '}' | '｝' if braces > 0 => braces -= 1,
            ']' if brackets > 0 => brackets -= 1,
            // It closes something that began before the explanation, which may be the object.
            '}' | '｝' | ']' => return true,
            // This is an object in a loose notation, such as `{tracking: A}`.
            ':' | '：' | '=' | '"' | '\'' if braces > 0 => return true,
            _ => {}
        }
    }
    braces > 0 || brackets > 0
}

/// Whether a quote stands as in `"key":`, `["item"` or `"item"]`.
fn has_quoted_item(text: &str) -> bool {
    text.match_indices(['"', '\'', '“', '”'])
        .any(|(at, quote)| {
            text[..at].trim_end().ends_with('[')
                || text[at + quote.len()..]
                    .trim_start()
                    .starts_with([':', ']'])
        })
}

/// Whether a quote lacks its partner, as does the one that was meant to end the object's last string.
fn has_open_quote(text: &str) -> bool {
    text.match_indices('"').fold(false, |is_open, (at, _)| {
        // The quote in `a 5" pipe` opens nothing.
        let is_inches = text[..at].ends_with(|last: char| last.is_ascii_digit())
            && text[at + 1..].starts_with(' ');
        !is_open && !is_inches
    })
}

/// Whether `text`, which is in lower case, ends a tag, a comment or a fence that it did not begin.
fn closes_something(text: &str) -> bool {
    let closes = |opening: &str, closing: &str| {
        text.matches(closing).count() > text.matches(opening).count()
    };
    // In the middle of a text, `-->` is more likely an arrow.
    closes("<!--", "-->") && text.trim_end().ends_with("-->")
        || closes("/*", "*/")
        || closes("“", "”")
        || ["```", "~~~"]
            .iter()
            .any(|fence| text.matches(fence).count() % 2 == 1)
        || has_stray_tag(text)
}

/// Whether `text` closes a tag that it did not open, such as `</draft>` or `[/plan]`.
fn has_stray_tag(text: &str) -> bool {
    let mut opened = HashSet::new();
    text.match_indices(['<', '[', '◁']).any(|(at, bracket)| {
        // Answer tags and end-of-turn tokens are known to be harmless.
        if strip_markup(&text[at..]).is_some() {
            return false;
        }
        let inside = &text[at + bracket.len()..];
        let closed = inside.strip_prefix('/');
        let tag = closed.unwrap_or(inside);
        let name = tag
            .split(|character: char| !character.is_alphanumeric() && !"_-:".contains(character))
            .next()
            .unwrap_or_default();
        if closed.is_some() {
            return !opened.contains(name);
        }
        opened.insert(name);
        // A special token that is not known, such as `<|end_of_plan|>` or `<plan|>`, may close a draft.
        tag[name.len()..].starts_with(['|', '｜']) && bracket == "<"
    })
}
