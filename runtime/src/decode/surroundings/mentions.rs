//! Whether the text around the answer speaks of what the answer leaves out.

use super::words::{Phrases, Words};
use crate::decode::parser::Omission;

/// Phrases which say that the answer is not all there.
static ABRIDGEMENTS: Phrases = Phrases::new(&[
    "truncated abridged abbreviated shortened incomplete partial \
    for_brevity remaining_fields other_fields more_fields to_be_continued cut_off",
]);

/// Whether the text says that something was left out, in words or by a line of dots.
pub(super) fn is_abridged(around: &str) -> bool {
    around
        .lines()
        .any(|line| matches!(line.trim(), "..." | "…"))
        || Words::of(around).has_any(&ABRIDGEMENTS)
}

/// The first of `omissions` whose key `around` names. If `around` says that the answer is abridged,
/// that is simply the first.
pub(super) fn lost_key<'a>(around: &str, omissions: &'a [Omission]) -> Option<&'a Omission> {
    let (words, is_abridged) = (Words::of(around).split_compounds(), is_abridged(around));
    omissions
        .iter()
        .find(|omission| is_abridged || omission.names().any(|name| words.has(name)))
}
