//! Asks Ollama whether a model has vision, and keeps the answer for a while.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, Response, StatusCode};
use tokio::time::Instant;

use super::http::read_body;
use super::key::Key;
use super::server::Server;
use crate::api::ollama::vision::VisionCheck;
use crate::call::failure::Failure;

/// Another model may be pulled under the same name.
const FRESH_FOR: Duration = Duration::from_secs(600);

/// Whether each model has vision, and when that goes stale.
#[derive(Default)]
pub(super) struct Vision(Mutex<HashMap<String, (bool, Instant)>>);

/// Why a request got no response.
pub(super) enum SendError {
    Unreachable(reqwest::Error),
    Refused(Box<Failure>),
}

impl Vision {
    fn fresh(&self) -> MutexGuard<'_, HashMap<String, (bool, Instant)>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|_, (_, stale_at)| *stale_at > Instant::now());
        known
    }

    /// Refuses a model without vision. If the server answers the check with a rate limit or an
    /// outage, this gives that response, which the caller treats as the response to its request.
    pub(super) async fn check(
        &self,
        server: &Server,
        key: Option<&Key>,
        headers: &HeaderMap,
        check: VisionCheck,
    ) -> Result<Option<Response>, SendError> {
        let verdict = |has_vision| {
            if has_vision {
                Ok(None)
            } else {
                Err(SendError::Refused(VisionCheck::failure().into()))
            }
        };
        if let Some(&(has_vision, _)) = self.fresh().get(&check.model) {
            return verdict(has_vision);
        }
        let mut headers = headers.clone();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let request = server
            .request(Method::POST, check.url.clone(), key)
            .headers(headers);
        let mut response = server.send(request.body(check.body())).await?;
        let status = response.status();
        // A 501 says that the path does not exist, which waiting will not change.
        let is_passing = matches!(
            status,
            StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT
        ) || (status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED);
        if is_passing {
            return Ok(Some(response));
        }
        // Without an answer, either a proxy hides the path, or the request will fail for the same reason.
        let Some(has_vision) = read_body(&mut response)
            .await?
            .as_deref()
            .and_then(VisionCheck::read)
        else {
            return Ok(None);
        };
        self.fresh()
            .insert(check.model, (has_vision, Instant::now() + FRESH_FOR));
        verdict(has_vision)
    }
}

impl From<reqwest::Error> for SendError {
    fn from(error: reqwest::Error) -> Self {
        Self::Unreachable(error)
    }
}
