//! The protocols. Each writes a request, and reads a response's bytes as the neutral pieces of a call.
//! Nothing here opens a socket or reads a clock.
//!
//! What we send is exact, and what we read is tolerant: an envelope must not hide a result.

pub(crate) mod anthropic;
mod azure;
pub(crate) mod chat;
pub(crate) mod choice;
pub(crate) mod error_context;
pub(crate) mod errors;
pub(crate) mod finish;
mod framing;
pub(crate) mod gemini;
mod joiner;
mod json;
pub(crate) mod message;
pub(crate) mod ollama;
pub(crate) mod openai;
pub(crate) mod openrouter;
pub(crate) mod options;
pub(crate) mod parameters;
pub(crate) mod prompt;
pub(crate) mod protocol;
pub(crate) mod response;
mod rounding;
pub(crate) mod server_error;
mod sink;
pub(crate) mod url;
pub(crate) mod vendor;
