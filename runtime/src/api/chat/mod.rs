//! Chat completions, which OpenRouter and every OpenAI-compatible server share.

mod envelope;
pub(crate) mod reply;
pub(crate) mod request;
mod usage;
