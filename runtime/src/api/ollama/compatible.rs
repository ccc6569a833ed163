//! Ollama behind an address that was given for OpenAI's protocol or Anthropic's.
//!
//! A request takes up to three forms. The first is the plain one, whose reply gives Ollama away and is
//! dropped. The second goes to `/api/chat`. If that is not there, the third goes to `/v1` again, and
//! its reply counts only if nothing suggests a cut.

use super::fit::{CheckedReply, Sent, WAY_BACK};
use super::front::Front;
use super::{fields, request};
use crate::api::message::{Message, Part, Role};
use crate::api::protocol::{Dialect, Request, Written};
use crate::api::sink::Sink;
use crate::call::adaptation::Adaptations;
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;
use crate::call::route::Route;

/// The request in the form that its adaptations call for. `plain` writes it in `front`'s protocol.
pub(crate) fn write(
    request: &Request<'_>,
    front: Front,
    plain: impl Fn(&Request<'_>) -> Written,
) -> Written {
    let made = request.route.adaptations;
    if made.has(Adaptations::CHECKED_OLLAMA) {
        checked(
            request,
            front,
            plain,
            "/api/chat cannot be reached: let that path through your proxy",
        )
    } else if made.has(Adaptations::NATIVE_OLLAMA) {
        // `/v1` has the last word on what `/api/chat` has no form for, such as an image's URL.
        request::write(request, WAY_BACK)
            .unwrap_or_else(|problem| checked(request, front, plain, &problem))
    } else {
        // Nothing is known of the server yet. Any other server's reply is read as usual.
        let cause = "the server is Ollama, which may cut a prompt here, so the request moves to its /api/chat";
        let failure = Failure {
            adaptation: Adaptations::NATIVE_OLLAMA,
            ..Failure::new(ErrorKind::BadRequest, cause)
        };
        failing_on_ollama(plain(request), front, failure)
    }
}

/// The third form. `obstacle` is what stands in the way of the second.
fn checked(
    request: &Request<'_>,
    front: Front,
    plain: impl Fn(&Request<'_>) -> Written,
    obstacle: &str,
) -> Written {
    if let Some(name) = fields::first_ignored_on_v1(request.parameters) {
        let cause = format!("Ollama ignores `{name}` except on /api/chat, and {obstacle}");
        return failing_on_ollama(
            plain(request),
            front,
            Failure::new(ErrorKind::BadRequest, cause),
        );
    }
    let route = Route {
        adaptations: request.route.adaptations.and(WAY_BACK),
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
    let dialect = CheckedReply {
        reply: written.dialect,
        front,
        sent: Sent::of(&request),
        way_back: Adaptations::NONE,
    };
    Written {
        dialect: Box::new(dialect),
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

fn failing_on_ollama(written: Written, front: Front, failure: Failure) -> Written {
    Written {
        dialect: Box::new(FailingOnOllama {
            others: written.dialect,
            front,
            failure,
        }),
        ..written
    }
}

struct FailingOnOllama {
    others: Box<dyn Dialect>,
    front: Front,
    failure: Failure,
}

impl Dialect for FailingOnOllama {
    fn read(&mut self, json: &str, sink: &mut Sink<'_>) -> bool {
        if !self.front.is_from_ollama(json) {
            return self.others.read(json, sink);
        }
        sink.fail(self.failure.clone());
        true
    }
}
