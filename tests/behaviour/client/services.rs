//! What a service with many tenants needs of a client.

use std::error::Error as _;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly::{
    Attachment, Attempt, Choices, Client, DecodeError, ErrorKind, Outcome, Routing,
    structured_output,
};
use strictly_tests::Shipment;

use crate::support::{GOOD, NOTE, WRONG, bad_then_good, good};

#[tokio::test]
async fn a_request_can_bring_its_own_key() {
    let router = FakeRouter::replying([good()]);
    let client = Client::builder(FakeRouter::MODEL)
        .base_url(router.url())
        .api_key("the-services-own")
        .build()
        .unwrap();
    client
        .extract::<Shipment>(NOTE)
        .api_key(FakeRouter::KEY)
        .await
        .unwrap();
    let error = client.extract::<Shipment>(NOTE).await.unwrap_err();
    // A tenant's blank key must not fall back on the service's.
    client.extract::<Shipment>(NOTE).api_key(" ").await.unwrap();
    let keys: Vec<_> = router
        .requests()
        .iter()
        .map(|request| request.headers.get("authorization").cloned())
        .collect();
    assert_eq!(
        keys,
        [
            Some(format!("Bearer {}", FakeRouter::KEY)),
            Some("Bearer the-services-own".into()),
            None
        ]
    );
    assert_eq!(
        (error.kind(), router.connection_count()),
        (ErrorKind::BadKey, 1)
    );
}

#[tokio::test]
async fn a_requests_key_is_held_to_the_same_rules_as_the_clients() {
    let keyless = Client::builder("a/b")
        .key_for_each_request()
        .build()
        .unwrap();
    assert_eq!(
        keyless.extract::<Shipment>(NOTE).await.unwrap_err().kind(),
        ErrorKind::MissingKey
    );
    let plain = Client::builder("m")
        .openai_compatible("http://example.invalid/v1")
        .build()
        .unwrap();
    assert!(
        plain
            .extract::<Shipment>(NOTE)
            .api_key("tenant-key")
            .await
            .unwrap_err()
            .to_string()
            .contains("unencrypted")
    );

    let router = FakeRouter::replying([Reply::provider_error(
        400,
        &format!("Bad key {}", FakeRouter::KEY),
    )]);
    let client = Client::builder(FakeRouter::MODEL)
        .base_url(router.url())
        .build()
        .unwrap();
    let error = client
        .extract::<Shipment>(NOTE)
        .api_key(FakeRouter::KEY)
        .await
        .unwrap_err();
    assert!(
        !format!("{error} {:?}", error.reply()).contains(FakeRouter::KEY),
        "{error}"
    );
}

type Meter = Arc<Mutex<Vec<(Outcome, Option<f64>)>>>;

fn meter_into(meter: &Meter) -> impl Fn(&Attempt) + Send + Sync + 'static {
    let meter = meter.clone();
    move |attempt| meter.lock().unwrap().push((attempt.outcome, attempt.cost))
}

#[tokio::test]
async fn every_attempt_is_metered_even_if_the_call_is_dropped() {
    let router = FakeRouter::replying([
        Reply::text(WRONG),
        good(),
        Reply::text(&GOOD[..20]).then_hang(),
        good(),
    ]);
    let (all, own) = (Meter::default(), Meter::default());
    let client = router
        .builder()
        .on_attempt(meter_into(&all))
        .build()
        .unwrap();
    client
        .extract::<Shipment>(NOTE)
        .on_attempt(meter_into(&own))
        .await
        .unwrap();

    let mut stream = client.extract::<Shipment>(NOTE).stream();
    stream.next().await;
    drop(stream);
    // This reply has been paid for, and is dropped while its validator runs.
    let (started, mut has_started) = tokio::sync::watch::channel(false);
    let judged = client.extract::<Shipment>(NOTE).validate(move |_| {
        started.send_replace(true);
        std::future::pending()
    });
    tokio::select! {
        _ = judged => unreachable!(),
        _ = has_started.changed() => {}
    }

    let (wrong, cancelled) = (
        Outcome::Failed(ErrorKind::WrongValues),
        Outcome::Failed(ErrorKind::Cancelled),
    );
    let expected = [
        (wrong, Some(0.0001)),
        (Outcome::Accepted, Some(0.0001)),
        (cancelled, None),
        (cancelled, Some(0.0001)),
    ];
    assert_eq!(*all.lock().unwrap(), expected);
    assert_eq!(*own.lock().unwrap(), expected[..2]);
}

#[tokio::test]
async fn an_error_gives_the_servers_wait_and_a_source_that_is_safe_to_log() {
    let error = |reply: Reply| async move {
        FakeRouter::replying([reply])
            .client()
            .extract::<Shipment>(NOTE)
            .await
            .unwrap_err()
    };
    let hour = Duration::from_secs(3_600);
    assert_eq!(
        error(Reply::rate_limited().retry_after(hour))
            .await
            .retry_after(),
        Some(hour)
    );
    let refused = error(Reply::provider_error(400, NOTE).retry_after(hour)).await;
    assert!(refused.retry_after().is_none() && refused.source().is_none());
    assert!(
        error(Reply::text(WRONG))
            .await
            .source()
            .unwrap()
            .is::<DecodeError>()
    );

    let router = FakeRouter::replying([Reply::text("{").then_disconnect()]);
    let client = router
        .builder()
        .base_url(format!("{}?token=hunter2", router.url()))
        .build()
        .unwrap();
    let broken = client.extract::<Shipment>(NOTE).await.unwrap_err();
    let chain: Vec<_> = std::iter::successors(broken.source(), |&cause| cause.source()).collect();
    assert!(
        chain[0].is::<reqwest::Error>() && !format!("{chain:?}").contains("hunter2"),
        "{chain:?}"
    );
    let unread = client
        .extract::<Shipment>(Attachment::path("no such file.pdf"))
        .await
        .unwrap_err();
    assert!(unread.source().unwrap().is::<std::io::Error>());
}

#[tokio::test]
async fn provider_health_is_learnt_across_lists_of_choices() {
    #[structured_output]
    #[derive(serde::Deserialize)]
    struct Queue(#[strictly(choices = "queues")] String);

    let good = FakeEndpoint::new("Good", Reply::text(r#"{"value":"it"}"#)).weight(0);
    let router = FakeRouter::start([FakeEndpoint::new("Bad", Reply::empty()), good]);
    let client = router.client();
    for other in ["sales", "legal"] {
        let choices = Choices::new().with("queues", ["it", other]).unwrap();
        assert_eq!(
            client
                .extract::<Queue>(NOTE)
                .choices(&choices)
                .await
                .unwrap()
                .0,
            "it"
        );
    }
    assert_eq!(router.served_by(), ["Bad", "Good", "Good"]);
}

#[tokio::test]
async fn a_presets_rules_on_providers_are_never_replaced() {
    let router = bad_then_good(Reply::empty());
    let request = || router.client().extract::<Shipment>(NOTE);
    for request in [
        request().model("@preset/private"),
        request().model("a/b@preset/x"),
        request().extra_field("preset", "x"),
    ] {
        request.await.unwrap_err();
    }
    assert!(
        router.request_count() == 12
            && router
                .requests()
                .iter()
                .all(|request| request.body.get("provider").is_none())
    );

    let error = request()
        .fallback_models(["@preset/private"])
        .routing(Routing::new().ignore(["a"]))
        .await
        .unwrap_err();
    assert!(
        error.kind() == ErrorKind::InvalidOptions && error.to_string().contains("preset"),
        "{error}"
    );
}

#[tokio::test]
async fn a_service_tier_is_chosen_and_avoided_by_its_full_name() {
    let tier = FakeEndpoint::new("Big", Reply::empty()).tag("big/flex");
    let router = FakeRouter::start([tier, FakeEndpoint::new("Good", good()).weight(0)]);
    router
        .client()
        .extract::<Shipment>(NOTE)
        .routing(Routing::new().order(["big/flex"]))
        .await
        .unwrap();
    assert_eq!(
        router.requests()[1].body["provider"]["ignore"],
        json!(["big", "big/flex"])
    );
}

#[tokio::test]
async fn a_tier_that_only_the_catalogue_names_is_avoided_by_its_full_name_too() {
    let endpoints = json!([
        {"provider_name": "Big", "tag": "big/batch", "service_tier": "flex", "supported_parameters": ["structured_outputs"]},
        {"provider_name": "Good", "tag": "good/fast", "service_tier": "default", "supported_parameters": ["structured_outputs"]},
    ]);
    let catalogue = Reply::http(
        200,
        "application/json",
        json!({"data": {"endpoints": endpoints}}).to_string(),
    );
    let tier = FakeEndpoint::new("Big", Reply::empty()).tag("big/batch");
    let router = FakeRouter::start([tier, FakeEndpoint::new("Good", good()).weight(0)])
        .answering_lookups(catalogue);
    router
        .client()
        .extract::<Shipment>(NOTE)
        .routing(Routing::new().order(["big/batch"]))
        .await
        .unwrap();
    assert_eq!(
        router.requests()[1].body["provider"]["ignore"],
        json!(["big", "big/batch"])
    );
}

#[tokio::test]
async fn a_tool_is_not_forced_where_that_would_turn_reasoning_off() {
    let router = FakeRouter::replying([good()]);
    for model in ["anthropic/claude-haiku-4.5", "qwen/qwen3"] {
        let request = router
            .client()
            .extract::<Shipment>(NOTE)
            .model(model)
            .mode(strictly::Mode::Tool);
        request
            .reasoning(strictly::Reasoning::enabled(true))
            .await
            .unwrap();
    }
    assert_eq!(
        router
            .requests()
            .iter()
            .map(|request| request.body["tool_choice"].is_object())
            .collect::<Vec<_>>(),
        [false, true]
    );
}

#[tokio::test]
async fn a_secret_in_a_header_or_the_address_is_hidden_like_the_key() {
    let echo = Reply::error(
        400,
        "tokens GATE1234567890 and QUERY987654 are bad",
        serde_json::json!(null),
    );
    let router = FakeRouter::replying([echo]);
    let builder = router
        .builder()
        .base_url(format!("{}?token=QUERY987654", router.url()));
    let error = builder
        .header("x-gateway", "GATE1234567890")
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap_err();
    let shown = format!("{error} {:?}", error.reply());
    assert!(
        shown.contains("are bad") && !shown.contains("GATE1") && !shown.contains("QUERY9"),
        "{shown}"
    );
}
