//! What is sent.

use std::io::{Read, Write};
use std::time::Duration;

use serde_json::{Value, json};
use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly::{
    Client, Effort, ErrorKind, Percentile, Price, Quantization, Reasoning, Routing, Sort,
    StructuredOutput,
};
use strictly_tests::Shipment;

use crate::support::{GOOD, NOTE, good, schema, shipment};

fn body(router: &FakeRouter) -> Value {
    router.requests().pop().unwrap().body
}

#[tokio::test]
async fn by_default_it_is_strict_streamed_and_has_nothing_that_was_not_set() {
    let router = FakeRouter::replying([good()]);
    assert_eq!(
        router
            .client()
            .extract::<Shipment>(NOTE)
            .model("openai/gpt-4o")
            .await
            .unwrap(),
        shipment()
    );
    let system = "Answer with one JSON object and nothing else. Report what the source says, and never invent a value.";
    let expected = json!({
        "model": "openai/gpt-4o",
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": NOTE}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "Shipment", "strict": true, "schema": schema::<Shipment>()}},
        "stream": true,
        "provider": {"require_parameters": true},
        "plugins": [{"id": "context-compression", "enabled": false}, {"id": "response-healing", "enabled": false}],
    });
    assert_eq!(body(&router), expected);
    assert!(router.requests()[0].text.contains(Shipment::SCHEMA));
    assert!(router.lookups().is_empty());
}

#[tokio::test]
async fn fields_are_listed_except_for_models_that_are_shown_the_schema() {
    let router = FakeRouter::replying([good()]);
    let cases = [
        ("qwen/qwen3", None, true),
        ("openai/gpt-oss-120b", None, true),
        ("anthropic/claude", None, false),
    ];
    for (model, choice, is_listed) in cases.into_iter().chain([
        ("qwen/qwen3", Some(false), false),
        ("openai/gpt-4o", Some(true), true),
    ]) {
        let request = router.client().extract::<Shipment>(NOTE).model(model);
        choice
            .into_iter()
            .fold(request, |request, choice| request.field_list(choice))
            .await
            .unwrap();
        let system = body(&router)["messages"][0]["content"].to_string();
        assert_eq!(
            system.contains("- eta_days (integer or null): Days until delivery, if stated."),
            is_listed,
            "{model}"
        );
    }
}

#[tokio::test]
async fn options_come_from_the_client_and_from_the_request() {
    let router = FakeRouter::replying([good()]);
    let client = router
        .builder()
        .temperature(0.7)
        .seed(1)
        .attribution("https://example.com", "Café")
        .build()
        .unwrap();
    let request = client
        .extract::<Shipment>(NOTE)
        .temperature(0.0)
        .max_tokens(99)
        .reasoning(Reasoning::effort(Effort::Low).hidden());
    request
        .extra_field("user", "u1")
        .extra_field("plugins", json!([{"id": "web"}]))
        .response_healing(true)
        .await
        .unwrap();

    let (sent, headers) = (body(&router), &router.requests()[0].headers);
    assert_eq!(
        [
            &sent["temperature"],
            &sent["seed"],
            &sent["max_tokens"],
            &sent["user"]
        ],
        [&json!(0.0), &json!(1), &json!(99), &json!("u1")]
    );
    assert_eq!(sent["reasoning"], json!({"effort": "low", "exclude": true}));
    assert_eq!(
        (
            &sent["plugins"][1]["enabled"],
            &sent["plugins"][2]["id"],
            sent.get("stream")
        ),
        (&json!(true), &json!("web"), None)
    );
    assert_eq!(
        (&*headers["http-referer"], &*headers["x-openrouter-title"]),
        ("https://example.com", "Café")
    );

    client.extract::<Shipment>(NOTE).await.unwrap();
    assert_eq!(
        (&body(&router)["temperature"], body(&router).get("user")),
        (&json!(0.7), None)
    );
}

#[tokio::test]
async fn a_requests_routing_adds_to_the_clients() {
    let router = FakeRouter::replying([good()]);
    let private = Routing::new()
        .zero_data_retention(true)
        .allow_data_collection(false)
        .ignore(["a"])
        .sort(Sort::Price);
    let fast = Routing::new()
        .ignore(["b"])
        .quantizations([Quantization::Fp8])
        .max_price(Price::Prompt, 2.5)
        .prefer_throughput(Percentile::P90, 50.0)
        .prefer_latency(Percentile::P50, Duration::from_millis(1500))
        .trusted_enclave(false)
        .distillable(false)
        .provider_options("fake", json!({"x": 1}));
    router
        .builder()
        .routing(private)
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .routing(fast)
        .pin("fake")
        .await
        .unwrap();
    let expected = json!({
        "require_parameters": true, "order": ["fake"], "only": ["fake"], "allow_fallbacks": false, "ignore": ["a", "b"],
        "data_collection": "deny", "zdr": true, "tee": false, "enforce_distillable_text": false, "quantizations": ["fp8"],
        "sort": "price", "max_price": {"prompt": "2.5"}, "preferred_min_throughput": {"p90": 50.0},
        "preferred_max_latency": {"p50": 1.5}, "options": {"fake": {"x": 1}},
    });
    assert_eq!(body(&router)["provider"], expected);
}

#[tokio::test]
async fn the_token_cap_goes_under_the_name_that_the_endpoints_know() {
    let router = FakeRouter::start([FakeEndpoint::new("Azure", good())
        .without("max_tokens")
        .with("max_completion_tokens")]);
    let client = router.builder().max_tokens(50).build().unwrap();
    for requests in [2, 3] {
        client.extract::<Shipment>(NOTE).await.unwrap();
        assert_eq!(
            (router.request_count(), body(&router).get("max_tokens")),
            (requests, None)
        );
        assert_eq!(body(&router)["max_completion_tokens"], 50);
    }
}

#[tokio::test]
async fn bad_options_are_named_before_anything_is_sent() {
    let router = FakeRouter::replying([good()]);
    let request = || router.client().extract::<Shipment>(NOTE);
    let cases = [
        (request().temperature(f64::NAN), "temperature"),
        (request().header("x-title", "a\r\nx-evil: 1"), "line break"),
        (request().header("Authorization", "Bearer x"), "api_key"),
        (request().extra_field("provider", json!({})), "routing"),
        (
            request().extra_field("plugins", json!([{"id": "response-healing"}])),
            "response_healing",
        ),
        (request().max_attempts(0), "max_attempts"),
        (request().model(" "), "empty"),
        (
            request().routing(Routing::new().only(Vec::<String>::new())),
            "no provider",
        ),
        (
            request().example("text", json!({"carrier": 1})),
            "worked example",
        ),
    ];
    for (request, words) in cases {
        let error = request.await.unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidOptions && error.to_string().contains(words),
            "{error}"
        );
    }
    assert_eq!(router.request_count(), 0);
    assert!(router.builder().top_p(f64::INFINITY).build().is_err());
    assert!(
        Client::builder("a/b")
            .base_url("localhost:8080")
            .build()
            .unwrap_err()
            .to_string()
            .contains("http://")
    );
}

#[tokio::test]
async fn the_longest_durations_mean_no_limit() {
    let router = FakeRouter::replying([Reply::empty(), good()]);
    let request = router
        .client()
        .extract::<Shipment>(NOTE)
        .deadline(Duration::MAX)
        .avoid_faulty_providers_for(Duration::MAX);
    assert_eq!(
        request
            .stall_timeout(Duration::MAX)
            .first_token_timeout(Duration::MAX)
            .await
            .unwrap(),
        shipment()
    );
}

#[tokio::test]
async fn a_plain_server_gets_none_of_openrouters_fields() {
    let router = FakeRouter::replying([Reply::text("No."), good()]);
    let plain = || Client::builder("any/model").openai_compatible(router.url());
    plain()
        .reasoning(Reasoning::effort(Effort::High))
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap();
    for request in router.requests() {
        let keys: Vec<&String> = request.body.as_object().unwrap().keys().collect();
        assert_eq!(
            keys,
            [
                "messages",
                "model",
                "reasoning_effort",
                "response_format",
                "stream",
                "stream_options"
            ]
        );
        assert!(
            !request
                .headers
                .keys()
                .any(|name| name.starts_with("x-") || name == "authorization")
        );
    }
    assert_eq!((router.request_count(), router.lookups().len()), (2, 0));
    assert_eq!(
        plain().pin("a").build().unwrap_err().kind(),
        ErrorKind::InvalidOptions
    );
}

#[tokio::test]
async fn calls_in_turn_share_connections() {
    let router = FakeRouter::replying([good().paced(99, Duration::from_millis(2))]);
    let client = router.client();
    for _ in 0..10 {
        client.extract::<Shipment>(NOTE).await.unwrap();
    }
    assert!(
        router.connection_count() < 5,
        "{}",
        router.connection_count()
    );
}

#[tokio::test]
async fn a_kept_connection_that_the_server_has_closed_costs_no_attempt() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten().take(3) {
            let (mut request, mut buffer) = (Vec::new(), [0; 4096]);
            while !request.ends_with(b"}") {
                let len = socket.read(&mut buffer).unwrap();
                request.extend(&buffer[..len]);
            }
            let body =
                json!({"choices": [{"finish_reason": "stop", "message": {"content": GOOD}}]})
                    .to_string();
            write!(
                socket,
                "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            )
            .unwrap();
            // It closes only as the next request arrives, which is the worst moment.
            std::thread::spawn(move || socket.read(&mut buffer).is_ok());
        }
    });
    let client = Client::builder("m")
        .openai_compatible(url)
        .max_attempts(1)
        .build()
        .unwrap();
    for _ in 0..3 {
        assert_eq!(client.extract::<Shipment>(NOTE).await.unwrap(), shipment());
    }
}

#[tokio::test]
async fn the_users_own_http_client_is_used() {
    let router = FakeRouter::replying([good()]);
    let http = reqwest::Client::builder()
        .user_agent("mine")
        .no_proxy()
        .build()
        .unwrap();
    router
        .builder()
        .http_client(http)
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap();
    assert_eq!(router.requests()[0].headers["user-agent"], "mine");
}

#[test]
fn futures_are_send_even_for_values_that_are_not() {
    fn send<T: Send + 'static>(value: T) -> T {
        value
    }
    let router = FakeRouter::replying([good()]);
    let request = || router.client().extract::<Vec<std::rc::Rc<str>>>(NOTE);
    drop((
        send(request().into_future()),
        send(request().with_report()),
        send(request().items()),
        send(request().snapshots(Duration::ZERO)),
    ));
    let mut stream = send(request().stream());
    drop(send(async move { stream.next().await.is_some() }));
    drop(send(
        router
            .client()
            .smoke_test::<std::rc::Rc<str>>(NOTE)
            .into_future(),
    ));
    assert_eq!(router.request_count(), 0);
}
