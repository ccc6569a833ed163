//! `FakeRouter`'s scripts, for a client of each protocol.

use std::time::Duration;

use strictly::ErrorKind::*;
use strictly::testing::{ErrorPlace, FakeEndpoint, FakeRouter, Reply};
use strictly::{Api, Client, Event, Input, Mode};
use strictly_tests::Shipment;

use super::{ALL, png};
use crate::support::{GOOD, NOTE, WRONG, good, shared_http, shipment};

fn forms() -> impl Iterator<Item = (Api, Mode, bool)> {
    let modes = ALL
        .into_iter()
        .flat_map(|api| [(api, Mode::JsonSchema), (api, Mode::Tool)]);
    modes.flat_map(|(api, mode)| [(api, mode, true), (api, mode, false)])
}

#[tokio::test]
async fn replies_come_in_turn_with_their_usage() {
    for form @ (api, mode, streams) in forms() {
        let router = FakeRouter::replying([
            Reply::rate_limited(),
            Reply::text(WRONG),
            good().reasoning("Let me see."),
        ]);
        let client = router
            .builder()
            .api(api)
            .mode(mode)
            .stream_on_wire(streams)
            .build()
            .unwrap();
        let extracted = client
            .extract::<Shipment>(Input::from(NOTE).and(png()))
            .with_report()
            .await
            .unwrap();
        let usage = extracted.report.attempts[2].usage.unwrap();
        assert_eq!(
            (extracted.value, usage.completion_tokens),
            (shipment(), GOOD.len().div_ceil(4) as u64 + 3),
            "{form:?}"
        );
        let requests = router.requests();
        assert_eq!(requests[0].last_message(), NOTE, "{form:?}");
        assert!(requests[2].last_message().contains("eta_days"), "{form:?}");
    }
}

#[tokio::test]
async fn each_failure_has_its_kind() {
    let http = shared_http();
    for form @ (api, mode, streams) in forms() {
        for (reply, kind) in [
            (good().truncated(), TokenLimit),
            (
                Reply::refusal("I cannot."),
                if api == Api::Gemini { Blocked } else { Refusal },
            ),
            (Reply::text("It is late."), Garbled),
            (Reply::empty(), EmptyReply),
            (Reply::no_choices(), EmptyReply),
            (good().then_disconnect(), Connection),
            (good().then_close(), Connection),
            (good().then_error(502, ErrorPlace::InChoice), Unavailable),
            (good().then_error(429, ErrorPlace::WithUsage), RateLimited),
            (
                Reply::provider_error(400, "Invalid schema"),
                ProviderRejected,
            ),
            (Reply::hang(), Stalled),
        ] {
            let router = FakeRouter::replying([reply]);
            let patience = if kind == Stalled {
                Duration::from_millis(30)
            } else {
                Duration::from_secs(60)
            };
            let builder = router
                .builder()
                .api(api)
                .mode(mode)
                .stream_on_wire(streams)
                .first_token_timeout(patience);
            let error = builder
                .http_client(http.clone())
                .max_attempts(1)
                .build()
                .unwrap()
                .extract::<Shipment>(NOTE)
                .await
                .unwrap_err();
            assert_eq!(error.kind(), kind, "{form:?}: {error}");
        }
    }
}

#[tokio::test]
async fn a_stream_shows_the_reasoning_and_the_value_growing() {
    for api in ALL {
        let router =
            FakeRouter::replying([good().reasoning("Let me see.").paced(4, Duration::ZERO)]);
        let mut stream = router
            .builder()
            .api(api)
            .build()
            .unwrap()
            .extract::<Shipment>(NOTE)
            .stream();
        let (mut reasoning, mut partials) = (String::new(), 0);
        while let Some(event) = stream.next().await {
            match event.unwrap() {
                Event::Reasoning(text) => reasoning += &text,
                Event::Partial(_) => partials += 1,
                _ => {}
            }
        }
        assert!(
            reasoning == "Let me see." && partials > 2,
            "{api:?}: {reasoning}, {partials}"
        );
    }
}

#[tokio::test]
async fn the_key_the_model_and_an_endpoints_limits_hold() {
    for api in ALL {
        let endpoint = FakeEndpoint::new("Plain", good())
            .model("a/b+c")
            .without_streaming()
            .without_forced_tool();
        let router = FakeRouter::start([endpoint]);
        let builder = Client::builder("a/b+c")
            .api(api)
            .base_url(router.url())
            .api_key(FakeRouter::KEY)
            .mode(Mode::Tool);
        let client = builder.build().unwrap();
        assert_eq!(client.extract::<Shipment>(NOTE).await.unwrap(), shipment());
        assert_eq!(
            client
                .extract::<Shipment>(NOTE)
                .api_key("wrong")
                .await
                .unwrap_err()
                .kind(),
            BadKey
        );
        assert_eq!(
            client
                .extract::<Shipment>(NOTE)
                .model("a/c")
                .await
                .unwrap_err()
                .kind(),
            UnknownModel
        );
    }
}
