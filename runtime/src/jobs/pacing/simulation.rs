//! Whole runs against models of servers, on a simulated clock.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use super::ending::Ending;
use super::policy::Policy;
use super::queue::CallId;
use super::schedule::{Admission, Schedule};
use crate::call::kind::ErrorKind;
use crate::call::setup::Limits;
use crate::call::signal::Holdup;
use crate::call::timing::backoff;

const CONCURRENCIES: [usize; 5] = [1, 2, 8, 32, 256];
/// The time in which a refusal comes back, and the mean time of an answer, in seconds.
const ROUND_TRIP: f64 = 0.05;
const LATENCY: f64 = 2.0;

struct Request {
    input: CallId,
    /// Seconds since the run began.
    at: f64,
    /// The requests that the server is answering.
    open: usize,
}

/// The status, where 0 is a refused connection, and the `Retry-After` in seconds.
type Refusal = Option<(u16, Option<f64>)>;

enum Event {
    Ask,
    End(Ending),
}

#[derive(Debug, Default)]
struct Outcome {
    /// The inputs that failed, each with when.
    failed: BTreeMap<CallId, f64>,
    succeeded: u64,
    last_success: f64,
    requests: u64,
    seconds: f64,
    stopped: Option<ErrorKind>,
}

/// Plays the parts of the bulk run, of its calls and of the governor.
fn run(inputs: u64, concurrency: usize, mut server: impl FnMut(&Request) -> Refusal) -> Outcome {
    let (start, limits, mut random) = (
        Instant::now(),
        Limits::default(),
        fastrand::Rng::with_seed(inputs),
    );
    let mut schedule = Schedule::new(
        Policy {
            concurrency,
            spend_cap: None,
            assumed_cost: None,
            limits,
        },
        start,
    );
    let (mut events, mut order) = (BTreeMap::new(), 0..);
    let (mut spent, mut waiting) = (BTreeMap::<CallId, usize>::new(), BTreeSet::new());
    let (mut outcome, mut now, mut taken, mut open) = (Outcome::default(), start, 0, 0);
    loop {
        while taken < inputs
            && !schedule.is_stopped()
            && spent.len() < concurrency + schedule.spare_calls()
        {
            spent.insert(taken, 0);
            events.insert((now, order.next()), (taken, Event::Ask));
            taken += 1;
        }
        let Some(((time, _), (call, event))) = events.pop_first() else {
            break;
        };
        now = time;
        let at = (now - start).as_secs_f64();
        let mut plan = |time, call, event| events.insert((time, order.next()), (call, event));
        let (mut result, mut is_idle) = (None, false);
        match event {
            Event::Ask if !spent.contains_key(&call) => continue,
            Event::Ask => match schedule.admit(call, now) {
                Admission::Go => {
                    let refusal = server(&Request {
                        input: call,
                        at,
                        open,
                    });
                    let ending = ending(refusal, LATENCY * (0.5 + random.f64()));
                    open += usize::from(refusal.is_none());
                    outcome.requests += 1;
                    waiting.remove(&call);
                    // As in the governor, a call that has been admitted no longer waits for any timer.
                    events.retain(|_, (other, _)| *other != call);
                    events.insert(
                        (now + ending.elapsed, order.next()),
                        (call, Event::End(ending)),
                    );
                }
                Admission::Wait(until) => {
                    waiting.insert(call);
                    is_idle = true;
                    events.retain(|_, (other, _)| *other != call);
                    events.extend(until.map(|until| ((until, order.next()), (call, Event::Ask))));
                }
                Admission::Refused(_) => result = Some(false),
            },
            Event::End(ending) => {
                schedule.settle(call, ending.clone(), now);
                let holdup = |kind| Holdup {
                    kind,
                    retry_after: ending.retry_after,
                    until: now,
                    sent: now - ending.elapsed,
                    has_fallback: false,
                };
                match ending.failure {
                    None => {
                        open -= 1;
                        result = Some(true);
                    }
                    Some(kind) if schedule.hold_up(call, &holdup(kind), now) => {
                        drop(plan(now, call, Event::Ask))
                    }
                    Some(_)
                        if spent[&call] + 1 >= limits.max_attempts
                            || ending.retry_after > Some(limits.deadline) =>
                    {
                        result = Some(false);
                    }
                    Some(_) => {
                        plan(
                            now + backoff(limits.backoff, spent[&call], random.f64()),
                            call,
                            Event::Ask,
                        );
                        spent.insert(call, spent[&call] + 1);
                    }
                }
            }
        }
        if let Some(has_value) = result {
            schedule.leave(call, now);
            spent.remove(&call);
            waiting.remove(&call);
            outcome.seconds = at;
            outcome.succeeded += u64::from(has_value);
            outcome.last_success = if has_value { at } else { outcome.last_success };
            outcome.failed.extend((!has_value).then_some((call, at)));
        }
        let woken = if schedule.is_stopped() {
            waiting.first().copied()
        } else {
            schedule.head()
        };
        events.extend(
            woken
                .filter(|&head| !is_idle || head != call)
                .map(|head| ((now, order.next()), (head, Event::Ask))),
        );
    }
    assert!(spent.is_empty(), "calls were left waiting: {spent:?}");
    Outcome {
        stopped: schedule.totals().stopped,
        ..outcome
    }
}

fn ending(refusal: Refusal, latency: f64) -> Ending {
    let Some((status, hint)) = refusal else {
        return Ending {
            elapsed: Duration::from_secs_f64(latency),
            status: Some(200),
            ..Ending::default()
        };
    };
    let kind = match status {
        0 => ErrorKind::Connection,
        429 => ErrorKind::RateLimited,
        _ => ErrorKind::Unavailable,
    };
    Ending {
        failure: Some(kind),
        status: Some(status).filter(|&status| status > 0),
        retry_after: hint.map(Duration::from_secs_f64),
        elapsed: Duration::from_secs_f64(ROUND_TRIP),
        ..Ending::default()
    }
}

/// Gives the seconds until a request would pass, or `None` if this one does.
type Limit = Box<dyn FnMut(&Request) -> Option<f64>>;

fn fixed_window(most: usize, length: f64) -> Limit {
    let mut counts = BTreeMap::new();
    Box::new(move |request| {
        let count = counts.entry((request.at / length) as u64).or_insert(0);
        *count += 1;
        (*count > most).then(|| length - request.at % length)
    })
}

fn sliding_window(most: usize, length: f64) -> Limit {
    let mut passed: Vec<f64> = Vec::new();
    Box::new(move |request| {
        passed.retain(|at| at + length > request.at);
        let wait = (passed.len() >= most).then(|| passed[0] + length - request.at);
        passed.extend(wait.is_none().then_some(request.at));
        wait
    })
}

fn bucket(size: f64, per_second: f64) -> Limit {
    let (mut tokens, mut filled_at) = (size, 0.0);
    Box::new(move |request| {
        tokens = size.min(tokens + (request.at - filled_at) * per_second);
        filled_at = request.at;
        let wait = (tokens < 1.0).then(|| (1.0 - tokens) / per_second);
        tokens -= f64::from(wait.is_none());
        wait
    })
}

fn at_once(most: usize) -> Limit {
    Box::new(move |request| (request.open >= most).then_some(1.0))
}

fn down(status: u16, during: Range<f64>) -> impl FnMut(&Request) -> Refusal {
    move |request| during.contains(&request.at).then_some((status, None))
}

#[test]
fn no_rate_limit_loses_an_input_or_wastes_much() {
    type Case = (&'static str, fn() -> Limit, f64);
    let cases: [Case; 9] = [
        ("20 a minute, fixed", || fixed_window(20, 60.0), 1.0 / 3.0),
        (
            "20 a minute, sliding",
            || sliding_window(20, 60.0),
            1.0 / 3.0,
        ),
        ("20 a minute, bucket", || bucket(20.0, 1.0 / 3.0), 1.0 / 3.0),
        ("3 a minute", || sliding_window(3, 60.0), 0.05),
        ("200 a minute", || sliding_window(200, 60.0), 10.0 / 3.0),
        ("5 a second", || fixed_window(5, 1.0), 5.0),
        ("10 a second, bucket", || bucket(10.0, 10.0), 10.0),
        ("1 at once", || at_once(1), 1.0 / LATENCY),
        ("10 at once", || at_once(10), 10.0 / LATENCY),
    ];
    let mut faults = Vec::new();
    for (name, limit, per_second) in cases {
        for (concurrency, hints) in CONCURRENCIES
            .into_iter()
            .flat_map(|each| [(each, false), (each, true)])
        {
            let mut limit = limit();
            let outcome = run(600, concurrency, |request| {
                Some((429, Some(limit(request)?.ceil()).filter(|_| hints)))
            });
            // The first burst is sent before anything can be known.
            let waste = outcome.requests.saturating_sub(600 + concurrency as u64) as f64 / 600.0;
            let slowness = outcome.seconds / (600.0 / per_second.min(concurrency as f64 / LATENCY));
            let line = format!(
                "{name}, {concurrency} calls, hints {hints}: waste {waste:.2}, time {slowness:.2}"
            );
            println!("{line}");
            faults.extend(
                (outcome.succeeded < 600
                    || waste > if per_second < 0.1 { 0.8 } else { 0.45 }
                    || slowness > 2.0)
                    .then_some((line, outcome.succeeded)),
            );
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn an_outage_loses_no_input_and_is_only_probed() {
    for (concurrency, status) in CONCURRENCIES
        .into_iter()
        .flat_map(|each| [0, 200, 429, 500, 503].map(|s| (each, s)))
    {
        let usual = run(900, concurrency, |_| None).seconds;
        for during in [0.0..60.0, 3.0..63.0, 3.0..600.0] {
            let outcome = run(900, concurrency, down(status, during.clone()));
            let context = format!("{concurrency} calls, {status} during {during:?}: {outcome:?}");
            assert_eq!(outcome.succeeded, 900, "{context}");
            assert!(
                outcome.requests <= 900 + concurrency as u64 + 35,
                "{context}"
            );
            assert!(outcome.seconds < usual + during.end + 50.0, "{context}");
        }
    }
    assert_eq!(run(1, 8, down(500, 0.0..60.0)).succeeded, 1);
    assert_eq!(run(1, 8, down(503, 0.0..600.0)).succeeded, 1);
}

#[test]
fn failures_by_chance_hardly_slow_a_run() {
    for (concurrency, status) in CONCURRENCIES
        .into_iter()
        .flat_map(|each| [429, 500, 503].map(|s| (each, s)))
    {
        let mut random = fastrand::Rng::with_seed(1);
        let outcome = run(3_000, concurrency, |_| {
            (random.u8(..10) == 0).then_some((status, None))
        });
        let usual = run(3_000, concurrency, |_| None).seconds;
        assert!(
            outcome.succeeded == 3_000 && outcome.seconds < usual * 1.15 + 8.0,
            "{concurrency} {status} {usual} {outcome:?}"
        );
    }
}

#[test]
fn an_input_that_always_fails_ends_alone() {
    for concurrency in CONCURRENCIES {
        let usual = run(600, concurrency, |_| None).seconds;
        for (bad, status, most_delay) in [
            (0..1, 500, 5.0),
            (50..51, 503, 5.0),
            (50..51, 429, 15.0),
            (599..600, 500, 5.0),
            (50..58, 500, 40.0),
        ] {
            let outcome = run(600, concurrency, |request| {
                bad.contains(&request.input).then_some((status, None))
            });
            let context = format!(
                "{concurrency} calls, {status} for {bad:?}, usually {usual} s: {outcome:?}"
            );
            assert!(
                outcome.failed.keys().copied().eq(bad.clone())
                    && outcome.last_success < usual + most_delay,
                "{context}"
            );
            if status == 500 {
                assert!(
                    outcome.stopped.is_none() && outcome.seconds < usual + 130.0,
                    "{context}"
                );
            }
        }
    }
    let only = run(1, 8, down(500, 0.0..f64::MAX));
    assert!(
        only.failed[&0] < 100.0 && only.requests < 10 && only.stopped.is_none(),
        "{only:?}"
    );
}

#[test]
fn an_outage_without_end_or_a_daily_limit_stops_the_run() {
    for concurrency in CONCURRENCIES {
        for (status, kind) in [
            (0, ErrorKind::Connection),
            (500, ErrorKind::Unavailable),
            (429, ErrorKind::RateLimited),
        ] {
            let outcome = run(u64::MAX, concurrency, down(status, 10.0..f64::MAX));
            assert!(
                outcome.stopped == Some(kind) && (900.0..960.0).contains(&outcome.seconds),
                "{outcome:?}"
            );
        }
        let daily = run(u64::MAX, concurrency, |request| {
            (request.at > 10.0).then_some((429, Some(40_000.0)))
        });
        assert!(
            daily.stopped == Some(ErrorKind::RateLimited) && daily.seconds < 20.0,
            "{daily:?}"
        );
    }
}
