//! Labels that are known only at run time.

use serde::Deserialize;
use serde_json::{Value, json};
use strictly::testing::{FakeRouter, Reply};
use strictly::{
    Choices, DecodeErrorKind, DecodeOptions, Decoder, ErrorKind, OutputSchema, parse_with,
    structured_output,
};

use crate::support::refusal;

#[structured_output]
#[derive(Debug, PartialEq, Deserialize)]
struct Ticket {
    /// Queue.
    #[strictly(choices = "queues")]
    queue: String,
    /// Others.
    #[strictly(choices = "queues")]
    others: Option<Vec<String>>,
    /// Summary.
    summary: String,
}

const REPLY: &str = r#"{"queue":"billing","others":["IT"],"summary":"free"}"#;

fn queues() -> Choices {
    Choices::new()
        .with("queues", [("billing", "Invoices, \"refunds\""), ("it", "")])
        .unwrap()
}

fn many(count: usize) -> impl Iterator<Item = String> {
    (1..=count).map(|number| format!("queue_{number:03}"))
}

#[test]
fn they_go_into_the_schema_as_an_enum_with_their_meanings() {
    let schema: Value = serde_json::from_str(
        OutputSchema::with_choices::<Ticket>(&queues())
            .unwrap()
            .schema(),
    )
    .unwrap();
    let description = "Queue.\n- billing: Invoices, \"refunds\"";
    assert_eq!(
        schema["properties"]["queue"],
        json!({"description": description, "type": "string", "enum": ["billing", "it"]})
    );
    assert_eq!(
        schema["properties"]["others"]["anyOf"][0]["items"],
        json!({"type": "string", "enum": ["billing", "it"]})
    );
    assert_eq!(schema["properties"]["summary"].get("enum"), None);
}

#[tokio::test]
async fn one_value_serves_parse_the_decoder_and_requests() {
    let expected = Ticket {
        queue: "billing".into(),
        others: Some(vec!["it".into()]),
        summary: "free".into(),
    };
    let options = DecodeOptions::new().choices(&queues());
    assert_eq!(
        parse_with::<Ticket>(REPLY, &options).unwrap().value,
        expected
    );
    let error = parse_with::<Ticket>(&REPLY.replace("IT", "sales"), &options).unwrap_err();
    assert_eq!(
        error.violations()[0].to_string(),
        r#"`others[0]`: expected one of "billing", "it", found another string"#
    );

    let mut decoder = Decoder::<Ticket>::with_options(&options);
    decoder.push(&REPLY[..14]).unwrap();
    assert!(!decoder.partial().fields().queue.is_started());
    decoder.push(&REPLY[14..]).unwrap();
    assert_eq!(decoder.finish().unwrap(), expected);

    let router = FakeRouter::replying([Reply::text(REPLY)]);
    let request = router
        .client()
        .extract::<Ticket>("text")
        .choices(&queues())
        .decode_options(DecodeOptions::new());
    assert_eq!(request.await.unwrap(), expected);
    assert!(
        router.requests()[0]
            .text
            .contains(r#""enum":["billing","it"]"#)
    );
}

#[tokio::test]
async fn a_missing_or_oversized_list_is_an_error_before_any_request() {
    assert_eq!(refusal::<Ticket>(REPLY), DecodeErrorKind::MissingChoices);
    let router = FakeRouter::replying([Reply::text(REPLY)]);
    let missing = router.client().extract::<Ticket>("text").await.unwrap_err();
    assert!(missing.to_string().contains("\"queues\""), "{missing}");

    let long = Choices::new().with("queues", many(300)).unwrap();
    let oversized = router
        .client()
        .extract::<Ticket>("text")
        .choices(&long)
        .await
        .unwrap_err();
    assert!(
        oversized.to_string().contains("Gemini")
            && oversized.to_string().contains("with_in_description"),
        "{oversized}"
    );
    assert_eq!(
        (missing.kind(), oversized.kind(), router.request_count()),
        (ErrorKind::InvalidOptions, ErrorKind::InvalidOptions, 0)
    );
}

#[test]
fn openais_limit_counts_every_use() {
    #[structured_output(targets(openai))]
    #[derive(Deserialize)]
    #[allow(dead_code)]
    struct ForOpenAi(Ticket);
    let schema = |count| {
        OutputSchema::with_choices::<ForOpenAi>(
            &Choices::new().with("queues", many(count)).unwrap(),
        )
    };
    assert!(schema(500).is_ok());
    assert!(
        schema(501)
            .unwrap_err()
            .to_string()
            .contains("at most 1000 enum labels")
    );

    let long = Choices::new()
        .with("queues", many(251).map(|label| label.repeat(7)))
        .unwrap();
    assert!(
        OutputSchema::with_choices::<ForOpenAi>(&long)
            .unwrap_err()
            .to_string()
            .contains("at most 15000 characters")
    );
}

#[test]
fn a_long_list_can_go_in_the_description_and_is_still_enforced() {
    let choices = Choices::new()
        .with_in_description("queues", many(3_000))
        .unwrap();
    let output = OutputSchema::with_choices::<Ticket>(&choices).unwrap();
    assert!(!output.schema().contains("\"enum\"") && output.schema().contains(r"\n- queue_3000"));
    let reply = |queue| {
        parse_with::<Ticket>(
            &format!(r#"{{"queue":"{queue}","summary":""}}"#),
            &DecodeOptions::new().choices(&choices),
        )
    };
    assert_eq!(reply("queue_300").unwrap().value.queue, "queue_300");
    assert!(reply("queue_3001").is_err());
}

#[test]
fn labels_that_cannot_work_are_named() {
    let problem = |labels: &[&str]| {
        Choices::new()
            .with("queues", labels.iter().copied())
            .unwrap_err()
            .to_string()
    };
    assert!(problem(&[]).contains("no labels"));
    assert!(problem(&["a", "A"]).contains(r#""a" and "A""#));
    for label in ["", "a\r", " a", "\u{feff}a", "a\"b", "a\nb"] {
        assert!(
            problem(&[label]).contains(&format!("{label:?}")),
            "{label:?}"
        );
    }
}

#[test]
fn geminis_limit_spares_short_codes_and_can_be_waived() {
    #[structured_output(allow(gemini_enum_labels))]
    #[derive(Deserialize)]
    #[allow(dead_code)]
    struct Waived(Ticket);
    let labels = |count| Choices::new().with("queues", many(count)).unwrap();
    assert!(OutputSchema::with_choices::<Ticket>(&labels(100)).is_ok());
    let error = OutputSchema::with_choices::<Ticket>(&labels(101))
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("at most 100 labels") && error.contains("`Ticket.queue`"),
        "{error}"
    );
    assert!(OutputSchema::with_choices::<Waived>(&labels(101)).is_ok());
    let codes = Choices::new()
        .with("queues", (100..400).map(|code| code.to_string()))
        .unwrap();
    assert!(OutputSchema::with_choices::<Ticket>(&codes).is_ok());
}

#[test]
fn a_label_with_a_quote_can_go_in_the_description() {
    assert!(
        Choices::new()
            .with("queues", ["12\""])
            .unwrap_err()
            .to_string()
            .contains("with_in_description")
    );
    let options = DecodeOptions::new().choices(
        &Choices::new()
            .with_in_description("queues", ["12\""])
            .unwrap(),
    );
    assert_eq!(
        parse_with::<Ticket>(r#"{"queue":"12\"","summary":""}"#, &options)
            .unwrap()
            .value
            .queue,
        "12\""
    );
}
