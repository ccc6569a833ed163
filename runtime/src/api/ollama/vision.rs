//! Whether a model can see. Ollama ignores an image in silence if it cannot, and the reply does not show that.

use reqwest::Url;
use serde_json::json;

use crate::api::json::Lazy;
use crate::call::failure::{Blame, Failure};
use crate::call::kind::ErrorKind;

/// A question to Ollama that has to be answered before a request is sent.
pub(crate) struct VisionCheck {
    pub url: Url,
    pub model: String,
}

impl VisionCheck {
    pub fn body(&self) -> String {
        json!({"model": self.model}).to_string()
    }

    /// Whether the model has vision, if `answer` says.
    pub fn read(answer: &str) -> Option<bool> {
        let answer = Lazy::of(answer);
        let mut has_vision = false;
        let is_listed = answer
            .field("capabilities")
            .each_item(|name| has_vision |= name.json() == Some("\"vision\""));
        // Versions before 0.6.4 list no capabilities, but describe a model's parts.
        let by_parts = || {
            Some(
                answer.field("model_info").json()?.contains(".vision.")
                    || answer.has("projector_info"),
            )
        };
        is_listed.then_some(has_vision).or_else(by_parts)
    }

    /// A fallback model may well have vision.
    pub fn failure() -> Failure {
        let cause =
            "the model has no vision, so Ollama would ignore the image: choose a model that has it";
        Failure {
            blame: Blame::Model,
            ..Failure::new(ErrorKind::InvalidInput, cause)
        }
    }
}
