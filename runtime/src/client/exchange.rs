//! One attempt over HTTP. It moves bytes from the socket to the call, and decides nothing.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Instant, SystemTime};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http_body::Body as _;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Body, Method};
use tracing::Span;

use super::http::describe;
use super::prepared::Prepared;
use super::shared::Shared;
use super::vision::SendError;
use crate::api::protocol::HttpRequest;
use crate::api::response::{Expectation, Read, Response};
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;
use crate::call::machine::Call;
use crate::call::piece::Piece;
use crate::call::signal::AttemptId;

/// Dropping it closes the connection.
pub(super) struct Exchange {
    id: AttemptId,
    span: Span,
    transport: Transport,
    response: Response,
    /// Bytes have arrived that may hold another message.
    has_unread: bool,
}

enum Transport {
    Sending(BoxFuture<'static, Result<reqwest::Response, SendError>>),
    Receiving(Body),
    Closed,
}

impl Exchange {
    pub fn new(id: AttemptId, written: HttpRequest, prepared: &Prepared, span: Span) -> Self {
        let HttpRequest {
            url,
            headers,
            body,
            possible,
            reader,
            vision_check,
        } = written;
        let settings = &prepared.client.settings;
        let shared = &prepared.client.shared;
        let all_headers = merged_headers(&settings.headers, &headers);
        let request = shared
            .server
            .request(Method::POST, url, settings.key.as_ref())
            .headers(all_headers)
            .body(body);

        let expectation = Expectation {
            is_router: prepared.client.is_router(),
            has_pdf: prepared.has_pdf(),
            max_bytes: settings.decoding.max_bytes,
            prompt: prepared.texts(),
            possible,
        };
        let client = prepared.client.clone();
        let sending = async move {
            let Shared { server, vision, .. } = &*client.shared;
            let key = client.settings.key.as_ref();
            if let Some(check) = vision_check
                && let Some(trouble) = vision
                    .check(server, key, &client.settings.headers, check)
                    .await?
            {
                // The check met a rate limit or an outage, which is handled as if the request had
                // met it.
                return Ok(trouble);
            }
            Ok(server.send(request).await?)
        };
        let transport = Transport::Sending(sending.boxed());
        Self {
            id,
            span,
            transport,
            response: Response::new(reader, expectation),
            has_unread: false,
        }
    }

    /// Gives `call` the next message that has arrived, and says whether there was one.
    pub fn read(&mut self, call: &mut Call, now: Instant) -> bool {
        if !self.has_unread {
            return false;
        }
        match self
            .response
            .read(&mut |piece| call.handle_piece(self.id, piece, now))
        {
            Read::Message => call.handle_message_end(self.id, now),
            Read::NeedsMore => {
                self.has_unread = false;
                return false;
            }
            Read::Over(interruption) => {
                self.has_unread = false;
                call.handle_end(self.id, interruption, now);
            }
        }
        true
    }

    /// Takes one step on the network.
    pub fn poll(&mut self, context: &mut Context<'_>, call: &mut Call, now: Instant) -> Poll<()> {
        let _entered = self.span.enter();
        match &mut self.transport {
            // What is left in the buffer is given out by `read`.
            Transport::Closed => return Poll::Pending,
            Transport::Sending(sending) => match std::task::ready!(sending.poll_unpin(context)) {
                Ok(mut response) => {
                    let status = response.status().as_u16();
                    let headers = std::mem::take(response.headers_mut());
                    let mut out = |piece: Piece<'_>| call.handle_piece(self.id, piece, now);
                    self.response
                        .handle_head(status, headers, SystemTime::now(), &mut out);
                    self.transport = Transport::Receiving(response.into());
                }
                // The request itself was never sent, so it is known to be free.
                Err(SendError::Refused(failure)) => {
                    self.transport = Transport::Closed;
                    call.handle_piece(self.id, Piece::Cost(0.0), now);
                    call.handle_end(self.id, Some(*failure), now);
                }
                Err(SendError::Unreachable(error)) => {
                    self.transport = Transport::Closed;
                    // Without a connection, nothing can have been billed.
                    if error.is_connect() {
                        call.handle_piece(self.id, Piece::Cost(0.0), now);
                    }
                    let (cause, source) = describe(error);
                    let failure = Failure::new(
                        ErrorKind::Connection,
                        format!("the server could not be reached: {cause}"),
                    );
                    call.handle_end(
                        self.id,
                        Some(Failure {
                            source: Some(source),
                            ..failure
                        }),
                        now,
                    );
                }
            },
            Transport::Receiving(body) => {
                match std::task::ready!(Pin::new(body).poll_frame(context)) {
                    // A frame without data holds trailers, which no protocol uses.
                    Some(Ok(frame)) => {
                        self.response
                            .handle_bytes(frame.data_ref().map_or(&[], |bytes| bytes));
                        self.has_unread = true;
                    }
                    // The connection has broken in the middle of an answer.
                    Some(Err(error)) if !self.response.is_error() => {
                        self.transport = Transport::Closed;
                        let (cause, source) = describe(error);
                        call.handle_end(
                            self.id,
                            Some(Failure {
                                source: Some(source),
                                ..Failure::cut_off(&cause)
                            }),
                            now,
                        );
                    }
                    // An error's status says enough, even if its body is cut off.
                    Some(Err(_)) | None => {
                        self.transport = Transport::Closed;
                        self.response.handle_end();
                        self.has_unread = true;
                    }
                }
            }
        }
        Poll::Ready(())
    }
}

/// The user's headers, together with those that the protocol has written.
fn merged_headers(users: &HeaderMap, protocols: &HeaderMap) -> HeaderMap {
    let mut merged = users.clone();
    merged
        .entry(CONTENT_TYPE)
        .or_insert(HeaderValue::from_static("application/json"));
    for (name, value) in protocols {
        if name.as_str().ends_with("-beta") {
            // `x-anthropic-beta` is a list, which needs both values.
            merged.append(name, value.clone());
        } else if !(name.as_str().ends_with("-version") && users.contains_key(name)) {
            // A version that the user has chosen stands. Otherwise ours wins, so that a retry gets
            // past OpenRouter's cache even if the user has turned that on.
            merged.insert(name, value.clone());
        }
    }
    merged
}
