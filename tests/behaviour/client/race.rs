//! The race on silence, over a real socket. Its rules are tested on a simulated clock, inside the crate.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly::{Client, ErrorKind, Event, Outcome, Routing};
use strictly_tests::Shipment;

use crate::support::{GOOD, NOTE, PATIENCE, bad_then_good, eventually, good, shipment};

/// A client that has made quick calls to `Moody`, which then gives `later`.
async fn warmed(later: Reply) -> (FakeRouter, Client) {
    let has_turned = Arc::new(AtomicBool::new(false));
    let turned = has_turned.clone();
    let moody = FakeEndpoint::answering("Moody", move |_| {
        if turned.load(Ordering::SeqCst) {
            later.clone()
        } else {
            good()
        }
    });
    let router = FakeRouter::start([FakeEndpoint::new("Good", good()).weight(0), moody]);
    let client = router.client();
    for _ in 0..20 {
        client.extract::<Shipment>(NOTE).await.unwrap();
    }
    has_turned.store(true, Ordering::SeqCst);
    (router, client)
}

#[tokio::test]
async fn a_hang_starts_a_rival_and_the_loser_is_closed_and_reported() {
    let (router, client) = warmed(Reply::hang()).await;
    let extracted = client
        .extract::<Shipment>(NOTE)
        .with_report()
        .await
        .unwrap();
    let outcomes: Vec<_> = extracted
        .report
        .attempts
        .iter()
        .map(|attempt| attempt.outcome)
        .collect();
    assert_eq!(
        outcomes,
        [Outcome::Failed(ErrorKind::Cancelled), Outcome::Accepted]
    );
    assert_eq!(
        (
            extracted.value,
            extracted.report.provider(),
            extracted.report.cost()
        ),
        (shipment(), Some("Good"), None)
    );
    eventually(|| router.open_replies() == 0).await;
}

#[tokio::test]
async fn a_stream_shows_the_rival_with_no_restart_if_nothing_was_shown() {
    let (_router, client) = warmed(Reply::hang()).await;
    let (mut stream, mut partials) = (client.extract::<Shipment>(NOTE).stream(), 0);
    while let Some(event) = stream.next().await {
        match event.unwrap() {
            Event::Partial(_) => partials += 1,
            Event::Done(done) => assert_eq!(done.value, shipment()),
            other => panic!("{other:?}"),
        }
    }
    assert!(partials > 1);
}

#[tokio::test]
async fn items_that_a_stalled_attempt_delivered_are_not_given_again() {
    let stalling = FakeEndpoint::new("Bad", Reply::text(r#"{"value":[1,2,"#).then_hang());
    let router = FakeRouter::start([
        stalling,
        FakeEndpoint::new("Good", Reply::text(r#"{"value":[1,2,3]}"#)).weight(0),
    ]);
    // Half of the deadline starts a rival too.
    let items = router
        .client()
        .extract::<Vec<u8>>(NOTE)
        .deadline(PATIENCE * 4)
        .items();
    assert_eq!(items.try_collect::<Vec<_>>().await.unwrap(), [1, 2, 3]);
}

#[tokio::test]
async fn endless_output_gives_way_to_another_provider() {
    let endless = |start: &str| {
        Reply::text(format!("{start}{}", "and so on ".repeat(9_999)))
            .paced(40, Duration::from_millis(10))
    };
    let reasoning = Reply::empty()
        .reasoning("Hm, no. ".repeat(9_999))
        .paced(40, Duration::from_millis(10));
    let calls = [endless(""), endless(r#"{"carrier":""#), reasoning].map(|reply| async move {
        let router = bad_then_good(reply);
        router
            .client()
            .extract::<Shipment>(NOTE)
            .deadline(PATIENCE * 4)
            .await
            .unwrap()
    });
    assert_eq!(
        futures_util::future::join_all(calls).await,
        [shipment(), shipment(), shipment()]
    );
}

#[tokio::test]
async fn the_race_can_be_turned_off() {
    let router = bad_then_good(Reply::hang());
    let error = router
        .client()
        .extract::<Shipment>(NOTE)
        .race_on_silence(false)
        .deadline(PATIENCE)
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), router.request_count()),
        (ErrorKind::Deadline, 1)
    );
}

#[tokio::test]
async fn a_caller_that_is_busy_after_a_blank_piece_or_a_snapshot_causes_no_stall() {
    let router = FakeRouter::replying([
        Reply::text(GOOD.replace(',', ",      ")).paced(3, Duration::from_millis(2))
    ]);
    let request = || {
        router
            .client()
            .extract::<Shipment>(NOTE)
            .stall_timeout(PATIENCE)
    };
    let mut stream = request().stream();
    // The eleventh piece holds only spaces.
    for _ in 0..11 {
        stream.next().await;
    }
    let mut snapshots = request().snapshots(Duration::from_millis(5));
    assert!(snapshots.next().await.is_some() && snapshots.next().await.is_some());
    // This one is left in the middle of a wait.
    let mut cancelled = request().stream();
    cancelled.next().await;
    while tokio::time::timeout(Duration::ZERO, cancelled.next())
        .await
        .is_ok()
        && router.open_replies() > 0
    {}

    tokio::time::sleep(PATIENCE * 2).await;
    while stream.next().await.is_some()
        || cancelled.next().await.is_some()
        || snapshots.next().await.is_some()
    {}
    assert_eq!(router.request_count(), 3);
}

#[tokio::test]
async fn one_providers_long_wait_sends_the_call_to_another_at_once() {
    let hour = Duration::from_secs(3_600);
    for reply in [
        Reply::rate_limited().retry_after(hour),
        Reply::provider_error(503, "Busy.").retry_after(hour),
    ] {
        let router = bad_then_good(reply);
        let request = router.client().extract::<Shipment>(NOTE).backoff(hour);
        assert_eq!(
            (request.await.unwrap(), router.request_count()),
            (shipment(), 2)
        );
    }
}

#[tokio::test]
async fn pins_that_a_data_policy_rules_out_cost_no_attempts() {
    let nosy =
        (0..5).map(|number| FakeEndpoint::new(&format!("Nosy {number}"), good()).retaining_data());
    let private = [
        FakeEndpoint::new("Good", good()).weight(0),
        FakeEndpoint::new("Bad", Reply::hang()),
    ];
    let router = FakeRouter::start(nosy.chain(private));
    let request = router
        .client()
        .extract::<Shipment>(NOTE)
        .routing(Routing::new().zero_data_retention(true));
    request.first_token_timeout(PATIENCE).await.unwrap();
    assert_eq!(router.served_by(), ["Bad", "Good"]);
}
