//! A web handler that streams partial values as server-sent events: `web [MODEL]`.

mod common;

use std::time::Duration;

use axum::extract::State;
use axum::response::{IntoResponse, Sse, sse::Event};
use axum::routing::post;
use common::{NOTE, SHIPMENT, Shipment};
use futures_util::StreamExt;
use strictly::Client;
use strictly::testing::{FakeEndpoint, Reply};
use tokio::net::TcpListener;

async fn shipment(State(client): State<Client>, note: String) -> impl IntoResponse {
    let snapshots = client
        .extract::<Shipment>(note)
        .snapshots(Duration::from_millis(100));
    Sse::new(snapshots.map(|snapshot| match snapshot {
        Ok(snapshot) => Event::default().json_data(snapshot),
        Err(error) => Event::default().event("failed").json_data(error.kind()),
    }))
}

async fn serve(listener: TcpListener, client: Client) -> std::io::Result<()> {
    axum::serve(
        listener,
        axum::Router::new()
            .route("/", post(shipment))
            .with_state(client),
    )
    .await
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let endpoint = FakeEndpoint::new(
        "Fake",
        Reply::text(SHIPMENT).paced(2, Duration::from_millis(30)),
    );
    let (builder, _router) = common::real_or_fake(std::env::args().nth(1).as_deref(), [endpoint]);
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("Try: curl -N -d '{NOTE}' http://{}", listener.local_addr()?);
    Ok(serve(listener, builder.build()?).await?)
}

#[tokio::test]
async fn a_browser_gets_partial_values_and_then_the_whole() {
    let router = strictly::testing::FakeRouter::replying([Reply::text(SHIPMENT)]);
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(serve(listener, router.client()));

    let browser = reqwest::Client::builder().no_proxy().build().unwrap();
    let events = browser
        .post(url)
        .body(NOTE)
        .send()
        .await
        .unwrap()
        .text()
        .await
        .unwrap();
    assert!(events.starts_with(r#"data: {"type":"partial""#), "{events}");
    assert!(
        events.ends_with(&format!(
            "data: {{\"type\":\"done\",\"value\":{SHIPMENT}}}\n\n"
        )),
        "{events}"
    );
}
