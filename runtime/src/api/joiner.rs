//! Puts together a character whose two halves come in different events of a stream.

use std::borrow::Cow;

use super::json::Lazy;

/// Reads the strings of a stream. A server that counts in UTF-16 may end one in the middle of a
/// character, as in `"\ud83d"` and then `"\ude00"`.
#[derive(Default)]
pub(crate) struct SurrogateJoiner {
    /// The escape of the first half, until the second comes.
    half: String,
}

impl SurrogateJoiner {
    pub fn is_between_characters(&self) -> bool {
        self.half.is_empty()
    }

    /// The text of `string`, which may be empty. `None` if it is no string, or has a half that stays alone.
    pub fn text<'a>(&mut self, string: Lazy<'a>) -> Option<Cow<'a, str>> {
        if let Some(text) = string.text().filter(|_| self.is_between_characters()) {
            return Some(text);
        }
        let escaped = string.json()?.strip_prefix('"')?.strip_suffix('"')?;
        let joined = std::mem::take(&mut self.half) + escaped;
        let unescape = |escaped: &str| {
            serde_json::from_str::<String>(&format!("\"{escaped}\""))
                .ok()
                .map(Cow::Owned)
        };
        // If the whole cannot be read, its last escape may be a first half. That is kept for the
        // next string, and the text before it is given now.
        unescape(&joined).or_else(|| {
            let (text, half) =
                joined.split_at_checked(joined.len().checked_sub(r"\ud83d".len())?)?;
            let unit = u16::from_str_radix(half.strip_prefix(r"\u")?, 16).ok()?;
            self.half = half.to_owned();
            unescape(text).filter(|_| (0xD800..0xDC00).contains(&unit))
        })
    }
}
