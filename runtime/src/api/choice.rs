//! The protocols that a client can speak.

use super::openai::OpenAi;
use super::openrouter::protocol::OpenRouter;
use super::protocol::Protocol;

/// A protocol, with its usual address and the variable that holds its key.
///
/// ```
/// use strictly::{Api, Client};
///
/// let client = Client::builder("gpt-4o").api(Api::OpenAi).api_key("sk-...").build()?;
/// # Ok::<(), strictly::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// OpenRouter, with the key in `OPENROUTER_API_KEY`. `OPENROUTER_BASE_URL` changes its address.
    #[default]
    OpenRouter,
    /// OpenAI's chat completions, with the key in `OPENAI_API_KEY`. With another
    /// [`base_url`](crate::ClientBuilder::base_url), it is any server that is compatible with them.
    OpenAi,
}

impl Api {
    pub(crate) fn protocol(self) -> &'static dyn Protocol {
        match self {
            Self::OpenRouter => &OpenRouter,
            Self::OpenAi => &OpenAi,
        }
    }
}
