//! `Api::Ollama`, against a scripted server.

use serde_json::{Value, json};
use strictly::ErrorKind::*;
use strictly::{
    Api, Attachment, Client, ClientBuilder, Effort, Event, Input, Mode, Reasoning, StructuredOutput,
};
use strictly_tests::Shipment;

use super::{PNG, PNG_IN_BASE64, answer, last, lines, native, piece, too_long};
use crate::scripted::{Response, Server};
use crate::support::{GOOD, NOTE, schema, shipment};
use crate::transport::is_child_with;

async fn sent(
    options: impl FnOnce(ClientBuilder) -> ClientBuilder,
    input: impl Into<Input>,
) -> Value {
    let server = Server::replying([answer(GOOD)]);
    assert_eq!(
        options(native(&server))
            .build()
            .unwrap()
            .extract::<Shipment>(input)
            .await
            .unwrap(),
        shipment()
    );
    server.posts().pop().unwrap().json()
}

fn call(name: &str, arguments: &str) -> Value {
    let arguments: Value = serde_json::from_str(arguments).unwrap();
    piece(
        json!({"content": "", "tool_calls": [{"function": {"name": name, "arguments": arguments}}]}),
    )
}

#[tokio::test]
async fn every_mode_forbids_cutting_and_gives_the_value_and_the_usage() {
    let formats = [
        (Mode::JsonSchema, schema::<Shipment>()),
        (Mode::JsonObject, json!("json")),
        (Mode::Tool, Value::Null),
        (Mode::Prompt, Value::Null),
    ];
    for (mode, format) in formats {
        for streams in [true, false] {
            let server = Server::replying([match mode {
                Mode::Tool => lines([call("Shipment", GOOD), last("", "stop")]),
                _ if streams => answer(GOOD),
                _ => Response::json(200, last(GOOD, "stop")),
            }]);
            let client = native(&server)
                .mode(mode)
                .stream_on_wire(streams)
                .build()
                .unwrap();
            let extracted = client
                .extract::<Shipment>(NOTE)
                .with_report()
                .await
                .unwrap();
            let usage = extracted.report.usage();
            assert_eq!(
                (
                    extracted.value,
                    usage.prompt_tokens,
                    usage.completion_tokens
                ),
                (shipment(), 90, 20)
            );

            let body = server.posts()[0].json();
            assert_eq!(
                [&body["truncate"], &body["shift"], &body["stream"]],
                [false, false, streams]
            );
            assert_eq!(
                (&body["format"], body["tools"].is_array()),
                (&format, mode == Mode::Tool)
            );
            assert_eq!(
                body["messages"][1],
                json!({"role": "user", "content": NOTE})
            );
            assert!(
                body["messages"][0]["content"]
                    .as_str()
                    .unwrap()
                    .contains("tracking_number")
            );
            // Models answer in the order of the schema, so it must go as it is.
            assert_eq!(
                server.posts()[0].body.contains(Shipment::SCHEMA),
                matches!(mode, Mode::JsonSchema | Mode::Tool)
            );
        }
    }
}

#[tokio::test]
async fn a_base_url_may_end_in_either_protocols_path() {
    let server = Server::replying([answer(GOOD)]);
    for end in ["", "/", "/v1", "/api/", "/api/chat"] {
        let client = native(&server)
            .base_url(format!("{}/llm{end}?team=1", server.url()))
            .build()
            .unwrap();
        client.extract::<Shipment>(NOTE).await.unwrap();
        assert_eq!(server.posts().pop().unwrap().path, "/llm/api/chat?team=1");
    }
}

#[tokio::test]
async fn the_key_from_the_environment_goes_only_to_the_host_from_the_environment() {
    let (named, other) = (
        Server::replying([answer(GOOD)]),
        Server::replying([answer(GOOD)]),
    );
    let host = named.url().replace("http://127.0.0.1", "0.0.0.0");
    if !is_child_with(&[("OLLAMA_HOST", &host), ("OLLAMA_API_KEY", "secret")]) {
        return assert_eq!(
            named.posts()[0].header("authorization"),
            Some("Bearer secret")
        );
    }
    for builder in [Client::builder("llama").api(Api::Ollama), native(&other)] {
        builder
            .build()
            .unwrap()
            .extract::<Shipment>(NOTE)
            .await
            .unwrap();
    }
    assert_eq!(other.posts()[0].header("authorization"), None);
    let cloud = Client::builder("llama")
        .api(Api::Ollama)
        .base_url("ollama.com");
    assert!(cloud.clone().build().is_ok());
    assert_eq!(cloud.api_key("").build().unwrap_err().kind(), MissingKey);
}

#[tokio::test]
async fn options_go_under_ollamas_names() {
    let options = |builder: ClientBuilder| {
        let sampling = builder
            .temperature(0.5)
            .top_k(4)
            .min_p(0.1)
            .repetition_penalty(1.2)
            .seed(7)
            .max_tokens(99);
        let own = sampling
            .extra_field("num_ctx", 8192)
            .extra_field("keep_alive", "1h")
            .extra_field("stop", "END");
        own.extra_field("options", json!({"newer": true}))
    };
    let body = sent(options, NOTE).await;
    let expected = json!({"temperature": 0.5, "top_k": 4, "min_p": 0.1, "repeat_penalty": 1.2, "seed": 7,
        "num_predict": 99, "num_ctx": 8192, "stop": ["END"], "newer": true});
    assert_eq!(
        (&body["options"], &body["keep_alive"], &body["think"]),
        (&expected, &json!("1h"), &Value::Null)
    );

    for (reasoning, think) in [
        (Reasoning::enabled(true), json!(true)),
        (Reasoning::effort(Effort::None), json!(false)),
        (Reasoning::effort(Effort::High), json!("high")),
    ] {
        assert_eq!(
            sent(|builder| builder.reasoning(reasoning), NOTE).await["think"],
            think
        );
    }
}

#[tokio::test]
async fn images_go_as_bare_base64() {
    let as_url = Attachment::image_url(&format!("data:image/png;base64,{PNG_IN_BASE64}"));
    let body = sent(
        |builder| builder,
        Input::from("One")
            .and(Attachment::bytes(PNG))
            .and("Two")
            .and(as_url),
    )
    .await;
    let expected =
        json!({"role": "user", "content": "One\n\nTwo", "images": [PNG_IN_BASE64, PNG_IN_BASE64]});
    assert_eq!(body["messages"][1], expected);
}

#[tokio::test]
async fn an_image_goes_only_to_a_model_with_vision_and_ollama_is_asked_once() {
    let server = Server::start(|request| {
        match (&*request.path, request.json()["model"].as_str().unwrap()) {
            ("/api/show", "llava") => {
                Response::json(200, json!({"capabilities": ["completion", "vision"]}))
            }
            ("/api/show", "busy") => Response::json(503, json!({"error": "server busy"})),
            ("/api/show", "old") => {
                Response::json(200, json!({"model_info": {"llama.block_count": 32}}))
            }
            ("/api/show", _) => Response::json(200, json!({"capabilities": ["completion"]})),
            _ => answer(GOOD),
        }
    });
    let client = native(&server).max_attempts(1).build().unwrap();
    let request = || client.extract::<Shipment>(Attachment::bytes(PNG));
    for (model, kind) in [
        ("llama", InvalidInput),
        ("old", InvalidInput),
        ("busy", Unavailable),
    ] {
        assert_eq!(request().model(model).await.unwrap_err().kind(), kind);
    }
    for _ in 0..2 {
        assert_eq!(
            request().fallback_models(["llava"]).await.unwrap(),
            shipment()
        );
    }
    let asked = server.posts().into_iter().map(|request| {
        format!(
            "{} {}",
            &request.path[5..],
            request.json()["model"].as_str().unwrap()
        )
    });
    assert_eq!(
        asked.collect::<Vec<_>>(),
        [
            "show llama",
            "show old",
            "show busy",
            "show llava",
            "chat llava",
            "chat llava"
        ]
    );
}

#[tokio::test]
async fn what_ollama_cannot_honour_is_refused_before_any_request() {
    let server = Server::replying([answer(GOOD)]);
    let builder = || native(&server);
    for (builder, named) in [
        (builder().pin("groq"), "pin"),
        (builder().reasoning(Reasoning::budget(100)), "budget"),
        (
            builder().reasoning(Reasoning::effort(Effort::Minimal)),
            "efforts",
        ),
        (builder().extra_field("Truncate", true), "Truncate"),
        (builder().extra_field("shift", true), "shift"),
        (builder().extra_field("format", "json"), "mode"),
        (builder().extra_field("num_ctx", "8k"), "number"),
        (builder().extra_field("options", 1), "object"),
        (
            builder().max_tokens(5).extra_field("num_predict", 6),
            "twice",
        ),
    ] {
        let error = builder.build().unwrap_err();
        assert!(
            error.kind() == InvalidOptions && error.to_string().contains(named),
            "{error}"
        );
    }
    for attachment in [
        Attachment::bytes(*b"%PDF-1.7"),
        Attachment::image_url(&server.url()),
    ] {
        let error = builder()
            .build()
            .unwrap()
            .extract::<Shipment>(attachment)
            .await
            .unwrap_err();
        assert_eq!(error.kind(), InvalidInput);
    }
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn thinking_is_shown_unless_it_is_hidden() {
    let server = Server::replying([lines([
        piece(json!({"content": "", "thinking": "Hm."})),
        last(GOOD, "stop"),
    ])]);
    for (reasoning, expected) in [
        (Reasoning::enabled(true), "Hm."),
        (Reasoning::enabled(true).hidden(), ""),
    ] {
        let client = native(&server).reasoning(reasoning).build().unwrap();
        let (mut stream, mut shown) = (client.extract::<Shipment>(NOTE).stream(), String::new());
        while let Some(event) = stream.next().await {
            if let Event::Reasoning(text) = event.unwrap() {
                shown += &text;
            }
        }
        assert_eq!(shown, expected);
    }
}

#[tokio::test]
async fn a_bad_ending_fails_even_a_whole_answer() {
    let whole = || piece(json!({"content": GOOD}));
    for (response, cap, kind, words) in [
        (lines([last(GOOD, "length")]), 20, TokenLimit, "token limit"),
        (lines([last(GOOD, "length")]), 21, TokenLimit, "num_ctx"),
        (
            lines([whole(), json!({"error": "the runner has stopped"})]),
            99,
            Unavailable,
            "runner",
        ),
        (lines([whole()]), 99, Connection, "cut off"),
        (
            lines([piece(json!({"content": 1})), last(GOOD, "stop")]),
            99,
            Garbled,
            "cannot be read",
        ),
        (lines([last("", "load")]), 99, EmptyReply, ""),
        (too_long(), 99, ContextTooLong, "exceeds the context length"),
    ] {
        let server = Server::replying([response]);
        let client = native(&server)
            .max_tokens(cap)
            .max_attempts(1)
            .build()
            .unwrap();
        let error = client.extract::<Shipment>(NOTE).await.unwrap_err();
        assert!(
            error.kind() == kind && error.to_string().contains(words),
            "{kind:?}: {error}"
        );
    }
}

#[tokio::test]
async fn a_number_that_ollama_has_rounded_in_a_tools_call_is_refused() {
    let read = async |arguments: &str| {
        let server = Server::replying([lines([call("Output", arguments), last("", "stop")])]);
        let client = native(&server)
            .mode(Mode::Tool)
            .max_attempts(1)
            .build()
            .unwrap();
        client
            .extract::<Vec<u64>>("1234567890123456789")
            .await
            .map_err(|error| error.kind())
    };
    assert_eq!(
        read(r#"{"value":[1,1234567890123456800]}"#).await,
        Err(Garbled)
    );
    assert_eq!(
        read(r#"{"value":[1000,1234567890123456789]}"#).await,
        Ok(vec![1000, 1234567890123456789])
    );
}

#[tokio::test]
async fn a_reply_that_is_done_without_a_reason_is_cut_off() {
    let ending = json!({"message": {"content": ""}, "done": true});
    let server = Server::replying([lines([piece(json!({"content": GOOD})), ending])]);
    let client = native(&server).max_attempts(1).build().unwrap();
    let error = client.extract::<Shipment>(NOTE).await.unwrap_err();
    assert!(error.to_string().contains("no finish reason"), "{error}");
}
