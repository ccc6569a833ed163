//! One attempt over HTTP: it moves bytes into a transcript, and keeps the time.

use std::num::NonZeroUsize;
use std::time::{Duration, SystemTime};

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};
use tokio::time::{Instant, timeout_at};

use super::classify::{Failure, retry_after};
use super::transcript::{News, Transcript};
use super::{Client, ErrorKind};
use crate::decode::printable;
use crate::wire::api_error::ApiError;

const FIRST_TOKEN_TIMEOUT: Duration = Duration::from_secs(180);
/// The longest wait for the usage that follows a finished answer.
const USAGE_TIMEOUT: Duration = Duration::from_secs(5);
/// The longest wait for the end of the body after `[DONE]`. Only then can the connection be used again.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(100);
/// What a body or an event may hold beyond twice the reply's limit, which allows for escaping.
const ENVELOPE_BYTES: usize = 1 << 20;
/// A stream may take this many times as much, since each token has an envelope of its own.
const STREAM_FACTOR: u64 = 64;

pub(super) struct Exchange {
    pub transcript: Transcript,
    pub started: Instant,
    pub status: Option<u16>,
    /// The connection was never made, so nothing can have been billed.
    pub was_unsent: bool,
    headers: HeaderMap,
    body: Body,
    first_token_timeout: Duration,
    deadline: Instant,
    /// When the present silence began. It is unset while the caller is not asking, so that a slow
    /// reader does not look like a slow provider.
    silent_since: Option<Instant>,
    most_bytes: usize,
    read_bytes: u64,
    client: Client,
}

enum Body {
    Unsent(Option<RequestBuilder>),
    Whole(Response, Vec<u8>),
    Events(Box<Events>),
    Closing(Response),
    /// With the reason, if the reply is not known to be whole.
    Over(Option<Failure>),
}

struct Events {
    /// `None` once it has ended.
    response: Option<Response>,
    decoder: SseDecoder,
    buffer: Vec<u8>,
    taken: usize,
}

pub(super) enum Progress {
    News(News),
    /// The time that the caller asked to be woken at has come.
    Tick,
    Ended,
}

impl Exchange {
    pub fn new(
        request: RequestBuilder,
        transcript: Transcript,
        client: &Client,
        streams: bool,
        deadline: Instant,
    ) -> Self {
        let settings = &client.settings;
        let is_silence_normal = !streams || settings.parameters.reasoning.is_some_and(|reasoning| reasoning.exclude);
        let default_timeout = if is_silence_normal { Duration::MAX } else { FIRST_TOKEN_TIMEOUT };
        Self {
            transcript,
            started: Instant::now(),
            status: None,
            was_unsent: false,
            headers: HeaderMap::new(),
            body: Body::Unsent(Some(request)),
            first_token_timeout: settings.first_token_timeout.unwrap_or(default_timeout),
            deadline,
            silent_since: None,
            most_bytes: 2 * settings.decoding.max_bytes + ENVELOPE_BYTES,
            read_bytes: 0,
            client: client.clone(),
        }
    }

    /// Reads until there is something to show, or the attempt is over.
    pub async fn next(&mut self, wake_at: Option<Instant>) -> Progress {
        loop {
            if let Some(news) = self.buffered_news() {
                return Progress::News(news);
            }
            if let Body::Over(_) = self.body {
                return Progress::Ended;
            }
            let now = Instant::now();
            let limit = later(*self.silent_since.get_or_insert(now), self.allowed_silence()).min(self.deadline);
            // Sending cannot be taken up again, so it is not interrupted for a tick.
            let wake_at = wake_at.filter(|_| !matches!(self.body, Body::Unsent(_))).unwrap_or(limit);
            // Keep-alives can come so fast that no read ever waits.
            if now >= limit {
                self.end(Some(self.timeout(now)));
            } else if now >= wake_at {
                return Progress::Tick;
            } else if let Ok(Some(news)) = timeout_at(limit.min(wake_at), self.read()).await {
                return Progress::News(news);
            }
        }
    }

    fn allowed_silence(&self) -> Duration {
        let stall_timeout = self.client.settings.stall_timeout;
        match &self.transcript {
            _ if matches!(self.body, Body::Closing(_)) => CLOSE_TIMEOUT,
            Transcript { finish_reason: Some(_), .. } => stall_timeout.min(USAGE_TIMEOUT),
            Transcript { has_content: true, .. } => stall_timeout,
            _ => self.first_token_timeout,
        }
    }

    fn timeout(&self, now: Instant) -> Failure {
        let limit = self.allowed_silence();
        match self.transcript.has_content {
            _ if now >= self.deadline => Failure::new(ErrorKind::Deadline, "the call's deadline passed"),
            true => Failure::new(ErrorKind::Stalled, format!("the reply stalled for {limit:?}, the `stall_timeout`")),
            false => {
                Failure::new(ErrorKind::Stalled, format!("no answer began within {limit:?}, the `first_token_timeout`"))
            }
        }
    }

    /// Closes the connection. Once a finish reason has come, an interruption loses only the usage.
    fn end(&mut self, interruption: Option<Failure>) {
        self.body = Body::Over(interruption.filter(|_| self.transcript.finish_reason.is_none()));
    }

    /// Takes one step on the network. Only a whole body gives news here.
    async fn read(&mut self) -> Option<News> {
        let chunk = match &mut self.body {
            Body::Unsent(request) => {
                let response = self.client.shared.server.send(request.take()?).await;
                self.begin(response);
                return None;
            }
            Body::Whole(response, _) | Body::Closing(response) => response.chunk().await,
            Body::Events(events) => events.response.as_mut()?.chunk().await,
            Body::Over(_) => return None,
        };
        self.read_bytes += chunk.as_ref().map_or(0, |chunk| chunk.as_ref().map_or(0, |bytes| bytes.len() as u64));
        match (chunk, &mut self.body) {
            (_, Body::Closing(_)) => self.end(None),
            (Err(error), _) => self.end(Some(cut_off(&describe(error)))),
            (_, Body::Whole(..)) if self.read_bytes > self.most_bytes as u64 => self.refuse_size(),
            _ if self.read_bytes > self.most_bytes as u64 * STREAM_FACTOR => self.refuse_size(),
            (Ok(Some(bytes)), Body::Whole(_, body)) => body.extend_from_slice(&bytes),
            (Ok(None), Body::Whole(_, body)) => {
                let body = std::mem::take(body);
                return self.absorb_whole(&body);
            }
            (Ok(bytes), Body::Events(events)) => {
                events.buffer.clear();
                // A last event may lack the blank line that ends it.
                events.buffer.extend_from_slice(bytes.as_deref().unwrap_or(b"\n\n"));
                events.taken = 0;
                events.response.take_if(|_| bytes.is_none());
            }
            _ => {}
        }
        None
    }

    fn begin(&mut self, response: reqwest::Result<Response>) {
        let mut response = match response {
            Ok(response) => response,
            Err(error) => {
                self.was_unsent = error.is_connect();
                return self.end(Some(Failure::new(
                    ErrorKind::Connection,
                    format!("the server could not be reached: {}", describe(error)),
                )));
            }
        };
        (self.status, self.headers) = (Some(response.status().as_u16()), std::mem::take(response.headers_mut()));
        let header = |name| self.headers.get(name).and_then(|value| value.to_str().ok());
        self.transcript.id = header("x-generation-id").map(|id| printable(id, 120));
        let is_stream = header(CONTENT_TYPE.as_str())
            .is_some_and(|media_type| media_type.to_lowercase().starts_with("text/event-stream"));
        self.body = if is_stream && response.status().is_success() {
            let decoder = SseDecoder::with_limit(NonZeroUsize::MIN.saturating_add(self.most_bytes));
            Body::Events(Box::new(Events { response: Some(response), decoder, buffer: Vec::new(), taken: 0 }))
        } else {
            Body::Whole(response, Vec::new())
        };
    }

    fn refuse_size(&mut self) {
        self.body = Body::Over(Some(Failure::new(
            ErrorKind::ReplyTooLarge,
            "the response is far longer than `max_bytes` allows a reply to be",
        )));
    }

    fn absorb_whole(&mut self, body: &[u8]) -> Option<News> {
        let (text, status) = (String::from_utf8_lossy(body), self.status.unwrap_or_default());
        let is_intact = matches!(text, std::borrow::Cow::Borrowed(_));
        let news = if is_intact { self.transcript.absorb(&text) } else { None };
        if self.transcript.error.is_none() && (news.is_none() || status >= 300) {
            match serde_json::from_str::<Value>(&text) {
                Ok(error) if status >= 300 => self.transcript.note_error(ApiError::read(&error), &text),
                _ => self.transcript.error_body = text.trim().to_owned(),
            }
        }
        self.body = Body::Over(match news {
            None if status < 300 && text.trim().is_empty() => Some(cut_off("the body holds only whitespace")),
            _ if news.is_none() || status >= 300 => Some(self.api_failure()),
            // Healing closes cut-off JSON, so only a finish reason shows that the answer is whole.
            _ if self.client.settings.parameters.heals && self.transcript.finish_reason.is_none() => self.unfinished(),
            _ => None,
        });
        news.filter(|news| news.has_text || news.reasoning.is_some())
    }

    /// Takes events from what has been read, until one has something to show.
    fn buffered_news(&mut self) -> Option<News> {
        loop {
            let Body::Events(events) = &mut self.body else { return None };
            let mut rest = &events.buffer[events.taken..];
            let event = events.decoder.next(&mut rest);
            events.taken = events.buffer.len() - rest.len();
            let data = match event {
                Some(Ok(SseEvent::Message(message))) => message.data,
                Some(Ok(SseEvent::Retry(_))) => continue,
                Some(Err(_)) => {
                    self.refuse_size();
                    return None;
                }
                None if events.response.is_some() => return None,
                None => String::from("[DONE]"),
            };
            let is_last = events.response.is_none();
            match data.trim() {
                "" => {}
                "[DONE]" => match events.response.take().filter(|_| self.transcript.finish_reason.is_some()) {
                    Some(response) => (self.body, self.silent_since) = (Body::Closing(response), None),
                    None => self.end(self.unfinished()),
                },
                json => match self.transcript.absorb(json) {
                    None if is_last => self.end(Some(cut_off("its last event is incomplete"))),
                    // The event may have held a part of the answer.
                    None => {
                        self.body = Body::Over(Some(Failure::new(
                            ErrorKind::Garbled,
                            "an event of the stream is not valid JSON",
                        )))
                    }
                    Some(_) if self.transcript.error.is_some() || self.transcript.is_hopeless() => self.end(None),
                    Some(news) => {
                        self.silent_since.take_if(|_| news.is_progress);
                        if news.has_text || news.reasoning.is_some() {
                            return Some(news);
                        }
                    }
                },
            }
        }
    }

    /// With no content either, it is an empty reply, which the decoder reports.
    fn unfinished(&self) -> Option<Failure> {
        self.transcript.has_content.then(|| cut_off("no finish reason came"))
    }

    fn api_failure(&self) -> Failure {
        let error = self.transcript.error.as_ref();
        let failure = Failure::of_api(self.status.unwrap_or_default(), error, self.client.is_router());
        Failure { retry_after: retry_after(&self.headers, error, SystemTime::now()), ..failure }
    }

    /// The verdict on an attempt that has ended.
    pub fn conclude(&mut self) -> Result<(), Failure> {
        let Body::Over(interruption) = std::mem::replace(&mut self.body, Body::Over(None)) else {
            return Err(cut_off("it was closed"));
        };
        let api_failure = self.transcript.error.is_some().then(|| self.api_failure());
        self.transcript.conclude(api_failure.or(interruption))
    }
}

fn cut_off(detail: &str) -> Failure {
    Failure::new(ErrorKind::Connection, format!("the reply was cut off before its end: {detail}"))
}

/// `start + time`, or far enough off if that cannot be represented.
pub(crate) fn later(start: Instant, time: Duration) -> Instant {
    const TEN_YEARS: Duration = Duration::from_secs(10 * 365 * 86_400);
    start + time.min(TEN_YEARS)
}

/// The innermost cause, which says the most. The URL is left out, since it may hold a secret.
pub(super) fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
    printable(&causes.last().map(ToString::to_string).unwrap_or_default(), 300)
}
