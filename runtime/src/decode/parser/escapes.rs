//! Notices a backslash that the model forgot to double.
//!
//! `"\frac{1}{2}"` is valid JSON, but it reads as a form feed and `rac{1}{2}`.

/// LaTeX commands that begin like the escape of a tab or a line break, and not like any word after it.
const COMMANDS: [&str; 15] = [
    "nabla",
    "newline",
    "noindent",
    "notin",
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
/// Commands that could also be an escape and a short word, as `\nu` could, and so need further
/// evidence.
const SHORT_COMMANDS: [&str; 11] = [
    "ne", "neg", "neq", "not", "nu", "tan", "tanh", "tau", "text", "to", "top",
];

/// Whether the escape whose letter begins `rest` may be a forgotten backslash. It is a quick test
/// on text that may still be arriving.
#[inline(always)]
pub(super) fn may_be_command(rest: &[u8]) -> bool {
    matches!(rest, [b'b' | b'f' | b'n' | b'r' | b't', b'a'..=b'z' | b'0'..=b'9', ..] | [_])
}

/// Whether `written`, a string's content as it stands in the reply, holds such a backslash.
pub(super) fn has_lone_backslash(written: &str) -> bool {
    let bytes = written.as_bytes();
    let (mut at, mut formula) = (0, None::<Formula>);
    // In a text with the items `A:`, `B:` and `C:`, the last is no drive.
    let mut has_items = false;
    while let Some(skipped) = bytes[at..]
        .iter()
        .position(|byte| matches!(byte, b'\\' | b'$' | b':'))
    {
        at += skipped;
        let (before, rest) = (&written[..at], &written[at + 1..]);
        match bytes[at] {
            b':' if before.ends_with(['A', 'B']) => has_items = true,
            // In `C:\temp`, the `\t` was not meant as a tab.
            b':' if !has_items && is_drive(before) && path_has_escape(rest) => return true,
            b':' => {}
            // An escape between dollar signs, as in `$a\nmid b$`, is a command. That is only known
            // once the formula closes.
            b'$' => {
                let is_display = rest.starts_with('$');
                let after = &rest[usize::from(is_display)..];
                match formula.take() {
                    Some(open)
                        if open.is_display == is_display && open.is_closed_by(before, after) =>
                    {
                        if open.has_escape && !open.is_block(before) {
                            return true;
                        }
                    }
                    _ => formula = Formula::opened_by(before, after, is_display),
                }
                at += usize::from(is_display);
            }
            _ => {
                let (word, after) =
                    rest.split_at(rest.bytes().take_while(u8::is_ascii_alphabetic).count());
                if let [letter @ (b'b' | b'f' | b'n' | b'r' | b't'), b'a'..=b'z', ..] =
                    word.as_bytes()
                {
                    // Nobody means a backspace, a form feed or a lone carriage return before a word.
                    if !matches!(letter, b'n' | b't') || is_command(before, word, after) {
                        return true;
                    }
                    if let Some(open) = &mut formula {
                        // A formula between `$$` may have real line breaks, so not every `\n`
                        // counts.
                        open.has_escape |=
                            !open.is_display || *letter == b't' || SHORT_COMMANDS.contains(&word);
                    }
                }
                // The escaped character may be a second backslash.
                at += 1;
            }
        }
        at = bytes.len().min(at + 1);
    }
    false
}

/// Whether `word`, which begins with the `n` or `t` of an escape, stands as a LaTeX command does.
fn is_command(before: &str, word: &str, after: &str) -> bool {
    if COMMANDS.contains(&word) {
        return true;
    }
    // A tab at the start of a line is indentation, and a break after a break is a blank line.
    if [r"\n", r"\t", r"\r", "\n", "\t"]
        .iter()
        .any(|blank| before.ends_with(blank))
    {
        return false;
    }
    let is_spaced = before.is_empty() || before.ends_with(' ');
    if SHORT_COMMANDS.contains(&word) {
        // In code, `x; \ne = 1` sets `e` on a new line.
        let is_assignment = after.starts_with(" =");
        // As in `\tan(x)` and `\text{kg}`.
        let is_applied = word.starts_with('t') && after.starts_with(['(', '{', '^']);
        if is_applied
            || after.starts_with(r"\\")
            || is_spaced && after.starts_with(' ') && !is_assignment
        {
            return true;
        }
    }
    has_argument(after) || is_spaced && is_between_symbols(before, after)
}

/// Whether a command's argument follows, such as `{fig}` or `{\\alpha}`. A block of code is none,
/// since it has blanks, colons or semicolons in its braces.
fn has_argument(after: &str) -> bool {
    let Some(inside) = after.strip_prefix('{') else {
        return false;
    };
    let rest = inside
        .trim_start_matches(r"\\")
        .trim_start_matches(|character: char| {
            character.is_alphanumeric() || "+-.^_".contains(character)
        });
    rest.len() < inside.len() && rest.starts_with('}')
}

/// Whether the word stands between two one-letter symbols, as in `x \nleq y`. "a" and "I" after it
/// are words and not symbols.
fn is_between_symbols(before: &str, after: &str) -> bool {
    fn symbol(mut characters: impl Iterator<Item = char>) -> Option<char> {
        let (space, symbol, beyond) = (
            characters.next()?,
            characters.next()?,
            characters.next().unwrap_or(' '),
        );
        (space == ' ' && symbol.is_ascii_alphanumeric() && " $(),.\"".contains(beyond))
            .then_some(symbol)
    }
    symbol(after.chars()).is_some_and(|right| !"aAI".contains(right))
        && symbol(before.chars().rev()).is_some()
}

/// Whether `before`, which a colon follows, ends with a drive's letter. `Q:` begins a question.
fn is_drive(before: &str) -> bool {
    let mut characters = before.chars().rev();
    match (characters.next(), characters.next()) {
        // A lower-case letter counts only at the very start of the text.
        (Some('c' | 'd'), None) => true,
        (Some('C'..='P' | 'R'..='Z'), earlier) => {
            earlier.is_none_or(|character| !character.is_alphanumeric())
        }
        _ => false,
    }
}

/// Whether the path that follows a drive's colon has an escape where a backslash belongs.
fn path_has_escape(path: &str) -> bool {
    let mut rest = path;
    // The folders whose backslashes were doubled are passed over, as in `C:\\Users\temp`.
    while let Some(after) = rest.strip_prefix(r"\\") {
        rest = after.trim_start_matches(|character: char| {
            character.is_alphanumeric() || "._-".contains(character)
        });
    }
    match rest.as_bytes() {
        // A line may well end after a path whose backslashes were doubled.
        [b'\\', b'n', b'a'..=b'z', ..] => rest.len() == path.len(),
        [b'\\', b't', b'a'..=b'z', ..] | [b'\\', b'b' | b'f' | b'r', b'0'..=b'9', ..] => true,
        _ => false,
    }
}

/// What a dollar sign may have opened. Only its end shows that it was no price or variable.
struct Formula {
    /// It is between double dollar signs.
    is_display: bool,
    begins_with_break: bool,
    has_escape: bool,
}

impl Formula {
    fn opened_by(before: &str, after: &str, is_display: bool) -> Option<Self> {
        let follows_word = before.ends_with(char::is_alphanumeric) && !before.ends_with(r"\n");
        let opens = is_display || !follows_word && !after.starts_with(' ');
        opens.then(|| Self {
            is_display,
            begins_with_break: after.starts_with(r"\n"),
            has_escape: false,
        })
    }

    /// Whether the dollar sign between `before` and `after` ends the formula. In `$a\necho $b` and
    /// `$x;\nf($y)`, the second one begins a variable instead.
    fn is_closed_by(&self, before: &str, after: &str) -> bool {
        let begins_variable =
            after.starts_with(|next: char| next.is_alphanumeric() || "_{(@?#*!".contains(next));
        self.is_display
            || !begins_variable && !before.ends_with([' ', '"']) && !before.ends_with(r"\n")
    }

    /// Whether its dollar signs stand on lines of their own, so that the breaks in it are real.
    fn is_block(&self, before_end: &str) -> bool {
        self.is_display
            && self.begins_with_break
            && before_end.trim_end_matches(' ').ends_with(r"\n")
    }
}
