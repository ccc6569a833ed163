//! What each finish reason means.

use std::borrow::Cow;

use super::errors::letters;
use super::errors::table::FINISHES;
use crate::call::failure::Failure;

/// No reason is this long, so the rest need not be searched.
const MOST_LETTERS: usize = 100;

/// The failure that `word` stands for. Any other word leaves the verdict to the reply itself.
pub(crate) fn failure(word: &str) -> Option<Failure> {
    // Nearly every reply ends with this one.
    if word == "stop" {
        return None;
    }
    let word: String = letters(word).take(MOST_LETTERS).collect();
    let (_, meaning) = FINISHES
        .iter()
        .find(|(fragments, _)| fragments.iter().any(|fragment| word.contains(fragment)))?;
    Some(meaning.failure())
}

/// The same, with the server's own words on it.
pub(crate) fn explained(word: &str, explanation: Option<Cow<'_, str>>) -> Option<Failure> {
    failure(word).map(|failure| Failure {
        reason: explanation.map(Cow::into_owned),
        ..failure
    })
}
