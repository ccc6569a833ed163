//! The client itself: a server, what has been learnt about it, and the options of its calls.

use std::fmt;
use std::sync::Arc;

use super::catalogue::Catalogue;
use super::server::Server;
use super::settings::Settings;
use crate::api::choice::Api;
use crate::call::memory::Memory;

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
    pub(super) shared: Arc<Shared>,
    pub(crate) settings: Arc<Settings>,
}

pub(super) struct Shared {
    pub server: Server,
    pub memory: Arc<Memory>,
    pub catalogue: Catalogue,
}

impl Client {
    pub(crate) fn is_router(&self) -> bool {
        self.shared.server.api == Api::OpenRouter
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
