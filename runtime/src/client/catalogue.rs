//! The calls that look things up: a model's endpoints, and a past generation.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep, timeout};

use super::classify::Failure;
use super::exchange::describe;
use super::{Client, Error, ErrorKind, later, redact};
use crate::wire::api_error::ApiError;
use crate::wire::catalogue::{Data, Model};
use crate::{Endpoint, Generation};

const MOST_BYTES: usize = 8 << 20;
const TIMEOUT: Duration = Duration::from_secs(30);
/// A retry goes on without the catalogue rather than wait longer.
const TIMEOUT_IN_A_CALL: Duration = Duration::from_secs(3);
const FRESH_FOR: Duration = Duration::from_secs(600);
const MISSED_FOR: Duration = Duration::from_secs(60);

/// Each model's endpoints, and when they go stale. Concurrent calls share one fetch.
#[derive(Default)]
pub(super) struct Cache(Mutex<HashMap<String, Entry>>);

type Entry = Arc<OnceCell<(Arc<[Endpoint]>, Instant)>>;

impl Cache {
    fn entry(&self, model: &str) -> Entry {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = entries.entry(model.to_owned()).or_default();
        if entry.get().is_some_and(|(_, stale_at)| *stale_at <= Instant::now()) {
            *entry = Entry::default();
        }
        entry.clone()
    }

    pub fn known(&self, model: &str) -> Option<Arc<[Endpoint]>> {
        self.entry(model).get().map(|(endpoints, _)| endpoints.clone())
    }
}

impl Client {
    /// The endpoints of `model`, each with what it supports.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::UnknownModel`] if there is no such model, and the usual failures of a request.
    pub async fn endpoints(&self, model: &str) -> Result<Vec<Endpoint>, Error> {
        // These suffixes only choose how to sort; `:free` has a list of its own.
        let id = [":nitro", ":floor", ":exacto"].iter().find_map(|suffix| model.strip_suffix(suffix)).unwrap_or(model);
        let path = ["models"].into_iter().chain(id.splitn(2, '/')).chain(["endpoints"]);
        match self.get::<Model>(self.shared.server.request(Method::GET, path, &[])).await? {
            Some(model) => Ok(model.endpoints),
            None => Err(Error::new(ErrorKind::UnknownModel, format!("the catalogue has no model {model:?}"))),
        }
    }

    /// OpenRouter's record of an [attempt](super::Attempt::generation_id), which has the cost even
    /// of a stream that was closed early.
    ///
    /// A record appears after ten seconds to several minutes, and that of a refused request may
    /// never. This asks for up to `patience`, and then gives `None`.
    ///
    /// # Errors
    ///
    /// The usual failures of a request.
    pub async fn generation(&self, id: &str, patience: Duration) -> Result<Option<Generation>, Error> {
        let (give_up_at, mut pause) = (later(Instant::now(), patience), Duration::from_millis(100));
        loop {
            let record = self.get(self.shared.server.request(Method::GET, ["generation"], &[("id", id)])).await?;
            let left = give_up_at.saturating_duration_since(Instant::now());
            if record.is_some() || left.is_zero() {
                return Ok(record);
            }
            sleep(pause.min(left)).await;
            pause = (pause * 2).min(Duration::from_secs(10));
        }
    }

    /// The endpoints of `model`, or none if they cannot be had.
    pub(crate) async fn cached_endpoints(&self, model: &str) -> Arc<[Endpoint]> {
        let fetch = || async {
            match timeout(TIMEOUT_IN_A_CALL, self.endpoints(model)).await {
                Ok(Ok(endpoints)) => (endpoints.into(), Instant::now() + FRESH_FOR),
                _ => (Arc::default(), Instant::now() + MISSED_FOR),
            }
        };
        self.shared.catalogue.entry(model).get_or_init(fetch).await.0.clone()
    }

    /// `None` for a 404.
    async fn get<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<Option<T>, Error> {
        if !self.is_router() {
            return Err(Error::invalid_options("only OpenRouter has a catalogue and records of generations"));
        }
        let broken = |error| Error::new(ErrorKind::Connection, format!("the lookup failed: {}", describe(error)));
        let request = request.headers(self.settings.headers.clone()).timeout(TIMEOUT);
        let mut response = self.shared.server.send(request).await.map_err(broken)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            body.extend_from_slice(&chunk);
            if body.len() > MOST_BYTES {
                return Err(Error::new(ErrorKind::ReplyTooLarge, "the lookup's answer is longer than 8 MiB"));
            }
        }
        match (response.status().as_u16(), serde_json::from_slice(&body)) {
            (404, _) => Ok(None),
            (..300, Ok(Data { data })) => Ok(Some(data)),
            (status, _) => {
                let error = serde_json::from_slice::<Value>(&body).ok().map(|body| ApiError::read(&body["error"]));
                let failure = Failure::of_api(status, error.as_ref(), true);
                Err(Error::new(failure.kind, redact::problem(&failure, self.shared.server.key(), &[], "")))
            }
        }
    }
}
