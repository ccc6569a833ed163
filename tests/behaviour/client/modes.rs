//! The ways of telling a model the schema.

use serde_json::json;
use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly::{ErrorKind, Mode};
use strictly_tests::Shipment;

use crate::support::{GOOD, NOTE, WRONG, good, schema, shipment};

#[tokio::test]
async fn every_mode_is_validated_alike_and_kept_on_a_retry() {
    let formats = [
        (Mode::JsonSchema, json!("json_schema")),
        (Mode::Tool, json!(null)),
        (Mode::JsonObject, json!("json_object")),
        (Mode::Prompt, json!(null)),
    ];
    for ((mode, format), streams) in formats
        .into_iter()
        .flat_map(|each| [(each.clone(), true), (each, false)])
    {
        let router = FakeRouter::replying([Reply::text(WRONG), good()]);
        let request = router
            .client()
            .extract::<Shipment>(NOTE)
            .model("openai/gpt-4o")
            .mode(mode)
            .stream_on_wire(streams);
        assert_eq!(request.await.unwrap(), shipment());
        let retry = &router.requests()[1].body;
        assert_eq!(
            (
                &retry["response_format"]["type"],
                retry.get("tools").is_some()
            ),
            (&format, mode == Mode::Tool)
        );
        assert_eq!(
            retry["messages"][0].to_string().contains("- carrier"),
            matches!(mode, Mode::JsonObject | Mode::Prompt)
        );
    }
}

#[tokio::test]
async fn a_tool_is_strict_and_forced_only_where_every_endpoint_allows_it() {
    let forced = json!({"type": "function", "function": {"name": "Shipment"}});
    let routers = [
        (FakeRouter::replying([good()]), forced),
        (
            FakeRouter::replying([good()]).without_catalogue(),
            json!(null),
        ),
        (
            FakeRouter::start([
                FakeEndpoint::new("A", good()),
                FakeEndpoint::new("B", good()).without_forced_tool(),
            ]),
            json!(null),
        ),
    ];
    for (router, choice) in routers {
        router
            .client()
            .extract::<Shipment>(NOTE)
            .mode(Mode::Tool)
            .await
            .unwrap();
        let [request] = &router.requests()[..] else {
            panic!("more than one request")
        };
        let function = &request.body["tools"][0]["function"];
        assert_eq!(
            (
                &function["strict"],
                &function["parameters"],
                &request.body["tool_choice"]
            ),
            (&json!(true), &schema::<Shipment>(), &choice)
        );
        assert_eq!(
            request.headers["x-anthropic-beta"],
            "structured-outputs-2025-11-13"
        );
    }
}

#[tokio::test]
async fn a_forced_call_that_is_refused_anyway_is_resent_unforced() {
    let router = FakeRouter::replying([
        Reply::provider_error(400, "tool_choice: type \"tool\" is not supported"),
        good().without_tool_call(),
    ]);
    assert_eq!(
        router
            .client()
            .extract::<Shipment>(NOTE)
            .mode(Mode::Tool)
            .await
            .unwrap(),
        shipment()
    );
    assert_eq!(
        router
            .requests()
            .iter()
            .map(|request| request.body.get("tool_choice").is_some())
            .collect::<Vec<_>>(),
        [true, false]
    );
}

#[tokio::test]
async fn a_second_call_must_say_the_same_and_another_tool_is_no_answer() {
    let other = GOOD.replace("UPS", "DHL");
    let cases = [
        ("Shipment", GOOD, Ok(shipment())),
        ("Shipment", &other, Err(ErrorKind::Garbled)),
        ("search", GOOD, Err(ErrorKind::SchemaIgnored)),
    ];
    for (name, arguments, expected) in cases {
        let calls = json!([{"function": {"name": "Shipment", "arguments": GOOD}}, {"function": {"name": name, "arguments": arguments}}]);
        let body = json!({"choices": [{"finish_reason": "tool_calls", "message": {"content": "Sure {\"a\":1}", "tool_calls": calls}}]});
        let router = FakeRouter::replying([Reply::http(200, "application/json", body.to_string())]);
        assert_eq!(
            router
                .client()
                .extract::<Shipment>(NOTE)
                .mode(Mode::Tool)
                .await
                .map_err(|error| error.kind()),
            expected
        );
    }
}

#[tokio::test]
async fn two_calls_are_never_joined_into_one_object() {
    let (start, rest) = GOOD.split_at(22);
    let calls = [start, rest]
        .map(|arguments| json!({"function": {"name": "Shipment", "arguments": arguments}}));
    let body =
        json!({"choices": [{"finish_reason": "tool_calls", "message": {"tool_calls": calls}}]});
    let router = FakeRouter::replying([Reply::http(200, "application/json", body.to_string())]);
    let error = router
        .client()
        .extract::<Shipment>(NOTE)
        .mode(Mode::Tool)
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Garbled);
}
