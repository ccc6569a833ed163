//! `verbatim` and `Cited` in calls.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use serde::{Deserialize, Serialize};
use serde_json::json;
use strictly::testing::{FakeRouter, Reply};
use strictly::{Attachment, Cited, ErrorKind, Input, structured_output};

const TEXT: &str = "Rain in Oslo, sun in Lima, rain in Oslo again.";

#[structured_output]
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Place {
    /// The city.
    #[strictly(verbatim)]
    city: Option<String>,
}

fn city(name: impl Serialize) -> Reply {
    Reply::json(json!({"city": name}))
}

#[tokio::test]
async fn the_follow_up_says_what_was_not_found_and_that_null_is_fair() {
    let router = FakeRouter::replying([city("Paris"), city("Lima")]);
    let extracted = router
        .client()
        .extract::<Place>(TEXT)
        .with_report()
        .await
        .unwrap();
    let follow_up = router.requests()[1].last_message();
    assert!(
        follow_up.contains("`city`")
            && follow_up.contains("\"Paris\"")
            && follow_up.contains("null"),
        "{follow_up}"
    );
    assert_eq!(&TEXT[extracted.report.spans[0].span.clone()], "Lima");
    assert!(!format!("{:?}", extracted.report).contains("Paris"));
}

#[tokio::test]
async fn prompts_examples_and_earlier_turns_are_no_source() {
    for name in ["Paris", "Rome", "Bern"] {
        let client = FakeRouter::replying([city(name)]);
        let request = client
            .client()
            .extract::<Place>(TEXT)
            .system("Such as Paris.")
            .user_message("I am in Bern.");
        let error = request
            .example(
                "Snow in Rome.",
                Place {
                    city: Some("Rome".into()),
                },
            )
            .await
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::WrongValues);
        assert!(!format!("{error} {error:?}").contains(name));
    }
}

#[tokio::test]
async fn an_attachment_needs_its_text_before_anything_is_sent() {
    let router = FakeRouter::replying([city("Lima")]);
    let client = router.client();
    let input = Input::from("Is it Lima?").and(Attachment::bytes(&b"%PDF-1.7"[..]));
    let error = client.extract::<Place>(input.clone()).await.unwrap_err();
    assert!(
        error.kind() == ErrorKind::InvalidOptions && error.to_string().contains(".source("),
        "{error}"
    );
    assert_eq!(router.request_count(), 0);

    let report = client
        .extract::<Place>(input.clone())
        .source(TEXT)
        .with_report()
        .await
        .unwrap()
        .report;
    assert_eq!(report.spans[0].span, 21..25);
    assert!(
        client
            .extract::<Place>(input.with_source("Oslo"))
            .await
            .is_err()
    );
    assert!(!router.requests()[0].body.to_string().contains("Rain"));
}

#[tokio::test]
async fn streams_give_the_spans_that_awaiting_gives() {
    let quotes = ["sun", "Oslo", "again"].map(|quote| json!({"quote": quote, "value": true}));
    let router =
        FakeRouter::replying([Reply::json(json!({"value": quotes})).paced(3, Duration::ZERO)]);
    let request = || router.client().extract::<Vec<Cited<bool>>>(TEXT);
    let awaited = request().await.unwrap();
    assert_eq!(awaited[1].span, 35..39);
    assert_eq!(
        request().items().try_collect::<Vec<_>>().await.unwrap(),
        awaited
    );
    let last = request()
        .snapshots(Duration::ZERO)
        .collect::<Vec<_>>()
        .await
        .pop()
        .unwrap()
        .unwrap();
    assert_eq!(
        serde_json::to_value(last).unwrap()["value"],
        serde_json::to_value(awaited).unwrap()
    );
}

#[tokio::test]
async fn a_worked_example_is_checked_against_its_own_input() {
    let router = FakeRouter::replying([city("Lima")]);
    let request = router.client().extract::<Place>(TEXT).example(
        "Snow in Rome.",
        Place {
            city: Some("Oslo".into()),
        },
    );
    assert_eq!(request.await.unwrap_err().kind(), ErrorKind::InvalidOptions);

    let scan = Attachment::bytes(&b"%PDF-1.7"[..]);
    assert!(
        router
            .client()
            .extract::<Place>(TEXT)
            .example(
                scan,
                Place {
                    city: Some("Rome".into())
                }
            )
            .await
            .is_ok()
    );
}

#[tokio::test]
async fn a_worked_example_is_sent_in_the_form_that_the_model_writes() {
    #[structured_output]
    #[derive(Serialize, Deserialize)]
    #[strictly(options_as_lists)]
    struct Forecast {
        /// Whether it is cold.
        is_cold: Cited<bool>,
        /// Degrees by hour.
        #[strictly(entries)]
        degrees: BTreeMap<u8, f32>,
        /// A warning.
        #[serde(skip_serializing_if = "Option::is_none")]
        warning: Option<String>,
        /// The winds.
        winds: Option<Vec<String>>,
        #[strictly(skip)]
        id: Option<u32>,
    }

    let forecast = Forecast {
        is_cold: Cited {
            quote: "Snow".into(),
            value: true,
            span: 0..4,
        },
        degrees: [(9, 0.1)].into(),
        warning: None,
        winds: Some(vec!["north".into()]),
        id: Some(7),
    };
    let router = FakeRouter::replying([Reply::text(r#"{"value":[]}"#)]);
    router
        .client()
        .extract::<Vec<Forecast>>(TEXT)
        .example("Snow in Rome.", [forecast])
        .await
        .unwrap();
    assert_eq!(
        router.requests()[0].body["messages"][2]["content"],
        r#"{"value":[{"is_cold":{"quote":"Snow","value":true},"degrees":[{"key":9,"value":0.1}],"warning":[],"winds":[["north"]]}]}"#
    );
}
