//! Everything that is tested through the public API, in one binary so that it links once.

mod bulk;
mod client;
mod cost;
mod decode;
mod document;
mod evaluate;
mod import;
mod local_model;
mod manual;
mod ollama;
mod protocols;
mod recordings;
mod schema;
mod scripted;
mod smoke;
mod source;
mod store;
mod strings;
mod support;
mod transport;
mod variants;
mod weather;
