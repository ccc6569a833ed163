//! The protocols that a client can speak.

use super::anthropic::protocol::Anthropic;
use super::gemini::protocol::Gemini;
use super::ollama::protocol::Ollama;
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
    /// At one of Azure's addresses, the key is in `AZURE_OPENAI_API_KEY`.
    OpenAi,
    /// Anthropic's Messages API, with the key in `ANTHROPIC_API_KEY`.
    ///
    /// It demands a token cap. Unless [`max_tokens`](crate::ClientBuilder::max_tokens) sets one, that
    /// is 32,000, or less if the model refuses so many.
    Anthropic,
    /// Gemini's `generateContent`, with the key in `GOOGLE_API_KEY` or else `GEMINI_API_KEY`.
    Gemini,
    /// Ollama's own `/api/chat`, at `OLLAMA_HOST` or else on this machine. It needs no key, except on
    /// ollama.com, and takes one from `OLLAMA_API_KEY`.
    ///
    /// A prompt that does not fit the context is an error. `extra_field("num_ctx", tokens)` raises that.
    Ollama,
}

impl Api {
    pub(crate) fn protocol(self) -> &'static dyn Protocol {
        match self {
            Self::OpenRouter => &OpenRouter,
            Self::OpenAi => &OpenAi,
            Self::Anthropic => &Anthropic,
            Self::Gemini => &Gemini,
            Self::Ollama => &Ollama,
        }
    }
}
