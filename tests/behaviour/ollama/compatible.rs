//! Ollama behind `openai_compatible`, where it would cut a prompt in silence.

use serde_json::{Value, json};
use strictly::ErrorKind::*;
use strictly::{Attachment, Client, ClientBuilder, Input};
use strictly_tests::Shipment;

use super::{PNG, PNG_IN_BASE64, answer, native, too_long};
use crate::scripted::{Response, Server};
use crate::support::{GOOD, NOTE, WRONG, shipment};

const V1: &str = "/v1/chat/completions";
const OWN: &str = "/api/chat";
/// What the model makes up when it has lost the document.
const INVENTED: &str = r#"{"tracking_number":"X","carrier":"Y","eta_days":1}"#;

fn compatible(server: &Server) -> ClientBuilder {
    Client::builder("llama")
        .openai_compatible(format!("{}/v1", server.url()))
        .max_attempts(1)
}

fn completion(content: &str, prompt_tokens: u64) -> Value {
    json!({"system_fingerprint": "fp_ollama", "choices": [{"message": {"content": content}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 20}})
}

/// A server whose `/v1` invents a value, and whose `/api/chat` gives `own`.
fn ollama(own: Response) -> Server {
    Server::start(move |request| {
        let chunk = json!({"system_fingerprint": "fp_ollama", "choices": [{"delta": {"content": INVENTED}}]});
        match &*request.path {
            OWN => own.clone(),
            _ if request.json()["stream"] == true => {
                Response::events([chunk.to_string(), "[DONE]".into()])
            }
            _ => Response::json(200, completion(INVENTED, 100)),
        }
    })
}

fn paths(server: &Server) -> Vec<String> {
    server
        .posts()
        .into_iter()
        .map(|request| request.path)
        .collect()
}

#[tokio::test]
async fn the_request_moves_to_ollamas_own_protocol_and_stays_there() {
    for streams in [true, false] {
        let server = ollama(answer(GOOD));
        let client = compatible(&server).stream_on_wire(streams).build().unwrap();
        for _ in 0..2 {
            assert_eq!(client.extract::<Shipment>(NOTE).await.unwrap(), shipment());
        }
        assert_eq!(paths(&server), [V1, OWN, OWN]);
    }
}

#[tokio::test]
async fn a_long_prompt_is_an_error() {
    let server = ollama(too_long());
    let error = compatible(&server)
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap_err();
    assert_eq!(
        (
            error.kind(),
            error.reply().is_some_and(|reply| reply.contains(INVENTED))
        ),
        (ContextTooLong, false)
    );
}

#[tokio::test]
async fn nothing_that_the_user_set_is_lost_in_the_move() {
    let server = ollama(answer(GOOD));
    let builder = compatible(&server)
        .top_k(4)
        .min_p(0.1)
        .repetition_penalty(1.2)
        .max_tokens(99)
        .api_key("secret");
    let builder = builder
        .header("x-team", "7")
        .extra_field("reasoning_effort", "low")
        .user_message("Earlier");
    builder
        .build()
        .unwrap()
        .extract::<Shipment>(Input::from(NOTE).and(Attachment::bytes(PNG)))
        .await
        .unwrap();

    let request = server.posts().pop().unwrap();
    assert_eq!(
        (request.header("authorization"), request.header("x-team")),
        (Some("Bearer secret"), Some("7"))
    );
    let body = request.json();
    assert_eq!(
        body["options"],
        json!({"top_k": 4, "min_p": 0.1, "repeat_penalty": 1.2, "num_predict": 99})
    );
    let kept = [
        &body["think"],
        &body["messages"][1]["content"],
        &body["messages"][2]["images"][0],
    ];
    assert_eq!(
        (kept.map(|value| value.as_str().unwrap()), &body["truncate"]),
        (["low", "Earlier", PNG_IN_BASE64], &json!(false))
    );
}

#[tokio::test]
async fn another_server_is_left_alone_and_llama_cpp_gets_its_name_for_the_penalty() {
    let mut reply = completion(&GOOD.replace("UPS", "fp_ollama"), 512);
    reply["system_fingerprint"] = "b1-3c585b3".into();
    let server = Server::replying([Response::json(200, reply)]);
    let client = compatible(&server).repetition_penalty(1.2).build().unwrap();
    assert_eq!(
        client.extract::<Shipment>(NOTE).await.unwrap().carrier,
        "fp_ollama"
    );
    assert_eq!(
        (paths(&server), &server.posts()[0].json()["repeat_penalty"]),
        (vec![V1.into()], &json!(1.2))
    );
}

#[tokio::test]
async fn chat_completions_at_ollamas_own_path_are_read_and_checked() {
    let server = Server::replying([Response::json(200, completion(GOOD, 100))]);
    for builder in [compatible(&server), native(&server)] {
        let client = builder.build().unwrap();
        assert_eq!(client.extract::<Shipment>(NOTE).await.unwrap(), shipment());
        assert_eq!(
            client
                .extract::<Shipment>(NOTE.repeat(100))
                .await
                .unwrap_err()
                .kind(),
            ContextTooLong
        );
    }
}

#[tokio::test]
async fn a_long_prompts_error_says_how_to_raise_the_context() {
    let server = ollama(too_long());
    for builder in [compatible(&server), native(&server)] {
        let error = builder
            .build()
            .unwrap()
            .extract::<Shipment>(NOTE)
            .await
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("num_ctx") && error.contains("OLLAMA_CONTEXT_LENGTH"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_stream_shows_nothing_of_the_abandoned_attempt() {
    let server = ollama(answer(GOOD));
    let mut stream = compatible(&server)
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .stream();
    while let Some(event) = stream.next().await {
        match event.unwrap() {
            strictly::Event::Partial(partial) => {
                assert_ne!(partial.fields().tracking_number.text(), Some("X"))
            }
            strictly::Event::Done(done) => assert_eq!(done.value, shipment()),
            other => panic!("{other:?}"),
        }
    }
}

/// A proxy that answers `/api/chat` with `refusal`, and `/v1` with `reply`.
fn proxy(refusal: Response, reply: Value) -> Server {
    Server::start(move |request| {
        if request.path == V1 {
            Response::json(200, &reply)
        } else {
            refusal.clone()
        }
    })
}

#[tokio::test]
async fn behind_a_proxy_that_has_only_v1_the_request_goes_back_and_stays_there() {
    for refusal in [
        Response::new(404),
        Response::json(404, json!({"detail": "Not Found"})),
        Response::new(403).body("<html>Forbidden</html>"),
        Response::new(405),
        Response::new(302).header("location", "/login"),
        Response::new(200).body("<!doctype html>"),
    ] {
        let server = proxy(refusal, completion(GOOD, 100));
        let client = compatible(&server).build().unwrap();
        for _ in 0..2 {
            assert_eq!(client.extract::<Shipment>(NOTE).await.unwrap(), shipment());
        }
        assert_eq!(paths(&server), [V1, OWN, V1, V1]);
    }
}

#[tokio::test]
async fn behind_a_proxy_a_value_needs_a_usage_that_rules_out_a_cut() {
    let long = || Input::from(NOTE.repeat(100));
    let mut without_usage = completion(GOOD, 0);
    without_usage["usage"].take();
    for (input, reply, is_accepted) in [
        (long(), completion(GOOD, 1_300), true),
        (NOTE.into(), without_usage.clone(), true),
        (long(), without_usage, false),
        // The prompt fills a context, the reply runs into one, and the count is too low for the text.
        (long(), completion(GOOD, 1_024), false),
        (long(), completion(GOOD, 1_500), false),
        (long(), completion(GOOD, 1_010), false),
        (long(), completion(GOOD, 300), false),
        (
            Input::from(NOTE).and(Attachment::bytes(PNG)),
            completion(GOOD, 1_300),
            false,
        ),
    ] {
        let server = proxy(Response::new(404), reply.clone());
        match compatible(&server)
            .build()
            .unwrap()
            .extract::<Shipment>(input)
            .await
        {
            Ok(_) => assert!(is_accepted, "{reply}"),
            Err(error) => {
                assert!(
                    !is_accepted
                        && error.kind() == ContextTooLong
                        && error.to_string().contains(OWN),
                    "{error}"
                )
            }
        }
    }
}

#[tokio::test]
async fn behind_a_proxy_a_follow_up_cannot_lose_the_document() {
    let reply = |content| Response::json(200, completion(content, 100));
    let server = Server::replying([reply(GOOD), Response::new(404), reply(WRONG), reply(GOOD)]);
    let client = compatible(&server).max_attempts(2).build().unwrap();
    assert_eq!(client.extract::<Shipment>(NOTE).await.unwrap(), shipment());
    let body = server.posts()[3].json();
    let [_, only] = &body["messages"].as_array().unwrap()[..] else {
        panic!("{body}")
    };
    assert!(
        [NOTE, WRONG, "not accepted"]
            .iter()
            .all(|text| only["content"].as_str().unwrap().contains(text))
    );
}

#[tokio::test]
async fn behind_a_proxy_an_option_that_v1_ignores_is_an_error() {
    let server = proxy(Response::new(404), completion(GOOD, 100));
    let error = compatible(&server)
        .top_k(4)
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap_err();
    assert!(
        error.kind() == BadRequest && error.to_string().contains("`top_k`"),
        "{error}"
    );
}
