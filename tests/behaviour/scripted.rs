//! A server on loopback that answers with exactly the bytes that a test gives it.
//!
//! `FakeRouter` writes well-formed replies. This one is for other protocols, and for what is mislabelled or broken.

// Each protocol's tests need other parts of it.
#![allow(dead_code)]

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use strictly::{Client, ClientBuilder};

/// It stops listening when it is dropped.
pub struct Server {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    is_dropped: Arc<AtomicBool>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    /// The names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

/// It has no header but those given and those that frame its body.
#[derive(Clone)]
pub struct Response {
    status: u16,
    headers: Vec<(String, String)>,
    body_events: Vec<BodyEvent>,
    seed: Option<u64>,
    is_broken_off: bool,
}

#[derive(Clone)]
enum BodyEvent {
    Bytes(Vec<u8>),
    Pause(Duration),
}

impl Server {
    /// `answer` is called for one request at a time, in the order of `requests`.
    pub fn start(answer: impl FnMut(&Request) -> Response + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            requests: Arc::default(),
            is_dropped: Arc::default(),
        };
        let (requests, is_dropped) = (server.requests.clone(), server.is_dropped.clone());
        let answer = Arc::new(Mutex::new(answer));
        thread::spawn(move || {
            for stream in listener
                .incoming()
                .flatten()
                .take_while(|_| !is_dropped.load(Ordering::SeqCst))
            {
                let (answer, requests) = (answer.clone(), requests.clone());
                // An error here only means that the client has hung up.
                thread::spawn(move || {
                    let request = Request::read(&stream)?;
                    let response = {
                        let mut answer = answer.lock().unwrap();
                        requests.lock().unwrap().push(request.clone());
                        answer(&request)
                    };
                    response.write(&stream)
                });
            }
        });
        server
    }

    /// Answers each POST with the next of `responses`, of which the last repeats, and all else with a 404.
    pub fn replying(responses: impl IntoIterator<Item = Response>) -> Self {
        let mut responses: Vec<Response> = responses.into_iter().collect();
        Self::start(move |request| match responses.len() {
            _ if request.method != "POST" => Response::new(404),
            1 => responses[0].clone(),
            _ => responses.remove(0),
        })
    }

    /// Such as `http://127.0.0.1:4000`, with no path.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The requests without the look-ups.
    pub fn posts(&self) -> Vec<Request> {
        self.requests()
            .into_iter()
            .filter(|request| request.method == "POST")
            .collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_dropped.store(true, Ordering::SeqCst);
        // Only a connection wakes the listener.
        drop(TcpStream::connect(self.address));
    }
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| &**value)
    }

    /// The body, or null if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    fn read(stream: &TcpStream) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty());
        let first = lines.next().unwrap_or_default();
        let [method, path, _] = first.split(' ').collect::<Vec<_>>()[..] else {
            return Err(io::ErrorKind::InvalidData.into());
        };
        let header = |line: String| {
            line.split_once(':')
                .map(|(name, value)| (name.to_lowercase(), value.trim().into()))
        };
        let headers = lines.filter_map(header).collect();
        let mut request = Self {
            method: method.into(),
            path: path.into(),
            headers,
            body: String::new(),
        };
        let length = request
            .header("content-length")
            .map_or(0, |length| length.parse().unwrap());
        reader.take(length).read_to_string(&mut request.body)?;
        Ok(request)
    }
}

impl Response {
    pub fn new(status: u16) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body_events: Vec::new(),
            seed: None,
            is_broken_off: false,
        }
    }

    pub fn json(status: u16, body: impl ToString) -> Self {
        Self::new(status)
            .header("content-type", "application/json")
            .body(body.to_string())
    }

    /// A 200 with one server-sent event for each of `data`.
    pub fn events(data: impl IntoIterator<Item = impl std::fmt::Display>) -> Self {
        let start = Self::new(200).header("content-type", "text/event-stream");
        data.into_iter().fold(start, |response, data| {
            response.body(format!("data: {data}\n\n"))
        })
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds a part to the body.
    pub fn body(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.body_events.push(BodyEvent::Bytes(bytes.into()));
        self
    }

    /// Waits before the next part, or before the body's end.
    pub fn pause(mut self, pause: Duration) -> Self {
        self.body_events.push(BodyEvent::Pause(pause));
        self
    }

    /// Sends the body in pieces of random sizes. Each is an HTTP chunk, so the client gets them one by one.
    pub fn cut_at_random(self, seed: u64) -> Self {
        Self {
            seed: Some(seed),
            ..self
        }
    }

    /// Closes the connection before the body's orderly end.
    pub fn broken_off(self) -> Self {
        Self {
            is_broken_off: true,
            ..self
        }
    }

    fn write(&self, stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut out = io::BufWriter::new(stream);
        write!(
            out,
            "HTTP/1.1 {} Scripted\r\nconnection: close\r\ntransfer-encoding: chunked\r\n",
            self.status
        )?;
        self.headers
            .iter()
            .try_for_each(|(name, value)| write!(out, "{name}: {value}\r\n"))?;
        out.write_all(b"\r\n")?;
        let mut random = self.seed.map(fastrand::Rng::with_seed);
        for event in &self.body_events {
            match event {
                BodyEvent::Bytes(bytes) => write_chunks(&mut out, bytes, &mut random)?,
                BodyEvent::Pause(pause) => {
                    out.flush()?;
                    thread::sleep(*pause);
                }
            }
        }
        if !self.is_broken_off {
            out.write_all(b"0\r\n\r\n")?;
        }
        out.flush()
    }
}

fn write_chunks(
    out: &mut impl Write,
    mut rest: &[u8],
    random: &mut Option<fastrand::Rng>,
) -> io::Result<()> {
    while !rest.is_empty() {
        // Small sizes are the likeliest, so that characters and line ends are often split.
        let size = random.as_mut().map_or(rest.len(), |random| {
            let most = 1 << random.usize(0..9);
            random.usize(1..=most).min(rest.len())
        });
        write!(out, "{size:x}\r\n")?;
        out.write_all(&rest[..size])?;
        out.write_all(b"\r\n")?;
        rest = &rest[size..];
    }
    Ok(())
}

impl Server {
    /// A client that takes this for a plain OpenAI-compatible server, and hardly pauses between attempts.
    pub fn plain(&self) -> ClientBuilder {
        Client::builder("m")
            .openai_compatible(self.url())
            .backoff(Duration::from_millis(1))
    }

    /// The same for OpenRouter.
    pub fn router(&self) -> ClientBuilder {
        Client::builder("a/m")
            .base_url(self.url())
            .api_key("test-key")
            .backoff(Duration::from_millis(1))
    }
}

/// A whole chat reply.
pub fn chat_reply(content: &str) -> Response {
    Response::json(
        200,
        json!({"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}),
    )
}
