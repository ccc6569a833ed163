//! Extracts a shipment from a note. Run it with `examples/quickstart [TEXT]`.

use serde::{Deserialize, Serialize};
use strictly::{Client, Extracted, structured_output};

/// A parcel on its way to a customer.
#[structured_output]
#[derive(Debug, Deserialize, Serialize)]
struct Shipment {
    /// Carrier tracking ID.
    #[strictly(verbatim)]
    tracking_number: String,
    /// Company that delivers the parcel.
    #[strictly(verbatim)]
    carrier: String,
    /// Days until delivery, if stated.
    eta_days: Option<u32>,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let text = if words.is_empty() {
        "UPS 1Z999AA1 arrives in 3 days".to_owned()
    } else {
        words.join(" ")
    };

    let (client, server) = match std::env::var("LOCAL_MODEL_URL") {
        Ok(url) => (
            with_examples(Client::builder("local").openai_compatible(url)).build()?,
            "the local server",
        ),
        Err(_) => (Client::new("openai/gpt-4o")?, "an unnamed provider"),
    };
    let Extracted { value, report } = client.extract::<Shipment>(&text).with_report().await?;

    let (last, usage) = (&report.attempts[report.attempts.len() - 1], report.usage());
    println!("{value:?}");
    for found in &report.spans {
        println!("{} is at bytes {:?} of the text", found.path, found.span);
    }
    println!(
        "served by {} ({})",
        last.provider.as_deref().unwrap_or(server),
        last.model
    );
    println!(
        "tokens: {} in, {} out; attempts: {}",
        usage.prompt_tokens,
        usage.completion_tokens,
        report.attempts.len()
    );
    Ok(())
}

/// A model this small needs to be shown what is wanted.
fn with_examples(builder: strictly::ClientBuilder) -> strictly::ClientBuilder {
    let examples = [
        (
            "Good news: order 5521 left our warehouse with Royal Mail (ref RM482913756GB) and should reach you \
             in 6 days.",
            "RM482913756GB",
            "Royal Mail",
            Some(6),
        ),
        (
            "Tracking no. 773100429918. Sent by GLS this morning; no delivery date yet.",
            "773100429918",
            "GLS",
            None,
        ),
        (
            "Expect it in two days. Purolator has the box, number PX-30417.",
            "PX-30417",
            "Purolator",
            Some(2),
        ),
        (
            "Hermes 61002938475, 11 days",
            "61002938475",
            "Hermes",
            Some(11),
        ),
        (
            "Your lamp shipped via TNT under CN GE99120455.",
            "GE99120455",
            "TNT",
            None,
        ),
    ];
    examples.into_iter().fold(
        builder.temperature(0.0).max_tokens(200),
        |builder, (note, tracking_number, carrier, eta_days)| {
            builder.example(
                note,
                Shipment {
                    tracking_number: tracking_number.into(),
                    carrier: carrier.into(),
                    eta_days,
                },
            )
        },
    )
}
