//! Keeps each model's endpoints for a while.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::Instant;

use crate::api::openrouter::catalogue::Endpoint;

const FRESH_FOR: Duration = Duration::from_secs(600);
/// After a lookup has failed, calls go without the catalogue for this long.
const MISSED_FOR: Duration = Duration::from_secs(60);

/// Each model's endpoints, and when they go stale. Concurrent calls share one fetch.
#[derive(Default)]
pub(super) struct Catalogue(Mutex<HashMap<String, Entry>>);

type Entry = Arc<OnceCell<(Arc<[Endpoint]>, Instant)>>;

impl Catalogue {
    pub fn knows(&self, model: &str) -> bool {
        self.entry(model).initialized()
    }

    /// The endpoints of `model`, from `fetch` if need be. There are none if that fails.
    pub async fn get(
        &self,
        model: &str,
        fetch: impl Future<Output = Option<Vec<Endpoint>>>,
    ) -> Arc<[Endpoint]> {
        let fetch = || async {
            match fetch.await {
                Some(endpoints) => (endpoints.into(), Instant::now() + FRESH_FOR),
                None => (Arc::default(), Instant::now() + MISSED_FOR),
            }
        };
        self.entry(model).get_or_init(fetch).await.0.clone()
    }

    fn entry(&self, model: &str) -> Entry {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        // An entry without a value is still being fetched, and others may be waiting for it.
        entries.retain(|_, entry| entry.get().is_none_or(|(_, stale_at)| *stale_at > now));
        entries.entry(model.to_owned()).or_default().clone()
    }
}
