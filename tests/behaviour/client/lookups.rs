//! The catalogue and generation records.

use std::time::Duration;

use strictly::ErrorKind;
use strictly::testing::{FakeEndpoint, FakeRouter};
use strictly_tests::Shipment;

use crate::support::{NOTE, good};

#[tokio::test]
async fn the_catalogue_says_which_endpoints_take_schemas() {
    let endpoints = [
        FakeEndpoint::new("A", good()).tag("a/fp8").price(2.0),
        FakeEndpoint::new("B", good()).without("structured_outputs"),
    ];
    let router = FakeRouter::start(endpoints.map(|endpoint| endpoint.model("a/b")));
    let endpoints = router.client().endpoints("a/b:nitro").await.unwrap();
    let facts: Vec<_> = endpoints
        .iter()
        .map(|endpoint| {
            (
                endpoint.slug(),
                endpoint.supports_schemas(),
                endpoint.prompt_price(),
            )
        })
        .collect();
    assert_eq!(facts, [("a", true, Some(2e-6)), ("b", false, Some(1e-6))]);
    assert_eq!(
        router.client().endpoints("a/c").await.unwrap_err().kind(),
        ErrorKind::UnknownModel
    );
}

#[tokio::test]
async fn a_generation_record_is_waited_for() {
    let router = FakeRouter::replying([good(), good()]);
    let client = router.client();
    let id = client
        .extract::<Shipment>(NOTE)
        .with_report()
        .await
        .unwrap()
        .report
        .attempts
        .remove(0)
        .generation_id
        .unwrap();
    let record = client
        .generation(&id, Duration::from_secs(30))
        .await
        .unwrap()
        .unwrap();
    assert_eq!(
        (
            record.provider_name.as_deref(),
            record.total_cost,
            router.lookups().len()
        ),
        (Some("Fake"), Some(0.0001), 2)
    );
    assert_eq!(
        client.generation("gen-0", Duration::ZERO).await.unwrap(),
        None
    );
}

#[tokio::test]
async fn names_stay_text_in_a_url() {
    let router = FakeRouter::replying([good()]);
    let _ = router.client().endpoints("a/../../key?x=#").await;
    let _ = router.client().generation("a&b=c d", Duration::ZERO).await;
    let paths: Vec<String> = router
        .lookups()
        .into_iter()
        .map(|lookup| lookup.path)
        .collect();
    assert_eq!(
        paths,
        [
            "/api/v1/models/a/..%2F..%2Fkey%3Fx=%23/endpoints",
            "/api/v1/generation?id=a%26b%3Dc+d"
        ]
    );
}
