//! Calls over HTTP.
//!
//! A `call` runs attempts until `policy` says to stop. Each attempt is an `exchange`, which only
//! moves bytes, and a `transcript`, which says what they amount to.

#[cfg(feature = "blocking")]
pub mod blocking;
mod builder;
mod call;
mod catalogue;
mod classify;
mod error;
mod exchange;
mod explain;
mod extract;
mod health;
mod input;
mod policy;
mod prepared;
mod redact;
mod report;
mod server;
mod settings;
mod stream;
mod telemetry;
mod transcript;

use std::fmt;
use std::sync::Arc;

pub use builder::ClientBuilder;
pub use call::Restart;
pub use error::{Error, ErrorKind};
pub use extract::{Extract, Objection};
pub use input::{Attachment, Input};
pub use report::{Attempt, Extracted, Outcome, Report};
pub use stream::{Event, ExtractStream, Snapshot};

pub(crate) use call::Supervisor;
pub(crate) use exchange::later;
pub(crate) use policy::capable;
pub(crate) use report::seconds;
pub(crate) use settings::{Settings, Turn, request_options, setters};

use crate::StructuredOutput;

/// Asks models for typed values. Clones are cheap, and share connections and what has been
/// learnt about providers.
///
/// ```no_run
/// # async fn run() -> Result<(), strictly::Error> {
/// let client = strictly::Client::new("openai/gpt-4o")?;
/// let cities: Vec<String> = client.extract("We flew from Oslo to Lima.").await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Client {
    shared: Arc<Shared>,
    pub(crate) settings: Arc<Settings>,
}

struct Shared {
    server: server::Server,
    health: health::Health,
    catalogue: catalogue::Cache,
}

impl Client {
    /// A client for `model`, from `OPENROUTER_API_KEY` and, if it is set, `OPENROUTER_BASE_URL`.
    ///
    /// # Errors
    ///
    /// As for [`ClientBuilder::build`].
    pub fn new(model: impl Into<String>) -> Result<Self, Error> {
        Self::builder(model).build()
    }

    /// A client with options.
    pub fn builder(model: impl Into<String>) -> ClientBuilder {
        ClientBuilder::new(model.into())
    }

    /// Asks for a `T` from `input`. Nothing is sent until the request is awaited or streamed.
    pub fn extract<'a, T: StructuredOutput>(&self, input: impl Into<Input>) -> Extract<'a, T> {
        Extract::new(self.clone(), input.into())
    }

    pub(crate) fn is_router(&self) -> bool {
        self.shared.server.is_router
    }

    pub(crate) fn settings_mut(&mut self) -> &mut Settings {
        Arc::make_mut(&mut self.settings)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("model", &self.settings.model)
            .field("host", &self.shared.server.host())
            .finish_non_exhaustive()
    }
}
