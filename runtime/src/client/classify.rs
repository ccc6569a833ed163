//! From a server's error to its kind, and to what may help.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use reqwest::header::HeaderMap;

use super::ErrorKind;
use super::policy::Cure;
use crate::wire::api_error::ApiError;
use crate::{DecodeError, DecodeErrorKind};

/// Why an attempt gave no value.
#[derive(Clone)]
pub(super) struct Failure {
    pub kind: ErrorKind,
    pub cure: Cure,
    /// In our own words.
    pub cause: String,
    /// In the server's words, which may quote the prompt.
    pub reason: Option<String>,
    pub decode_error: Option<DecodeError>,
    pub retry_after: Option<Duration>,
    pub blames_forced_tool: bool,
    pub blames_streaming: bool,
}

impl Failure {
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        let cure = match kind {
            ErrorKind::WrongValues => Cure::AskAgain,
            ErrorKind::SchemaIgnored
            | ErrorKind::Garbled
            | ErrorKind::EmptyReply
            | ErrorKind::Stalled
            | ErrorKind::ReplyTooLarge => Cure::OtherProvider,
            ErrorKind::ProviderRejected => Cure::OnlyOtherProvider,
            ErrorKind::RateLimited | ErrorKind::Unavailable | ErrorKind::Connection => Cure::Wait,
            ErrorKind::NoEndpoint => Cure::OtherRoute,
            _ => Cure::None,
        };
        Self {
            kind,
            cure,
            cause: cause.into(),
            reason: None,
            decode_error: None,
            retry_after: None,
            blames_forced_tool: false,
            blames_streaming: false,
        }
    }

    pub fn of_reply(error: DecodeError) -> Self {
        let failure = Self::new(error.kind().into(), error.to_string());
        Self { decode_error: Some(error), ..failure }
    }

    /// Whether the model could be shown its reply and asked to do better.
    pub fn is_worth_showing(&self, reply: &str) -> bool {
        use DecodeErrorKind::{Conflicting, CutOff, NotJson, OtherSchema, WrongValues};
        match self.decode_error.as_ref().map(DecodeError::kind) {
            Some(WrongValues) => true,
            Some(NotJson | CutOff | OtherSchema | Conflicting) => reply.len() <= 64 << 10,
            _ => false,
        }
    }

    /// `status` is that of the response, which is 200 for an error inside one. `error` is `None` if
    /// the body was not JSON.
    pub fn of_api(status: u16, error: Option<&ApiError>, is_router: bool) -> Self {
        let unreadable = ApiError::default();
        let (is_json, error) = (error.is_some(), error.unwrap_or(&unreadable));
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
        let mut failure = Self::new(kind, format!("{cause} (HTTP {code})"));
        failure.reason = Some(error.reason().to_owned()).filter(|reason| !reason.is_empty());
        if matches!(kind, ErrorKind::ProviderRejected | ErrorKind::BadRequest | ErrorKind::NoEndpoint) {
            failure.blames_forced_tool = error.mentions(&["tool_choice", "tool choice"]);
            failure.blames_streaming = error.mentions(&[" stream", "`stream", "'stream", "\"stream"]);
        }
        failure
    }
}

fn is_about_length(code: u16, error: &ApiError) -> bool {
    code == 413
        || error.is_any(&["context_length_exceeded", "exceed_context_size_error"])
        || (code == 400
            && error.mentions(&["maximum context length", "context window", "context size", "prompt is too long"]))
}

/// How long the server asks us to wait.
pub(super) fn retry_after(headers: &HeaderMap, error: Option<&ApiError>, now: SystemTime) -> Option<Duration> {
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
