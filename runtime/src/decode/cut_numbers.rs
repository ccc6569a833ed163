//! Notices a number that a grammar has cut short.
//!
//! llama.cpp's grammar allows at most 16 digits on either side of the decimal point. Asked for
//! 1234567890123456789, a model can only write 1234567890123456, which is valid and wrong.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

const MOST_DIGITS: usize = 16;
/// A fraction with this many significant digits has lost nothing that a float could hold.
const DIGITS_OF_A_FLOAT: usize = 15;

/// The long numbers in what the model was given to read.
pub(crate) struct LongNumbers {
    texts: Vec<Arc<str>>,
    /// The server may be llama.cpp, so a number of just 16 digits needs proof that it ends there.
    needs_proof: bool,
    /// How each long number goes on, under its first 16 digits. Those of a fraction have a point
    /// before them. Few calls ever need this.
    found: OnceLock<HashMap<String, Ending>>,
}

/// How the source goes on after 16 digits. If it has the same digits twice, `GoesOn` wins.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Ending {
    Ends,
    GoesOn,
}

impl LongNumbers {
    #[cfg(feature = "__client")]
    pub fn new(texts: Vec<Arc<str>>, needs_proof: bool) -> Self {
        Self {
            texts,
            needs_proof,
            found: OnceLock::new(),
        }
    }

    /// Whether `number`, as the reply has it, may be only the start of the number that was meant.
    pub(super) fn may_be_cut(&self, number: &str) -> bool {
        let mantissa = number
            .trim_start_matches('-')
            .split(['e', 'E'])
            .next()
            .unwrap_or_default();
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let ending = |key: &str| {
            self.found
                .get_or_init(|| endings(&self.texts))
                .get(key)
                .copied()
        };
        let significant = || {
            mantissa
                .trim_start_matches(['0', '.'])
                .replace('.', "")
                .len()
        };
        let is_whole_cut = whole.len() == MOST_DIGITS
            && match ending(whole) {
                Some(Ending::Ends) => false,
                Some(Ending::GoesOn) => true,
                // The input does not have these digits, so the model may have worked them out.
                None => self.needs_proof,
            };
        is_whole_cut
            // A cut fraction only matters if leading zeros have used up its digits, as in
            // 0.0000000000001234.
            || (fraction.len() == MOST_DIGITS
                && significant() < DIGITS_OF_A_FLOAT
                && ending(&format!(".{fraction}")) == Some(Ending::GoesOn))
    }
}

fn endings(texts: &[Arc<str>]) -> HashMap<String, Ending> {
    let mut endings = HashMap::new();
    let mut note = |digits: String, ending: Ending| {
        let known = endings.entry(digits).or_insert(ending);
        *known = if ending > *known { ending } else { *known };
    };
    for text in texts {
        let is_start = |at: usize| !text[..at].ends_with(|last: char| last.is_ascii_digit());
        for (at, _) in text
            .match_indices(|next: char| next.is_ascii_digit())
            .filter(|(at, _)| is_start(*at))
        {
            let run = &text[at..];
            // JSON has no leading zeros, so the reply's digits begin after them.
            if let Some((digits, ending)) = first_digits(run.trim_start_matches('0')) {
                note(digits, ending);
            }
            if let Some((digits, ending)) =
                first_digits(run).filter(|_| text[..at].ends_with(['.', ',']))
            {
                note(format!(".{digits}"), ending);
            }
        }
    }
    endings
}

/// The first 16 digits of the number that begins `text`, which may be written in groups.
fn first_digits(text: &str) -> Option<(String, Ending)> {
    let group_len = |text: &str| {
        text.bytes()
            .take(MOST_DIGITS + 1)
            .take_while(u8::is_ascii_digit)
            .count()
    };
    let (mut digits, mut rest) = ([0; MOST_DIGITS], text);
    let (mut count, mut separator) = (0, None);
    loop {
        let len = group_len(rest);
        if len == 0 {
            return None;
        }
        let taken = len.min(MOST_DIGITS - count);
        digits[count..count + taken].copy_from_slice(&rest.as_bytes()[..taken]);
        count += taken;
        let mut after = rest[len..].chars();
        let next = after
            .next()
            .filter(|next| ",.'_- \u{a0}\u{202f}\u{2009}’".contains(*next));
        let has_more_groups = next.is_some() && separator.is_none_or(|known| Some(known) == next);
        if count == MOST_DIGITS {
            let ending = match group_len(after.as_str()) {
                // The sixteenth digit is in the middle of a group.
                _ if taken < len => Ending::GoesOn,
                // Another group follows in the same style, as in `1234 5678 9012 3456 789`.
                len @ 1..
                    if has_more_groups
                        && separator.is_some()
                        && !is_date_or_time(&after.as_str()[len..], next) =>
                {
                    Ending::GoesOn
                }
                _ => Ending::Ends,
            };
            return Some((String::from_utf8_lossy(&digits).into_owned(), ending));
        }
        // A number keeps to one separator. If it ends here, it is too short to matter.
        separator = Some(next.filter(|_| has_more_groups)?);
        rest = after.as_str();
    }
}

/// Whether a group of digits that `rest` follows begins something else, as an expiry date follows a card's number.
fn is_date_or_time(rest: &str, separator: Option<char>) -> bool {
    let mut characters = rest.chars();
    characters
        .next()
        .is_some_and(|character| "/:-".contains(character) && Some(character) != separator)
        && characters
            .next()
            .is_some_and(|character| character.is_ascii_digit())
}

/// Shows nothing of the texts, because options end up in logs.
impl fmt::Debug for LongNumbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LongNumbers").finish_non_exhaustive()
    }
}
