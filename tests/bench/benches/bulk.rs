//! A bulk run on the fake router, at 256 in flight, with one request in ten failing.

mod common;

use std::time::{Duration, Instant};

use common::process::{cpu_seconds, peak_megabytes, server};
use futures_util::StreamExt;
use nix::sys::resource::UsageWho::RUSAGE_SELF;
use strictly::Client;
use strictly::testing::{ErrorPlace, FakeEndpoint, FakeRouter, Reply};

/// One endpoint, so that the client cannot route around the faults.
fn router() -> FakeRouter {
    let mut random = fastrand::Rng::with_seed(1);
    FakeRouter::start([FakeEndpoint::answering("Fake", move |request| {
        let number = request.body["messages"][1]["content"].as_str().unwrap();
        let reply = match random.u8(..50) {
            0 => Reply::empty(),
            1 => Reply::text("I think it is twelve."),
            2 => Reply::text(format!(r#"{{"value":-{}}}"#, random.u64(1..))),
            3 => Reply::text(r#"{"value":1"#).then_error(502, ErrorPlace::BesideChoice),
            4 => Reply::provider_error(503, "Overloaded."),
            _ => Reply::text(format!(r#"{{"value":{number}}}"#)),
        };
        reply.delay(Duration::from_millis(10))
    })])
}

fn main() {
    measure(&server(router).url);
}

#[tokio::main]
async fn measure(url: &str) {
    let client = Client::builder("a/b")
        .base_url(url)
        .backoff(Duration::from_millis(10))
        .build()
        .unwrap();
    println!(
        "| Inputs | Values | Errors | Requests | Time | Client CPU | Peak client memory \
         |\n|---|---|---|---|---|---|---|"
    );
    for count in [10_000, 100_000] {
        let (started, cpu_before, mut results) =
            (Instant::now(), cpu_seconds(RUSAGE_SELF), vec![0u8; count]);
        let mut run = client
            .extract_many::<usize>((0..count).map(|number| number.to_string()))
            .concurrency(256)
            .run();
        while let Some((key, result)) = run.next().await {
            let position: usize = key.parse().unwrap();
            assert!(
                result
                    .ok()
                    .is_none_or(|extracted| extracted.value == position)
            );
            results[position] += 1;
        }
        assert!(
            results.iter().all(|&times| times == 1),
            "an input was lost or doubled"
        );
        let (totals, time, cpu) = (
            run.totals(),
            started.elapsed(),
            cpu_seconds(RUSAGE_SELF) - cpu_before,
        );
        println!(
            "| {count} | {} | {} | {} | {time:.2?} | {cpu:.2} s | {:.0} MB |",
            totals.succeeded,
            totals.failed,
            totals.attempts,
            peak_megabytes()
        );
    }
}
