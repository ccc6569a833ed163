//! Bulk runs.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use futures_util::{FutureExt, StreamExt, stream};
use serde_json::json;
use strictly::testing::{ErrorPlace, FakeEndpoint, FakeRouter, Reply};
use strictly::{BulkRun, ErrorKind, Objection};

use crate::support::{PATIENCE, eventually};

/// Answers each input, a number, with that number, as `script` changes it.
fn echoing(script: impl FnMut(u32, Reply) -> Reply + Send + 'static) -> FakeRouter {
    FakeRouter::start([echo("Echo", script)])
}

fn echo(name: &str, mut script: impl FnMut(u32, Reply) -> Reply + Send + 'static) -> FakeEndpoint {
    FakeEndpoint::answering(name, move |request| {
        let number = request.body["messages"][1]["content"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
        script(number, Reply::json(json!({"value": number})))
    })
}

fn numbers() -> impl Iterator<Item = String> + Send {
    (0u32..).map(|number| number.to_string())
}

async fn drain(run: &mut BulkRun<'_, u32>) -> Vec<Result<u32, ErrorKind>> {
    let results = run.map(|(key, result)| {
        result
            .map(|extracted| extracted.value)
            .inspect(|value| assert_eq!(value.to_string(), key))
    });
    results
        .map(|result| result.map_err(|error| error.kind()))
        .collect()
        .await
}

fn values(results: &[Result<u32, ErrorKind>]) -> usize {
    results.iter().flatten().count()
}

#[tokio::test]
async fn each_input_gets_one_result_and_a_failure_stops_nothing() {
    let script = |number, reply: Reply| match number {
        0 => reply.delay(PATIENCE),
        3 => Reply::refusal("No."),
        _ => reply,
    };
    let expected: Vec<_> = (0..50)
        .map(|number| {
            if number == 3 {
                Err(ErrorKind::Refusal)
            } else {
                Ok(number)
            }
        })
        .collect();
    let router = echoing(script);
    let mut run = router
        .client()
        .extract_many::<u32>(numbers().take(50))
        .in_order()
        .run();
    assert_eq!(drain(&mut run).await, expected);
    let totals = run.totals();
    assert_eq!(
        (
            totals.succeeded,
            totals.failed,
            totals.attempts,
            totals.in_flight,
            totals.stopped
        ),
        (49, 1, 50, 0, None)
    );
    assert!((totals.known_cost - 0.005).abs() < 1e-9);

    let keyed = stream::iter((0..50).map(|number| (number, number.to_string())));
    let mut as_finished = drain(&mut router.client().extract_many_from::<u32>(keyed).run()).await;
    assert_ne!(as_finished[0], Ok(0));
    as_finished.sort_by_key(|result| result.unwrap_or(3));
    assert_eq!(as_finished, expected);
}

#[tokio::test]
async fn inputs_are_taken_lazily_and_dropping_the_run_cancels_it() {
    let router = echoing(|number, reply| if number == 0 { Reply::hang() } else { reply });
    let taken = Arc::new(AtomicUsize::new(0));
    let inputs = numbers().inspect(|_| _ = taken.fetch_add(1, SeqCst));
    let mut run = router
        .client()
        .extract_many::<u32>(inputs)
        .concurrency(3)
        .in_order()
        .run();
    tokio::select! {
        _ = run.next() => panic!("the first input never ends"),
        () = eventually(|| router.request_count() == 12 && router.open_replies() == 1) => {}
    }
    drop(run);
    eventually(|| router.open_replies() == 0).await;
    assert_eq!(taken.load(SeqCst), 12);
}

#[tokio::test]
async fn concurrency_is_bounded() {
    let router = echoing(|_, _| Reply::hang());
    let mut run = router
        .client()
        .extract_many::<u32>(numbers())
        .concurrency(5)
        .run();
    tokio::select! {
        _ = run.next() => panic!("nothing ends"),
        () = async {
            eventually(|| router.open_replies() == 5).await;
            tokio::time::sleep(Duration::from_millis(50)).await;
        } => assert_eq!(router.request_count(), 5),
    }
}

#[tokio::test]
async fn a_bad_key_or_an_empty_account_stops_the_run_and_what_was_paid_for_is_delivered() {
    for (status, kind) in [(401, ErrorKind::BadKey), (402, ErrorKind::NoCredit)] {
        let router = echoing(move |number, reply| {
            if number < 3 {
                reply.delay(PATIENCE)
            } else {
                Reply::error(status, "No.", json!(null))
            }
        });
        let mut run = router
            .client()
            .extract_many::<u32>(numbers())
            .concurrency(4)
            .in_order()
            .run();
        assert_eq!(drain(&mut run).await, [Ok(0), Ok(1), Ok(2), Err(kind)]);
        assert_eq!(
            (run.totals().stopped, router.request_count()),
            (Some(kind), 4)
        );
    }
}

#[tokio::test]
async fn a_429_slows_the_whole_run_which_then_recovers() {
    let (pause, mut limited_at, early) = (2 * PATIENCE, None, Arc::new(AtomicUsize::new(0)));
    let during_pause = early.clone();
    let router = echoing(move |_, reply| match limited_at {
        None => {
            limited_at = Some(Instant::now());
            Reply::rate_limited().retry_after(pause)
        }
        Some(at) => {
            during_pause.fetch_add(usize::from(at.elapsed() < pause), SeqCst);
            // The run must have heard of the limit before these replies make room for more calls.
            reply.delay(if at.elapsed() < pause {
                PATIENCE
            } else {
                Duration::ZERO
            })
        }
    });
    let mut run = router
        .client()
        .extract_many::<u32>(numbers().take(40))
        .run();
    assert_eq!(values(&drain(&mut run).await), 40);
    assert!(
        early.load(SeqCst) < 8,
        "only those already sent may arrive during the pause"
    );
    assert_eq!(run.totals().concurrency, 8);
}

#[tokio::test]
async fn the_spend_cap_counts_failures_and_reserves_for_what_is_in_flight() {
    let router = echoing(|number, reply| {
        if number % 2 == 1 {
            Reply::refusal("No.")
        } else {
            reply
        }
        .cost(Some(0.1))
        .delay(Duration::from_millis(10))
    });
    let mut run = router
        .client()
        .extract_many::<u32>(numbers())
        .concurrency(32)
        .spend_cap(1.0)
        .run();
    let results = drain(&mut run).await;
    assert_eq!(
        (
            router.request_count(),
            values(&results),
            run.totals().stopped
        ),
        (10, 5, Some(ErrorKind::SpendCap))
    );
    assert!(results.contains(&Err(ErrorKind::SpendCap)));
}

#[tokio::test]
async fn an_unknown_cost_is_not_free() {
    let router = echoing(|number, reply| reply.cost((number == 0).then_some(0.1)));
    assert_eq!(
        values(
            &drain(
                &mut router
                    .client()
                    .extract_many::<u32>(numbers())
                    .spend_cap(0.55)
                    .run()
            )
            .await
        ),
        5
    );

    let router = echoing(|_, reply| reply.cost(None));
    let capped = || {
        router
            .client()
            .extract_many::<u32>(numbers())
            .spend_cap(1.0)
    };
    assert_eq!(values(&drain(&mut capped().run()).await), 1);
    assert_eq!(
        values(&drain(&mut capped().assumed_cost(0.25).run()).await),
        4
    );
    assert_eq!(
        drain(&mut capped().spend_cap(f64::NAN).run()).await[0],
        Err(ErrorKind::InvalidOptions)
    );
}

#[tokio::test]
async fn options_and_validators_apply_to_each_input() {
    let router = echoing(|_, reply| reply);
    let is_small = |value: u32, input: strictly::Input| async move {
        if value < 1 {
            Ok(())
        } else {
            Err(Objection::give_up(input.text()))
        }
    };
    let mut run = router
        .client()
        .extract_many::<u32>(["0", "1"])
        .seed(3)
        .validate(is_small)
        .in_order()
        .run();
    assert_eq!(drain(&mut run).await, [Ok(0), Err(ErrorKind::GaveUp)]);
    assert!(
        router
            .requests()
            .iter()
            .all(|request| request.body["seed"] == 3)
    );
}

/// Gives `failure` until `time` after the first request.
fn down_for(time: Duration, failure: Reply) -> impl FnMut(u32, Reply) -> Reply + Send + 'static {
    let mut began = None;
    move |_, reply| {
        if began.get_or_insert_with(Instant::now).elapsed() < time {
            failure.clone()
        } else {
            reply
        }
    }
}

#[tokio::test]
async fn an_outage_or_a_limit_takes_neither_attempts_nor_deadline() {
    let failures = [
        Reply::error(503, "Down.", json!(null)),
        Reply::error(429, "Slow down.", json!(null)),
        Reply::provider_error(500, "Oops."),
        Reply::rate_limited(),
        Reply::empty().then_error(502, ErrorPlace::InChoice),
    ];
    let runs = failures
        .iter()
        .flat_map(|failure| [(failure, 1, true), (failure, 16, false)]);
    futures_util::future::join_all(runs.map(|(failure, concurrency, is_plain)| async move {
        let router = echoing(down_for(PATIENCE * 3, failure.clone()));
        let builder = if is_plain {
            router.builder().openai_compatible(router.url())
        } else {
            router.builder()
        };
        let client = builder
            .max_attempts(2)
            .deadline(PATIENCE * 2)
            .build()
            .unwrap();
        crate::support::let_the_others_set_up().await;
        let results = drain(
            &mut client
                .extract_many::<u32>(numbers().take(20))
                .concurrency(concurrency)
                .run(),
        )
        .await;
        assert_eq!(values(&results), 20, "{failure:?} gave {results:?}");
        assert!(
            router.request_count() < 80,
            "{failure:?} took {} requests",
            router.request_count()
        );
    }))
    .await;
}

#[tokio::test]
async fn one_providers_wait_holds_up_nobody_and_a_daily_limit_stops_the_run() {
    let day = Duration::from_secs(86_400);
    let limited = || FakeEndpoint::new("Limited", Reply::rate_limited().retry_after(day));
    let router = FakeRouter::start([limited(), echo("Echo", |_, reply| reply).weight(0)]);
    assert_eq!(
        values(
            &drain(
                &mut router
                    .client()
                    .extract_many::<u32>(numbers().take(50))
                    .run()
            )
            .await
        ),
        50
    );

    let router = FakeRouter::start([limited()]);
    let mut run = router.client().extract_many::<u32>(numbers()).run();
    while let Some((_, result)) = run.next().await {
        assert_eq!(result.unwrap_err().retry_after(), Some(day));
    }
    assert_eq!(run.totals().stopped, Some(ErrorKind::RateLimited));
}

#[tokio::test]
async fn an_input_that_always_fails_gets_its_own_error() {
    for (count, bad) in [(1, 0), (20, 0), (20, 19)] {
        let router = echoing(move |number, reply| {
            if number == bad {
                Reply::provider_error(500, "Oops.")
            } else {
                reply
            }
        });
        let mut run = router
            .client()
            .extract_many::<u32>(numbers().take(count))
            .concurrency(1)
            .in_order()
            .run();
        let results = drain(&mut run).await;
        assert_eq!(
            (values(&results), results[bad as usize]),
            (count - 1, Err(ErrorKind::Unavailable))
        );
        assert_eq!(run.totals().stopped, None);
    }
}

#[tokio::test]
async fn a_fallback_model_is_reached() {
    for failure in [Reply::rate_limited(), Reply::provider_error(503, "Down.")] {
        let first = FakeEndpoint::new("First", failure).model(FakeRouter::MODEL);
        let router = FakeRouter::start([first, echo("Second", |_, reply| reply).model("b/b")]);
        let mut run = router
            .client()
            .extract_many::<u32>(numbers().take(20))
            .fallback_models(["b/b"])
            .run();
        assert_eq!(values(&drain(&mut run).await), 20);
    }
}

#[tokio::test]
async fn the_spend_cap_holds_after_free_replies_and_unbilled_errors() {
    let unbilled = || {
        Reply::empty()
            .then_error(502, ErrorPlace::BesideChoice)
            .cost(None)
    };
    let priced = |cost| {
        Reply::json(json!({"value": 1}))
            .cost(cost)
            .delay(Duration::from_millis(5))
    };
    let cases = [
        (
            vec![priced(Some(0.0)), priced(Some(0.0)), priced(Some(1.0))],
            7,
        ),
        (vec![priced(Some(0.0)), priced(None)], 2),
        (vec![priced(Some(0.0)), priced(Some(1.0)), priced(None)], 6),
        ([vec![unbilled(); 6], vec![priced(Some(1.0))]].concat(), 5),
    ];
    for (replies, expected) in cases {
        let router = FakeRouter::replying(replies);
        let mut run = router
            .client()
            .extract_many::<u32>(numbers().take(200))
            .concurrency(32)
            .spend_cap(5.0)
            .run();
        let count = run
            .by_ref()
            .filter(|(_, result)| std::future::ready(result.is_ok()))
            .count()
            .await;
        assert_eq!(
            (count, run.totals().stopped),
            (expected, Some(ErrorKind::SpendCap))
        );
    }
}

#[tokio::test]
async fn a_full_run_races_a_hung_provider_and_the_loser_counts_against_the_cap() {
    let router = FakeRouter::start([
        FakeEndpoint::new("Hung", Reply::text("{").then_hang()),
        echo("Echo", |_, reply| reply.cost(Some(1.0))).weight(0),
    ]);
    // A rival starts when half of the deadline is gone.
    let bulk = router
        .client()
        .extract_many::<u32>(numbers())
        .deadline(PATIENCE * 4);
    let mut run = bulk.concurrency(1).spend_cap(4.0).run();
    assert_eq!(
        drain(&mut run).await,
        [Ok(0), Ok(1), Ok(2), Err(ErrorKind::SpendCap)]
    );
    assert_eq!((router.request_count(), run.totals().in_flight), (4, 0));
}

#[tokio::test]
async fn a_validators_panic_reaches_the_caller_who_can_go_on() {
    let router = echoing(|_, reply| reply);
    let bulk = router
        .client()
        .extract_many::<u32>(numbers().take(9))
        .concurrency(1)
        .in_order();
    let mut run = bulk
        .validate(|value, _| async move {
            if value == 1 {
                panic!("not one")
            } else {
                Ok(())
            }
        })
        .run();
    assert_eq!(run.next().await.unwrap().0, "0");
    let panic = AssertUnwindSafe(run.next())
        .catch_unwind()
        .await
        .unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"not one"));
    assert_eq!(drain(&mut run).await, (2..9).map(Ok).collect::<Vec<_>>());
    assert_eq!((run.totals().failed, run.totals().in_flight), (1, 0));
}

#[tokio::test]
async fn an_outage_of_every_provider_loses_no_input() {
    let runs = [2, 3, 6].map(|providers| async move {
        let down = || down_for(PATIENCE * 2, Reply::provider_error(503, "Down."));
        let router =
            FakeRouter::start((0..providers).map(|number| echo(&format!("P{number}"), down())));
        let results =
            drain(&mut router.client().extract_many::<u32>(numbers().take(5)).run()).await;
        assert_eq!(
            values(&results),
            5,
            "{providers} providers gave {results:?}"
        );
    });
    futures_util::future::join_all(runs).await;
}

#[tokio::test]
async fn a_server_that_only_hangs_is_an_outage() {
    let runs = [(1, true), (8, true), (8, false)].map(|(concurrency, has_timeout)| async move {
        let router = echoing(down_for(PATIENCE * 5, Reply::hang()));
        let bulk = router.client().extract_many::<u32>(numbers().take(20));
        crate::support::let_the_others_set_up().await;
        let bulk = match has_timeout {
            true => bulk.first_token_timeout(PATIENCE).max_attempts(2),
            false => bulk.deadline(PATIENCE * 2),
        };
        let run = bulk.backoff(PATIENCE / 20).concurrency(concurrency).run();
        let reports: Vec<_> = run
            .map(|(_, result)| result.unwrap().report)
            .collect()
            .await;
        let attempts: usize = reports.iter().map(|report| report.attempts.len()).sum();
        assert_eq!((reports.len(), attempts), (20, router.request_count()));
    });
    futures_util::future::join_all(runs).await;
}

#[tokio::test]
async fn an_input_that_hangs_while_others_are_answered_fails_alone() {
    for concurrency in [1, 4] {
        let router = echoing(|number, reply| if number == 1 { Reply::hang() } else { reply });
        let bulk = router.client().extract_many::<u32>(numbers().take(9));
        let bulk = bulk.first_token_timeout(PATIENCE).max_attempts(1);
        let mut run = bulk.concurrency(concurrency).in_order().run();
        let results = drain(&mut run).await;
        assert_eq!((results[1], values(&results)), (Err(ErrorKind::Stalled), 8));
        assert!(router.request_count() <= 11 && run.totals().stopped.is_none());
    }
}

#[test]
fn inputs_whose_runtime_shuts_down_get_an_error() {
    let runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap()
    };
    let router = echoing(|_, _| Reply::hang());
    let mut run = router.client().extract_many::<u32>(numbers().take(3)).run();
    assert!(runtime().block_on(async { run.next().now_or_never().is_none() }));
    assert_eq!(
        runtime().block_on(drain(&mut run)),
        [Err(ErrorKind::Connection); 3]
    );
}
