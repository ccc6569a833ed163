//! From a server's error to its kind, and to what may help.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use reqwest::header::HeaderMap;

use super::server_error::ServerError;
use super::sink::Circumstances;
use crate::call::adaptation::Adaptations;
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;

pub(crate) fn failure(error: &ServerError, circumstances: &Circumstances) -> Failure {
    let (status, is_router, is_json) = (circumstances.status, circumstances.is_router, error.is_json);
    let code = error.code.unwrap_or(status);
    let is_providers_own =
        error.is_upstream() || status == 200 || (!is_router && error.mentions(&["schema", "grammar"]));
    let (kind, cause) = match code {
        300..=399 => (ErrorKind::BadRequest, "the server redirected the request, and the key follows no redirect"),
        _ if error.is_any(&["insufficient_quota"]) => (ErrorKind::NoCredit, "the account has no credit left"),
        429 => (ErrorKind::RateLimited, "the request was rate-limited"),
        402 if error.is_any(&["in_flight_budget_exhausted", "openrouter_in_flight_budget"]) => {
            (ErrorKind::RateLimited, "too much credit is reserved for requests in flight")
        }
        _ if is_about_length(code, error) => (ErrorKind::ContextTooLong, "the request is too long for the model"),
        _ if error.is_any(&["max_tokens_exceeded", "token_limit_exceeded"]) => {
            (ErrorKind::TokenLimit, "the reply reached the token limit")
        }
        _ if error.is_any(&["refusal", "content_policy_violation"]) => {
            (ErrorKind::Refusal, "the model declined to answer")
        }
        408 | 500.. | ..300 => (
            ErrorKind::Unavailable,
            if is_json { "the server failed" } else { "the server answered with something other than JSON" },
        ),
        403 if !error.metadata["reasons"].is_null() => (ErrorKind::Blocked, "moderation blocked the request"),
        _ if error.is_upstream() => (ErrorKind::ProviderRejected, "the provider refused the request"),
        401 => (ErrorKind::BadKey, "the key was refused"),
        402 => (ErrorKind::NoCredit, "the account has no credit left"),
        403 if error.mentions(&["limit exceeded"]) => (ErrorKind::NoCredit, "the key's spending limit is reached"),
        403 => (ErrorKind::Blocked, "the request was blocked"),
        _ if error.mentions(&["not a valid model"]) || error.is_any(&["model_not_found"]) => {
            (ErrorKind::UnknownModel, "there is no such model")
        }
        404 if !is_router && error.mentions(&["model"]) => (ErrorKind::UnknownModel, "there is no such model"),
        404 if is_router && (error.mentions(&["endpoint", "provider"]) || !error.metadata.is_null()) => {
            (ErrorKind::NoEndpoint, "no endpoint can serve the request")
        }
        404 => (ErrorKind::BadRequest, "the server has no such path, so the base URL may be wrong"),
        _ if is_providers_own => (ErrorKind::ProviderRejected, "the provider refused the request"),
        _ => (ErrorKind::BadRequest, "the server refused the request"),
    };
    let mut failure = Failure::new(kind, format!("{cause} (HTTP {code})"));
    failure.reason = Some(error.reason().to_owned()).filter(|reason| !reason.is_empty());
    if matches!(kind, ErrorKind::ProviderRejected | ErrorKind::BadRequest | ErrorKind::NoEndpoint) {
        let named = Adaptations::NONE
            .and_if(error.mentions(&["tool_choice", "tool choice"]), Adaptations::NO_FORCED_TOOL)
            .and_if(error.mentions(&[" stream", "`stream", "'stream", "\"stream"]), Adaptations::NO_STREAM);
        failure.adaptation = named.first_shared_with(circumstances.possible);
    }
    failure.echo = error.metadata["flagged_input"].as_str().map(str::to_owned);
    failure.retry_after = retry_after(&circumstances.headers, Some(error), circumstances.received);
    failure
}

fn is_about_length(code: u16, error: &ServerError) -> bool {
    code == 413
        || error.is_any(&["context_length_exceeded", "exceed_context_size_error"])
        || (code == 400
            && error.mentions(&["maximum context length", "context window", "context size", "prompt is too long"]))
}

/// How long the server asks us to wait.
fn retry_after(headers: &HeaderMap, error: Option<&ServerError>, now: SystemTime) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds =
        |seconds: f64| (seconds >= 0.0).then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
    let until = |time: SystemTime| time.duration_since(now).unwrap_or_default();
    let stated = header("retry-after").and_then(|text| match text.parse() {
        Ok(number) => seconds(number),
        Err(_) => httpdate::parse_http_date(text).ok().map(until),
    });
    stated.or_else(|| seconds(error?.metadata["retry_after_seconds"].as_f64()?)).or_else(|| {
        let reset = header("x-ratelimit-reset").or_else(|| error?.metadata["headers"]["X-RateLimit-Reset"].as_str())?;
        UNIX_EPOCH.checked_add(Duration::from_millis(reset.parse().ok()?)).map(until)
    })
}
