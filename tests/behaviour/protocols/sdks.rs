//! Holds each kind of request to the types of its vendor's Python SDK. Run this through `tests/sdks/run`.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;
use strictly::testing::{FakeRouter, Reply};
use strictly::{Api, ClientBuilder, Effort, Reasoning};
use strictly_tests::Shipment;

use super::options::{table, with_option};
use crate::scripted::{Response, Server};
use crate::support::{NOTE, WRONG, good, shared_http, shipment};

/// Only compatible servers have these. OpenAI itself answers them with an error.
const NOT_OPENAIS: [&str; 3] = ["`top_k`", "`min_p`", "`repetition_penalty`"];

#[tokio::test]
#[ignore = "needs the vendors' SDKs"]
async fn every_request_has_the_types_of_its_vendors_sdk() {
    let (mut requests, http) = (Vec::new(), shared_http());
    for api in [Api::OpenAi, Api::Anthropic, Api::Gemini] {
        let options = table().into_iter().map(|(option, _)| option);
        for (option, streams) in options.flat_map(|option| [(option, true), (option, false)]) {
            // The second request is the one that asks again.
            let router = FakeRouter::replying([Reply::text(WRONG), good()]);
            let builder = router
                .builder()
                .api(api)
                .example(NOTE, shipment())
                .user_message("Another follows.");
            let (builder, input) = with_option(
                option,
                builder.stream_on_wire(streams).http_client(http.clone()),
            );
            if let Some(client) = builder
                .build()
                .ok()
                .filter(|_| api != Api::OpenAi || !NOT_OPENAIS.contains(&option))
            {
                drop(client.extract::<Shipment>(input).await);
            }
            requests.extend(
                router
                    .requests()
                    .into_iter()
                    .map(|request| (api, request.body)),
            );
        }

        // Each refusal brings another form of the request.
        let words = "max_tokens, adaptive thinking, the developer instruction and streaming fail. Thinking level is not supported.";
        let server = Server::replying([Response::json(400, json!({"error": {"message": words}}))]);
        let builder: ClientBuilder =
            super::once(api, &server).reasoning(Reasoning::effort(Effort::Low).hidden());
        builder
            .extra_field("stop", "END")
            .build()
            .unwrap()
            .extract::<Shipment>(NOTE)
            .await
            .unwrap_err();
        assert!(server.posts().len() > 2, "{api:?}");
        requests.extend(super::bodies(&server).into_iter().map(|body| (api, body)));
    }

    let mut check =
        Command::new(std::env::var("SDKS_PYTHON").expect("run this through tests/sdks/run"))
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/sdks/check.py"))
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
    for (api, body) in requests {
        writeln!(
            check.stdin.as_ref().unwrap(),
            "{}",
            json!({"api": format!("{api:?}"), "body": body})
        )
        .unwrap();
    }
    assert!(check.wait().unwrap().success());
}
