//! A call that is routed around two bad providers.

mod common;

use common::{NOTE, SHIPMENT, Shipment};
use strictly::testing::{FakeEndpoint, FakeRouter, Reply};

#[tokio::main]
async fn main() -> Result<(), strictly::Error> {
    println!("This runs on the fake router, with scripted replies.");
    let router = FakeRouter::start([
        FakeEndpoint::new("Chatty", Reply::text("Sure! It is a UPS parcel.")),
        FakeEndpoint::new(
            "Picky",
            Reply::provider_error(400, "Invalid schema for response_format."),
        ),
        FakeEndpoint::new("Solid", Reply::text(SHIPMENT)).weight(0),
    ]);
    let client = router.client();
    for call in ["first call", "second call, which remembers"] {
        let extracted = client.extract::<Shipment>(NOTE).with_report().await?;
        println!("\n{call}:");
        for attempt in &extracted.report.attempts {
            println!(
                "  {}: {}",
                attempt.provider.as_deref().unwrap_or("?"),
                attempt.problem.as_deref().unwrap_or("accepted")
            );
        }
        println!("  {:?}", extracted.value);
    }
    Ok(())
}
