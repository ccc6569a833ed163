//! Tests how a model's providers treat a schema: `smoke MODEL`.

mod common;

use common::{NOTE, SHIPMENT, Shipment};
use strictly::testing::{FakeEndpoint, Reply};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let endpoints = [
        FakeEndpoint::new("Solid", Reply::text(SHIPMENT)).weight(2),
        FakeEndpoint::new("Chatty", Reply::text(SHIPMENT).fenced()),
        FakeEndpoint::new("Silent", Reply::empty()),
    ];
    let (builder, _router) = common::real_or_fake(std::env::args().nth(1).as_deref(), endpoints);
    let expected = Shipment { tracking_number: "1Z999AA1".into(), carrier: "UPS".into(), eta_days: Some(3) };
    println!("{}", builder.build()?.smoke_test(NOTE).expect(expected).await?);
    Ok(())
}
