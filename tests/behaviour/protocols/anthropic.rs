//! `Api::Anthropic`, against scripted servers.

use serde_json::{Value, json};
use strictly::Api::Anthropic;
use strictly::ErrorKind::*;
use strictly::Mode::{JsonSchema, Tool};
use strictly::{Attachment, Effort, Input, Reasoning};
use strictly_tests::Shipment;

use super::{bodies, once, outcome, pdf, png, sent};
use crate::scripted::{Response, Server};
use crate::support::{GOOD, NOTE, schema, shipment};

fn message(text: &str, reason: &str) -> Value {
    json!({"id": "msg_01A", "type": "message", "content": [{"type": "text", "text": text}], "stop_reason": reason})
}

fn answer() -> Response {
    Response::json(200, message(GOOD, "end_turn"))
}

fn refusal(words: &str) -> Response {
    Response::json(
        400,
        json!({"type": "error", "error": {"type": "invalid_request_error", "message": words}}),
    )
}

fn delta(index: usize, delta: Value) -> Value {
    json!({"type": "content_block_delta", "index": index, "delta": delta})
}

fn block(index: usize, block: Value) -> Value {
    json!({"type": "content_block_start", "index": index, "content_block": block})
}

fn stop(reason: &str) -> Value {
    json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 9}})
}

#[tokio::test]
async fn the_schema_and_the_tool_are_strict_and_a_tool_is_forced_unless_the_model_reasons() {
    let body = sent(Anthropic, |builder| builder, NOTE).await;
    assert_eq!(
        body["output_config"],
        json!({"format": {"type": "json_schema", "schema": schema::<Shipment>()}})
    );
    let body = sent(Anthropic, |builder| builder.mode(Tool), NOTE).await;
    assert_eq!(
        (
            &body["tools"][0]["strict"],
            &body["tools"][0]["input_schema"]
        ),
        (&json!(true), &schema::<Shipment>())
    );
    assert_eq!(
        (&body["tool_choice"]["name"], &body["output_config"]),
        (&json!("Shipment"), &Value::Null)
    );
    let body = sent(
        Anthropic,
        |builder| {
            builder
                .mode(Tool)
                .reasoning(Reasoning::budget(2_000).hidden())
        },
        NOTE,
    )
    .await;
    assert_eq!(
        body["thinking"],
        json!({"type": "enabled", "budget_tokens": 2_000, "display": "omitted"})
    );
    assert_eq!(
        (&body["tool_choice"], &body["max_tokens"]),
        (&Value::Null, &json!(34_000))
    );
}

#[tokio::test]
async fn turns_of_one_role_are_joined_and_the_cache_ends_before_the_input() {
    let input = Input::from(png())
        .and(pdf())
        .and(Attachment::image_url("DATA:image/gif;name=a;base64,R0lG"));
    let earlier = |builder: strictly::ClientBuilder| {
        builder
            .user_message("One")
            .assistant_message(" ")
            .user_message("Two")
    };
    let body = sent(
        Anthropic,
        |builder| earlier(builder).cache_prompt(true),
        input,
    )
    .await;
    let source = |kind, data| json!({"type": "base64", "media_type": kind, "data": data});
    let content = json!([
        {"type": "text", "text": "One"},
        {"type": "text", "text": "Two", "cache_control": {"type": "ephemeral"}},
        {"type": "image", "source": source("image/png", "iVBORw==")},
        {"type": "document", "source": source("application/pdf", "JVBERi0xLjc="), "title": "document-2.pdf"},
        {"type": "image", "source": source("image/gif", "R0lG")},
    ]);
    assert_eq!(
        body["messages"],
        json!([{"role": "user", "content": content}])
    );
    assert_eq!(
        body["system"][0]["cache_control"],
        json!({"type": "ephemeral"})
    );
}

#[tokio::test]
async fn the_address_may_have_the_version_and_the_user_may_choose_another() {
    let server = Server::replying([answer()]);
    for path in ["/a", "/a/", "/a/v1", "/a/v1/", "/a/v1/messages"] {
        once(Anthropic, &server)
            .base_url(server.url() + path)
            .build()
            .unwrap()
            .extract::<Shipment>(NOTE)
            .await
            .unwrap();
        let request = server.posts().pop().unwrap();
        assert_eq!(
            (&*request.path, request.header("anthropic-version")),
            ("/a/v1/messages", Some("2023-06-01"))
        );
    }
    let client = once(Anthropic, &server)
        .header("anthropic-version", "2026-10-21")
        .build()
        .unwrap();
    client.extract::<Shipment>(NOTE).await.unwrap();
    let versions = server
        .posts()
        .pop()
        .unwrap()
        .headers
        .into_iter()
        .filter(|(name, _)| name == "anthropic-version");
    assert_eq!(
        versions.map(|(_, version)| version).collect::<Vec<_>>(),
        ["2026-10-21"]
    );
}

#[tokio::test]
async fn only_our_own_cap_is_lowered_and_only_a_models_limit_is_remembered() {
    let too_large = || {
        refusal(
            "max_tokens: 32000 > 4096, which is the maximum allowed number of output tokens for m",
        )
    };
    let no_room =
        refusal("input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000");
    let caps = |server: &Server| {
        bodies(server)
            .iter()
            .map(|body| body["max_tokens"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    for (responses, expected) in [
        (
            vec![too_large(), too_large(), answer()],
            vec![32_000, 8_192, 4_096, 4_096],
        ),
        (vec![no_room, answer()], vec![32_000, 4_096, 32_000]),
    ] {
        let server = Server::replying(responses);
        let client = once(Anthropic, &server).build().unwrap();
        for _ in 0..2 {
            client.extract::<Shipment>(NOTE).await.unwrap();
        }
        assert_eq!(caps(&server), expected);
    }
    let server = Server::replying([too_large()]);
    let error = once(Anthropic, &server)
        .max_tokens(32_000)
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap_err();
    assert_eq!((error.kind(), caps(&server)), (BadRequest, vec![32_000]));
}

#[tokio::test]
async fn an_older_model_gets_its_effort_as_a_budget() {
    for words in [
        "adaptive thinking is not supported on this model",
        "This model does not support the effort parameter.",
    ] {
        let server = Server::replying([refusal(words), answer()]);
        let client = once(Anthropic, &server)
            .reasoning(Reasoning::effort(Effort::Low))
            .build()
            .unwrap();
        client.extract::<Shipment>(NOTE).await.unwrap();
        let [first, second] = &bodies(&server)[..] else {
            panic!()
        };
        assert_eq!(
            (
                &first["thinking"]["type"],
                &first["output_config"]["effort"]
            ),
            (&json!("adaptive"), &json!("low"))
        );
        assert_eq!(
            (
                &second["thinking"]["budget_tokens"],
                &second["output_config"]["effort"]
            ),
            (&json!(6_400), &Value::Null)
        );
    }
}

#[tokio::test]
async fn a_bad_stop_reason_fails_even_a_whole_value() {
    for (reason, kind) in [
        ("end_turn", None),
        ("tool_use", None),
        ("stop_sequence", None),
        ("max_tokens", Some(TokenLimit)),
        ("model_context_window_exceeded", Some(TokenLimit)),
        ("refusal", Some(Refusal)),
        ("pause_turn", Some(Unavailable)),
        ("schema_enforcement_failed", Some(Garbled)),
    ] {
        let streamed = Response::events([
            delta(0, json!({"type": "text_delta", "text": GOOD})),
            stop(reason),
        ]);
        for response in [Response::json(200, message(GOOD, reason)), streamed] {
            assert_eq!(
                outcome(Anthropic, JsonSchema, response)
                    .await
                    .err()
                    .map(|error| error.kind()),
                kind,
                "{reason}"
            );
        }
    }
}

#[tokio::test]
async fn the_input_counts_the_cache_and_a_servers_own_tool_is_no_answer() {
    let usage = json!({"input_tokens": 3, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 100, "output_tokens": 1});
    let arguments = |index, json: &str| {
        delta(
            index,
            json!({"type": "input_json_delta", "partial_json": json}),
        )
    };
    let events = [
        json!({"type": "message_start", "message": {"id": "msg_01A", "model": "m-1", "content": [], "usage": usage}}),
        block(
            0,
            json!({"type": "server_tool_use", "name": "web_search", "input": {}}),
        ),
        arguments(0, r#"{"query": "UPS"}"#),
        block(
            1,
            json!({"type": "tool_use", "name": "Shipment", "input": {}}),
        ),
        arguments(1, GOOD),
        block(
            2,
            json!({"type": "tool_use", "name": "Shipment", "input": {}}),
        ),
        arguments(2, GOOD),
        stop("tool_use"),
    ];
    let extracted = outcome(Anthropic, Tool, Response::events(events))
        .await
        .unwrap();
    let usage = extracted.report.usage();
    assert_eq!(
        (
            extracted.value,
            usage.prompt_tokens,
            usage.cached_tokens,
            usage.completion_tokens
        ),
        (shipment(), 123, 100, 9)
    );
    assert_eq!(
        extracted.report.attempts[0].served_model.as_deref(),
        Some("m-1")
    );
}

#[tokio::test]
async fn a_stream_with_a_gap_or_an_error_gives_no_value() {
    let text = |text: Value| delta(0, json!({"type": "text_delta", "text": text}));
    let (head, tail) = GOOD.split_at(22);
    let error = |class| json!({"type": "error", "error": {"type": class, "message": "No."}});
    for (between, kind) in [
        (text(json!(7)), Garbled),
        (
            json!({"type": "message_start", "message": {"content": []}}),
            Garbled,
        ),
        (error("overloaded_error"), Unavailable),
        (error("rate_limit_error"), RateLimited),
    ] {
        let events = [
            text(head.into()),
            between,
            text(tail.into()),
            stop("end_turn"),
        ];
        assert_eq!(
            outcome(Anthropic, JsonSchema, Response::events(events))
                .await
                .unwrap_err()
                .kind(),
            kind
        );
    }
    assert_eq!(
        outcome(Anthropic, JsonSchema, Response::events([text(GOOD.into())]))
            .await
            .unwrap_err()
            .kind(),
        Connection
    );
}

#[tokio::test]
async fn no_value_comes_from_a_prompt_that_ollama_has_cut() {
    let too_long = Response::json(
        400,
        json!({"error": "the input length exceeds the context length"}),
    );
    for (own_path, requests) in [(too_long, 2), (Response::new(404), 3)] {
        let server = Server::start(move |request| {
            let mut reply = message(GOOD, "end_turn");
            reply["id"] = "msg_ad44247ba798cf98c701e25c".into();
            reply["usage"] = json!({"input_tokens": 4_096, "output_tokens": 20});
            if request.path == "/api/chat" {
                own_path.clone()
            } else {
                Response::json(200, reply)
            }
        });
        let error = once(Anthropic, &server)
            .build()
            .unwrap()
            .extract::<Shipment>(NOTE.repeat(999))
            .await
            .unwrap_err();
        assert_eq!(
            (error.kind(), server.posts().len()),
            (ContextTooLong, requests)
        );
    }
}
