//! Tests how a model's providers treat a schema: `smoke MODEL`, or `smoke MODEL SCHEMA_FILE TEXT` for your own.

mod common;

use anyhow::{Context, bail};
use common::{NOTE, SHIPMENT, Shipment};
use strictly::testing::{FakeEndpoint, Reply};
use strictly::{Client, OutputSchema};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => shipment(None).await,
        [model] => shipment(Some(model)).await,
        [model, file, text] => own_schema(model, file, text).await,
        _ => bail!("usage: smoke [MODEL [SCHEMA_FILE TEXT]], with the text in quotes"),
    }
}

async fn shipment(model: Option<&str>) -> anyhow::Result<()> {
    let endpoints = [
        FakeEndpoint::new("Solid", Reply::text(SHIPMENT)).weight(2),
        FakeEndpoint::new("Chatty", Reply::text(SHIPMENT).fenced()),
        FakeEndpoint::new("Silent", Reply::empty()),
    ];
    let (builder, _router) = common::real_or_fake(model, endpoints);
    let expected = Shipment {
        tracking_number: "1Z999AA1".into(),
        carrier: "UPS".into(),
        eta_days: Some(3),
    };
    println!(
        "{}",
        builder.build()?.smoke_test(NOTE).expect(expected).await?
    );
    Ok(())
}

async fn own_schema(model: &str, file: &str, text: &str) -> anyhow::Result<()> {
    let json = common::read_text(file.as_ref())?;
    let schema =
        OutputSchema::from_json(&json).with_context(|| format!("cannot import {file:?}"))?;
    if common::has_server() {
        println!(
            "{}",
            Client::builder(model)
                .build()?
                .smoke_test_with(&schema, text)
                .await?
        );
    } else {
        // The fake has no scripted reply for a schema that it has never seen.
        eprintln!(
            "The schema imports, and would be sent as follows. To test the model, set OPENROUTER_API_KEY."
        );
        println!("{}", schema.schema());
    }
    Ok(())
}
