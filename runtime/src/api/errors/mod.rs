//! From a server's error to its kind, and to what may help.

pub(super) mod echo;
mod meaning;
pub(super) mod table;
mod wait;

use std::sync::LazyLock;

use regex::bytes::{RegexSet, RegexSetBuilder, SetMatches};

use self::meaning::Meaning;
use self::table::{
    ADAPTATION_TRIGGERS, AdaptationTrigger, COUNTS_CAP, Condition, ERRORS, FINISHES, LACKS_SUPPORT,
    Row,
};
use super::error_context::ErrorContext;
use super::server_error::ServerError;
use crate::call::adaptation::Adaptations;
use crate::call::failure::{Blame, Failure};
use crate::call::kind::ErrorKind;

/// Every pattern of the table, compiled as one set when the first error comes.
static PATTERNS: LazyLock<(Vec<&str>, RegexSet)> = LazyLock::new(|| {
    let of_errors = ERRORS
        .iter()
        .flat_map(|Row(_, condition, _)| match *condition {
            Condition::Words(words)
            | Condition::RoutersWords(words)
            | Condition::ServersWords(words) => [Some(words), None],
            Condition::WordsUnless(words, unless) => [Some(words), Some(unless)],
            _ => [None, None],
        });
    let of_triggers = ADAPTATION_TRIGGERS
        .iter()
        .flat_map(|trigger| [Some(trigger.subject), trigger.unless]);
    let patterns: Vec<&str> = of_errors
        .chain(of_triggers)
        .flatten()
        .chain([LACKS_SUPPORT, COUNTS_CAP])
        .collect();
    let set = RegexSetBuilder::new(&patterns)
        .unicode(false)
        .case_insensitive(true)
        .build();
    (patterns, set.expect("the table's patterns are valid"))
});

/// The patterns that a text has.
struct Found(SetMatches);

impl Found {
    fn in_text(text: &str) -> Self {
        Self(PATTERNS.1.matches(text.as_bytes()))
    }

    fn has(&self, pattern: &str) -> bool {
        self.0.iter().any(|index| PATTERNS.0[index] == pattern)
    }
}

pub(crate) fn failure(error: &ServerError, error_context: &ErrorContext) -> Failure {
    // An error inside a 200, or one that a gateway wraps, has its true status in its body.
    let code = error.code.unwrap_or(error_context.status);
    let words = error.own_words();
    let found = Found::in_text(&words);
    let fits = |Row(statuses, condition, _): &&Row| {
        statuses.iter().any(|range| range.contains(&code))
            && is_met(condition, error, &found, error_context)
    };
    let direct = ERRORS
        .iter()
        .find(fits)
        .map_or(&meaning::OUTAGE, |row| row.2);
    // A provider's own 401 does not mean that the user's key for the router is bad.
    let meaning = direct
        .relayed
        .filter(|_| error.is_relayed(error_context.is_router))
        .unwrap_or(direct);

    let mut failure = meaning.failure();
    failure.cause += &format!(" (HTTP {code})");
    failure.reason = Some(error.reason.clone()).filter(|reason| !reason.is_empty());
    // In "failed to parse the tool call: …", the rest is the model's text, of which we have no other copy.
    let generation = error
        .reason
        .split_once(": ")
        .filter(|_| *direct == meaning::BAD_SAMPLE)
        .map(|(_, rest)| rest);
    let echoes: Vec<&str> = error
        .echoes
        .iter()
        .map(String::as_str)
        .chain(generation)
        .collect();
    failure.echo = (!echoes.is_empty()).then(|| echoes.join("\n"));
    // The account has brought its own key for this provider, so other accounts are not affected.
    failure.is_for_one_account |= error.metadata["is_byok"] == true;
    failure.adaptation =
        adaptation(error, &words, direct).first_shared_with(error_context.possible);
    // If a request exceeds a rate limit by itself, no wait helps, whatever the server asks for.
    if failure.kind != ErrorKind::RateLimited || failure.blame == Blame::Limit {
        failure.retry_after =
            wait::asked_for(error, &words, error_context, failure.blame == Blame::Limit);
    }
    failure
}

/// The failure of a prompt that moderation has blocked.
pub(crate) fn filtered() -> Failure {
    meaning::FILTERED.failure()
}

/// The advice for a failure with this `cause`, if it is not the usual one for its kind.
pub(crate) fn remedy(cause: &str) -> Option<&'static str> {
    let direct = ERRORS
        .iter()
        .map(|row| row.2)
        .chain(FINISHES.iter().map(|row| row.1));
    let mut meanings = direct
        .flat_map(|meaning| [Some(meaning), meaning.relayed])
        .flatten();
    meanings
        .find(|meaning| cause.starts_with(meaning.cause))?
        .remedy
}

/// `DeploymentNotFound`, `deployment_not_found` and `DEPLOYMENT-NOT-FOUND` all give the same.
pub(super) fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_lowercase())
}

/// Whether `error` meets `condition`. `found` has the patterns that are in its own words.
fn is_met(
    condition: &Condition,
    error: &ServerError,
    found: &Found,
    error_context: &ErrorContext,
) -> bool {
    let is_router = error_context.is_router;
    match *condition {
        Condition::Always => true,
        Condition::Class(names) => error
            .classes
            .iter()
            .any(|class| names.iter().any(|name| letters(class).eq(letters(name)))),
        Condition::RoutersClass(name) => {
            let is_routers_own = is_router && error.metadata["raw"].is_null();
            error.metadata["error_type"] == name
                || (is_routers_own && error.classes.iter().any(|class| class == name))
        }
        Condition::Words(words) => found.has(words),
        Condition::WordsUnless(words, unless) => found.has(words) && !found.has(unless),
        Condition::RoutersWords(words) => is_router && found.has(words),
        Condition::ServersWords(words) => {
            (!is_router || error.is_relayed(is_router)) && found.has(words)
        }
        Condition::Metadata(key) => !error.metadata[key].is_null(),
        Condition::InPlaceOfGeneration(note) => error.echoes.iter().any(|echo| echo == note),
        Condition::ShouldRetry(should) => {
            // The headers of a 200 were written before its error happened.
            let header = error_context
                .headers
                .get("x-should-retry")
                .filter(|_| error_context.status >= 400);
            header.is_some_and(|value| value == if should { "true" } else { "false" })
        }
        Condition::NoWords => error.reason.is_empty(),
        Condition::NotJson => !error.is_json,
        Condition::InsideSuccess => error_context.status < 300,
    }
}

/// Every change that the error may call for.
fn adaptation(error: &ServerError, words: &str, meaning: &Meaning) -> Adaptations {
    use meaning::{
        BAD_REQUEST, FORBIDDEN, LASTING_FAILURE, NO_ENDPOINT, NOT_JSON, OUTAGE, REJECTED, TOO_LONG,
    };
    // A lower token cap helps only if the server counts the cap towards the length.
    if *meaning == TOO_LONG {
        return Adaptations::NONE.and_if(
            Found::in_text(words).has(COUNTS_CAP),
            Adaptations::ROOM_FOR_PROMPT,
        );
    }
    let is_refusal = [&BAD_REQUEST, &REJECTED, &NO_ENDPOINT, &FORBIDDEN].contains(&meaning);
    // llama.cpp and vLLM answer with a 500 when a chat template raises an error.
    let is_failure = [&OUTAGE, &NOT_JSON, &LASTING_FAILURE].contains(&meaning);
    if !is_refusal && !is_failure {
        return Adaptations::NONE;
    }
    let found = Found::in_text(&format!(
        "{words} {} {}",
        error.parameters.join(" "),
        error.classes.join(" ")
    ));
    let is_called_for = |trigger: &AdaptationTrigger| {
        (is_refusal || found.has(LACKS_SUPPORT))
            && found.has(trigger.subject)
            && !trigger.unless.is_some_and(|unless| found.has(unless))
    };
    ADAPTATION_TRIGGERS
        .iter()
        .fold(Adaptations::NONE, |all, trigger| {
            all.and_if(is_called_for(trigger), trigger.adaptation)
        })
}
