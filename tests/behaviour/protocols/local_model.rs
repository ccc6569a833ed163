//! The `/v1/messages` of a real llama.cpp server. Run these under `examples/local-model/serve`.

use strictly::{Api, Client, ErrorKind};
use strictly_tests::Shipment;

use crate::support::{NOTE, shipment};

const OTHER_NOTE: &str =
    "Your parcel went out with DHL. The tracking number is JD0146000033, and it arrives in 4 days.";

/// llama.cpp ignores the schema on this path, so the small model needs an example.
fn client() -> Client {
    let url = std::env::var("LOCAL_MODEL_URL").expect("run this under examples/local-model/serve");
    let builder = Client::builder("local")
        .api(Api::Anthropic)
        .base_url(url)
        .temperature(0.0);
    builder
        .example(NOTE, shipment())
        .cache_prompt(true)
        .build()
        .unwrap()
}

#[tokio::test]
#[ignore = "needs a local model"]
async fn a_call_gives_the_value_and_the_next_one_its_cached_tokens() {
    let expected = Shipment {
        tracking_number: "JD0146000033".into(),
        carrier: "DHL".into(),
        eta_days: Some(4),
    };
    for (streams, least_cached) in [(false, 0), (true, 50)] {
        let extracted = client()
            .extract::<Shipment>(OTHER_NOTE)
            .stream_on_wire(streams)
            .with_report()
            .await
            .unwrap();
        let usage = extracted.report.usage();
        assert_eq!(extracted.value, expected);
        assert!(
            usage.completion_tokens > 10
                && (least_cached..usage.prompt_tokens).contains(&usage.cached_tokens),
            "{usage:?}"
        );
    }
}

#[tokio::test]
#[ignore = "needs a local model"]
async fn a_cut_off_reply_and_a_long_prompt_are_errors() {
    let cut_off = client()
        .extract::<Shipment>(OTHER_NOTE)
        .max_tokens(5)
        .await
        .unwrap_err();
    let too_long = client()
        .extract::<Shipment>(OTHER_NOTE.repeat(400))
        .await
        .unwrap_err();
    assert_eq!(
        (cut_off.kind(), too_long.kind()),
        (ErrorKind::TokenLimit, ErrorKind::ContextTooLong),
        "{too_long}"
    );
}
