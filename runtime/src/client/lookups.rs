//! The calls that look things up: a model's endpoints, and a past generation.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use reqwest::{Method, Url};
use tokio::time::{Instant, sleep, timeout};

use super::handle::Client;
use super::http::{describe, read_body};
use crate::api::error_context::ErrorContext;
use crate::api::errors;
use crate::api::openrouter::catalogue::{Endpoint, Generation, read_endpoints, read_generation};
use crate::api::server_error::ServerError;
use crate::api::url::joined;
use crate::call::adaptation::Adaptations;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::call::redact::Secrets;

const TIMEOUT: Duration = Duration::from_secs(30);
/// A retry goes on without the catalogue rather than wait longer.
const TIMEOUT_IN_A_CALL: Duration = Duration::from_secs(3);

impl Client {
    /// Asks OpenRouter for the endpoints of `model`, each with what it supports.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::UnknownModel`] if there is no such model, and [`ErrorKind::InvalidOptions`] if
    /// the client is not for OpenRouter. It can also fail as any request does.
    pub async fn endpoints(&self, model: &str) -> Result<Vec<Endpoint>, Error> {
        // These suffixes only choose how to sort; `:free` has a list of its own.
        let id = [":nitro", ":floor", ":exacto"]
            .iter()
            .find_map(|suffix| model.strip_suffix(suffix))
            .unwrap_or(model);
        // `openai/gpt-4o` is two segments. Any further slash is escaped as a part of the second.
        let path = ["models"]
            .into_iter()
            .chain(id.splitn(2, '/'))
            .chain(["endpoints"]);
        match self
            .get(joined(&self.shared.server.base, path), read_endpoints)
            .await?
        {
            Some(endpoints) => Ok(endpoints),
            None => Err(Error::new(
                ErrorKind::UnknownModel,
                format!("the catalogue has no model {model:?}"),
            )),
        }
    }

    /// OpenRouter's record of an [attempt](crate::Attempt::generation_id), which has the cost even
    /// of a stream that was closed early.
    ///
    /// A record appears after ten seconds to several minutes, and that of a refused request may
    /// never. This asks for up to `patience`, and then gives `None`.
    ///
    /// # Errors
    ///
    /// The usual failures of a request.
    pub async fn generation(
        &self,
        id: &str,
        patience: Duration,
    ) -> Result<Option<Generation>, Error> {
        let mut url = joined(&self.shared.server.base, ["generation"]);
        url.query_pairs_mut().append_pair("id", id);
        let started = Instant::now();
        let mut pause = Duration::from_millis(100);
        loop {
            let record = self.get(url.clone(), read_generation).await?;
            let left = patience.saturating_sub(started.elapsed());
            if record.is_some() || left.is_zero() {
                return Ok(record);
            }
            sleep(pause.min(left)).await;
            pause = (pause * 2).min(Duration::from_secs(10));
        }
    }

    /// The endpoints of `model`, or none if they cannot be had.
    pub(crate) async fn cached_endpoints(&self, model: &str) -> Arc<[Endpoint]> {
        // The catalogue only improves a retry, so no failure to get it may fail the call.
        let fetch = async {
            timeout(TIMEOUT_IN_A_CALL, self.endpoints(model))
                .await
                .ok()?
                .ok()
        };
        // The call that is fetching for all may not be polled, as while its validator blocks on this one.
        timeout(
            TIMEOUT_IN_A_CALL * 2,
            self.shared.catalogue.get(model, fetch),
        )
        .await
        .unwrap_or_default()
    }

    /// `None` for a 404.
    async fn get<T>(&self, url: Url, read: fn(&str) -> Option<T>) -> Result<Option<T>, Error> {
        if !self.is_router() {
            return Err(Error::invalid_options(
                "only OpenRouter has a catalogue and records of generations",
            ));
        }
        let broken = |error| {
            let (cause, source) = describe(error);
            Error::new(ErrorKind::Connection, format!("the lookup failed: {cause}"))
                .with_source(Some(source))
        };
        let server = &self.shared.server;
        let key = self.settings.key.as_ref();
        let request = server
            .request(Method::GET, url, key)
            .headers(self.settings.headers.clone())
            .timeout(TIMEOUT);
        let mut response = server.send(request).await.map_err(broken)?;
        let Some(body) = read_body(&mut response).await.map_err(broken)? else {
            return Err(Error::new(
                ErrorKind::ReplyTooLarge,
                "the lookup's answer is longer than 8 MiB",
            ));
        };

        let status = response.status().as_u16();
        match status {
            404 => return Ok(None),
            ..300 if let Some(found) = read(&body) => return Ok(Some(found)),
            _ => {}
        }
        // Anything else is an error, even a 200 whose body is not the expected answer.
        let headers = std::mem::take(response.headers_mut());
        let error_context = ErrorContext {
            status,
            headers,
            received: SystemTime::now(),
            is_router: true,
            possible: Adaptations::NONE,
            revise: |_, _, _| {},
            prompt: Vec::new(),
        };
        let failure = errors::failure(&ServerError::read(&body, &[]), &error_context);
        let secrets = Secrets {
            keys: self.credentials(),
            ..Secrets::default()
        };
        Err(
            Error::new(failure.kind, secrets.describe(&failure, std::iter::empty()))
                .with_retry_after(failure.retry_after),
        )
    }
}
