//! Holds the table of options in `docs/servers.md` to what is sent.

use serde_json::{Value, json};
use strictly::testing::{FakeRouter, Reply};
use strictly::{
    Api, Attachment, ClientBuilder, Effort, ErrorKind, Event, Input, Mode, PdfEngine, Percentile,
    Reasoning, Routing,
};
use strictly_tests::Shipment;

use super::{ALL, pdf, png, sent};
use crate::support::{NOTE, good, shared_http, shipment};

/// The rows of the table: an option, and a cell for each protocol.
pub(super) fn table() -> Vec<(&'static str, Vec<&'static str>)> {
    let lines = include_str!("../../../docs/servers.md")
        .lines()
        .skip_while(|line| !line.starts_with("| Option |"));
    let mut rows = lines.take_while(|line| line.starts_with('|')).map(|line| {
        let mut cells = line.trim_matches('|').split('|').map(str::trim);
        (cells.next().unwrap(), cells.collect::<Vec<_>>())
    });
    assert_eq!(rows.next().unwrap().1, ALL.map(|api| format!("`{api:?}`")));
    rows.skip(1).collect()
}

/// A client and an input that use the option of a row.
pub(super) fn with_option(option: &str, builder: ClientBuilder) -> (ClientBuilder, Input) {
    let effort = |effort| Reasoning::effort(effort);
    let builder = match option.trim_matches('`') {
        "An image" => return (builder, png().into()),
        "An image's URL" => {
            return (
                builder,
                Attachment::image_url("https://files.example/a.png").into(),
            );
        }
        "A PDF" => return (builder, pdf().into()),
        "A PDF's URL" => {
            return (
                builder,
                Attachment::pdf_url("https://files.example/a.pdf").into(),
            );
        }
        "Mode::JsonSchema" => builder.mode(Mode::JsonSchema),
        "Mode::Tool" => builder.mode(Mode::Tool),
        "Mode::JsonObject" => builder.mode(Mode::JsonObject),
        "Mode::Prompt" => builder.mode(Mode::Prompt),
        "max_tokens" => builder.max_tokens(500),
        "temperature" => builder.temperature(0.5),
        "top_p" => builder.top_p(0.5),
        "top_k" => builder.top_k(5),
        "min_p" => builder.min_p(0.5),
        "frequency_penalty" => builder.frequency_penalty(0.5),
        "presence_penalty" => builder.presence_penalty(0.5),
        "repetition_penalty" => builder.repetition_penalty(1.5),
        "seed" => builder.seed(5),
        "Reasoning::enabled" => builder.reasoning(Reasoning::enabled(true)),
        "Reasoning::budget" => builder.reasoning(Reasoning::budget(2_000)),
        "Effort::None" => builder.reasoning(effort(Effort::None)),
        "Effort::Minimal" => builder.reasoning(effort(Effort::Minimal)),
        "Effort::Low` to `High" => builder.reasoning(effort(Effort::Medium)),
        "Effort::XHigh" => builder.reasoning(effort(Effort::XHigh)),
        "Effort::Max" => builder.reasoning(effort(Effort::Max)),
        "cache_prompt" => builder.cache_prompt(true),
        "routing`, `pin" => builder.pin("fake"),
        "pdf_engine" => builder.pdf_engine(PdfEngine::Native),
        "response_healing" => builder.response_healing(true),
        "context_compression" => builder.context_compression(true),
        _ => panic!("the table has a row that is not tested: {option}"),
    };
    (builder, NOTE.into())
}

fn has_field(json: &Value, name: &str) -> bool {
    match json {
        Value::Object(fields) => fields
            .iter()
            .any(|(key, value)| key == name || has_field(value, name)),
        Value::Array(items) => items.iter().any(|item| has_field(item, name)),
        _ => false,
    }
}

#[tokio::test]
async fn each_option_is_sent_in_the_field_that_the_docs_name_or_is_refused_before_any_request() {
    let (table, http) = (table(), shared_http());
    assert!(table.len() > 20);
    for (option, cells) in table {
        for (api, cell) in ALL.into_iter().zip(cells) {
            let router = FakeRouter::replying([good()]);
            let (builder, input) =
                with_option(option, router.builder().api(api).http_client(http.clone()));
            let result = async { builder.build()?.extract::<Shipment>(input).await }.await;
            let body = router.requests().pop().map(|request| request.body);
            let is_true = match (cell, result.map_err(|error| error.kind()), body) {
                ("Error", Err(ErrorKind::InvalidOptions | ErrorKind::InvalidInput), None) => true,
                ("Automatic", Ok(_), Some(body)) => {
                    body == sent(api, |builder| builder, NOTE).await
                }
                ("The prompt", Ok(_), Some(body)) => {
                    !has_field(&body, "properties") && body.to_string().contains("eta_days")
                }
                (_, Ok(_), Some(body)) => has_field(&body, cell.trim_matches('`')),
                _ => false,
            };
            assert!(is_true, "{option} on {api:?} is not {cell}");
        }
    }
}

#[tokio::test]
async fn openrouter_caches_the_system_prompt_and_the_examples_and_not_the_input() {
    let body = sent(
        Api::OpenRouter,
        |builder| builder.cache_prompt(true).example(NOTE, shipment()),
        "Another",
    )
    .await;
    let marks = body["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|turn| &turn["content"][0]["cache_control"]["type"]);
    assert_eq!(
        json!(marks.collect::<Vec<_>>()),
        json!(["ephemeral", null, "ephemeral", null])
    );
    for api in ALL {
        assert!(!has_field(
            &sent(api, |builder| builder.example(NOTE, shipment()), NOTE).await,
            "cache_control"
        ));
    }
}

#[tokio::test]
async fn hidden_reasoning_is_not_shown_even_if_the_server_sends_it() {
    let low = Reasoning::effort(Effort::Low);
    for api in ALL {
        for (reasoning, is_shown) in [(low, true), (low.hidden(), false)] {
            let router = FakeRouter::replying([good().reasoning("Hm.")]);
            let builder = router.builder().api(api).http_client(shared_http());
            let client = builder.reasoning(reasoning).build().unwrap();
            let mut stream = client.extract::<Shipment>(NOTE).stream();
            let first = stream.next().await.unwrap().unwrap();
            assert_eq!(matches!(first, Event::Reasoning(_)), is_shown, "{api:?}");
        }
    }
}

#[test]
fn options_that_contradict_each_other_or_cannot_be_sent_are_refused() {
    let router = FakeRouter::replying([good()]);
    let with_effort = router
        .builder()
        .api(Api::OpenAi)
        .reasoning(Reasoning::effort(Effort::Low));
    let endless_speed = Routing::new().prefer_throughput(Percentile::P50, f64::INFINITY);
    for builder in [
        with_effort.extra_field("reasoning_effort", "high"),
        router.builder().routing(endless_speed),
        router.builder().key_for_each_request().api_key("own-key"),
    ] {
        assert_eq!(
            builder.build().unwrap_err().kind(),
            ErrorKind::InvalidOptions
        );
    }
}

#[tokio::test]
async fn key_for_each_request_holds_at_any_address() {
    let router = FakeRouter::replying([good()]);
    let client = router.builder().key_for_each_request().build().unwrap();
    let request = || client.extract::<Shipment>(NOTE);
    assert_eq!(request().await.unwrap_err().kind(), ErrorKind::MissingKey);
    assert_eq!(router.request_count(), 0);
    assert_eq!(
        request().api_key(FakeRouter::KEY).await.unwrap(),
        shipment()
    );
}

#[tokio::test]
async fn the_users_headers_are_sent_but_a_retry_gets_past_the_cache() {
    const CONTENT_TYPE: &str = "application/json; charset=utf-8";
    let router = FakeRouter::replying([Reply::empty(), good()]);
    let request = router
        .client()
        .extract::<Shipment>(NOTE)
        .header("content-type", CONTENT_TYPE);
    request.header("x-openrouter-cache", "true").await.unwrap();
    for (sent, cache) in router.requests().iter().zip(["true", "false"]) {
        assert_eq!(sent.headers["content-type"], CONTENT_TYPE);
        assert_eq!(sent.headers["x-openrouter-cache"], cache);
    }
}
