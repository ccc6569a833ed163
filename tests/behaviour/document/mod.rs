//! Reading a long document in pieces, with fake models that read their piece from the request.

mod failures;
mod guesses;
mod long_rows;
mod properties;
mod rereading;
mod seams;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strictly::testing::{FakeEndpoint, FakeRouter, Received, Reply};
use strictly::{Located, structured_output};

#[structured_output]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Item {
    /// Its name.
    #[strictly(verbatim)]
    name: String,
}

/// The piece that a request is about, also if the request is a follow-up.
fn piece_of(request: &Received) -> &str {
    request.body["messages"][1]["content"].as_str().unwrap()
}

fn replying(mut reply: impl FnMut(&Received) -> Reply + Send + 'static) -> FakeRouter {
    FakeRouter::start([FakeEndpoint::answering("Reader", move |request| {
        reply(request)
    })])
}

fn model(mut rows: impl FnMut(&str) -> Vec<Value> + Send + 'static) -> FakeRouter {
    replying(move |request| list(rows(piece_of(request))))
}

fn list(rows: Vec<Value>) -> Reply {
    Reply::json(json!({"value": rows}))
}

/// What stands between angle brackets, with its first byte.
fn bracketed(text: &str) -> Vec<(usize, &str)> {
    let name = |(start, _)| Some((start + 1, text[start + 1..].split_once('>')?.0));
    text.match_indices('<').filter_map(name).collect()
}

fn items(piece: &str) -> Vec<Value> {
    bracketed(piece)
        .into_iter()
        .map(|(_, name)| json!({"name": name}))
        .collect()
}

fn ledger(rows: usize) -> String {
    (0..rows)
        .map(|number| format!("We bought <item{number:03}> today.\n"))
        .collect()
}

fn places(rows: &[Located<Item>]) -> Vec<(usize, &str)> {
    rows.iter()
        .map(|row| (row.spans[0].span.start, &*row.value.name))
        .collect()
}
