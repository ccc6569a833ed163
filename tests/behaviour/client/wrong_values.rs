//! Asking again.

use strictly::testing::{FakeRouter, Reply};
use strictly::{ErrorKind, Objection, RepairKind};
use strictly_tests::Shipment;

use crate::support::{GOOD, NOTE, PATIENCE, WRONG, good, shipment};

#[tokio::test]
async fn the_model_is_shown_its_reply_and_every_violation_and_the_report_shows_what_changed() {
    let wrong = r#"{"tracking_number":7,"carrier":"DHL","eta_days":-3}"#;
    let router = FakeRouter::replying([Reply::text(wrong), good().fenced()]);
    let report = router
        .client()
        .extract::<Shipment>(NOTE)
        .with_report()
        .await
        .unwrap()
        .report;

    let retry = &router.requests()[1];
    assert_eq!(
        (
            retry.body["messages"][2]["content"].as_str(),
            &*retry.headers["x-openrouter-cache"]
        ),
        (Some(wrong), "false")
    );
    for words in [
        "`tracking_number`: expected a string",
        "`eta_days`: expected an integer from 0",
        "keep it",
        "never invent",
    ] {
        assert!(
            retry.last_message().contains(words),
            "{}",
            retry.last_message()
        );
    }
    let changes: Vec<_> = report
        .changes
        .iter()
        .map(|change| {
            (
                &*change.path,
                change.before.as_deref(),
                change.after.as_deref(),
            )
        })
        .collect();
    let expected = [
        ("tracking_number", "7", "\"1Z999AA1\""),
        ("carrier", "\"DHL\"", "\"UPS\""),
        ("eta_days", "-3", "3"),
    ];
    assert_eq!(
        changes,
        expected.map(|(path, before, after)| (path, Some(before), Some(after)))
    );

    let [first, second] = &report.attempts[..] else {
        panic!("{report:?}")
    };
    assert_eq!(
        (
            first.reply(),
            first.violations.len(),
            second.repairs[0].kind
        ),
        (wrong, 2, RepairKind::CodeFence)
    );
    assert_eq!(
        (
            report.provider(),
            report.cost(),
            second.generation_id.is_some()
        ),
        (Some("Fake"), Some(0.0002), true)
    );
    assert_eq!(report.usage().completion_tokens, 13 + 18);
    assert_eq!(
        serde_json::to_value(&report).unwrap()["attempts"][0]["outcome"],
        serde_json::json!({"failed": "wrong_values"})
    );
}

#[tokio::test]
async fn the_same_answer_again_ends_the_call_however_it_is_written() {
    let router = FakeRouter::replying([
        Reply::text(WRONG),
        Reply::text(WRONG.replace(':', ": ")),
        good(),
    ]);
    let error = router.client().extract::<Shipment>(NOTE).await.unwrap_err();
    assert_eq!(
        (
            error.kind(),
            router.request_count(),
            error.violations()[0].path()
        ),
        (ErrorKind::WrongValues, 2, "eta_days")
    );

    let router = FakeRouter::replying(
        (1..9).map(|days| Reply::text(GOOD.replace(":3", &format!(":-{days}")))),
    );
    assert_eq!(
        router
            .client()
            .extract::<Shipment>(NOTE)
            .await
            .unwrap_err()
            .report()
            .attempts
            .len(),
        4
    );
}

#[tokio::test]
async fn the_first_violation_can_end_the_call_with_the_reply_for_review() {
    let router = FakeRouter::replying([Reply::text(WRONG), good()]);
    let error = router
        .client()
        .extract::<Shipment>(NOTE)
        .ask_again(false)
        .await
        .unwrap_err();
    assert_eq!((error.reply(), router.request_count()), (Some(WRONG), 1));
}

#[tokio::test]
async fn a_follow_up_survives_a_passing_failure() {
    let router = FakeRouter::replying([Reply::text(WRONG), Reply::rate_limited(), good()]);
    router.client().extract::<Shipment>(NOTE).await.unwrap();
    assert_eq!(
        router.requests()[2].body["messages"],
        router.requests()[1].body["messages"]
    );
}

#[tokio::test]
async fn a_validator_borrows_the_source_and_asks_again_or_gives_up() {
    let source = String::from(NOTE);
    let source = &source;
    let router = FakeRouter::replying([Reply::text(GOOD.replace("UPS", "DHL")), good()]);
    let is_quoted = |shipment: Shipment| async move {
        tokio::task::yield_now().await;
        if source.contains(&shipment.carrier) {
            Ok(())
        } else {
            Err(Objection::ask_again("the carrier is not in the text"))
        }
    };
    assert_eq!(
        router
            .client()
            .extract(source)
            .validate(is_quoted)
            .await
            .unwrap(),
        shipment()
    );
    assert!(
        router.requests()[1]
            .last_message()
            .contains("the carrier is not in the text")
    );

    let error = router
        .client()
        .extract::<Shipment>(source)
        .validate(|_| async { Err(Objection::give_up("no such parcel")) })
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.reply(), router.request_count()),
        (ErrorKind::GaveUp, Some(GOOD), 3)
    );
    assert_eq!(error.violations()[0].message(), "no such parcel");

    let endless = router
        .client()
        .extract::<Shipment>(source)
        .deadline(PATIENCE)
        .validate(|_| std::future::pending());
    assert_eq!(endless.await.unwrap_err().kind(), ErrorKind::Deadline);
}
