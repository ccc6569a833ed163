//! Calls that are watched while they run.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt};
use serde_json::{Value, json};
use strictly::testing::{FakeRouter, Reply};
use strictly::{ErrorKind, Event, Restart, Snapshot};
use strictly_tests::{One, Shipment};

use crate::support::{GOOD, NOTE, PATIENCE, WRONG, eventually, good, shipment};

async fn events(router: &FakeRouter) -> Vec<String> {
    let (mut stream, mut events) = (
        router.client().extract::<One<String>>(NOTE).stream(),
        Vec::new(),
    );
    while let Some(event) = stream.next().await {
        events.push(match event {
            Ok(Event::Partial(partial)) => partial.fields().n.text().unwrap_or("-").to_owned(),
            Ok(Event::Reasoning(text)) => format!("({text})"),
            Ok(Event::Restart(why)) => format!("{why:?}"),
            Ok(Event::Done(done)) => {
                format!("{} after {}", done.value.n, done.report.attempts.len())
            }
            Err(error) => format!("{:?}", error.kind()),
        });
    }
    events
}

fn slowly(text: &str) -> Reply {
    Reply::text(text).paced(4, Duration::ZERO)
}

#[tokio::test]
async fn reasoning_partial_values_a_restart_and_the_value_come_in_order() {
    let router = FakeRouter::replying([
        slowly(r#"{"n":"ab"#).then_close(),
        slowly(r#"{"n":"é名🧾"}"#).reasoning("Hm, so."),
    ]);
    assert_eq!(
        events(&router).await,
        [
            "-",
            "ab",
            "Retry(Connection)",
            "(Hm, )",
            "(so.)",
            "-",
            "é名",
            "é名🧾",
            "é名🧾 after 2"
        ]
    );
}

#[tokio::test]
async fn a_draft_is_taken_back_by_a_restart_and_an_error_ends_the_stream() {
    let router = FakeRouter::replying([
        Reply::text(r#"{"n":"abc"}</think>   {"n":"b"}"#).paced(11, Duration::ZERO),
        Reply::refusal("No."),
    ]);
    assert_eq!(
        events(&router).await,
        ["abc", "Draft", "-", "b", "b after 1"]
    );
    assert_eq!(events(&router).await, ["Refusal"]);
}

#[tokio::test]
async fn dropping_a_stream_closes_the_connection() {
    let router = FakeRouter::replying([Reply::text(r#"{"value":[1,2"#).then_hang()]);
    let request = || router.client().extract::<Vec<u8>>(NOTE);
    let (mut events, mut items, mut snapshots) = (
        request().stream(),
        request().items(),
        request().snapshots(Duration::ZERO),
    );
    assert!(
        events.next().await.is_some()
            && items.next().await.is_some()
            && snapshots.next().await.is_some()
    );
    assert_eq!(router.open_replies(), 3);
    drop((events, items, snapshots));
    eventually(|| router.open_replies() == 0).await;
}

#[tokio::test]
async fn cancelling_next_loses_nothing() {
    let router = FakeRouter::replying([
        Reply::rate_limited(),
        good().paced(4, Duration::from_millis(5)),
    ]);
    let mut stream = router.client().extract::<Shipment>(NOTE).stream();
    let value = loop {
        if let Ok(Some(Ok(Event::Done(done)))) =
            tokio::time::timeout(Duration::ZERO, stream.next()).await
        {
            break done.value;
        }
    };
    assert_eq!((value, router.request_count()), (shipment(), 2));
}

#[tokio::test]
async fn a_slow_reader_is_no_stall() {
    let router = FakeRouter::replying([good().paced(40, Duration::from_millis(5))]);
    let mut stream = router
        .client()
        .extract::<Shipment>(NOTE)
        .stall_timeout(PATIENCE)
        .stream();
    stream.next().await;
    tokio::time::sleep(PATIENCE + Duration::from_millis(50)).await;
    while stream.next().await.is_some() {}
    assert_eq!(router.request_count(), 1);
}

#[tokio::test]
async fn snapshots_serialise_and_keep_to_their_interval() {
    let router = FakeRouter::replying([slowly(WRONG), good().paced(1, Duration::from_millis(2))]);
    let (interval, started) = (Duration::from_millis(40), Instant::now());
    let snapshots: Vec<_> = router
        .client()
        .extract::<Shipment>(NOTE)
        .snapshots(interval)
        .try_collect()
        .await
        .unwrap();
    let sent: Vec<Value> = snapshots
        .iter()
        .map(|snapshot| serde_json::to_value(snapshot).unwrap())
        .collect();

    let partials = sent
        .iter()
        .filter(|snapshot| snapshot["type"] == "partial")
        .count();
    assert!(
        partials >= 2 && interval * (partials as u32 - 1) <= started.elapsed(),
        "{partials}"
    );
    assert!(sent.contains(&json!({"type": "restart"})));
    assert_eq!(
        sent.last(),
        Some(&json!({"type": "done", "value": serde_json::from_str::<Value>(GOOD).unwrap()}))
    );
    assert!(snapshots.iter().any(|snapshot| matches!(
        snapshot,
        Snapshot::Restart {
            reason: Restart::Retry(ErrorKind::WrongValues)
        }
    )));
    assert!(matches!(snapshots.last(), Some(Snapshot::Done { value, .. }) if *value == shipment()));
}

#[tokio::test]
async fn the_last_text_before_a_pause_still_gets_a_snapshot() {
    let router = FakeRouter::replying([slowly(r#"{"n":"abcdefghij"#).then_hang()]);
    let snapshots = router
        .client()
        .extract::<One<String>>(NOTE)
        .snapshots(Duration::from_millis(20));
    let mut texts = snapshots
        .map(|snapshot| serde_json::to_string(&snapshot.unwrap()).unwrap())
        .take_while(|text| std::future::ready(text.contains("partial")));
    while !texts.next().await.unwrap().contains("abcdefghij") {}
    assert_eq!(router.request_count(), 1);
}

async fn items(replies: &[&str]) -> Vec<Result<u8, ErrorKind>> {
    let router = FakeRouter::replying(
        replies
            .iter()
            .map(|list| slowly(&format!(r#"{{"n":{list}}}"#))),
    );
    let stream = router
        .client()
        .extract::<One<Vec<u8>>>(NOTE)
        .items_of(|one| one.fields().n);
    stream.map_err(|error| error.kind()).collect().await
}

#[tokio::test]
async fn items_come_once_each_and_a_retry_must_repeat_those_delivered() {
    assert_eq!(items(&["[]"]).await, []);
    assert_eq!(
        items(&["[1,2,-3,4]", "[1, 2.0, 3, 4]"]).await,
        [Ok(1), Ok(2), Ok(3), Ok(4)]
    );
    assert_eq!(
        items(&["[1,2,-3]", "[1,9,3]"]).await,
        [Ok(1), Ok(2), Err(ErrorKind::ItemsChanged)]
    );
    assert_eq!(
        items(&["[1,2,", "[1]"]).await,
        [Ok(1), Ok(2), Err(ErrorKind::ItemsChanged)]
    );
    assert_eq!(
        items(&["[1,-2,3]"]).await,
        [Ok(1), Err(ErrorKind::WrongValues)]
    );
}
