//! A real llama.cpp server and model. Run these under `examples/local-model/serve`.

use std::time::Duration;

use rust_decimal::Decimal;
use serde::Deserialize;
use strictly::{Client, Enforcement, ErrorKind, Event, Mode, Outcome, Verdict, structured_output};
use strictly_tests::{Address, Payment, Shipment};

const NOTE: &str =
    "Your parcel went out with DHL. The tracking number is JD0146000033, and it arrives in 4 days.";

pub fn client() -> Client {
    let url = std::env::var("LOCAL_MODEL_URL").expect("run this under examples/local-model/serve");
    Client::builder("local")
        .openai_compatible(url)
        .temperature(0.0)
        .stall_timeout(Duration::from_secs(120))
        .build()
        .unwrap()
}

fn shipment() -> Shipment {
    Shipment {
        tracking_number: "JD0146000033".into(),
        carrier: "DHL".into(),
        eta_days: Some(4),
    }
}

#[tokio::test]
#[ignore = "needs a local model"]
async fn a_plain_call_gives_the_value_and_its_tokens_and_no_cost() {
    for streams in [true, false] {
        let extracted = client()
            .extract::<Shipment>(NOTE)
            .stream_on_wire(streams)
            .with_report()
            .await
            .unwrap();
        assert_eq!(
            (extracted.value, extracted.report.cost()),
            (shipment(), None)
        );
        assert!(extracted.report.usage().completion_tokens > 10);
    }
}

#[tokio::test]
#[ignore = "needs a local model"]
async fn a_stream_shows_the_value_growing() {
    let (mut stream, mut shown) = (client().extract::<Shipment>(NOTE).stream(), Vec::new());
    let value = loop {
        match stream.next().await.unwrap().unwrap() {
            Event::Partial(partial) => {
                shown.extend(partial.fields().tracking_number.text().map(str::to_owned))
            }
            Event::Done(done) => break done.value,
            other => panic!("{other:?}"),
        }
    };
    shown.dedup();
    assert!(
        shown.len() > 5
            && shown
                .iter()
                .all(|text| value.tracking_number.starts_with(text)),
        "{shown:?}"
    );
}

#[tokio::test]
#[ignore = "needs a local model"]
async fn a_cut_off_reply_and_a_long_prompt_fail_at_once() {
    let cut_off = client()
        .extract::<Shipment>(NOTE)
        .max_tokens(14)
        .await
        .unwrap_err();
    assert_eq!(
        (cut_off.kind(), cut_off.report().attempts.len()),
        (ErrorKind::TokenLimit, 1)
    );
    // Wherever the cut falls, half of a string is left out.
    let partial = cut_off.partial().unwrap();
    assert!(
        ["{}", r#"{"tracking_number":"1Z999AA1"}"#].contains(&partial),
        "{partial}"
    );
    let too_long = client()
        .extract::<Shipment>(NOTE.repeat(400))
        .await
        .unwrap_err();
    assert_eq!(
        (too_long.kind(), too_long.report().attempts.len()),
        (ErrorKind::ContextTooLong, 1),
        "{too_long}"
    );
}

#[tokio::test]
#[ignore = "needs a local model"]
async fn prompt_only_mode_is_validated_alike() {
    let example = Shipment {
        tracking_number: "1Z999AA1".into(),
        carrier: "UPS".into(),
        eta_days: Some(3),
    };
    let request = client()
        .extract::<Shipment>(NOTE)
        .mode(Mode::Prompt)
        .example("UPS 1Z999AA1 arrives in 3 days", example);
    let extracted = request.max_tokens(200).with_report().await.unwrap();
    assert_eq!(
        (
            extracted.value,
            extracted.report.attempts.last().unwrap().outcome
        ),
        (shipment(), Outcome::Accepted)
    );
}

#[tokio::test]
#[ignore = "needs a local model"]
async fn the_smoke_test_tells_constrained_decoding_from_prompt_only_mode() {
    let smoke = |mode| {
        client()
            .smoke_test::<Shipment>(NOTE)
            .mode(mode)
            .max_tokens(200)
            .requests(2)
            .concurrency(1)
            .every_endpoint()
    };
    let (constrained, prompted) = (
        smoke(Mode::JsonSchema).await.unwrap(),
        smoke(Mode::Prompt).await.unwrap(),
    );
    println!("{constrained}\n\n{prompted}");
    assert_eq!(
        (constrained.verdict, constrained.endpoints[0].enforcement),
        (Verdict::Ship, Enforcement::Enforced)
    );
    assert_eq!(prompted.endpoints[0].enforcement, Enforcement::Hint);
}

/// A supplier's invoice.
#[structured_output]
#[derive(Debug, Deserialize)]
#[allow(dead_code)]
struct Invoice {
    /// The invoice number.
    #[strictly(pattern = r"^INV\-\d{4}$")]
    number: String,
    /// The date of issue.
    issued: chrono::NaiveDate,
    /// The seller's address.
    seller: Address,
    /// The buyer's address, if given.
    buyer: Option<Address>,
    /// The articles bought.
    lines: Vec<Line>,
    /// How it was paid.
    payment: Payment,
    /// The amount due.
    total: Decimal,
}

#[structured_output]
#[derive(Debug, Deserialize)]
#[allow(dead_code)]
struct Line {
    /// The article.
    article: String,
    /// How many.
    #[strictly(check(minimum = 1))]
    quantity: u32,
}

#[tokio::test]
#[ignore = "needs a local model"]
async fn a_realistic_invoice_decodes() {
    let text = "Invoice INV-2041, issued 2030-03-14. Seller: 4 Mill Lane, postcode LS1 4AB. Buyer: 9 Dock Road, postcode E16 2QU. \
                Lines: 2 hammers, 5 chisels. Paid by card ending 4417. Total: 84.50";
    let invoice = client()
        .extract::<Invoice>(text)
        .max_tokens(600)
        .await
        .unwrap();
    assert_eq!(
        (&*invoice.number, invoice.issued.to_string(), invoice.total),
        ("INV-2041", "2030-03-14".into(), Decimal::new(8450, 2)),
        "{invoice:?}"
    );
}
