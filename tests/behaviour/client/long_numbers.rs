//! A number that a grammar has cut to 16 digits is never a value.

use strictly::testing::{FakeRouter, Reply};
use strictly::{ErrorKind, StructuredOutput};

/// What a call gives on the router and on a plain server, if the model writes `number`.
async fn read<T: StructuredOutput>(source: &str, number: &str) -> [Option<T>; 2] {
    let router = FakeRouter::replying([Reply::text(format!(r#"{{"value":{number}}}"#))]);
    let plain = router
        .builder()
        .openai_compatible(router.url())
        .build()
        .unwrap();
    let results = [
        router.client().extract(source).await,
        plain.extract(source).await,
    ];
    results.map(|result| {
        result
            .inspect_err(|error| assert_eq!(error.kind(), ErrorKind::WrongValues))
            .ok()
    })
}

const CUT: &str = "1234567890123456";

#[tokio::test]
async fn the_start_of_a_longer_number_in_the_source_is_refused() {
    for source in [
        "Order 1234567890123456789.",
        "1,234,567,890,123,456,789 units",
        "12 345 678 901 234 567 €",
        "id 1234 5678 9012 3456 789",
        "1234-5678-9012-3456-78",
        "1234 5678 9012 3456 7.",
        "ID 12 001234567890123456789",
        "Either 1234567890123456 or 12345678901234567",
    ] {
        assert_eq!(read::<u64>(source, CUT).await, [None; 2], "{source}");
    }
    assert_eq!(
        read::<i128>("-12345678901234567", &format!("-{CUT}")).await,
        [None; 2]
    );
    assert_eq!(
        read::<f64>("12345678901234567.5", &format!("{CUT}.5")).await,
        [None; 2]
    );
    assert_eq!(
        read::<f64>("0.00000000000000123456 m", "0.0000000000000012").await,
        [None; 2]
    );
}

#[tokio::test]
async fn a_number_that_really_has_sixteen_digits_is_a_value() {
    for source in [
        "Card 1234567890123456, 12/30",
        "1234 5678 9012 3456 12/30",
        "1234 5678 9012 3456 2030-12",
        "1234-5678-9012-3456 789",
        "1234567890123456,22",
        "1.234.567.890.123.456",
    ] {
        assert_eq!(
            read::<u64>(source, CUT).await,
            [CUT.parse().ok(); 2],
            "{source}"
        );
    }
    assert_eq!(
        read::<u64>("1234567890123456789", "1234567890123456789").await,
        [Some(1234567890123456789); 2]
    );
    assert_eq!(
        read::<f64>("0.33333333333333333333", "0.3333333333333333").await,
        [Some(1.0 / 3.0); 2]
    );
}

#[tokio::test]
async fn a_server_that_may_be_llama_cpp_needs_the_number_in_the_source() {
    assert_eq!(
        read::<u64>("The number is in the picture.", CUT).await,
        [CUT.parse().ok(), None]
    );
}
