//! The other vendors' protocols that Ollama speaks, and how it gives itself away in each.

use crate::api::json::Lazy;

const FINGERPRINT: &str = "fp_ollama";
/// The hexadecimal digits in the ID of one of Ollama's messages. Anthropic's and llama.cpp's IDs have other letters too.
const ID_DIGITS: usize = 24;

#[derive(Clone, Copy)]
pub(crate) enum CompatibleApi {
    /// OpenAI's `/v1/chat/completions`.
    Chat,
    /// Anthropic's `/v1/messages`.
    Messages,
}

impl CompatibleApi {
    /// Whether `json` is a message from Ollama. The searches spare other servers a second parse, and
    /// the parse tells a field from a model's words.
    pub(super) fn is_from_ollama(self, json: &str) -> bool {
        match self {
            Self::Chat => {
                json.contains(FINGERPRINT)
                    && Lazy::of(json).field("system_fingerprint").text().as_deref()
                        == Some(FINGERPRINT)
            }
            // There is no fingerprint. Gateways that make such IDs too have a `stop_sequence`, if only a null one.
            Self::Messages => {
                json.contains("\"msg_") && {
                    let message = Lazy::of(json).field("message").or(|| Lazy::of(json));
                    message
                        .field("id")
                        .text()
                        .is_some_and(|id| is_ollamas_id(&id))
                        && !message.has("stop_sequence")
                }
            }
        }
    }

    /// The tokens of the prompt and of the reply, in a whole message.
    pub(super) fn counts(self, json: &str) -> Option<(u64, u64)> {
        let usage = Lazy::of(json).field("usage");
        let count = |name| usage.field(name).parse::<u32>().map(u64::from);
        match self {
            Self::Chat => count("prompt_tokens").zip(count("completion_tokens")),
            Self::Messages => count("input_tokens").zip(count("output_tokens")),
        }
    }
}

fn is_ollamas_id(id: &str) -> bool {
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    id.strip_prefix("msg_")
        .is_some_and(|digits| digits.len() == ID_DIGITS && digits.bytes().all(is_digit))
}
