//! Turns the bytes of one response into pieces.

use std::sync::Arc;
use std::time::SystemTime;

use reqwest::header::HeaderMap;

use super::error_context::ErrorContext;
use super::framing::{Frame, Framing};
use super::json::Lazy;
use super::protocol::ReplyReader;
use super::sink::Sink;
use crate::call::adaptation::Adaptations;
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;
use crate::call::piece::Piece;

/// What a body or an event may hold beyond twice the reply's limit, which allows for escaping.
const ENVELOPE_BYTES: usize = 1 << 20;
/// A stream may take this many times as much, since each token has an envelope of its own.
const STREAM_FACTOR: u64 = 64;
/// With these, the provider may have run on and billed for it.
const TIMEOUT_STATUSES: [u16; 3] = [408, 504, 524];

pub(crate) struct Response {
    reader: Box<dyn ReplyReader>,
    framing: Framing,
    error_context: ErrorContext,
    /// The request has a file, whose parsing is billed even if the request is then refused.
    has_pdf: bool,
    bytes_left: u64,
    has_message: bool,
}

/// What became of one step through a response.
pub(crate) enum Read {
    /// One message was read.
    Message,
    NeedsMore,
    /// The response is over, with the reason if that is not its orderly end.
    Over(Option<Failure>),
}

/// What a response is read against.
pub(crate) struct Expectation {
    pub is_router: bool,
    pub has_pdf: bool,
    pub possible: Adaptations,
    /// The limit on the reply's text.
    pub max_bytes: usize,
    /// The texts of the prompt, which an error may repeat.
    pub prompt: Vec<Arc<str>>,
}

impl Response {
    pub fn new(
        reader: Box<dyn ReplyReader>,
        Expectation {
            is_router,
            has_pdf,
            possible,
            max_bytes,
            prompt,
        }: Expectation,
    ) -> Self {
        let most_bytes = 2 * max_bytes + ENVELOPE_BYTES;
        let error_context = ErrorContext {
            status: 0,
            headers: HeaderMap::new(),
            received: SystemTime::UNIX_EPOCH,
            is_router,
            possible,
            revise: reader.revise(),
            prompt,
        };
        let bytes_left = most_bytes as u64 * STREAM_FACTOR;
        Self {
            reader,
            framing: Framing::new(most_bytes),
            error_context,
            has_pdf,
            bytes_left,
            has_message: false,
        }
    }

    pub fn handle_head(
        &mut self,
        status: u16,
        headers: HeaderMap,
        received: SystemTime,
        out: &mut dyn FnMut(Piece<'_>),
    ) {
        out(Piece::Status(status));
        if let Some(id) = headers
            .get("x-generation-id")
            .and_then(|id| id.to_str().ok())
        {
            out(Piece::Id(id));
        }
        // A request that was refused is known to be free.
        if status >= 400 && !TIMEOUT_STATUSES.contains(&status) && !self.has_pdf {
            out(Piece::Cost(0.0));
        }
        self.error_context.status = status;
        self.error_context.headers = headers;
        self.error_context.received = received;
    }

    pub fn handle_bytes(&mut self, bytes: &[u8]) {
        self.bytes_left = self.bytes_left.saturating_sub(bytes.len() as u64);
        self.framing.push(bytes);
    }

    /// Says that the body has ended, in good order or not.
    pub fn handle_end(&mut self) {
        self.framing.end();
    }

    /// Whether the status alone says that the attempt has failed, whatever becomes of the body.
    pub fn is_error(&self) -> bool {
        self.error_context.status >= 300
    }

    /// Reads the next message of what has arrived.
    pub fn read(&mut self, out: &mut dyn FnMut(Piece<'_>)) -> Read {
        let is_error = self.is_error();
        let is_last = self.framing.has_ended();
        let error_context = &self.error_context;
        let text = match self.framing.next() {
            _ if self.bytes_left == 0 => return Read::Over(Some(too_large())),
            Frame::TooLarge => return Read::Over(Some(too_large())),
            Frame::NeedsMore => return Read::NeedsMore,
            // The body says nothing that can be read, so the status alone gives the error its kind.
            Frame::End | Frame::NotUtf8 if is_error => {
                Sink::new(error_context, "", out).error("");
                return Read::Over(None);
            }
            Frame::End if self.has_message => return Read::Over(None),
            Frame::End => return Read::Over(Some(Failure::cut_off("the body holds no message"))),
            Frame::NotUtf8 => {
                let failure = Failure::new(ErrorKind::Garbled, "the response is not valid UTF-8");
                Sink::new(error_context, "", out).fail(failure);
                return Read::Over(None);
            }
            Frame::Error(text) => {
                Sink::new(error_context, &text, out).error(&text);
                return Read::Message;
            }
            Frame::Message(text) => text,
        };

        let mut sink = Sink::new(error_context, &text, out);
        let is_first = !self.has_message;
        self.has_message = true;
        let json = text.trim();
        if is_error {
            // An error's body may have the usage and the ID beside it.
            sink.error(json);
            self.reader.read(json, &mut sink);
        } else if !read_all(&mut *self.reader, json, &mut sink) {
            match json.starts_with(['{', '[']) {
                // Such as the sign-in page of a proxy.
                false if is_first && is_last => {
                    sink.error(if is_worded_as_error(json) { json } else { "" })
                }
                false if is_worded_as_error(json) => sink.error(json),
                // The body has ended in the middle of this message.
                _ if is_last => {
                    return Read::Over(Some(Failure::cut_off("its last message is incomplete")));
                }
                // The event may have held a part of the answer.
                _ => sink.fail(Failure::new(
                    ErrorKind::Garbled,
                    "an event of the stream is not valid JSON",
                )),
            }
        }
        Read::Message
    }
}

/// Reads a message, or the several that a server has put in one frame. `false` if any cannot be read.
fn read_all(reader: &mut dyn ReplyReader, text: &str, sink: &mut Sink<'_>) -> bool {
    let mut is_read = true;
    match text.as_bytes() {
        // Gateways wrap their keep-alives as data.
        [] | [b':', ..] | b"null" | b"ping" | b"keep-alive" => {}
        b"[DONE]" => sink.put(Piece::EndMark),
        [b'[', ..] => {
            // Nothing is read past a bad item, or a later finish reason would vouch for a reply with a gap.
            let is_list = Lazy::of(text).each_item(|item| {
                is_read = is_read && item.json().is_some_and(|json| reader.read(json, sink))
            });
            is_read &= is_list;
        }
        _ if reader.read(text, sink) => {}
        // It is not one message, but may be several that a server has run together.
        _ => is_read = read_each(reader, text, sink),
    }
    is_read
}

/// Reads messages that follow each other with only whitespace between them, or nothing.
fn read_each(reader: &mut dyn ReplyReader, mut rest: &str, sink: &mut Sink<'_>) -> bool {
    while let Some(json) = Lazy::at_start_of(rest)
        .json()
        .filter(|json| reader.read(json, sink))
    {
        rest = rest[json.len()..].trim_start();
    }
    let is_marked = rest.trim_start_matches("data:").trim_start() == "[DONE]";
    if is_marked {
        sink.put(Piece::EndMark);
    }
    is_marked || rest.is_empty()
}

/// Other bare text in a 200 may be the model's own, which must not be shown or taken for an error's words.
fn is_worded_as_error(text: &str) -> bool {
    let words = [
        "error",
        "fail",
        "exceed",
        "invalid",
        "unavailable",
        "overloaded",
        "too many",
        "too long",
        "timeout",
    ];
    text.len() < 400
        && !text.contains('{')
        && words.iter().any(|word| text.to_lowercase().contains(word))
}

fn too_large() -> Failure {
    Failure::new(
        ErrorKind::ReplyTooLarge,
        "the response is far longer than `max_bytes` allows a reply to be",
    )
}
