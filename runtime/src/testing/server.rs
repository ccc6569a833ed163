//! The fake's socket, and the playing of a script.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::future::select;
use futures_util::stream::{self, BoxStream, StreamExt};
use http_body_util::{BodyExt, Limited, StreamBody};
use hyper::body::{Bytes, Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::oneshot;

use super::body::Tail;
use super::received::{Protocol, Received};
use super::script::Script;
use super::state::Shared;

const MOST_REQUEST_BYTES: usize = 256 << 20;

type Body = StreamBody<BoxStream<'static, io::Result<Frame<Bytes>>>>;
type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Serves until the sender is dropped.
pub(super) fn start(shared: Arc<Shared>) -> io::Result<(SocketAddr, oneshot::Sender<()>)> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let listener = {
        let _context = runtime.enter();
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        socket.listen(4096)?
    };
    let address = listener.local_addr()?;
    let (stop, stopped) = oneshot::channel();
    let serve = move || drop(runtime.block_on(select(Box::pin(accept(listener, shared)), stopped)));
    std::thread::Builder::new()
        .name("fake router".into())
        .spawn(serve)?;
    Ok((address, stop))
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            // Out of file descriptors, until some connection closes.
            tokio::time::sleep(Duration::from_millis(10)).await;
            continue;
        };
        shared.connections.fetch_add(1, Ordering::SeqCst);
        let _ = socket.set_nodelay(true);
        let shared = shared.clone();
        let service = service_fn(move |request| respond(request, shared.clone()));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

async fn respond(
    request: Request<Incoming>,
    shared: Arc<Shared>,
) -> Result<Response<Body>, BoxError> {
    let (head, body) = request.into_parts();
    let text = String::from_utf8(
        Limited::new(body, MOST_REQUEST_BYTES)
            .collect()
            .await?
            .to_bytes()
            .into(),
    )?;
    let headers = head.headers.iter().map(|(name, value)| {
        (
            name.to_string(),
            String::from_utf8_lossy(value.as_bytes()).into_owned(),
        )
    });
    let body = serde_json::from_str(&text).unwrap_or_default();
    let received = Received {
        path: head.uri.to_string(),
        headers: headers.collect(),
        text,
        body,
        provider: None,
    };

    let is_chat = head.method == Method::POST && Protocol::at(head.uri.path()).is_some();
    let script = if is_chat {
        shared.state().chat(received)
    } else {
        shared.state().look_up(received)
    };
    let response = script.headers.iter().fold(
        Response::builder().status(script.status),
        |response, (name, value)| response.header(name, value),
    );
    Ok(response.body(play(script, shared))?)
}

/// Counts a reply as open until its body is dropped.
struct Open(Arc<Shared>);

impl Drop for Open {
    fn drop(&mut self) {
        self.0.open_replies.fetch_sub(1, Ordering::SeqCst);
    }
}

fn play(
    Script {
        delay,
        pause,
        pieces,
        tail,
        ..
    }: Script,
    shared: Arc<Shared>,
) -> Body {
    shared.open_replies.fetch_add(1, Ordering::SeqCst);
    let open = Open(shared);
    // Without pauses, a write for each piece would only slow the tests down.
    let pieces = if pause.is_zero() {
        vec![pieces.concat()]
    } else {
        pieces
    };
    let pauses = [delay].into_iter().chain(std::iter::repeat(pause));
    // Each piece is sent in two writes, so that clients meet split characters and lines.
    let writes = pieces.into_iter().zip(pauses).flat_map(|(piece, pause)| {
        let mut first = Bytes::from(piece);
        let second = first.split_off(split_point(&first));
        [(pause, Ok(first)), (Duration::ZERO, Ok(second))]
    });
    let tail: Box<dyn Iterator<Item = _> + Send> = match tail {
        // A real server's body ends some time after its last event.
        Tail::End => Box::new([(pause, Ok(Bytes::new()))].into_iter()),
        Tail::Disconnect => Box::new(
            [(
                Duration::from_millis(5),
                Err(io::ErrorKind::ConnectionReset.into()),
            )]
            .into_iter(),
        ),
        Tail::Repeat(piece, pause) => Box::new(std::iter::repeat_with(move || {
            (pause, Ok(piece.clone().into()))
        })),
    };
    let frames = stream::iter(writes.chain(tail)).then(move |(pause, write)| {
        // Naming it moves it into the closure, so that it is dropped with the body.
        let _still_open = &open;
        async move {
            // Either way the last write is flushed first.
            if pause.is_zero() {
                tokio::task::yield_now().await
            } else {
                tokio::time::sleep(pause).await
            }
            write.map(Frame::data)
        }
    });
    StreamBody::new(frames.boxed())
}

/// Inside a character if there is one of several bytes, and else inside a line.
fn split_point(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .position(|byte| !byte.is_ascii())
        .map_or(bytes.len() / 2, |start| start + 1)
}
