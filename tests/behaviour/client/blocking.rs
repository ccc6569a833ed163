//! Calls from code that is not async.

use strictly::testing::{FakeRouter, Reply};
use strictly_tests::Shipment;

use crate::support::{NOTE, good, shipment};

#[test]
fn it_extracts_retries_and_iterates() {
    let router = FakeRouter::replying([Reply::rate_limited(), good(), Reply::text(r#"{"value":[1,2]}"#)]);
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
    assert_eq!(router.builder().build_blocking().unwrap().extract::<Shipment>(NOTE).unwrap(), shipment());
}
