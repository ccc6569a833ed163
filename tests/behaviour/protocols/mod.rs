//! Anthropic, Gemini and Azure, and what holds for every protocol.

mod anthropic;
mod fake;
mod gemini;
mod keys;
mod local_model;
mod options;
mod sdks;

use serde_json::Value;
use strictly::testing::FakeRouter;
use strictly::{Api, Attachment, Client, ClientBuilder, Error, Extracted, Input};
use strictly_tests::Shipment;

use crate::scripted::{Response, Server};
use crate::support::{NOTE, good, shipment};

const ALL: [Api; 5] = [
    Api::OpenRouter,
    Api::OpenAi,
    Api::Anthropic,
    Api::Gemini,
    Api::Ollama,
];

fn png() -> Attachment {
    Attachment::bytes(*b"\x89PNG")
}

fn pdf() -> Attachment {
    Attachment::bytes(*b"%PDF-1.7")
}

/// The body of the request that these options give.
async fn sent(
    api: Api,
    options: impl FnOnce(ClientBuilder) -> ClientBuilder,
    input: impl Into<Input>,
) -> Value {
    let router = FakeRouter::replying([good()]);
    let client = options(router.builder().api(api)).build().unwrap();
    assert_eq!(client.extract::<Shipment>(input).await.unwrap(), shipment());
    router.requests().remove(0).body
}

/// A client that makes one attempt at `server`, besides those that only change the request's form.
fn once(api: Api, server: &Server) -> ClientBuilder {
    Client::builder("m")
        .api(api)
        .base_url(server.url())
        .max_attempts(1)
}

/// What becomes of `response`, when it is cut at random bytes.
async fn outcome(
    api: Api,
    mode: strictly::Mode,
    response: Response,
) -> Result<Extracted<Shipment>, Error> {
    let server = Server::replying([response.cut_at_random(1)]);
    once(api, &server)
        .mode(mode)
        .build()
        .unwrap()
        .extract(NOTE)
        .with_report()
        .await
}

fn bodies(server: &Server) -> Vec<Value> {
    server
        .posts()
        .iter()
        .map(|request| request.json())
        .collect()
}
