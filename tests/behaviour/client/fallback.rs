//! Going from one client to another.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::StreamExt;
use serde_json::json;
use strictly::testing::{FakeRouter, Reply};
use strictly::{DecodeOptions, ErrorKind, Event, Restart, Routing};
use strictly_tests::Shipment;

use crate::support::{GOOD, NOTE, PATIENCE, WRONG, good, shipment};

#[tokio::test]
async fn the_fallback_gets_the_question_and_none_of_the_first_servers_secrets() {
    let (first, second) = (
        FakeRouter::replying([good()]),
        FakeRouter::replying([good()]),
    );
    // The fake refuses any key but its own.
    let fallback = second.builder().model("other/model").build().unwrap();
    let client = first
        .builder()
        .api_key("first-key")
        .header("x-secret", "1")
        .fallback_client(fallback)
        .build()
        .unwrap();
    let heard = Arc::new(AtomicUsize::new(0));
    let hear = heard.clone();
    let request = client
        .extract::<Shipment>(NOTE)
        .system("Be brief.")
        .temperature(0.0)
        .seed(7);
    let request = request.routing(Routing::new().zero_data_retention(true));
    let done = request
        .on_attempt(move |_| _ = hear.fetch_add(1, Ordering::SeqCst))
        .with_report()
        .await
        .unwrap();
    assert_eq!(
        (
            done.value,
            done.report.attempts.len(),
            heard.load(Ordering::SeqCst)
        ),
        (shipment(), 2, 2)
    );

    let sent = &second.requests()[0];
    assert_eq!(
        (
            &sent.body["model"],
            &sent.body["temperature"],
            &sent.body["seed"]
        ),
        (&json!("other/model"), &json!(0.0), &json!(null))
    );
    assert!(
        sent.body["provider"]["zdr"] == true
            && sent.body["messages"][0].to_string().contains("Be brief.")
    );
    let headers = format!("{:?}", sent.headers);
    assert!(!headers.contains("first-key") && !headers.contains("x-secret"));
}

#[tokio::test]
async fn a_chain_is_followed_and_its_error_has_every_attempt() {
    let routers = [Reply::text(WRONG), Reply::empty(), Reply::text("No.")]
        .map(|reply| FakeRouter::replying([reply]));
    let link = |index: usize| routers[index].builder().max_attempts(1);
    let middle = link(1)
        .fallback_client(link(2).build().unwrap())
        .build()
        .unwrap();
    let error = link(0)
        .fallback_client(middle)
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.report().attempts.len()),
        (ErrorKind::Garbled, 3)
    );
    assert!(
        error.to_string().contains("Before this fallback client"),
        "{error}"
    );
}

#[tokio::test]
async fn a_stream_restarts_and_a_hung_server_is_asked_only_once() {
    let (first, second) = (
        FakeRouter::replying([Reply::text(&GOOD[..25]).then_hang()]),
        FakeRouter::replying([good()]),
    );
    let client = first
        .builder()
        .openai_compatible(first.url())
        .stall_timeout(PATIENCE)
        .fallback_client(second.client());
    let (mut stream, mut restarts, mut value) = (
        client.build().unwrap().extract::<Shipment>(NOTE).stream(),
        Vec::new(),
        None,
    );
    while let Some(event) = stream.next().await {
        match event.unwrap() {
            Event::Restart(why) => restarts.push(why),
            Event::Done(done) => value = Some(done.value),
            _ => {}
        }
    }
    assert_eq!(
        (restarts, value, first.request_count()),
        (
            vec![Restart::Retry(ErrorKind::Stalled)],
            Some(shipment()),
            1
        )
    );
}

#[tokio::test]
async fn a_refusal_or_a_cut_off_is_not_taken_elsewhere() {
    for reply in [Reply::refusal("No."), good().truncated()] {
        let (first, second) = (
            FakeRouter::replying([reply]),
            FakeRouter::replying([good()]),
        );
        assert!(
            first
                .client()
                .extract::<Shipment>(NOTE)
                .fallback_client(second.client())
                .await
                .is_err()
        );
        assert_eq!(second.request_count(), 0);
    }
}

#[tokio::test]
async fn a_bulk_run_carries_on_through_an_outage_or_a_bad_key_of_the_first() {
    for status in [401, 503] {
        let (first, second) = (
            FakeRouter::replying([Reply::error(status, "No.", json!(null))]),
            FakeRouter::replying([good()]),
        );
        let run = first
            .client()
            .extract_many::<Shipment>([NOTE; 20])
            .fallback_client(second.client())
            .run();
        assert_eq!(
            run.filter(|(_, result)| std::future::ready(result.is_ok()))
                .count()
                .await,
            20
        );
    }
}

#[tokio::test]
async fn an_option_that_the_fallback_would_ignore_is_refused_unless_the_first_client_sets_it_too() {
    let router = FakeRouter::replying([good()]);
    let options: [fn(strictly::ClientBuilder) -> strictly::ClientBuilder; 4] = [
        |builder| builder.deadline(PATIENCE),
        |builder| builder.ask_again(false),
        |builder| builder.allow_invention(true),
        |builder| builder.decode_options(DecodeOptions::new().repairs(false)),
    ];
    for option in options {
        let fallback = option(router.builder()).build().unwrap();
        let first = router.builder().fallback_client(fallback);
        let error = first.clone().build().unwrap_err();
        assert!(error.to_string().contains("would not be used"), "{error}");
        option(first).build().unwrap();
    }

    let keyless = router.builder().key_for_each_request().build().unwrap();
    let request = router.client().extract::<Shipment>(NOTE);
    let error = request.fallback_client(keyless).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidOptions);
    assert_eq!(router.request_count(), 0);
}

#[tokio::test]
async fn a_tenant_without_a_working_account_is_not_served_on_the_fallbacks_key() {
    let cases = [
        (401, Err(ErrorKind::BadKey)),
        (402, Err(ErrorKind::NoCredit)),
        (503, Ok(shipment())),
    ];
    for (status, expected) in cases {
        let first = FakeRouter::replying([Reply::error(status, "No.", json!(null))]);
        let second = FakeRouter::replying([good()]);
        let builder = first.builder().key_for_each_request().max_attempts(1);
        let client = builder.fallback_client(second.client()).build().unwrap();
        let request = client.extract::<Shipment>(NOTE).api_key(FakeRouter::KEY);
        assert_eq!(request.await.map_err(|error| error.kind()), expected);
        assert_eq!(second.request_count(), usize::from(expected.is_ok()));
    }
}
