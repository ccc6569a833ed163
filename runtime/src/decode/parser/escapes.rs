//! Notices a backslash that the model forgot to double.
//!
//! `"\frac{1}{2}"` is valid JSON, but it reads as a form feed and `rac{1}{2}`.

/// LaTeX commands that begin like the escape of a tab or a line break, and not like any word after it.
const COMMANDS: [&str; 22] = [
    "nabla",
    "newline",
    "noindent",
    "notin",
    "rangle",
    "rceil",
    "rfloor",
    "rho",
    "right",
    "rightarrow",
    "text",
    "textbf",
    "textit",
    "textrm",
    "textstyle",
    "texttt",
    "tfrac",
    "therefore",
    "theta",
    "tilde",
    "times",
    "triangle",
];
/// Commands that could also be a short word on a new line, and so count only between dollar signs.
const COMMANDS_IN_MATH: [&str; 12] = ["ne", "neg", "neq", "ni", "not", "nu", "rm", "tan", "tanh", "tau", "to", "top"];

/// Whether the escape whose letter begins `rest` may be a forgotten backslash. It is a quick test
/// on text that may still be arriving.
#[inline(always)]
pub(super) fn may_be_command(rest: &[u8]) -> bool {
    matches!(rest, [b'b' | b'f' | b'n' | b'r' | b't', b'a'..=b'z', ..] | [_])
}

/// Whether `written`, a string's content as it stands in the reply, holds such a backslash.
pub(super) fn has_lone_backslash(written: &str) -> bool {
    let (mut is_in_math, mut skipped_to) = (false, 0);
    for (at, mark) in written.match_indices(['\\', '$']) {
        let rest = &written[at + 1..];
        match mark {
            // This is the second half of a doubled backslash.
            _ if at < skipped_to => {}
            // A price such as `$5` opens no formula, and a formula does not end before a digit.
            "$" if rest.starts_with(|next: char| next.is_ascii_digit()) => {}
            "$" if rest.starts_with('$') => {}
            "$" => is_in_math = !is_in_math,
            _ => {
                skipped_to = at + 2;
                let word = &rest[..rest.bytes().take_while(u8::is_ascii_alphabetic).count()];
                // Nobody means a backspace or a form feed in the middle of a text.
                if matches!(word.as_bytes(), [b'b' | b'f', b'a'..=b'z', ..])
                    || COMMANDS.contains(&word) && (word != "text" || rest[word.len()..].starts_with('{'))
                    || is_in_math && COMMANDS_IN_MATH.contains(&word)
                {
                    return true;
                }
            }
        }
    }
    false
}
