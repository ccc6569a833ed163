//! How long a server asks us to wait, in whichever way it says so.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use regex::bytes::Regex;

use crate::api::error_context::ErrorContext;
use crate::api::server_error::ServerError;

/// OpenAI's and Groq's "try again in 1m6.2s", Gemini's "retry in 48.9s" and Azure's "retry after 6 seconds".
static IN_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i-u)(?:try(?:ing)? again|retry) (?:in|after) (?:about )?((?:\d[\d.]* ?[a-z]+ ?)+)",
    )
    .expect("it is valid")
});
static AMOUNT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)([\d.]+) ?([a-z]+)").expect("it is valid"));

/// `words` are the error's own. The times at which limits reset come with any response, so they count only if `is_limit`.
pub(super) fn asked_for(
    error: &ServerError,
    words: &str,
    error_context: &ErrorContext,
    is_limit: bool,
) -> Option<Duration> {
    let now = error_context.received;
    let own = error_context
        .headers
        .iter()
        .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    // OpenRouter repeats some headers in the body.
    let repeated = error.metadata["headers"].as_object().into_iter().flatten();
    let repeated = repeated.filter_map(|(name, value)| Some((&**name, value.as_str()?)));
    let headers: Vec<(String, &str)> = own
        .chain(repeated)
        .map(|(name, value)| (name.to_lowercase(), value.trim()))
        .collect();
    let header = |name: &str| {
        headers
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| *value)
    };

    // Azure sends `retry-after-ms: 0` beside `retry-after: 1`.
    let precise =
        header("retry-after-ms").and_then(|text| seconds(text.parse::<f64>().ok()? / 1e3));
    let in_body = || {
        let in_words = IN_WORDS
            .captures(words.as_bytes())
            .and_then(|found| length(str::from_utf8(&found[1]).ok()?));
        // Gemini rounds `retryDelay` down, and has the exact figure in its words.
        error.retry_delay.as_deref().and_then(length).max(in_words)
    };
    let resets = headers
        .iter()
        .filter(|(name, _)| is_limit && name.starts_with("x-ratelimit-reset"));
    // A limit that has some room left is not the one that was hit.
    let is_used_up =
        |name: &str| header(&name.replace("reset", "remaining")).is_none_or(|left| left == "0");
    precise
        .filter(|wait| !wait.is_zero())
        .or_else(|| header("retry-after").and_then(|text| length(text).or_else(|| date(text, now))))
        .or_else(|| seconds(error.metadata["retry_after_seconds"].as_f64()?))
        .or_else(in_body)
        .or_else(|| {
            resets
                .filter(|(name, _)| is_used_up(name))
                .filter_map(|(_, text)| reset(text, now))
                .max()
        })
}

fn seconds(seconds: f64) -> Option<Duration> {
    (seconds >= 0.0).then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

/// Reads `6.2`, `120ms`, `1m6s` or `2 minutes`.
fn length(text: &str) -> Option<Duration> {
    if let Ok(number) = text.parse() {
        return seconds(number);
    }
    // The amounts are added up, and one unknown unit makes the whole text unreadable.
    let amounts = AMOUNT.captures_iter(text.as_bytes()).map(|amount| {
        let unit = match &*amount[2].to_ascii_lowercase() {
            b"ms" | b"millisecond" | b"milliseconds" => 1e-3,
            b"s" | b"sec" | b"secs" | b"second" | b"seconds" => 1.0,
            b"m" | b"min" | b"mins" | b"minute" | b"minutes" => 60.0,
            b"h" | b"hour" | b"hours" => 3_600.0,
            b"d" | b"day" | b"days" => 86_400.0,
            _ => return None,
        };
        Some(str::from_utf8(&amount[1]).ok()?.parse::<f64>().ok()? * unit)
    });
    seconds(amounts.reduce(|sum, amount| Some(sum? + amount?))??)
}

fn date(text: &str, now: SystemTime) -> Option<Duration> {
    Some(
        httpdate::parse_http_date(text)
            .ok()?
            .duration_since(now)
            .unwrap_or_default(),
    )
}

/// OpenRouter gives milliseconds since 1970, some servers seconds since then, and Together and OpenAI a length.
fn reset(text: &str, now: SystemTime) -> Option<Duration> {
    let since_1970 = match text.parse::<f64>() {
        // Either bound is a date in 2001, and no wait is that long.
        Ok(milliseconds @ 1e12..) => seconds(milliseconds / 1e3)?,
        Ok(number @ 1e9..) => seconds(number)?,
        _ => return length(text),
    };
    Some(since_1970.saturating_sub(now.duration_since(UNIX_EPOCH).ok()?))
}
