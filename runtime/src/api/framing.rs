//! Cuts a response's body into messages.
//!
//! Servers mislabel their bodies, so the framing is told from the first byte and not from the content
//! type: one JSON value, one on each line, or server-sent events.

use std::borrow::Cow;
use std::num::NonZeroUsize;

use sse_core::{SseDecoder, SseEvent};

pub(super) struct Framing {
    buffer: Vec<u8>,
    /// How much of the buffer has been given out or handed to the event decoder.
    taken: usize,
    /// The end of the last whole line in the buffer.
    lines_end: usize,
    has_ended: bool,
    form: Form,
    most_bytes: usize,
}

enum Form {
    /// There has been only whitespace so far.
    Unknown,
    /// The body is one message.
    Whole,
    /// Each line so far has been a JSON object of its own.
    Lines,
    Events(Box<Events>),
}

/// The decoder of server-sent events, and what it has been given of the present one.
struct Events {
    decoder: SseDecoder,
    ends_in_brace: bool,
    is_after_return: bool,
}

pub(super) enum Frame<'a> {
    Message(Cow<'a, str>),
    /// A message that the server has marked as an error.
    Error(Cow<'a, str>),
    /// Replacing the bad bytes would change the answer.
    NotUtf8,
    TooLarge,
    NeedsMore,
    End,
}

impl Framing {
    /// No message may be longer than `most_bytes`.
    pub fn new(most_bytes: usize) -> Self {
        Self {
            buffer: Vec::new(),
            taken: 0,
            lines_end: 0,
            has_ended: false,
            form: Form::Unknown,
            most_bytes,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        // What has been read is dropped, so that the buffer holds little more than one message.
        self.buffer.drain(..self.taken);
        self.lines_end = self.lines_end.saturating_sub(self.taken);
        self.taken = 0;
        if let Some(last) = memchr::memrchr2(b'\n', b'\r', bytes) {
            self.lines_end = self.buffer.len() + last + 1;
        }
        self.buffer.extend_from_slice(bytes);
    }

    pub fn end(&mut self) {
        // A last event may lack the blank line that ends it.
        self.push(b"\r\n\r\n");
        self.has_ended = true;
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub fn next(&mut self) -> Frame<'_> {
        if let Form::Unknown = self.form {
            self.find_form();
        }
        match self.form {
            // A line that never ends would otherwise grow without limit.
            _ if self.buffer.len() - self.lines_end.max(self.taken) > self.most_bytes => {
                Frame::TooLarge
            }
            Form::Events(_) => self.next_event(),
            Form::Lines => self.next_line(),
            Form::Whole | Form::Unknown => self.whole(),
        }
    }

    fn find_form(&mut self) {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        const EVENT_STARTS: [&[u8]; 6] = [b":", b"data:", b"event:", b"id:", b"retry:", b"error:"];
        let rest = &self.buffer[self.taken..];
        let rest = rest
            .strip_prefix(BYTE_ORDER_MARK)
            .unwrap_or(rest)
            .trim_ascii_start();
        // Keep-alives of whitespace can go on for ever, and are not kept.
        self.taken = self.buffer.len() - rest.len();
        // So far there may be only `da`, which could still become `data:`.
        let is_undecided = EVENT_STARTS
            .iter()
            .chain([&BYTE_ORDER_MARK])
            .any(|start| start.len() > rest.len() && start.starts_with(rest));
        self.form = match rest {
            _ if is_undecided => Form::Unknown,
            [b'{', ..] => Form::Lines,
            _ if EVENT_STARTS.iter().any(|start| rest.starts_with(start)) => {
                let decoder =
                    SseDecoder::with_limit(NonZeroUsize::MIN.saturating_add(self.most_bytes));
                Form::Events(Box::new(Events {
                    decoder,
                    ends_in_brace: false,
                    is_after_return: false,
                }))
            }
            // Such as a list, an HTML page or plain words.
            _ => Form::Whole,
        };
    }

    fn whole(&mut self) -> Frame<'_> {
        let rest = &self.buffer[self.taken..];
        match self.has_ended {
            _ if rest.len() > self.most_bytes => Frame::TooLarge,
            false => Frame::NeedsMore,
            true if rest.trim_ascii().is_empty() => Frame::End,
            true => {
                self.taken = self.buffer.len();
                message(rest)
            }
        }
    }

    /// The place of the next whole line, with its line break.
    fn line(&self) -> Option<std::ops::Range<usize>> {
        let len = memchr::memchr2(b'\n', b'\r', self.buffer.get(self.taken..self.lines_end)?)?;
        Some(self.taken..self.taken + len + 1)
    }

    fn next_line(&mut self) -> Frame<'_> {
        while let Some(line) = self.line() {
            match self.buffer[line.clone()].trim_ascii() {
                [] => self.taken = line.end,
                // The first line of a value that spans several ends in a brace only if it is oddly laid out.
                text @ [b'{', .., b'}'] if self.is_last(line.end) || is_json(text) => {
                    self.taken = line.end;
                    return message(&self.buffer[line]);
                }
                _ => {
                    // The line is not an object by itself, so the rest of the body is one value.
                    self.form = Form::Whole;
                    return self.whole();
                }
            }
        }
        if self.has_ended {
            Frame::End
        } else {
            Frame::NeedsMore
        }
    }

    fn is_last(&self, line_end: usize) -> bool {
        self.has_ended && self.buffer[line_end..].trim_ascii_start().is_empty()
    }

    fn next_event(&mut self) -> Frame<'_> {
        while let Some(place) = self.line() {
            let Form::Events(events) = &mut self.form else {
                break;
            };
            let line = without_indent(&self.buffer[place.clone()]);
            // The line is left for the next turn, and the blank one that the server left out comes first.
            let is_next_event = events.is_ended_by(line);
            let line = if is_next_event { b"\r\n" } else { line };
            // Gemini ends a stream with an error as bare JSON over several lines.
            if line.starts_with(b"{") && !line.trim_ascii_end().ends_with(b"}") {
                self.form = Form::Whole;
                return self.whole();
            }
            if !is_next_event {
                self.taken = place.end;
            }
            // A whole line cannot end inside a character, so it can be checked by itself.
            if str::from_utf8(line).is_err() {
                return Frame::NotUtf8;
            }
            // Some servers put an error in a field of their own making, or on a bare line. The standard
            // has a decoder drop both.
            let bare = place.end.saturating_sub(line.len())..place.end;
            match line {
                [b'e', b'r', b'r', b'o', b'r', b':', error @ ..] => {
                    return Frame::Error(
                        String::from_utf8_lossy(error.trim_ascii())
                            .into_owned()
                            .into(),
                    );
                }
                [b'{', ..] => return message(&self.buffer[bare]),
                _ => events.note(line),
            }
            match events.decoder.next(&mut { line }) {
                Some(Ok(SseEvent::Message(event))) => match &*event.event {
                    "error" => return Frame::Error(event.data.into()),
                    "ping" | "keepalive" | "keep-alive" | "heartbeat" => {}
                    _ => return Frame::Message(event.data.into()),
                },
                Some(Err(_)) => return Frame::TooLarge,
                Some(Ok(SseEvent::Retry(_))) | None => {}
            }
        }
        if self.has_ended {
            Frame::End
        } else {
            Frame::NeedsMore
        }
    }
}

impl Events {
    /// Whether `line` begins another event. In JSON, no `{` or `[` comes straight after a `}`.
    fn is_ended_by(&self, line: &[u8]) -> bool {
        self.ends_in_brace
            && match line {
                [b'd', b'a', b't', b'a', b':', data @ ..] => {
                    matches!(data.trim_ascii_start(), [b'{' | b'[', ..])
                }
                [b'{', ..] => true,
                _ => line.starts_with(b"error:") || line.starts_with(b"event:"),
            }
    }

    fn note(&mut self, line: &[u8]) {
        match line {
            // The second half of a CRLF is no blank line.
            b"\n" if self.is_after_return => {}
            [b'\n' | b'\r', ..] => self.ends_in_brace = false,
            [b'd', b'a', b't', b'a', b':', data @ ..] => {
                self.ends_in_brace = data.trim_ascii_end().ends_with(b"}")
            }
            _ => {}
        }
        self.is_after_return = line.ends_with(b"\r");
    }
}

/// The standard has a decoder drop an indented line, and a part of the answer would go with it.
fn without_indent(mut line: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] | [0xEF, 0xBB, 0xBF, rest @ ..] = line {
        line = rest;
    }
    line
}

fn message(bytes: &[u8]) -> Frame<'_> {
    str::from_utf8(bytes).map_or(Frame::NotUtf8, |text| Frame::Message(text.into()))
}

fn is_json(bytes: &[u8]) -> bool {
    serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok()
}
