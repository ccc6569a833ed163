//! Equal requests at the same time, and jobs that are killed.

use std::process::{Command, Stdio};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join_all;
use serde_json::json;
use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly::{Cited, Client, Objection, Store};
use strictly_tests::Shipment;

use super::stored;
use crate::support::{NOTE, eventually, good, shipment};

#[tokio::test]
async fn equal_requests_in_flight_are_sent_once_even_if_nothing_can_be_written() {
    for is_writable in [true, false] {
        let (router, folder, client) = stored([good().delay(Duration::from_millis(50))]);
        let requests: Vec<_> = (0..20)
            .map(|_| {
                client
                    .extract::<Shipment>(NOTE)
                    .store(Store::open(&folder).unwrap())
            })
            .collect();
        if !is_writable {
            std::fs::remove_dir(&folder).unwrap();
        }
        let results = join_all(requests.into_iter().map(|request| request.with_report())).await;
        assert_eq!(
            results
                .iter()
                .filter(|done| done.as_ref().unwrap().report.is_stored())
                .count(),
            19
        );
        assert_eq!(router.request_count(), 1);
    }
}

#[tokio::test]
async fn a_call_does_not_wait_for_another_accounts_equal_request() {
    let (router, _folder, client) = stored([Reply::hang()]);
    let first = tokio::spawn(client.extract::<Shipment>(NOTE).into_future());
    eventually(|| router.request_count() == 1).await;
    let second = client.extract::<Shipment>(NOTE).api_key("another-key");
    // The fake refuses that key, which shows that the request was sent.
    let soon = tokio::time::timeout(Duration::from_secs(20), second.into_future());
    let error = soon.await.unwrap().unwrap_err();
    assert_eq!(error.kind(), strictly::ErrorKind::BadKey);
    assert!(!first.is_finished());
}

#[tokio::test]
async fn a_request_that_fails_or_is_dropped_lets_the_next_one_go() {
    let (router, _folder, client) = stored([good().truncated(), Reply::hang(), good()]);
    let [first, second, third] =
        [(); 3].map(|()| tokio::spawn(client.extract::<Shipment>(NOTE).into_future()));
    assert!(first.await.unwrap().is_err());
    eventually(|| router.request_count() == 2).await;
    second.abort();
    assert_eq!(third.await.unwrap().unwrap(), shipment());
}

#[tokio::test]
async fn a_stream_that_nobody_reads_does_not_hold_up_an_equal_request() {
    let (_router, _folder, client) = stored([good().paced(5, Duration::ZERO)]);
    let mut neglected = client.extract::<Shipment>(NOTE).stream();
    neglected.next().await.unwrap().unwrap();
    assert_eq!(
        client
            .extract::<Shipment>(NOTE)
            .deadline(Duration::from_secs(3_600))
            .await
            .unwrap(),
        shipment()
    );
}

#[tokio::test]
async fn a_validator_may_make_the_request_that_it_checks() {
    let (_router, _folder, client) = stored([good()]);
    let inner = || async {
        client
            .extract::<Shipment>(NOTE)
            .await
            .map(drop)
            .map_err(|_| Objection::give_up("it failed"))
    };
    let outer = client
        .extract::<Shipment>(NOTE)
        .deadline(Duration::from_secs(60))
        .validate(|_| inner());
    assert_eq!(outer.await.unwrap(), shipment());
}

#[tokio::test]
async fn a_slow_request_is_waited_for() {
    let (router, _folder, client) = stored([good().delay(Duration::from_secs(7))]);
    let results = join_all([(); 2].map(|()| client.extract::<Shipment>(NOTE).into_future())).await;
    assert_eq!(
        (results.iter().flatten().count(), router.request_count()),
        (2, 1)
    );
}

#[tokio::test]
async fn a_document_whose_pieces_were_halved_is_never_paid_for_again() {
    let model = FakeEndpoint::answering("Short", |request| {
        let piece = request.last_message();
        let rows = piece
            .split_whitespace()
            .filter(|word| word.starts_with("ID"));
        let reply = Reply::json(
            json!({"value": rows.map(|id| json!({"quote": id, "value": true})).collect::<Vec<_>>()}),
        );
        if piece.len() > 300 {
            reply.truncated()
        } else {
            reply.delay(Duration::from_millis(piece.len() as u64 % 20))
        }
    });
    let (router, folder) = (FakeRouter::start([model]), tempfile::tempdir().unwrap());
    let text: String = (0..150)
        .map(|number| format!("Item ID{number:04} is here.\n"))
        .collect();
    let read = |store| {
        router
            .client()
            .extract_all::<Cited<bool>>(&text)
            .piece_size(800)
            .overlap(20)
            .store(store)
    };
    let store = Store::open(&folder).unwrap();
    let (rows, sent) = (read(store.clone()).await.unwrap(), router.request_count());
    for store in [store.clone(), store.replay_only()] {
        assert_eq!(
            (
                &read(store).await.unwrap(),
                rows.len(),
                router.request_count()
            ),
            (&rows, 150, sent)
        );
    }
}

#[test]
fn a_store_that_only_the_fallback_has_is_refused() {
    let (router, folder, stored) = stored([good()]);
    let builder = || router.builder().fallback_client(stored.clone());
    assert!(builder().build().unwrap_err().to_string().contains("store"));
    assert!(
        builder()
            .store(Store::open(&folder).unwrap())
            .build()
            .is_ok()
    );
}

#[tokio::test]
async fn a_change_to_a_fallbacks_own_prompt_or_examples_asks_again() {
    let (router, _folder, client) = stored([good()]);
    let fallbacks = [
        router.builder(),
        router.builder().system("Be brief."),
        router.builder().system("Be exact."),
        router.builder().example("One note.", shipment()),
        router.builder().example("Another note.", shipment()),
    ];
    for (earlier, fallback) in fallbacks.into_iter().enumerate() {
        let fallback = fallback.build().unwrap();
        for _ in 0..2 {
            let request = client.extract::<Shipment>(NOTE);
            request.fallback_client(fallback.clone()).await.unwrap();
            assert_eq!(router.request_count(), earlier + 1);
        }
    }
}

const INPUTS: usize = 10_000;
const CONCURRENCY: usize = 16;

/// The test runs itself as the job, with the server and the folder in a variable.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes a minute in a debug build"]
async fn a_job_that_is_killed_pays_again_only_for_what_was_in_flight() {
    if let Some((url, folder)) = std::env::var("KILLED_JOB")
        .unwrap_or_default()
        .split_once(' ')
    {
        let client = Client::builder("fake/model")
            .openai_compatible(url)
            .store(Store::open(folder).unwrap());
        let job = client
            .build()
            .unwrap()
            .extract_many::<usize>((0..INPUTS).map(|number| number.to_string()));
        let results = job
            .concurrency(CONCURRENCY)
            .run()
            .map(|(key, result)| assert_eq!(key, result.unwrap().value.to_string()));
        return assert_eq!(results.count().await, INPUTS);
    }
    let echo = FakeEndpoint::answering("Echo", |request| {
        Reply::text(format!(r#"{{"value":{}}}"#, request.last_message()))
    });
    let (router, folder) = (FakeRouter::start([echo]), tempfile::tempdir().unwrap());
    let start = || {
        let mut job = Command::new(std::env::current_exe().unwrap());
        job.args(["--ignored", "a_job_that_is_killed"])
            .stdout(Stdio::null());
        job.env(
            "KILLED_JOB",
            format!("{} {}", router.url(), folder.path().display()),
        )
        .spawn()
        .unwrap()
    };
    let mut random = fastrand::Rng::with_seed(15);
    let mut kills: Vec<_> = (0..5).map(|_| random.usize(..INPUTS * 9 / 10)).collect();
    kills.sort_unstable();
    for &requests in &kills {
        let mut job = start();
        while router.request_count() < requests {
            assert!(job.try_wait().unwrap().is_none(), "the job ended early");
            std::thread::sleep(Duration::from_millis(1));
        }
        job.kill().unwrap();
        job.wait().unwrap();
    }
    assert!(start().wait().unwrap().success());
    let sent = router.request_count();
    println!(
        "{INPUTS} inputs took {sent} requests, with {} kills",
        kills.len()
    );
    assert!((INPUTS..=INPUTS + kills.len() * CONCURRENCY).contains(&sent));
    assert!(start().wait().unwrap().success());
    assert_eq!(router.request_count(), sent);
}
