//! One call's use of a store, from the lookup to the write. A store that fails does not fail the
//! call, unless it is replay-only.

use std::sync::Arc;
use std::task::Context;
use std::time::Duration;

use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::entry::{Entry, Unreadable};
use super::nearest;
use super::options::{Store, StoreMode};
use super::queue::QueuePlace;
use super::request::HashedRequest;
use super::storage::StorageError;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::call::report::Report;
use crate::client::handle::Client;
use crate::client::input::Input;
use crate::client::prepared::Prepared;
use crate::decode::UntypedDecoder;
use crate::schema::{OutputSchema, printable};

/// The longest wait for a storage to read or write one entry.
const STORAGE_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct StoreUse {
    store: Store,
    /// The request as the first client would send it. A fallback's reply is kept under the same key.
    prepared: Arc<Prepared>,
    key: String,
    /// `None` for a call that can send nothing, and once its entry has been found.
    queue_place: Option<QueuePlace>,
    /// It is `false` if a later release wrote the entry, which then must not be replaced.
    may_write: bool,
    pub problems: Vec<String>,
}

impl StoreUse {
    /// Waits for any equal request that is under way, and then looks for the entry.
    pub async fn begin(
        store: Store,
        prepared: Arc<Prepared>,
        is_watched: bool,
    ) -> Result<(Self, Option<Entry>), Error> {
        let key = HashedRequest::of(&prepared, store.ignores_address).key();
        let mut store_use = Self {
            store,
            prepared,
            key,
            queue_place: None,
            may_write: true,
            problems: Vec::new(),
        };
        if !store_use.store.is_replay_only() {
            // The other half of the time is left for a request of this call's own.
            let patience = store_use.prepared.client.settings.limits.deadline / 2;
            // A call waits only for one with the same key, or one account's rate limit would delay another.
            let key = store_use.prepared.client.settings.key.as_ref();
            let account = key.map_or(0, |key| key.account);
            let name = format!("{} {} {account}", store_use.store.identity(), store_use.key);
            store_use.queue_place = Some(QueuePlace::join(name, patience).await);
        }
        let mut entry = match store_use.queue_place.as_ref().and_then(QueuePlace::entry) {
            // An equal request has just been answered, which is fresh enough even for `refresh`.
            Some(entry) => Some(entry.clone()),
            None if store_use.store.mode == StoreMode::Refresh => None,
            None => store_use.read().await,
        };
        // A stream must not give the items of a reply that then turns out to fail.
        if let Some(Entry { reply, .. }) = entry.as_ref().filter(|_| is_watched)
            && let Err(error) = UntypedDecoder::of_whole(
                &store_use.prepared.schema.handle,
                reply,
                &store_use.prepared.decoding,
            )
            .1
        {
            store_use.refuse(&error.into())?;
            entry = None;
        }
        match entry {
            // With an entry at hand, there is nothing for equal requests to wait for.
            Some(_) => store_use.queue_place = None,
            None if store_use.store.is_replay_only() => return Err(store_use.miss().await),
            None => {}
        }
        Ok((store_use, entry))
    }

    /// Reads the entry. One that cannot be used counts as a miss, and is noted as a problem.
    async fn read(&mut self) -> Option<Entry> {
        let problem = match with_storage_timeout(self.store.storage.read(&self.key)).await {
            Ok(json) => match Entry::read(&self.key, &json?) {
                Ok(entry) => return Some(entry),
                Err(Unreadable::Damaged) => "is damaged".to_owned(),
                Err(Unreadable::Newer(version)) => {
                    self.may_write = false;
                    format!("has version {version}, which needs a later release of strictly")
                }
            },
            Err(cause) => format!("could not be read: {cause}"),
        };
        self.note(&problem);
        None
    }

    /// Takes note that the stored reply has failed with `error`. That ends the call if nothing may be sent.
    pub fn refuse(&mut self, error: &Error) -> Result<(), Error> {
        let problem = error
            .report()
            .attempts
            .last()
            .and_then(|attempt| attempt.problem.clone());
        let problem = format!(
            "is no longer valid: {}",
            problem.unwrap_or_else(|| error.to_string())
        );
        if self.store.is_replay_only() {
            let message = format!(
                "the store is replay-only, and its entry {} {problem}",
                self.key
            );
            return Err(
                Error::new(ErrorKind::NotStored, message).with_report(error.report().clone(), None)
            );
        }
        self.note(&problem);
        Ok(())
    }

    /// The error of a replay-only store that has no entry for the request.
    async fn miss(&self) -> Error {
        let reason = match (self.problems.last(), &self.store.folder) {
            // There is an entry that cannot be used, which explains more than a comparison would.
            (Some(problem), _) => format!("Its {problem}."),
            (None, Some(folder)) => {
                let folder = folder.path.clone();
                let asked = serde_json::json!(self.asked());
                spawn_blocking(move || nearest::describe(&folder, &asked))
                    .await
                    .unwrap_or_default()
            }
            (None, None) => format!("Its key is {}.", self.key),
        };
        let remedy = "Run once without `replay_only` to record it.";
        Error::new(
            ErrorKind::NotStored,
            format!(
                "the store is replay-only, and has no reply to this request. {reason} {remedy}"
            ),
        )
    }

    /// Keeps the reply of a call that has succeeded, and gives all that went wrong with the store.
    pub async fn finish(mut self, report: &Report) -> Vec<String> {
        if let Some(entry) = Entry::new(&self.key, report) {
            let json = entry.json(&self.asked());
            // The waiting calls get the reply before the write, which may fail.
            self.queue_place
                .iter_mut()
                .for_each(|queue_place| queue_place.share(entry.clone()));
            if self.may_write
                && let Err(cause) =
                    with_storage_timeout(self.store.storage.write(&self.key, &json)).await
            {
                self.note(&format!("could not be written: {cause}"));
            }
        }
        std::mem::take(&mut self.problems)
    }

    /// Shows equal requests that this call is worth waiting for.
    pub fn heartbeat(&mut self, context: &mut Context<'_>) {
        self.queue_place
            .iter_mut()
            .for_each(|queue_place| queue_place.heartbeat(context));
    }

    fn asked(&self) -> HashedRequest<'_> {
        HashedRequest::of(&self.prepared, self.store.ignores_address)
    }

    fn note(&mut self, problem: &str) {
        let problem = format!("entry {} {problem}", self.key);
        tracing::warn!(problem, "a store could not be used");
        self.problems.push(problem);
    }
}

impl Client {
    /// Whether its store has an entry that would be used for this request.
    pub(crate) async fn has_stored(self, output: OutputSchema, input: Input) -> bool {
        let Some(store) = self
            .settings
            .store
            .clone()
            .filter(|store| store.mode != StoreMode::Refresh)
        else {
            return false;
        };
        let Ok(prepared) = Prepared::new(self, output, &input).await else {
            return false;
        };
        let key = HashedRequest::of(&prepared, store.ignores_address).key();
        matches!(
            with_storage_timeout(store.storage.read(&key)).await,
            Ok(Some(_))
        )
    }
}

async fn with_storage_timeout<T>(
    operation: impl Future<Output = Result<T, StorageError>>,
) -> Result<T, String> {
    match timeout(STORAGE_TIMEOUT, operation).await {
        Ok(result) => result.map_err(|error| printable(&error.to_string(), 300)),
        Err(_) => Err(format!(
            "the storage did not answer within {STORAGE_TIMEOUT:?}"
        )),
    }
}
