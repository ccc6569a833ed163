//! The client's own time and memory for a long document, on the fake router.

mod common;

use common::process::{cpu_seconds, peak_megabytes, server};
use futures_util::StreamExt;
use nix::sys::resource::UsageWho::RUSAGE_SELF;
use serde_json::json;
use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly::{Client, structured_output};

#[structured_output]
#[derive(serde::Deserialize)]
struct Order {
    /// Its code.
    #[strictly(verbatim)]
    code: String,
}

fn router() -> FakeRouter {
    FakeRouter::start([FakeEndpoint::answering("Fake", |request| {
        let piece = request.last_message();
        let codes = piece
            .split_whitespace()
            .filter(|word| word.starts_with("PO"));
        Reply::json(json!({"value": codes.map(|code| json!({"code": code})).collect::<Vec<_>>()}))
    })])
}

fn main() {
    measure(&server(router).url);
}

#[tokio::main]
async fn measure(url: &str) {
    let client = Client::builder("a/b").base_url(url).build().unwrap();
    println!("| Text | Rows | Requests | Client CPU | Peak client memory |\n|---|---|---|---|---|");
    for megabytes in [1, 10] {
        for (label, distinct) in [("distinct", usize::MAX), ("identical", 1)] {
            // Each line has 100 bytes and one row.
            let line = |number| {
                format!(
                    "Order PO{:07} {}was sent by mail.\n",
                    number % distinct,
                    "it is said ".repeat(6)
                )
            };
            let text: String = (0..megabytes * 10_000).map(line).collect();
            let cpu_before = cpu_seconds(RUSAGE_SELF);
            let (mut run, mut count) = (client.extract_all::<Order>(&text).run(), 0);
            while let Some(row) = run.next().await {
                let row = row.unwrap();
                assert!(
                    row.spans[0].span.start / 100 == count
                        && text[row.spans[0].span.clone()] == row.value.code
                );
                count += 1;
            }
            assert_eq!(count, megabytes * 10_000);
            let (requests, cpu) = (
                run.progress().totals.attempts,
                cpu_seconds(RUSAGE_SELF) - cpu_before,
            );
            println!(
                "| {megabytes} MB | {count} {label} | {requests} | {cpu:.2} s | {:.0} MB |",
                peak_megabytes()
            );
        }
    }
}
