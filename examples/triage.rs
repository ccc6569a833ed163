//! Sorts a ticket into a queue, without async code: `triage MODEL LABELS TICKET`.
//!
//! The file LABELS has a line `name: what belongs there` for each queue.

mod common;

use serde::Deserialize;
use strictly::{Choices, ChoicesError, Client, structured_output};

/// How a support ticket should be handled.
#[structured_output]
#[derive(Debug, Deserialize)]
struct Triage {
    /// The queue that should answer.
    #[strictly(choices = "queues")]
    queue: String,
    /// How soon.
    urgency: Urgency,
}

#[structured_output]
#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Urgency {
    /// The customer cannot work, or is losing money.
    Now,
    /// Anything else.
    Normal,
}

fn queues(labels: &str) -> Result<Choices, ChoicesError> {
    let lines = labels
        .split(['\r', '\n'])
        .filter(|line| !line.trim().is_empty());
    Choices::new().with(
        "queues",
        lines
            .map(|line| line.split_once(':').unwrap_or((line, "")))
            .map(|(name, meaning)| (name.trim(), meaning)),
    )
}

fn main() -> anyhow::Result<()> {
    let [model, labels, ticket] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        anyhow::bail!("usage: triage MODEL LABELS TICKET")
    };
    let client = Client::builder(model)
        .choices(&queues(&common::read_text(labels.as_ref())?)?)
        .build_blocking()?;
    let Triage { queue, urgency } = client.extract(ticket)?;
    println!("{queue} {urgency:?}");
    Ok(())
}

#[test]
fn a_queue_that_is_not_in_the_file_is_asked_for_again() {
    use strictly::testing::{FakeRouter, Reply};

    let router = FakeRouter::replying(
        ["sales", "billing"]
            .map(|queue| Reply::json(serde_json::json!({"queue": queue, "urgency": "now"}))),
    );
    let client = router
        .builder()
        .choices(&queues("billing: Refunds\r\n\r\n it \n").unwrap())
        .build_blocking()
        .unwrap();
    let triage: Triage = client.extract("I was charged twice!").unwrap();
    assert_eq!(
        (&*triage.queue, triage.urgency, router.request_count()),
        ("billing", Urgency::Now, 2)
    );
}
