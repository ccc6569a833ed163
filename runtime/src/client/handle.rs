//! The client itself, which pairs a server with the options of its calls.

use std::fmt;
use std::sync::Arc;

use super::settings::{FallbackClient, Settings};
use super::shared::Shared;
use crate::api::choice::Api;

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

impl Client {
    pub(crate) fn is_router(&self) -> bool {
        self.shared.server.api == Api::OpenRouter
    }

    /// The key, and the other places in which a gateway may take one: headers and the address's query.
    pub(super) fn credentials(&self) -> Vec<Arc<str>> {
        // Any other header or query value may be a credential, and is hidden like the key.
        const PUBLIC: [&str; 5] = ["referer", "title", "beta", "version", "user-agent"];
        let is_private = |name: &str| !PUBLIC.iter().any(|public| name.ends_with(public));
        let headers = self
            .settings
            .headers
            .iter()
            .filter(|(name, _)| is_private(name.as_str()));
        let query = self
            .shared
            .server
            .base
            .query_pairs()
            .filter(|(name, _)| is_private(name));
        let others = headers
            .map(|(_, value)| String::from_utf8_lossy(value.as_bytes()))
            .chain(query.map(|(_, value)| value));
        self.settings
            .key
            .iter()
            .map(|key| key.text.clone())
            .chain(others.map(Arc::from))
            .collect()
    }

    pub(crate) fn settings_mut(&mut self) -> &mut Settings {
        Arc::make_mut(&mut self.settings)
    }
}

impl From<Client> for FallbackClient {
    fn from(Client { shared, settings }: Client) -> Self {
        Self { shared, settings }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("model", &self.settings.model)
            .field(
                "host",
                &self
                    .shared
                    .backend
                    .is_none()
                    .then(|| self.shared.server.host()),
            )
            .finish_non_exhaustive()
    }
}
