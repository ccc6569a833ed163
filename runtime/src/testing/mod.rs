//! A stand-in for OpenRouter, as a real HTTP server on loopback.
//!
//! It routes as OpenRouter is documented to, and its endpoints say what you script. It runs no
//! model. It writes its own JSON, so that one mistake cannot pass on both sides.
//!
//! It answers a client of any [`Api`](crate::Api) in that protocol, as with `router.builder().api(Api::Gemini)`.
//!
//! ```
//! use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), strictly::Error> {
//! let router = FakeRouter::start([
//!     FakeEndpoint::new("Chatty", Reply::text("It is twelve.")),
//!     FakeEndpoint::new("Careful", Reply::text(r#"{"value": 12}"#)).weight(0),
//! ]);
//! let total: u32 = router.client().extract("The total is twelve.").await?;
//! assert_eq!(total, 12);
//! assert_eq!(router.served_by(), ["Chatty", "Careful"]);
//! # Ok(())
//! # }
//! ```

mod body;
mod chat;
mod endpoint;
mod forms;
mod lookups;
mod received;
mod reply;
mod routing;
mod script;
mod server;
mod state;
mod vendors;

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use serde_json::Value;

pub use endpoint::FakeEndpoint;
pub use received::Received;
pub use reply::{ErrorPlace, Reply};

use self::state::{Shared, State};
use crate::{Client, ClientBuilder};

/// A running fake. It has a thread of its own, and stops when dropped.
pub struct FakeRouter {
    url: String,
    shared: Arc<Shared>,
    _stop: tokio::sync::oneshot::Sender<()>,
}

impl FakeRouter {
    /// The only key that it accepts. It also serves requests with none.
    pub const KEY: &str = "fake-router-key";
    /// The model that [`Self::client`] asks for. Endpoints serve a model of any name unless told otherwise.
    pub const MODEL: &str = "fake/model";

    /// Starts a router on a free port. Its draws are the same on every run.
    ///
    /// # Panics
    ///
    /// If no port or thread can be had.
    pub fn start(endpoints: impl IntoIterator<Item = FakeEndpoint>) -> Self {
        let state = State {
            endpoints: endpoints.into_iter().collect(),
            random: fastrand::Rng::with_seed(0),
            sessions: None,
            lookup_reply: None,
            keeps_records: true,
            chats: Vec::new(),
            lookups: Vec::new(),
            chat_count: 0,
            generations: HashMap::new(),
        };
        let shared = Arc::new(Shared {
            state: Mutex::new(state),
            open_replies: 0.into(),
            connections: 0.into(),
        });
        let (address, stop) =
            server::start(shared.clone()).expect("the fake router could not start");
        Self {
            url: format!("http://{address}/api/v1"),
            shared,
            _stop: stop,
        }
    }

    /// Starts a router with one endpoint, which gives these replies in turn and then repeats the last.
    pub fn replying(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self::start([FakeEndpoint::in_turn("Fake", replies)])
    }

    /// Sends a session, or else the same opening messages, to the same endpoint each time.
    #[must_use]
    pub fn sticky(self) -> Self {
        self.shared.state().sessions = Some(HashMap::new());
        self
    }

    /// Draws endpoints in another order.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        self.shared.state().random.seed(seed);
        self
    }

    /// Answers 503 when asked for a model's endpoints or a generation record.
    #[must_use]
    pub fn without_catalogue(self) -> Self {
        self.answering_lookups(Reply::error(
            503,
            "Service temporarily unavailable",
            Value::Null,
        ))
    }

    /// Gives `reply` to every request that is not a chat.
    #[must_use]
    pub fn answering_lookups(self, reply: Reply) -> Self {
        self.shared.state().lookup_reply = Some(reply);
        self
    }

    /// Only counts requests, so that a long run takes no memory.
    #[must_use]
    pub fn without_records(self) -> Self {
        self.shared.state().keeps_records = false;
        self
    }

    /// The base URL, such as for `OPENROUTER_BASE_URL`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The options of a client for this router, with a backoff of a millisecond. Any `api` may follow.
    pub fn builder(&self) -> ClientBuilder {
        Client::builder(Self::MODEL)
            .base_url(&self.url)
            .api_key(Self::KEY)
            .backoff(std::time::Duration::from_millis(1))
    }

    /// A client for this router.
    ///
    /// # Panics
    ///
    /// If no HTTP client can be made.
    pub fn client(&self) -> Client {
        self.builder()
            .build()
            .expect("the fake router's own options are valid")
    }

    /// The chat requests so far.
    pub fn requests(&self) -> Vec<Received> {
        self.shared.state().chats.clone()
    }

    /// How many chat requests there have been.
    pub fn request_count(&self) -> usize {
        self.shared.state().chat_count
    }

    /// The provider that each chat request was routed to, in order. Requests that were refused
    /// before routing are left out.
    pub fn served_by(&self) -> Vec<String> {
        self.shared
            .state()
            .chats
            .iter()
            .filter_map(|request| request.provider.clone())
            .collect()
    }

    /// The other requests so far, such as for the catalogue.
    pub fn lookups(&self) -> Vec<Received> {
        self.shared.state().lookups.clone()
    }

    /// How many connections there have been.
    pub fn connection_count(&self) -> usize {
        self.shared.connections.load(Ordering::SeqCst)
    }

    /// How many replies are still being sent.
    pub fn open_replies(&self) -> usize {
        self.shared.open_replies.load(Ordering::SeqCst)
    }
}

impl fmt::Debug for FakeRouter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FakeRouter")
            .field("url", &self.url)
            .finish_non_exhaustive()
    }
}
