//! Gemini's `generateContent`.

mod fields;
pub(crate) mod protocol;
mod reply;
mod request;
