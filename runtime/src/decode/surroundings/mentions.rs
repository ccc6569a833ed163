//! What the text around the answer says about its keys.

use std::collections::{HashMap, HashSet};

use super::words::Words;

/// Phrases which say that the object is not all there. Within a phrase, `_` is a space.
const OMISSIONS: &str = "truncated abridged abbreviated shortened incomplete partial for_brevity remaining_fields \
    other_fields more_fields to_be_continued cut_off";

/// The first of `paths`, which the answer leaves out, that `around` names or says is still to come.
pub(super) fn lost_key(around: &str, paths: Vec<String>) -> Option<String> {
    let words = Words::of(around).split_compounds();
    let trails_off = around.lines().any(|line| matches!(line.trim(), "..." | "…"));
    let is_abridged = trails_off || words.has_any(OMISSIONS);
    paths.into_iter().find(|path| is_abridged || words.has(path.rsplit('.').next().unwrap_or(path)))
}

/// Whether `explanation` gives a key of the answer another value, as in `eta: 2`, `eta = 2` or `<eta>2</eta>`.
///
/// `json` gives the answer, written without whitespace.
pub(super) fn contradicts(explanation: &str, json: impl FnOnce() -> String) -> bool {
    let mut claims = HashMap::<String, HashSet<String>>::new();
    for (key, value) in explanation.lines().flat_map(assignments) {
        claims.entry(key.to_lowercase()).or_default().insert(comparable(value));
    }
    if claims.is_empty() {
        return false;
    }
    let json = json();
    let mut known_keys = HashSet::new();
    // A key may occur in many objects, and a claim holds if it fits any of them.
    for (at, separator) in json.match_indices("\":") {
        let key = json[..at].rsplit('"').next().unwrap_or_default().to_lowercase();
        if let Some(values) = claims.get_mut(&key)
            && let Some((value, _)) = scalar(&json[at + separator.len()..])
        {
            values.remove(&comparable(value));
            known_keys.insert(key);
        }
    }
    known_keys.iter().any(|key| !claims[key].is_empty())
}

/// Each key on the line that is given one plain value. `eta: the days left` describes, and gives none.
fn assignments(line: &str) -> impl Iterator<Item = (&str, &str)> {
    const EMPHASIS: [char; 3] = [' ', '*', '`'];
    line.match_indices([':', '=', '>']).filter_map(|(at, _)| {
        let key =
            line[..at].trim_end_matches(EMPHASIS).rsplit(|sign: char| !sign.is_alphanumeric() && sign != '_').next()?;
        let (value, rest) = scalar(line[at + 1..].trim_start_matches(EMPHASIS))?;
        let rest = rest.trim_start_matches(EMPHASIS);
        (!key.is_empty() && (rest.is_empty() || rest.starts_with([',', ';', ')', '<', '/']))).then_some((key, value))
    })
}

/// Splits a quoted string or a single word off the start of `text`.
fn scalar(text: &str) -> Option<(&str, &str)> {
    if let Some(quote @ ('"' | '\'')) = text.chars().next() {
        return text[1..].split_once(quote);
    }
    let len = text.find(|sign: char| !sign.is_alphanumeric() && !"._-+@".contains(sign)).unwrap_or(text.len());
    (len > 0).then(|| text.split_at(len))
}

/// One spelling for `12.50` and `12.5`, for `UPS.` and `ups`, and for the words that mean null.
fn comparable(value: &str) -> String {
    let value = value.trim_end_matches('.').to_lowercase();
    match value.parse::<f64>() {
        Ok(number) => number.to_string(),
        Err(_) if matches!(&*value, "none" | "unknown" | "unspecified") => "null".into(),
        Err(_) => value,
    }
}
