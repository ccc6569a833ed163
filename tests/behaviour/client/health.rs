//! What a client remembers about providers.

use std::time::Duration;

use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly_tests::{One, Shipment};

use super::retries::faults;
use crate::support::{NOTE, PATIENCE, bad_then_good, good, shipment};

#[tokio::test]
async fn clones_avoid_a_faulty_provider_for_that_schema_and_model_only() {
    let router = bad_then_good(Reply::empty());
    let client = router.client();
    client.extract::<Shipment>(NOTE).await.unwrap();
    client
        .clone()
        .extract::<Shipment>("Another note.")
        .await
        .unwrap();
    assert_eq!(router.served_by(), ["Bad", "Good", "Good"]);
    client
        .extract::<Shipment>(NOTE)
        .model("other/model")
        .await
        .unwrap();
    client
        .extract::<One<u8>>(NOTE)
        .max_attempts(1)
        .await
        .unwrap_err();
    assert_eq!(router.served_by()[3..], ["Bad", "Good", "Bad"]);
}

#[tokio::test]
async fn a_fault_is_forgotten_in_time() {
    let router = bad_then_good(Reply::empty());
    let client = router
        .builder()
        .avoid_faulty_providers_for(Duration::from_millis(20))
        .build()
        .unwrap();
    client.extract::<Shipment>(NOTE).await.unwrap();
    tokio::time::sleep(Duration::from_millis(30)).await;
    client.extract::<Shipment>(NOTE).await.unwrap();
    assert_eq!(router.served_by(), ["Bad", "Good", "Bad", "Good"]);
}

#[tokio::test]
async fn nobody_is_blamed_for_a_request_that_nobody_answered() {
    let router = FakeRouter::start([
        FakeEndpoint::new("A", Reply::empty()),
        FakeEndpoint::new("B", Reply::empty()),
    ]);
    let client = router.client();
    for _ in 0..2 {
        client.extract::<Shipment>(NOTE).await.unwrap_err();
    }
    assert_eq!(
        (
            router.request_count(),
            router.requests()[4].body["provider"].get("ignore")
        ),
        (8, None)
    );
}

#[tokio::test]
async fn the_last_provider_is_never_avoided() {
    let endpoints = [
        FakeEndpoint::in_turn("A", [Reply::empty(), good()]),
        FakeEndpoint::in_turn("B", [good(), Reply::empty()]).weight(0),
    ];
    let router = FakeRouter::start(endpoints);
    let client = router.client();
    for _ in 0..3 {
        client.extract::<Shipment>(NOTE).await.unwrap();
    }
    assert_eq!(
        (router.request_count(), router.served_by()),
        (5, ["A", "B", "B", "A", "A"].map(String::from).into())
    );
    client
        .extract::<Shipment>(NOTE)
        .pin("b")
        .max_attempts(1)
        .await
        .unwrap_err();
    assert_eq!(router.served_by()[5], "B");
}

#[tokio::test]
async fn after_a_stall_that_named_nobody_the_provider_that_answered_goes_first() {
    let router = FakeRouter::start([
        FakeEndpoint::new("Good", good()).weight(0),
        FakeEndpoint::new("Bad", Reply::hang()),
    ]);
    let client = router
        .builder()
        .first_token_timeout(PATIENCE)
        .build()
        .unwrap();
    for _ in 0..2 {
        client.extract::<Shipment>(NOTE).await.unwrap();
    }
    assert_eq!(router.served_by(), ["Bad", "Good", "Good"]);

    let narrow = strictly::Routing::new()
        .only(["good", "bad"])
        .order(["bad"])
        .allow_fallbacks(false);
    client
        .extract::<Shipment>(NOTE)
        .routing(narrow)
        .max_attempts(1)
        .await
        .unwrap_err();
    assert_eq!(router.served_by()[3], "Bad");
}

#[tokio::test]
async fn a_thousand_calls_succeed_though_faulty_providers_draw_most_of_the_traffic() {
    let faulty = [
        Reply::text("It is UPS."),
        Reply::empty(),
        Reply::hang(),
        Reply::provider_error(400, "Invalid schema."),
    ];
    let endpoints = faulty
        .into_iter()
        .enumerate()
        .map(|(index, reply)| FakeEndpoint::new(&format!("Bad {index}"), reply).weight(15));
    let router = FakeRouter::start(
        ["A", "B"]
            .map(|name| FakeEndpoint::new(name, good()).weight(20))
            .into_iter()
            .chain(endpoints),
    )
    .sticky();
    let client = router
        .builder()
        .first_token_timeout(PATIENCE)
        .build()
        .unwrap();
    for call in 0..1_000 {
        assert_eq!(
            client
                .extract::<Shipment>(format!("{NOTE} ({call})"))
                .await
                .unwrap(),
            shipment()
        );
    }
    println!("{} requests", router.request_count());
    assert!(router.request_count() <= 1_100);
}

#[tokio::test]
async fn no_mix_of_faults_yields_a_wrong_value() {
    let (mut values, mut errors) = (0, 0);
    for seed in 0..6 {
        let endpoints = (0..3).map(|index| {
            let mut random = fastrand::Rng::with_seed(seed * 3 + index);
            let mut replies: Vec<Reply> = faults().into_iter().map(|(reply, _)| reply).collect();
            replies.push(Reply::text(crate::support::GOOD.replace("UPS", "DHL")).truncated());
            FakeEndpoint::answering(&format!("P{index}"), move |_| {
                if random.u8(..3) == 0 {
                    good()
                } else {
                    random.choice(&replies).unwrap().clone()
                }
            })
        });
        let router = FakeRouter::start(endpoints).seed(seed);
        let client = router.client();
        for _ in 0..40 {
            match client.extract::<Shipment>(NOTE).await {
                Ok(value) => values += usize::from(value == shipment()),
                Err(error) => errors += usize::from(error.report().attempts.len() <= 4),
            }
        }
    }
    assert!(
        values + errors == 240 && values > 120 && errors > 0,
        "{values} values and {errors} errors"
    );
}
