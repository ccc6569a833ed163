//! Ollama behind an address that was given for OpenAI's protocol or Anthropic's.
//!
//! A request takes up to three forms. The first is the plain one, whose reply gives Ollama away and is
//! dropped. The second goes to `/api/chat`. If that is not there, the third goes to `/v1` again, and
//! its reply counts only if nothing suggests a cut.

use super::compatible_api::CompatibleApi;
use super::fit::{BACK_TO_V1, CheckedReply, Sent};
use super::{fields, request};
use crate::api::message::{Message, Part, Role};
use crate::api::protocol::{HttpRequest, ReplyReader, Request};
use crate::api::sink::Sink;
use crate::call::adaptation::Adaptations;
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;
use crate::call::route::Route;

/// The request in the form that its adaptations call for. `plain` writes it in `compatible_api`'s protocol.
pub(crate) fn write(
    request: &Request<'_>,
    compatible_api: CompatibleApi,
    plain: impl Fn(&Request<'_>) -> HttpRequest,
) -> HttpRequest {
    let applied = request.route.adaptations;
    if applied.has(Adaptations::CHECKED_OLLAMA) {
        checked(
            request,
            compatible_api,
            plain,
            "/api/chat cannot be reached: let that path through your proxy",
        )
    } else if applied.has(Adaptations::NATIVE_OLLAMA) {
        // `/v1` has the last word on what `/api/chat` has no form for, such as an image's URL.
        request::write(request, BACK_TO_V1)
            .unwrap_or_else(|problem| checked(request, compatible_api, plain, &problem))
    } else {
        // Nothing is known of the server yet. Any other server's reply is read as usual.
        let cause = "the server is Ollama, which may cut a prompt here, so the request moves to its /api/chat";
        let failure = Failure {
            adaptation: Adaptations::NATIVE_OLLAMA,
            ..Failure::new(ErrorKind::BadRequest, cause)
        };
        failing_on_ollama(plain(request), compatible_api, failure)
    }
}

/// The third form. `obstacle` is what stands in the way of the second.
fn checked(
    request: &Request<'_>,
    compatible_api: CompatibleApi,
    plain: impl Fn(&Request<'_>) -> HttpRequest,
    obstacle: &str,
) -> HttpRequest {
    if let Some(name) = fields::first_ignored_on_v1(request.parameters) {
        let cause = format!("Ollama ignores `{name}` except on /api/chat, and {obstacle}");
        return failing_on_ollama(
            plain(request),
            compatible_api,
            Failure::new(ErrorKind::BadRequest, cause),
        );
    }
    // Without a stream, no item is shown before the usage has ruled out a cut.
    let route = Route {
        adaptations: request.route.adaptations.and(BACK_TO_V1),
        ..request.route.clone()
    };
    let message = as_one(request.messages);
    let request = Request {
        messages: &[&message],
        earlier: 0,
        route: &route,
        ..*request
    };
    let written = plain(&request);
    let reader = CheckedReply {
        reply: written.reader,
        compatible_api,
        sent: Sent::of(&request),
        back_to_v1: Adaptations::NONE,
    };
    HttpRequest {
        reader: Box::new(reader),
        vision_check: request::vision_check(&request),
        ..written
    }
}

/// The conversation as a single message. Ollama drops older messages without a trace, whereas a cut
/// in the last one shows in the usage.
fn as_one(messages: &[&Message]) -> Message {
    let mut paragraphs = Vec::new();
    for message in messages {
        if messages.len() > 1 {
            paragraphs.push(if message.role == Role::User {
                "User:"
            } else {
                "Assistant:"
            });
        }
        paragraphs.extend(message.texts().map(|text| &**text));
    }
    let text = (!paragraphs.is_empty()).then(|| Part::Text(paragraphs.join("\n\n").into()));
    let files = messages
        .iter()
        .flat_map(|message| &message.parts)
        .filter(|part| !matches!(part, Part::Text(_)));
    Message::user(text.into_iter().chain(files.cloned()).collect())
}

fn failing_on_ollama(
    written: HttpRequest,
    compatible_api: CompatibleApi,
    failure: Failure,
) -> HttpRequest {
    HttpRequest {
        reader: Box::new(FailingOnOllama {
            others: written.reader,
            compatible_api,
            failure,
        }),
        ..written
    }
}

struct FailingOnOllama {
    others: Box<dyn ReplyReader>,
    compatible_api: CompatibleApi,
    failure: Failure,
}

impl ReplyReader for FailingOnOllama {
    fn read(&mut self, json: &str, sink: &mut Sink<'_>) -> bool {
        if !self.compatible_api.is_from_ollama(json) {
            return self.others.read(json, sink);
        }
        sink.fail(self.failure.clone());
        true
    }
}
