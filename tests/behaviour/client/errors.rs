//! Failures that no retry would cure, and what their errors say.

use serde_json::json;
use strictly::ErrorKind::*;
use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly::{Client, DecodeOptions, Routing};
use strictly_tests::{One, Shipment};

use crate::scripted::{Response, Server};
use crate::support::{GOOD, NOTE, bad_then_good, good, shipment};

#[tokio::test]
async fn these_fail_at_once_with_the_cause_and_the_remedy() {
    let error = |status, message| Reply::error(status, message, json!(null));
    let cases = [
        (
            Reply::text(&GOOD[..30]).truncated(),
            TokenLimit,
            "Raise `max_tokens`",
        ),
        (
            good().finish_reason("stop", "MAX_TOKENS"),
            TokenLimit,
            "token limit",
        ),
        (
            good()
                .finish_reason("tool_calls", "max_output_tokens")
                .unstreamed(),
            TokenLimit,
            "token limit",
        ),
        (
            Reply::empty().reasoning("Hm.").truncated(),
            TokenLimit,
            "still reasoning",
        ),
        (Reply::refusal("I cannot help."), Refusal, "declined"),
        (
            good().finish_reason("content_filter", "content_filter"),
            Refusal,
            "declined",
        ),
        (error(401, "User not found."), BadKey, "OPENROUTER_API_KEY"),
        (error(402, "Insufficient credits."), NoCredit, "Add credit"),
        (
            error(403, "Key limit exceeded (total limit)."),
            NoCredit,
            "limit",
        ),
        (
            error(403, "This model is not available in your region."),
            Blocked,
            "region",
        ),
        (
            error(400, "a/b is not a valid model ID"),
            UnknownModel,
            "a/b",
        ),
        (
            error(400, "This endpoint's maximum context length is 8 tokens."),
            ContextTooLong,
            "Send less",
        ),
        (
            error(413, "Request payload too large"),
            ContextTooLong,
            "413",
        ),
        (
            error(400, "Expected temperature to be at most 2, received 5"),
            BadRequest,
            "at most 2",
        ),
        (
            Reply::http(404, "text/html", "<html>"),
            BadRequest,
            "base URL",
        ),
    ];
    for (reply, kind, words) in cases {
        let router = bad_then_good(reply);
        let error = router
            .client()
            .extract::<Shipment>(NOTE)
            .fallback_models(["b/b"])
            .await
            .unwrap_err();
        // Another model may exist, or have a longer context.
        let requests = if matches!(kind, UnknownModel | ContextTooLong) {
            2
        } else {
            1
        };
        assert_eq!(
            (error.kind(), router.request_count()),
            (kind, requests),
            "{error}"
        );
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[tokio::test]
async fn a_cut_off_reply_is_an_error_with_its_partial_value_and_usage() {
    let cut = || Reply::text(r#"{"n":[120,45"#);
    let router = FakeRouter::replying([cut().truncated(), cut().then_close()]);
    let error = router
        .client()
        .extract::<One<Vec<u8>>>(NOTE)
        .await
        .unwrap_err();
    assert_eq!(
        (error.partial(), error.report().usage().completion_tokens),
        (Some(r#"{"n":[120]}"#), 3)
    );
    let error = router
        .client()
        .extract::<One<Vec<u8>>>(NOTE)
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.partial(), error.report().cost()),
        (Connection, Some(r#"{"n":[120]}"#), None)
    );
    assert!(error.to_string().contains("cut off"));
}

#[tokio::test]
async fn a_refused_schema_names_the_provider_its_reason_and_the_targets() {
    let router = FakeRouter::replying([Reply::provider_error(
        400,
        &format!(
            "The compiled grammar is too large. {}",
            "Really. ".repeat(999)
        ),
    )]);
    let error = router.client().extract::<Shipment>(NOTE).await.unwrap_err();
    let message = error.to_string();
    for words in [
        "provider Fake",
        "grammar is too large",
        "targets(openai, anthropic, gemini, open_weights)",
        "shared",
        "`Error::reply()`",
    ] {
        assert!(message.contains(words), "{message}");
    }
    assert!(message.len() < 1_000 && error.reply().unwrap().len() > 7_000);
}

#[tokio::test]
async fn a_routing_404_lists_the_parameters_and_names_the_one_that_left_no_endpoint() {
    let router = FakeRouter::start([FakeEndpoint::new("A", good())
        .without("temperature")
        .retaining_data()]);
    let request = || router.client().extract::<Shipment>(NOTE).seed(1);
    let cases = [
        (
            request().temperature(0.0),
            "Parameters sent: response_format (structured_outputs), seed, temperature. `temperature` left no endpoint",
        ),
        (
            request().pin("b"),
            "allow none of the model's endpoints, which are a",
        ),
        (
            request().routing(Routing::new().zero_data_retention(true)),
            "a rule on data",
        ),
    ];
    for (request, words) in cases {
        let error = request.await.unwrap_err();
        assert!(
            error.kind() == NoEndpoint
                && error.report().attempts.len() == 1
                && error.to_string().contains(words),
            "{error}"
        );
    }
    let router = FakeRouter::start([FakeEndpoint::new("A", good()).without("structured_outputs")]);
    assert!(
        router
            .client()
            .extract::<Shipment>(NOTE)
            .await
            .unwrap_err()
            .to_string()
            .contains("another `mode`")
    );
}

#[tokio::test]
async fn a_server_that_is_not_there_is_named() {
    // Bound, so that no other test gets the port, and not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/v1", socket.local_addr().unwrap());
    let error = Client::builder("m")
        .openai_compatible(url)
        .max_attempts(1)
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.report().cost()),
        (Connection, Some(0.0))
    );
}

#[tokio::test]
async fn every_body_has_a_size_cap() {
    let huge = "x".repeat(2 << 20);
    let replies = [
        Reply::text(format!(r#"{{"carrier":"{}"#, &huge[..2_000])).then_hang(),
        Reply::refusal(&huge[..2_000]).then_hang(),
        Reply::http(500, "text/html", &huge),
        Reply::http(200, "text/event-stream", format!("data: {huge}")),
    ];
    for reply in replies {
        let request = FakeRouter::replying([reply]);
        let limited = request
            .client()
            .extract::<Shipment>(NOTE)
            .max_attempts(1)
            .decode_options(DecodeOptions::new().max_bytes(1_000));
        assert_eq!(limited.await.unwrap_err().kind(), ReplyTooLarge);
    }
}

#[tokio::test]
async fn a_reply_with_no_content_type_is_read_wherever_it_is_cut() {
    let body =
        json!({"choices": [{"message": {"content": GOOD}, "finish_reason": "stop"}]}).to_string();
    let server = Server::replying([Response::new(200).body(body).cut_at_random(1)]);
    let client = Client::builder("m")
        .openai_compatible(server.url())
        .build()
        .unwrap();
    assert_eq!(client.extract::<Shipment>(NOTE).await.unwrap(), shipment());
    assert_eq!(server.posts()[0].json()["model"], "m");
}
