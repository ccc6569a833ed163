//! What the fake's thread shares with the test that started it.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::endpoint::FakeEndpoint;
use super::received::Received;
use super::reply::Reply;

pub(super) struct Shared {
    pub state: Mutex<State>,
    pub open_replies: AtomicUsize,
    pub connections: AtomicUsize,
}

pub(super) struct State {
    pub endpoints: Vec<FakeEndpoint>,
    pub random: fastrand::Rng,
    /// The endpoint that each session last got, if routing is sticky.
    pub sessions: Option<HashMap<String, usize>>,
    /// Given in place of the catalogue and of generation records.
    pub lookup_reply: Option<Reply>,
    pub keeps_records: bool,
    pub chats: Vec<Received>,
    pub lookups: Vec<Received>,
    pub chat_count: usize,
    /// Each record, with whether it has been asked for yet.
    pub generations: HashMap<String, (Value, bool)>,
}

impl Shared {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
