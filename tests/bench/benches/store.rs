//! Replays a folder of 10,000 entries and one of 100,000, to show that time is linear and memory flat.

use std::time::Instant;

use futures_util::StreamExt;
use nix::sys::resource::{UsageWho, getrusage};
use strictly::backend::{Backend, Ending, Failure, Output, Request};
use strictly::{Client, Store};

struct Echo;

impl Backend for Echo {
    async fn generate(&self, request: Request, output: Output) -> Result<Ending, Failure> {
        output.text(serde_json::json!({"value": request.messages[0].text()}).to_string());
        Ok(Ending::Complete)
    }
}

/// The seconds that it takes to answer this many inputs.
async fn run(store: Store, inputs: usize) -> f64 {
    let (client, started) = (
        Client::builder("echo")
            .backend(Echo)
            .store(store)
            .build()
            .unwrap(),
        Instant::now(),
    );
    let notes = (0..inputs)
        .map(|number| format!("Parcel {number} left the warehouse, and arrives in three days."));
    let results = client.extract_many::<String>(notes).run();
    assert_eq!(
        results.map(|(_, result)| result.unwrap()).count().await,
        inputs
    );
    started.elapsed().as_secs_f64()
}

#[tokio::main]
async fn main() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("store-{}", std::process::id()));
    println!("| Entries | Recording | Replaying | Peak memory |\n|---|---|---|---|");
    for inputs in [10_000, 100_000] {
        let store = Store::open(&folder).unwrap();
        let recording = run(store.clone(), inputs).await;
        let replaying = run(store.replay_only(), inputs).await;
        let megabytes = getrusage(UsageWho::RUSAGE_SELF).unwrap().max_rss() / 1024;
        println!("| {inputs} | {recording:.2} s | {replaying:.2} s | {megabytes} MB |");
        std::fs::remove_dir_all(&folder).unwrap();
    }
}
