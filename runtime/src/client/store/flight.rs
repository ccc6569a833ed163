//! Lets equal requests in one process take turns, so that only the first is sent.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::{Mutex as TurnLock, OwnedMutexGuard};
use tokio::time::{Instant, timeout};

use super::entry::Entry;

/// A stream that its reader leaves alone for this long is not waited for. Its reader may be the one who waits.
const LONGEST_NEGLECT: Duration = Duration::from_secs(2);

/// The requests that are under way, by their store and their key.
static FLIGHTS: Mutex<BTreeMap<String, Arc<Shared>>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct Shared {
    /// It holds the reply once there is one, so that those who wait get it even if it could not be stored.
    turn: Arc<TurnLock<Option<Entry>>>,
    /// Counts how often the call that has the turn has gone to its caller and come back. It is odd while away.
    handovers: AtomicU64,
}

/// One call's place among the equal ones.
pub(super) struct Flight {
    name: String,
    shared: Option<Arc<Shared>>,
    turn: Option<OwnedMutexGuard<Option<Entry>>>,
}

impl Flight {
    /// Waits for the call's turn. After `patience` it goes ahead without one.
    pub async fn join(name: String, patience: Duration) -> Self {
        let shared = FLIGHTS.lock().unwrap_or_else(PoisonError::into_inner).entry(name.clone()).or_default().clone();
        let mut flight = Self { name, shared: Some(shared), turn: None };
        if let Some(shared) = &flight.shared {
            flight.turn = shared.wait(patience).await;
        }
        flight.mark_away(false);
        flight
    }

    /// What an equal request has been given while this one waited.
    pub fn entry(&self) -> Option<&Entry> {
        self.turn.as_deref()?.as_ref()
    }

    pub fn share(&mut self, entry: Entry) {
        if let Some(turn) = &mut self.turn {
            **turn = Some(entry);
        }
    }

    /// Says whether the call is with its caller, and so cannot go on by itself.
    pub fn mark_away(&self, is_away: bool) {
        if let (Some(shared), Some(_)) = (&self.shared, &self.turn)
            && (shared.handovers.load(Ordering::Relaxed) % 2 == 1) != is_away
        {
            shared.handovers.fetch_add(1, Ordering::Relaxed);
        }
    }
}

impl Shared {
    async fn wait(&self, patience: Duration) -> Option<OwnedMutexGuard<Option<Entry>>> {
        let (mut waiting, started) = (pin!(self.turn.clone().lock_owned()), Instant::now());
        loop {
            let handovers = self.handovers.load(Ordering::Relaxed);
            if let Ok(turn) = timeout(LONGEST_NEGLECT.min(patience), &mut waiting).await {
                return Some(turn);
            }
            let is_neglected = handovers % 2 == 1 && handovers == self.handovers.load(Ordering::Relaxed);
            if is_neglected || started.elapsed() >= patience {
                return None;
            }
        }
    }
}

impl Drop for Flight {
    fn drop(&mut self) {
        self.turn = None;
        let mut flights = FLIGHTS.lock().unwrap_or_else(PoisonError::into_inner);
        // The reference is given up under the lock, so that the last call to leave sees that it is the last.
        self.shared = None;
        if flights.get(&self.name).is_some_and(|shared| Arc::strong_count(shared) == 1) {
            flights.remove(&self.name);
        }
    }
}
