//! Turns a reply into a whole response, in the protocol of the request.

use std::time::Duration;

use super::body::{Origin, Tail};
use super::chat::ChatWriter;
use super::received::{Protocol, Received};
use super::reply::{Ending, Reply};
use super::{forms, vendors};

/// A response, and how to play it.
pub(super) struct Script {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub delay: Duration,
    pub pause: Duration,
    pub pieces: Vec<String>,
    pub tail: Tail,
}

impl Script {
    pub fn new(reply: &Reply, request: &Received, origin: &Origin<'_>) -> Self {
        let tool = request
            .tool()
            .filter(|_| !reply.never_calls_tool && !reply.text.is_empty());
        let writer = ChatWriter {
            reply,
            request,
            origin,
            tool,
        };
        let (status, content_type, (pieces, tail)) = match &reply.ending {
            Ending::Http {
                status,
                content_type,
            } => {
                let body = reply
                    .text
                    .replace("{provider}", origin.provider.unwrap_or_default());
                (*status, &**content_type, (vec![body], Tail::End))
            }
            _ => {
                let (content_type, body) = match request.protocol() {
                    Protocol::Chat if request.streams() && !reply.never_streams => {
                        ("text/event-stream", writer.stream())
                    }
                    Protocol::Chat => ("application/json", writer.whole()),
                    Protocol::Anthropic => {
                        vendors::write::<forms::Anthropic>(reply, request, origin)
                    }
                    Protocol::Gemini => vendors::write::<forms::Gemini>(reply, request, origin),
                    Protocol::Ollama => vendors::write::<forms::Ollama>(reply, request, origin),
                };
                (200, content_type, body)
            }
        };
        let mut headers = reply.headers.clone();
        headers.push(("content-type".into(), content_type.into()));
        headers.extend(
            origin
                .provider
                .map(|_| ("x-generation-id".into(), origin.id.into())),
        );
        Self {
            status,
            headers,
            delay: reply.delay,
            pause: reply.piece_pause,
            pieces,
            tail,
        }
    }
}
