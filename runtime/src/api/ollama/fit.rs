//! Whether a prompt fitted Ollama's context, where Ollama could not be told to refuse one that does not.
//!
//! The reply does not give the context's size, so its usage has to show that no usual size was reached.

use super::compatible_api::CompatibleApi;
use crate::api::protocol::{ReplyReader, Request};
use crate::api::sink::Sink;
use crate::call::adaptation::Adaptations;
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;

/// From `/api/chat` back to `/v1`. A stream would show items before the usage could clear them.
pub(super) const BACK_TO_V1: Adaptations = Adaptations::CHECKED_OLLAMA.and(Adaptations::NO_STREAM);

/// A text of this many bytes takes about half of `SMALLEST_CONTEXT`.
const SHORT_PROMPT_BYTES: usize = 1_024;
const SMALLEST_CONTEXT: u64 = 512;
/// A prompt that was cut has as many tokens as the context, give or take these.
const MARGIN: u64 = 5;
/// English has about four letters to a token, and other languages and numbers have fewer.
const MOST_LETTERS_PER_TOKEN: u64 = 6;

/// What was sent, as far as it bears on a cut.
pub(super) struct Sent {
    letters: u64,
    is_short: bool,
    /// Ollama makes a message of each part, and drops all but the last as it needs. No count shows that.
    has_several_parts: bool,
}

impl Sent {
    pub fn of(request: &Request<'_>) -> Self {
        let texts = || {
            request
                .messages
                .iter()
                .flat_map(|message| message.texts())
                .map(|text| &**text)
        };
        let parts: usize = request
            .messages
            .iter()
            .map(|message| message.parts.len())
            .sum();
        let has_files = texts().count() < parts;
        let all_texts = || texts().chain(request.system);
        Self {
            letters: all_texts()
                .flat_map(str::chars)
                .filter(|next| next.is_alphanumeric())
                .count() as u64,
            is_short: !has_files && all_texts().map(str::len).sum::<usize>() <= SHORT_PROMPT_BYTES,
            has_several_parts: parts > 1,
        }
    }

    /// Why a part of it may have been cut, given the tokens of the prompt and of the reply.
    fn reason_to_suspect_cut(&self, counts: Option<(u64, u64)>) -> Option<String> {
        if let Some(context) =
            counts.and_then(|(prompt, completion)| context_reached(prompt, completion))
        {
            return Some(format!(
                "the call filled what may be a context of {context} tokens"
            ));
        }
        match counts {
            // It fits the smallest context, whatever the counts say.
            _ if self.is_short => None,
            _ if self.has_several_parts => {
                Some("the prompt has several parts, of which it may drop some".into())
            }
            None => Some("the reply does not say how many tokens were read".into()),
            Some((prompt, _)) if self.letters > prompt * MOST_LETTERS_PER_TOKEN => Some(format!(
                "it read {prompt} tokens, which are too few for this text"
            )),
            Some(_) => None,
        }
    }
}

/// A size that a context may have, and that the prompt fills or the reply runs into.
fn context_reached(prompt: u64, completion: u64) -> Option<u64> {
    let least = prompt.saturating_sub(MARGIN).max(SMALLEST_CONTEXT);
    // A prompt of 4,000 tokens with a reply of 200 passes 4,096, which may have been the context.
    let usual =
        Some(least.next_power_of_two()).filter(|size| *size <= prompt + completion.max(MARGIN));
    // Other round sizes lie too close together to rule out every reply that passes one.
    let round = [500, 256].map(|step| (prompt + MARGIN) / step * step);
    usual.or(round
        .into_iter()
        .find(|size| *size > 0 && size + MARGIN >= prompt))
}

/// Reads a reply in another vendor's protocol, and refuses one of Ollama's whose prompt may have been cut.
pub(super) struct CheckedReply {
    pub reply: Box<dyn ReplyReader>,
    pub compatible_api: CompatibleApi,
    pub sent: Sent,
    /// The change to make in case of doubt, if one is left.
    pub back_to_v1: Adaptations,
}

impl ReplyReader for CheckedReply {
    fn read(&mut self, json: &str, sink: &mut Sink<'_>) -> bool {
        let reason_to_suspect_cut = self
            .compatible_api
            .is_from_ollama(json)
            .then(|| {
                self.sent
                    .reason_to_suspect_cut(self.compatible_api.counts(json))
            })
            .flatten();
        let Some(reason_to_suspect_cut) = reason_to_suspect_cut else {
            return self.reply.read(json, sink);
        };
        let cause = format!(
            "Ollama may have cut the prompt: {reason_to_suspect_cut}. Only its /api/chat can rule that out, so let that path \
             through your proxy, and raise OLLAMA_CONTEXT_LENGTH on the server if the prompt does not fit"
        );
        sink.fail(Failure {
            adaptation: self.back_to_v1,
            ..Failure::new(ErrorKind::ContextTooLong, cause)
        });
        true
    }
}
