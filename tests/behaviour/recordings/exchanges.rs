//! Small equivalents of public bug reports: what a server answers, and the right outcome.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strictly::{Client, Mode, structured_output};

use super::{files, folder, read, response, types};
use crate::scripted::{Response, Server};

types! { Crate { port: String, kilos: u32 } }

fn serve(exchange: Value, seed: u64) -> Server {
    let (mut first, mut played) = (None, 0);
    Server::start(move |request| {
        if request.method != "POST" {
            return exchange["catalogue"]
                .as_array()
                .map_or(Response::new(404), |names| catalogue(names));
        }
        let (refuse, since_first) = (
            &exchange["refuse"],
            first.get_or_insert_with(Instant::now).elapsed(),
        );
        let has_text = refuse["request_has"]
            .as_str()
            .is_some_and(|text| request.body.contains(text));
        if has_text
            || refuse["before_ms"]
                .as_u64()
                .is_some_and(|limit| since_first < Duration::from_millis(limit))
        {
            return response(refuse, seed);
        }
        let responses = exchange["responses"].as_array().unwrap();
        played += 1;
        response(&responses[played.min(responses.len()) - 1], seed)
    })
}

fn catalogue(names: &[Value]) -> Response {
    let parameters = [
        "response_format",
        "structured_outputs",
        "tools",
        "tool_choice",
        "max_tokens",
    ];
    let endpoint = |name: &Value| json!({"provider_name": name, "tag": name.as_str().unwrap().to_lowercase(), "supported_parameters": parameters});
    Response::json(
        200,
        json!({"data": {"endpoints": names.iter().map(endpoint).collect::<Vec<_>>()}}),
    )
}

async fn check(name: String, exchange: Value, seed: u64) {
    let (server, options, expected) = (
        serve(exchange.clone(), seed),
        &exchange["options"],
        &exchange["expect"],
    );
    let mut builder = match options["server"].as_str().unwrap() {
        "router" => Client::builder("acme/small")
            .base_url(server.url())
            .api_key("test-key"),
        _ => Client::builder("small").openai_compatible(server.url()),
    };
    builder =
        builder
            .stream_on_wire(options["stream"] != false)
            .mode(match options["mode"].as_str() {
                Some("tool") => Mode::Tool,
                Some("prompt") => Mode::Prompt,
                Some(other) => panic!("{name} has the mode {other}"),
                None => Mode::JsonSchema,
            });
    if let Some(tokens) = options["max_tokens"].as_u64() {
        builder = builder.max_tokens(tokens as u32);
    }
    if let Some(limit) = options["deadline_ms"].as_u64() {
        builder = builder.deadline(Duration::from_millis(limit));
    }
    let client = builder.build().unwrap();
    crate::support::let_the_others_set_up().await;
    match client
        .extract::<Crate>("A crate of 40 kilos for Bergen.")
        .await
    {
        Ok(value) => assert_eq!(json!(value), expected["value"], "{name}"),
        Err(error) => {
            let is_allowed = expected["error"]
                .as_array()
                .is_some_and(|kinds| kinds.contains(&json!(error.kind())));
            assert!(is_allowed, "{name}: {error}");
        }
    }
    assert!(
        server.posts().len() as u64 <= expected["most_requests"].as_u64().unwrap(),
        "{name}"
    );
}

#[tokio::test]
#[ignore = "needs STRICTLY_OUTSIDE_FILES"]
async fn each_reported_exchange_ends_as_it_should() {
    let paths = files(folder().join("exchanges"));
    assert!(paths.len() >= 14);
    // They run side by side, since some really wait.
    let checks = (0..3).flat_map(|seed| paths.iter().map(move |path| (path, seed)));
    let checks =
        checks.map(|(path, seed)| check(path.display().to_string(), read(path.clone()), seed));
    futures_util::future::join_all(checks).await;
}
