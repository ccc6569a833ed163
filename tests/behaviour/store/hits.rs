//! What is a hit, and what a hit gives.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use strictly::testing::{FakeRouter, Reply};
use strictly::{Attachment, Client, ErrorKind, Event, Input, Mode, Objection, Routing, Store};
use strictly_tests::Shipment;

use super::{files, stored};
use crate::support::{GOOD, NOTE, WRONG, good, shipment};

#[tokio::test]
async fn a_hit_sends_nothing_costs_nothing_and_says_so() {
    for mode in [Mode::JsonSchema, Mode::Tool] {
        let (router, _folder, client) =
            stored([Reply::text(WRONG), good()].map(|reply| reply.cost(Some(0.25))));
        let request = || client.extract::<Shipment>(NOTE).mode(mode);
        let fresh = request().with_report().await.unwrap();
        let hit = request()
            .on_attempt(|_| panic!("nothing was sent"))
            .with_report()
            .await
            .unwrap();
        assert_eq!(
            (
                hit.value,
                router.request_count(),
                router.lookups().len() <= 1
            ),
            (shipment(), 2, true)
        );
        assert_eq!(
            (
                fresh.report.is_stored(),
                hit.report.is_stored(),
                hit.report.cost()
            ),
            (false, true, Some(0.0))
        );
        let original = hit.report.attempts[0].stored.unwrap();
        assert_eq!(
            (original.cost, original.usage, hit.report.provider()),
            (Some(0.5), fresh.report.usage(), fresh.report.provider())
        );
    }
}

#[tokio::test]
async fn all_that_the_user_asked_is_in_the_key_and_nothing_else() {
    let (router, _folder, client) = stored([good()]);
    let request = || client.extract::<Shipment>(NOTE);
    let with_file =
        |bytes: &[u8]| client.extract::<Shipment>(Input::from(NOTE).and(Attachment::bytes(bytes)));
    let others = [
        request(),
        client.extract(format!("{NOTE}.")),
        request().model("other/model"),
        request().fallback_models(["other/model"]),
        request().system("Be brief."),
        request().user_message("Hello."),
        request().temperature(0.5),
        request().max_tokens(500),
        request().mode(Mode::Prompt),
        request().allow_invention(true),
        request().routing(Routing::new().ignore(["nobody"])),
        request().extra_field("user", "ann"),
        request().extra_field("user", "bob"),
        with_file(b"%PDF-1"),
        with_file(b"%PDF-2"),
    ];
    for (index, other) in others.into_iter().enumerate() {
        assert!(
            !other.with_report().await.unwrap().report.is_stored(),
            "{index}"
        );
    }
    let sent = router.request_count();
    let same = request()
        .api_key("another-key")
        .header("x-trace", "1")
        .max_attempts(9)
        .stream_on_wire(false);
    assert_eq!(
        (same.await.unwrap(), router.request_count()),
        (shipment(), sent)
    );
    assert!(client.extract::<Vec<u8>>(NOTE).await.is_err());
}

#[tokio::test]
async fn failures_are_never_stored_and_a_smoke_test_uses_no_store() {
    let (router, folder, client) = stored([good().truncated(), good()]);
    assert!(client.extract::<Shipment>(NOTE).await.is_err());
    let refused = client
        .extract::<Shipment>(NOTE)
        .validate(|_| async { Err(Objection::give_up("no")) });
    assert!(refused.await.is_err());
    client
        .smoke_test::<Shipment>(NOTE)
        .requests(3)
        .await
        .unwrap();
    assert_eq!((files(&folder).len(), router.request_count()), (0, 5));
}

#[tokio::test]
async fn a_stored_reply_is_validated_again_and_replaced_if_it_fails() {
    let (router, _folder, client) = stored([good(), Reply::text(GOOD.replace('3', "4"))]);
    client.extract::<Shipment>(NOTE).await.unwrap();
    let stricter = || {
        client
            .extract::<Shipment>(NOTE)
            .validate(|shipment| async move {
                if shipment.eta_days == Some(4) {
                    Ok(())
                } else {
                    Err(Objection::ask_again("too soon"))
                }
            })
    };
    let fresh = stricter().with_report().await.unwrap();
    assert!(
        fresh.value.eta_days == Some(4)
            && fresh.report.store_problems[0].contains("no longer valid")
    );
    assert_eq!(
        (stricter().await.unwrap().eta_days, router.request_count()),
        (Some(4), 2)
    );
}

#[tokio::test]
async fn hits_stream_like_fresh_replies_and_serve_bulk_runs() {
    let (router, _folder, client) = stored([Reply::text(
        r#"{"value": ["Oslo, in Norway", "Lima, in Perú", "Quito"]}"#,
    )]);
    let request = || client.extract::<Vec<String>>(NOTE);
    let cities: Vec<_> = request().items().try_collect().await.unwrap();

    let (mut stream, mut lengths) = (request().stream(), Vec::new());
    while let Some(event) = stream.next().await {
        match event.unwrap() {
            Event::Partial(cities) => lengths.push(cities.items().len()),
            Event::Done(done) => assert!(done.value == cities && done.report.is_stored()),
            other => panic!("{other:?}"),
        }
    }
    assert!(lengths.len() > 2 && lengths[0] < 3, "{lengths:?}");
    assert_eq!(
        request().items().try_collect::<Vec<_>>().await.unwrap(),
        cities
    );
    assert!(request().snapshots(Duration::ZERO).count().await > 2);

    let mut run = client
        .extract_many::<Vec<String>>([NOTE; 50])
        .spend_cap(0.0)
        .run();
    assert_eq!(
        (&mut run)
            .filter(|(_, result)| std::future::ready(result.is_ok()))
            .count()
            .await,
        50
    );
    assert_eq!((run.totals().stopped, router.request_count()), (None, 1));
}

#[tokio::test]
async fn refreshing_asks_again_and_keeps_the_old_entry_if_that_fails() {
    let (_router, folder, client) =
        stored([r#"{"value":1}"#, r#"{"value":2}"#, "No."].map(Reply::text));
    let refreshed = || {
        client
            .extract::<u8>(NOTE)
            .store(Store::open(&folder).unwrap().refresh())
    };
    assert_eq!(
        (
            client.extract::<u8>(NOTE).await.unwrap(),
            refreshed().await.unwrap()
        ),
        (1, 2)
    );
    assert!(refreshed().await.is_err());
    assert_eq!(client.extract::<u8>(NOTE).await.unwrap(), 2);
}

#[tokio::test]
async fn replaying_needs_no_key_and_a_miss_says_what_differs() {
    let (router, folder) = (FakeRouter::replying([good()]), tempfile::tempdir().unwrap());
    let store = Store::open(&folder).unwrap().any_address();
    let recorder = router.builder().store(store.clone()).build().unwrap();
    for note in [NOTE, "Another note altogether."] {
        recorder.extract::<Shipment>(note).await.unwrap();
    }
    let client = Client::builder("fake/model")
        .key_for_each_request()
        .store(store.replay_only())
        .build()
        .unwrap();
    assert_eq!(client.extract::<Shipment>(NOTE).await.unwrap(), shipment());

    let error = client
        .extract::<Shipment>(NOTE.replace("3 days", "9 days"))
        .temperature(1.0)
        .await
        .unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), ErrorKind::NotStored);
    assert!(
        message.contains(
            "`messages[0].parts[0].text` from character 25, `servers[0].parameters.temperature`."
        ),
        "{message}"
    );
    assert!(!message.contains("1Z999"));
}
