//! Lets equal requests in one process take turns, so that only the first is sent and the others get
//! its reply.

use std::collections::BTreeMap;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Context;
use std::time::Duration;

use tokio::sync::{Mutex as TurnLock, OwnedMutexGuard};
use tokio::time::{Instant, Sleep, sleep, timeout};

use super::entry::Entry;

/// The call that has the turn sends a heartbeat this often, to show that it is still being polled.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);
/// After this long without a heartbeat, the others stop waiting. The task that has to poll the
/// first call may be one of those that wait, and they would then wait for ever.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(3);
/// Stands for the count of heartbeats once the reply has come and only has to be written.
const ANSWERED: u64 = u64::MAX;

/// The requests that are under way, by their store and their key.
static QUEUES: Mutex<BTreeMap<String, Arc<Queue>>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct Queue {
    /// It holds the reply once there is one, so that those who wait get it even if it could not be stored.
    turn: Arc<TurnLock<Option<Entry>>>,
    /// How often the call that has the turn has shown that it is going on.
    heartbeats: AtomicU64,
}

/// One call's place in the queue of equal requests. Dropping it gives the next call its turn.
pub(super) struct QueuePlace {
    name: String,
    /// It is `None` only while the place is being dropped.
    queue: Option<Arc<Queue>>,
    turn: Option<OwnedMutexGuard<Option<Entry>>>,
    next_heartbeat: Pin<Box<Sleep>>,
}

impl QueuePlace {
    /// Waits for the call's turn. After `patience` it goes ahead without one.
    pub async fn join(name: String, patience: Duration) -> Self {
        let queue = QUEUES
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(name.clone())
            .or_default()
            .clone();
        let mut place = Self {
            name,
            queue: Some(queue),
            turn: None,
            next_heartbeat: Box::pin(sleep(HEARTBEAT_INTERVAL)),
        };
        if let Some(queue) = &place.queue {
            place.turn = queue.wait(patience).await;
        }
        place
    }

    /// What an equal request has been given while this one waited.
    pub fn entry(&self) -> Option<&Entry> {
        self.turn.as_deref()?.as_ref()
    }

    /// Leaves the reply for the calls that are waiting.
    pub fn share(&mut self, entry: Entry) {
        if let (Some(queue), Some(turn)) = (&self.queue, &mut self.turn) {
            queue.heartbeats.store(ANSWERED, Ordering::Relaxed);
            **turn = Some(entry);
        }
    }

    /// Shows the waiting calls that this one is going on, and has it polled again in time for the
    /// next heartbeat.
    pub fn heartbeat(&mut self, context: &mut Context<'_>) {
        // The loop polls the timer again after resetting it, which registers the next wake-up.
        while let (Some(queue), Some(_)) = (&self.queue, &self.turn)
            && self.next_heartbeat.as_mut().poll(context).is_ready()
        {
            queue.heartbeats.fetch_add(1, Ordering::Relaxed);
            self.next_heartbeat
                .as_mut()
                .reset(Instant::now() + HEARTBEAT_INTERVAL);
        }
    }
}

impl Queue {
    /// Waits for the turn. `None` if `patience` has passed, or if the call that has the turn has
    /// stopped sending heartbeats.
    async fn wait(&self, patience: Duration) -> Option<OwnedMutexGuard<Option<Entry>>> {
        let mut waiting = pin!(self.turn.clone().lock_owned());
        let started = Instant::now();
        loop {
            let heartbeats = self.heartbeats.load(Ordering::Relaxed);
            let left = patience.saturating_sub(started.elapsed());
            if let Ok(turn) = timeout(HEARTBEAT_TIMEOUT.min(left), &mut waiting).await {
                return Some(turn);
            }
            // Writing an entry sends no heartbeats, but is worth waiting for.
            let is_neglected =
                heartbeats != ANSWERED && heartbeats == self.heartbeats.load(Ordering::Relaxed);
            if is_neglected || started.elapsed() >= patience {
                return None;
            }
        }
    }
}

impl Drop for QueuePlace {
    fn drop(&mut self) {
        self.turn = None;
        let mut queues = QUEUES.lock().unwrap_or_else(PoisonError::into_inner);
        // The reference is given up under the lock, so that the last call to leave sees that it is the last.
        self.queue = None;
        if queues
            .get(&self.name)
            .is_some_and(|queue| Arc::strong_count(queue) == 1)
        {
            queues.remove(&self.name);
        }
    }
}
