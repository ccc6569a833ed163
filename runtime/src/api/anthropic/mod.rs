//! Anthropic's Messages API, and the servers that copy it.

mod fields;
pub(crate) mod protocol;
mod reply;
mod request;
