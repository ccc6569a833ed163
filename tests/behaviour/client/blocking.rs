//! Calls from code that is not async.

use strictly::testing::{FakeRouter, Reply};
use strictly_tests::Shipment;

use crate::support::{NOTE, good, shipment};

#[test]
fn it_extracts_retries_and_iterates() {
    let router = FakeRouter::replying([
        Reply::rate_limited(),
        good(),
        Reply::text(r#"{"value":[1,2]}"#),
    ]);
    let client = router.builder().build_blocking().unwrap();
    assert_eq!(client.extract::<Shipment>(NOTE).unwrap(), shipment());
    let items = client.iter(client.as_async().extract::<Vec<u8>>(NOTE).items());
    assert_eq!(items.collect::<Result<Vec<_>, _>>().unwrap(), [1, 2]);
    let results = client.iter(client.as_async().extract_many::<Vec<u8>>([NOTE; 3]).run());
    assert_eq!(results.filter(|(_, result)| result.is_ok()).count(), 3);
}

#[tokio::test]
async fn it_does_not_panic_inside_async_code() {
    let router = FakeRouter::replying([good()]);
    assert_eq!(
        router
            .builder()
            .build_blocking()
            .unwrap()
            .extract::<Shipment>(NOTE)
            .unwrap(),
        shipment()
    );
}

fn validators_and_inputs_can_block() {
    let router = FakeRouter::replying([good()]);
    let client = router.builder().build_blocking().unwrap();
    let ask = |client: &strictly::blocking::Client| {
        assert_eq!(client.extract::<Shipment>(NOTE).unwrap(), shipment())
    };

    let request = client
        .as_async()
        .extract::<Shipment>(NOTE)
        .validate(|_| async {
            ask(&client);
            Ok(())
        });
    assert_eq!(client.wait(request).unwrap(), shipment());

    let inner = client.clone();
    let first = client
        .as_async()
        .extract_many::<Shipment>([NOTE; 12])
        .validate(move |_, _| {
            ask(&inner);
            async { Ok(()) }
        });
    let carriers = client
        .iter(first.run())
        .map(|(_, result)| result.unwrap().value.carrier);
    let second = client.iter(client.as_async().extract_many::<Shipment>(carriers).run());
    assert_eq!(
        (
            second.filter(|(_, result)| result.is_ok()).count(),
            router.request_count()
        ),
        (12, 38)
    );
}

#[test]
fn calls_nest() {
    validators_and_inputs_can_block();
}

#[tokio::test]
async fn calls_nest_inside_async_code() {
    validators_and_inputs_can_block();
}

#[tokio::test]
async fn a_connection_made_under_another_runtime_serves_a_blocking_call() {
    let router = FakeRouter::replying([good()]);
    let client = router
        .builder()
        .deadline(crate::support::PATIENCE * 5)
        .build_blocking()
        .unwrap();
    let shared = client.as_async().clone();
    assert_eq!(shared.extract::<Shipment>(NOTE).await.unwrap(), shipment());
    tokio::task::yield_now().await;
    assert_eq!(client.extract::<Shipment>(NOTE).unwrap(), shipment());
    drop(client);
    assert_eq!(
        (
            shared.extract::<Shipment>(NOTE).await.unwrap(),
            router.request_count()
        ),
        (shipment(), 3)
    );
}
