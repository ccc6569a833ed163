//! Bulk runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use serde_json::json;
use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly::{BulkRun, ErrorKind, Objection};

use crate::support::{PATIENCE, eventually};

/// Answers each input, a number, with that number, as `script` changes it.
fn echoing(mut script: impl FnMut(u32, Reply) -> Reply + Send + 'static) -> FakeRouter {
    FakeRouter::start([FakeEndpoint::answering("Echo", move |request| {
        let number = request.body["messages"][1]["content"].as_str().unwrap().parse().unwrap();
        script(number, Reply::json(json!({"value": number})))
    })])
}

fn numbers() -> impl Iterator<Item = String> + Send {
    (0u32..).map(|number| number.to_string())
}

async fn drain(run: &mut BulkRun<'_, u32>) -> Vec<Result<u32, ErrorKind>> {
    let results = run.map(|(key, result)| {
        result.map(|extracted| extracted.value).inspect(|value| assert_eq!(value.to_string(), key))
    });
    results.map(|result| result.map_err(|error| error.kind())).collect().await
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
    let expected: Vec<_> =
        (0..50).map(|number| if number == 3 { Err(ErrorKind::Refusal) } else { Ok(number) }).collect();
    let router = echoing(script);
    let mut run = router.client().extract_many::<u32>(numbers().take(50)).in_order().run();
    assert_eq!(drain(&mut run).await, expected);
    let totals = run.totals();
    assert_eq!(
        (totals.succeeded, totals.failed, totals.attempts, totals.in_flight, totals.stopped),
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
    let mut run = router.client().extract_many::<u32>(inputs).concurrency(3).in_order().run();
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
    let mut run = router.client().extract_many::<u32>(numbers()).concurrency(5).run();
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
        let router = echoing(
            move |number, reply| {
                if number < 3 { reply.delay(PATIENCE) } else { Reply::error(status, "No.", json!(null)) }
            },
        );
        let mut run = router.client().extract_many::<u32>(numbers()).concurrency(4).in_order().run();
        assert_eq!(drain(&mut run).await, [Ok(0), Ok(1), Ok(2), Err(kind)]);
        assert_eq!((run.totals().stopped, router.request_count()), (Some(kind), 4));
    }
}

#[tokio::test]
async fn a_429_slows_the_whole_run_which_then_recovers() {
    let (pause, mut limited_at, early) = (Duration::from_millis(300), None, Arc::new(AtomicUsize::new(0)));
    let during_pause = early.clone();
    let router = echoing(move |_, reply| match limited_at {
        None => {
            limited_at = Some(Instant::now());
            Reply::rate_limited().retry_after(pause)
        }
        Some(at) => {
            during_pause.fetch_add(usize::from(at.elapsed() < pause), SeqCst);
            reply.delay(Duration::from_millis(50))
        }
    });
    let mut run = router.client().extract_many::<u32>(numbers().take(40)).run();
    assert_eq!(values(&drain(&mut run).await), 40);
    assert!(early.load(SeqCst) < 8, "only those already sent may arrive during the pause");
    assert_eq!(run.totals().concurrency, 8);
}

#[tokio::test]
async fn the_spend_cap_counts_failures_and_reserves_for_what_is_in_flight() {
    let router = echoing(|number, reply| {
        if number % 2 == 1 { Reply::refusal("No.") } else { reply }.cost(Some(0.1)).delay(Duration::from_millis(10))
    });
    let mut run = router.client().extract_many::<u32>(numbers()).concurrency(32).spend_cap(1.0).run();
    let results = drain(&mut run).await;
    assert_eq!((router.request_count(), values(&results), run.totals().stopped), (10, 5, Some(ErrorKind::SpendCap)));
    assert!(results.contains(&Err(ErrorKind::SpendCap)));
}

#[tokio::test]
async fn an_unknown_cost_is_not_free() {
    let router = echoing(|number, reply| reply.cost((number == 0).then_some(0.1)));
    assert_eq!(values(&drain(&mut router.client().extract_many::<u32>(numbers()).spend_cap(0.55).run()).await), 5);

    let router = echoing(|_, reply| reply.cost(None));
    let capped = || router.client().extract_many::<u32>(numbers()).spend_cap(1.0);
    assert_eq!(values(&drain(&mut capped().run()).await), 1);
    assert_eq!(values(&drain(&mut capped().assumed_cost(0.25).run()).await), 4);
    assert_eq!(drain(&mut capped().spend_cap(f64::NAN).run()).await[0], Err(ErrorKind::InvalidOptions));
}

#[tokio::test]
async fn options_and_validators_apply_to_each_input() {
    let router = echoing(|_, reply| reply);
    let is_small = |value: u32, input: strictly::Input| async move {
        if value < 1 { Ok(()) } else { Err(Objection::give_up(input.text())) }
    };
    let mut run = router.client().extract_many::<u32>(["0", "1"]).seed(3).validate(is_small).in_order().run();
    assert_eq!(drain(&mut run).await, [Ok(0), Err(ErrorKind::GaveUp)]);
    assert!(router.requests().iter().all(|request| request.body["seed"] == 3));
}
