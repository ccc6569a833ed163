//! Ollama. It cuts a long prompt without a word, and only its own `/api/chat` can be told not to.

mod address;
pub(crate) mod compatible;
pub(crate) mod compatible_api;
mod fields;
mod fit;
pub(crate) mod protocol;
mod reply;
mod request;
pub(crate) mod vision;
