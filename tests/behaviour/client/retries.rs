//! Each failure that a retry can get past, with the requests that it takes.

use std::time::{Duration, Instant};

use serde_json::json;
use strictly::ErrorKind::{self, *};
use strictly::testing::{ErrorPlace, FakeEndpoint, FakeRouter, Reply};
use strictly::{Outcome, Routing};
use strictly_tests::Shipment;

use crate::support::{GOOD, NOTE, PATIENCE, WRONG, bad_then_good, eventually, good, shipment};

/// Faults in which the provider is named.
pub fn faults() -> Vec<(Reply, ErrorKind)> {
    let other = GOOD.replace("UPS", "DHL");
    let half = || Reply::text(&other[..30]);
    let mut faults = vec![
        (Reply::text("The total is twelve."), Garbled),
        (Reply::text("[1]"), SchemaIgnored),
        (Reply::text(r#"{"title":"x"}"#), SchemaIgnored),
        (half(), Garbled),
        (Reply::text(format!("{other}{GOOD}")), Garbled),
        (Reply::empty(), EmptyReply),
        (Reply::no_choices(), EmptyReply),
        (Reply::empty().reasoning(&other), EmptyReply),
        (half().then_whitespace(), Stalled),
        (half().then_disconnect(), Connection),
        (half().then_close(), Connection),
        (Reply::text(&other).then_close(), Connection),
        (
            Reply::provider_error(400, "Invalid schema."),
            ProviderRejected,
        ),
        (
            Reply::provider_error(422, "failed to compile grammar"),
            ProviderRejected,
        ),
        (Reply::provider_error(502, "Bad gateway"), Unavailable),
        (Reply::rate_limited(), RateLimited),
        (
            Reply::empty().then_error(400, ErrorPlace::WithoutChoices),
            ProviderRejected,
        ),
    ];
    for place in [
        ErrorPlace::WithoutChoices,
        ErrorPlace::BesideChoice,
        ErrorPlace::InChoice,
        ErrorPlace::WithUsage,
    ] {
        faults.push((Reply::text(&other).then_error(502, place), Unavailable));
    }
    faults
}

#[tokio::test]
async fn a_faulty_provider_costs_one_attempt_and_the_next_gets_the_original_request() {
    for (reply, kind) in faults() {
        for router in [
            bad_then_good(reply.clone()),
            bad_then_good(reply.clone()).sticky().without_catalogue(),
        ] {
            let extracted = router
                .client()
                .extract::<Shipment>(NOTE)
                .with_report()
                .await
                .unwrap();
            let outcomes: Vec<_> = extracted
                .report
                .attempts
                .iter()
                .map(|attempt| attempt.outcome)
                .collect();
            assert_eq!(
                (extracted.value, outcomes),
                (shipment(), vec![Outcome::Failed(kind), Outcome::Accepted]),
                "{reply:?}"
            );
            let requests = router.requests();
            assert_eq!(
                requests[1].body["provider"],
                json!({"require_parameters": true, "ignore": ["bad"]})
            );
            assert_eq!(requests[1].body["messages"], requests[0].body["messages"]);
        }
    }
}

#[tokio::test]
async fn the_same_holds_for_a_stream_request_that_is_answered_with_one_body() {
    let unstreamable = |reply: &Reply| {
        ["Whitespace", "Disconnect", "Silence"]
            .iter()
            .any(|ending| format!("{reply:?}").contains(ending))
    };
    for (reply, kind) in faults()
        .into_iter()
        .filter(|(reply, _)| !unstreamable(reply))
    {
        let router = bad_then_good(reply.unstreamed());
        let report = router
            .client()
            .extract::<Shipment>(NOTE)
            .with_report()
            .await
            .unwrap()
            .report;
        assert_eq!(
            (report.attempts[0].outcome, router.served_by()),
            (Outcome::Failed(kind), vec!["Bad".into(), "Good".into()])
        );
    }
}

#[tokio::test]
async fn passing_failures_that_name_nobody_are_waited_out() {
    let cases = [
        (
            Reply::http(502, "text/html", "<html>Bad gateway</html>"),
            Unavailable,
        ),
        (
            Reply::http(200, "text/html", "<html>Sign in</html>"),
            Unavailable,
        ),
        (
            Reply::error(408, "Operation timed out.", json!(null)),
            Unavailable,
        ),
        (
            Reply::error(429, "Rate limit exceeded", json!(null)),
            RateLimited,
        ),
        (Reply::in_flight_budget(), RateLimited),
        (
            Reply::empty().then_error(504, ErrorPlace::Bare),
            Unavailable,
        ),
        (
            Reply::empty()
                .then_error(502, ErrorPlace::Bare)
                .unstreamed(),
            Unavailable,
        ),
        (Reply::empty().then_close().unstreamed(), Connection),
        (
            Reply::http(
                200,
                "text/event-stream",
                "data: {\"error\":{\"code\":\"server_error\"}}\r\n\r\n",
            ),
            Unavailable,
        ),
        (
            Reply::http(
                200,
                "text/event-stream",
                "data: {\"choi\n\ndata: [DONE]\n\n",
            ),
            Garbled,
        ),
    ];
    for (reply, kind) in cases {
        let router = FakeRouter::replying([reply, good()]);
        let report = router
            .client()
            .extract::<Shipment>(NOTE)
            .with_report()
            .await
            .unwrap()
            .report;
        assert_eq!(
            (report.attempts[0].outcome, router.request_count()),
            (Outcome::Failed(kind), 2)
        );
    }
}

#[tokio::test]
async fn unknown_fields_and_values_in_the_envelope_do_not_matter() {
    let choice = json!({"finish_reason": "novel", "message": {"content": [{"type": "text", "text": GOOD}], "refusal": {}}});
    let body = json!({"id": 7, "service_tier": "novel", "usage": "none", "error": null, "choices": [choice]});
    let router = FakeRouter::replying([Reply::http(200, "application/json", body.to_string())]);
    assert_eq!(
        router.client().extract::<Shipment>(NOTE).await.unwrap(),
        shipment()
    );
}

#[tokio::test]
async fn an_event_that_begins_and_ends_like_the_last_is_still_read_in_full() {
    let event = |delta: &str| format!("data: {{\"choices\":[{{\"delta\":{{{delta}}}}}]}}\n\n");
    let stream = event(r#""content":"{""#) + &event(r#""content":"}","refusal":"No.""#);
    let router = FakeRouter::replying([Reply::http(200, "text/event-stream", stream)]);
    assert_eq!(
        router
            .client()
            .extract::<Shipment>(NOTE)
            .await
            .unwrap_err()
            .kind(),
        Refusal
    );
}

#[tokio::test]
async fn with_no_other_provider_the_model_is_asked_again_and_a_400_is_not_resent() {
    let router = FakeRouter::replying([Reply::text("It is UPS."), good()]);
    router.client().extract::<Shipment>(NOTE).await.unwrap();
    let retry = &router.requests()[1];
    assert_eq!(
        (
            &retry.body["messages"][2]["content"],
            retry.body["provider"].get("ignore")
        ),
        (&json!("It is UPS."), None)
    );

    let refusing = || FakeRouter::replying([Reply::provider_error(400, "Invalid schema.")]);
    for (router, requests) in [(refusing(), 1), (refusing().without_catalogue(), 2)] {
        let error = router.client().extract::<Shipment>(NOTE).await.unwrap_err();
        assert_eq!(
            (
                error.kind(),
                router.request_count(),
                router.served_by().len()
            ),
            (ProviderRejected, requests, 1)
        );
    }
}

#[tokio::test]
async fn a_404_from_our_own_exclusions_is_resent_without_them() {
    let endpoints = [
        FakeEndpoint::in_turn("Flaky", [Reply::empty(), good()]),
        FakeEndpoint::new("Nosy", good()).retaining_data(),
    ];
    let router = FakeRouter::start(endpoints);
    router
        .client()
        .extract::<Shipment>(NOTE)
        .routing(Routing::new().zero_data_retention(true))
        .await
        .unwrap();
    assert_eq!(
        (router.request_count(), router.served_by()),
        (3, vec!["Flaky".into(), "Flaky".into()])
    );
}

#[tokio::test]
async fn retries_never_widen_what_the_user_allowed() {
    let allowed = [
        Routing::new().pin("bad"),
        Routing::new().only(["bad"]),
        Routing::new().ignore(["good"]),
        Routing::new().allow_fallbacks(false),
    ];
    for routing in allowed {
        let router = bad_then_good(Reply::empty());
        let error = router
            .client()
            .extract::<Shipment>(NOTE)
            .routing(routing)
            .await
            .unwrap_err();
        assert_eq!(
            (error.kind(), router.request_count(), router.served_by()),
            (EmptyReply, 4, vec!["Bad".to_owned(); 4])
        );
    }
}

#[tokio::test]
async fn a_display_name_becomes_a_slug_through_the_catalogue() {
    let bad = FakeEndpoint::new("Odd Name", Reply::empty()).tag("irregular/fp8");
    let incapable = FakeEndpoint::new("Plain", Reply::text("No."))
        .without("structured_outputs")
        .weight(100);
    let router = FakeRouter::start([bad, incapable, FakeEndpoint::new("Good", good()).weight(0)]);
    router.client().extract::<Shipment>(NOTE).await.unwrap();
    assert_eq!(
        (router.served_by(), router.lookups().len()),
        (vec!["Odd Name".into(), "Good".into()], 1)
    );
}

#[tokio::test]
async fn keep_alives_and_whitespace_are_not_progress() {
    let blanks_in_a_string = Reply::text(format!("{}{}", &GOOD[..24], " ".repeat(400)))
        .paced(24, PATIENCE / 6)
        .then_hang();
    for reply in [
        Reply::text(&GOOD[..30]).then_hang(),
        Reply::empty().reasoning("Hm.").then_hang(),
        blanks_in_a_string,
    ] {
        let router = bad_then_good(reply);
        let request = router
            .client()
            .extract::<Shipment>(NOTE)
            .first_token_timeout(PATIENCE)
            .stall_timeout(PATIENCE);
        let report = request.with_report().await.unwrap().report;
        assert_eq!(
            (
                report.attempts[0].outcome,
                report.cost(),
                router.request_count()
            ),
            (Outcome::Failed(Stalled), None, 2)
        );
        assert!(report.attempts[0].reply().len() < 400);
        eventually(|| router.open_replies() == 0).await;
    }
}

#[tokio::test]
async fn slow_but_steady_reasoning_is_no_stall() {
    let router = FakeRouter::replying([good().reasoning("x".repeat(200)).paced(20, PATIENCE / 6)]);
    router
        .client()
        .extract::<Shipment>(NOTE)
        .first_token_timeout(PATIENCE)
        .stall_timeout(PATIENCE)
        .await
        .unwrap();
    assert_eq!(router.request_count(), 1);
}

#[tokio::test]
async fn a_stall_that_names_nobody_is_followed_by_pins_within_what_is_allowed() {
    let good_one = |tag| FakeEndpoint::new("Good", good()).tag(tag).weight(0);
    let router = FakeRouter::start([
        FakeEndpoint::new("Bad", Reply::hang()),
        good_one("good/fp4"),
        good_one("good/fp8"),
    ]);
    let client = router
        .builder()
        .first_token_timeout(PATIENCE)
        .routing(Routing::new().only(["bad", "good/fp8"]))
        .build()
        .unwrap();
    let report = client
        .extract::<Shipment>(NOTE)
        .with_report()
        .await
        .unwrap()
        .report;
    let pins: Vec<_> = router
        .requests()
        .iter()
        .map(|request| request.body["provider"]["only"].clone())
        .collect();
    assert_eq!(
        pins,
        [
            json!(["bad", "good/fp8"]),
            json!(["bad"]),
            json!(["good/fp8"])
        ]
    );
    assert_eq!(report.attempts[1].provider.as_deref(), Some("bad"));
}

#[tokio::test]
async fn a_provider_that_refuses_to_stream_is_asked_without() {
    let router = FakeRouter::start([FakeEndpoint::new("Groq", good()).without_streaming()]);
    router.client().extract::<Shipment>(NOTE).await.unwrap();
    assert_eq!(
        router
            .requests()
            .iter()
            .map(|request| request.body["stream"].as_bool())
            .collect::<Vec<_>>(),
        [Some(true), None]
    );
}

#[tokio::test]
async fn retry_after_is_honoured_unless_it_passes_the_deadline() {
    let router = FakeRouter::replying([
        Reply::rate_limited().retry_after(Duration::from_millis(200)),
        good(),
    ]);
    let started = Instant::now();
    router.client().extract::<Shipment>(NOTE).await.unwrap();
    assert!(started.elapsed() >= Duration::from_millis(200));

    for (name, value) in [
        ("retry-after", "3600"),
        ("retry-after", "Fri, 31 Dec 2100 23:59:59 GMT"),
        ("x-ratelimit-reset", "4102444800000"),
        ("retry-after", "1e300"),
    ] {
        let router = FakeRouter::replying([Reply::rate_limited().header(name, value), good()]);
        let error = router.client().extract::<Shipment>(NOTE).await.unwrap_err();
        assert_eq!(
            (error.kind(), router.request_count()),
            (RateLimited, 1),
            "{value}"
        );
    }
}

#[tokio::test]
async fn the_deadline_ends_a_call() {
    let router = FakeRouter::replying([Reply::hang()]);
    let error = router
        .client()
        .extract::<Shipment>(NOTE)
        .deadline(PATIENCE)
        .await
        .unwrap_err();
    assert_eq!((error.kind(), error.report().attempts.len()), (Deadline, 1));
}

#[tokio::test]
async fn a_reply_for_another_schema_is_left_early_and_one_with_wrong_values_is_not() {
    let padding = "x".repeat(200_000);
    let router = bad_then_good(
        Reply::text(format!(r#"{{"essay":"{padding}"#))
            .paced(999, Duration::ZERO)
            .then_hang(),
    );
    let first = router
        .client()
        .extract::<Shipment>(NOTE)
        .with_report()
        .await
        .unwrap()
        .report
        .attempts
        .remove(0);
    assert_eq!(first.outcome, Outcome::Failed(SchemaIgnored));
    assert!((128 << 10..129 << 10).contains(&first.reply().len()));

    let router = FakeRouter::replying([
        Reply::text(format!(
            r#"{{"eta_days":-1,"carrier":"{padding}","tracking_number":1}}"#
        ))
        .paced(999, Duration::ZERO),
        good(),
    ]);
    let first = router
        .client()
        .extract::<Shipment>(NOTE)
        .with_report()
        .await
        .unwrap()
        .report
        .attempts
        .remove(0);
    assert_eq!((first.violations.len(), first.cost), (2, Some(0.0001)));
}

#[tokio::test]
async fn a_fallback_model_takes_over_with_the_original_request() {
    let cases = [
        (Reply::empty(), 4),
        (Reply::text(WRONG), 2),
        (Reply::provider_error(400, "Invalid schema."), 1),
    ];
    for (reply, attempts) in cases {
        let router = FakeRouter::start([
            FakeEndpoint::new("A", reply).model(FakeRouter::MODEL),
            FakeEndpoint::new("B", good()).model("b/b"),
        ]);
        let report = router
            .client()
            .extract::<Shipment>(NOTE)
            .fallback_models(["b/b"])
            .with_report()
            .await
            .unwrap()
            .report;
        assert_eq!(
            (report.attempts.len(), &*report.attempts[attempts].model),
            (attempts + 1, "b/b")
        );
        assert_eq!(router.requests()[attempts].last_message(), NOTE);
    }
}
