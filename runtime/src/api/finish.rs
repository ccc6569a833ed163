//! What each finish reason means.

use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;

/// The failure that `word` stands for. Any other word leaves the verdict to the reply itself.
pub(crate) fn failure(word: &str) -> Option<Failure> {
    let (kind, cause) = match &*word.to_lowercase() {
        "length"
        | "max_tokens"
        | "max_output_tokens"
        | "model_length"
        | "model_context_window_exceeded"
        | "continuation" => (ErrorKind::TokenLimit, "the reply was cut off by the token limit"),
        "content_filter" | "refusal" | "safety" | "recitation" | "prohibited_content" | "blocklist" | "spii" => {
            (ErrorKind::Refusal, "the model declined to answer")
        }
        "error" => (ErrorKind::Unavailable, "the server failed in the middle of the reply"),
        _ => return None,
    };
    Some(Failure::new(kind, cause))
}
