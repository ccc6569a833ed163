//! Ollama, through its own protocol and through `openai_compatible`.

mod compatible;
mod native;
mod real_ollama;

use serde_json::{Value, json};
use strictly::{Api, Client, ClientBuilder};

use crate::scripted::{Response, Server};

const PNG: &[u8] = b"\x89PNG";
const PNG_IN_BASE64: &str = "iVBORw==";

fn native(server: &Server) -> ClientBuilder {
    Client::builder("llama")
        .api(Api::Ollama)
        .base_url(server.url())
}

fn lines(lines: impl IntoIterator<Item = Value>) -> Response {
    lines
        .into_iter()
        .fold(Response::new(200), |response, line| {
            response.body(format!("{line}\n"))
        })
        .cut_at_random(1)
}

fn piece(message: Value) -> Value {
    json!({"model": "llama:latest", "message": message, "done": false})
}

fn last(content: &str, reason: &str) -> Value {
    json!({"message": {"content": content}, "done": true, "done_reason": reason, "prompt_eval_count": 90, "eval_count": 20})
}

fn answer(content: &str) -> Response {
    let (start, end) = content.split_at(content.len() / 2);
    lines([
        piece(json!({"content": start})),
        piece(json!({"content": end})),
        last("", "stop"),
    ])
}

fn too_long() -> Response {
    Response::json(
        400,
        json!({"error": "the input length exceeds the context length"}),
    )
}
