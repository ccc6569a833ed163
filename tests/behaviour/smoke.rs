//! The smoke test.

use std::collections::BTreeMap;

use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly::{Enforcement, ErrorKind, SmokeTest, Verdict};
use strictly_tests::Shipment;

use crate::support::{GOOD, NOTE, PATIENCE, WRONG, good, shipment};

fn smoke(router: &FakeRouter) -> SmokeTest<'static, Shipment> {
    router
        .client()
        .smoke_test(NOTE)
        .expect(shipment())
        .first_token_timeout(PATIENCE)
        .concurrency(40)
}

/// Keeps to the schema unless it is asked not to.
fn hint_only() -> FakeEndpoint {
    FakeEndpoint::answering("Hint", |request| {
        if request.last_message() == NOTE {
            good()
        } else {
            Reply::text(format!("Here is the answer. {GOOD}"))
        }
    })
}

#[tokio::test]
async fn one_good_provider_ships_and_the_report_is_honest_about_what_it_did_not_see() {
    let router = FakeRouter::start([
        FakeEndpoint::new("Good", good()),
        FakeEndpoint::new("Rare", good()).tag("rare/fp8").weight(0),
    ]);
    let report = smoke(&router).fallback_models(["b/b"]).await.unwrap();
    report.assert_passes();
    assert_eq!(
        (&report.verdict, router.request_count()),
        (&Verdict::Ship, 10)
    );
    for words in [
        "10 of 10 still allows a failure rate of 26%",
        "never drawn: rare/fp8",
        "$0.0010",
        "Verdict: ship",
    ] {
        assert!(report.to_string().contains(words), "{report}");
    }
    let json = serde_json::to_value(&report).unwrap();
    assert_eq!(
        (
            &json["providers"]["Good"]["passed"],
            &json["verdict"]["kind"]
        ),
        (&10.into(), &"ship".into())
    );
}

#[tokio::test]
async fn several_providers_are_a_lottery_even_when_routing_is_sticky_and_all_pass() {
    let router = FakeRouter::start([FakeEndpoint::new("Good", good()), hint_only()]).sticky();
    assert_eq!(
        smoke(&router).await.unwrap().verdict,
        Verdict::Lottery {
            passing: vec!["good".into(), "hint".into()]
        }
    );
    let requests = router.requests();
    assert!(
        requests
            .iter()
            .all(|request| request.body["messages"] == requests[0].body["messages"])
    );
    assert!(
        requests
            .iter()
            .all(|request| request.body["provider"]
                == serde_json::json!({"require_parameters": true}))
    );
}

#[tokio::test]
async fn each_failure_is_attributed_and_a_confirmed_pin_can_be_handed_to_a_client() {
    let replies = [
        ("Good", good()),
        ("Empty", Reply::empty()),
        ("Hanging", Reply::hang()),
        ("Prose", Reply::text("It is UPS.").anonymous()),
        ("Fenced", good().fenced()),
        ("Invalid", Reply::text(WRONG)),
        ("Silly", Reply::text(GOOD.replace("UPS", "DHL"))),
    ];
    let router = FakeRouter::start(replies.map(|(name, reply)| FakeEndpoint::new(name, reply)));
    let report = smoke(&router).requests(40).await.unwrap();
    let drawn = |name: &str| {
        router.served_by()[..40]
            .iter()
            .filter(|served| *served == name)
            .count()
    };

    let expected = [
        ("Good", [1, 1, 1, 0], None),
        ("Empty", [0, 0, 0, 0], Some(ErrorKind::EmptyReply)),
        ("Hanging", [0, 0, 0, 0], Some(ErrorKind::Stalled)),
        ("Prose", [0, 0, 0, 0], Some(ErrorKind::Garbled)),
        ("Fenced", [1, 0, 0, 1], None),
        ("Invalid", [1, 0, 0, 0], Some(ErrorKind::WrongValues)),
        ("Silly", [1, 1, 0, 0], None),
    ];
    for (name, levels, failure) in expected {
        let (tally, count) = (&report.providers[name], drawn(name));
        assert_eq!(
            [tally.parsed, tally.valid, tally.passed, tally.repaired],
            levels.map(|level| level * count),
            "{report}"
        );
        assert_eq!(
            tally.failures,
            BTreeMap::from_iter(failure.map(|kind| (kind, count))),
            "{report}"
        );
    }
    assert_eq!(
        (&report.verdict, router.request_count()),
        (
            &Verdict::Pin {
                provider: "good".into()
            },
            80
        )
    );
    assert!(std::panic::catch_unwind(|| report.assert_passes()).is_err());

    let pinned = router
        .builder()
        .routing(report.recommendation())
        .build()
        .unwrap();
    assert_eq!(
        pinned.smoke_test::<Shipment>(NOTE).await.unwrap().verdict,
        Verdict::Ship
    );
}

#[tokio::test]
async fn a_pin_that_is_not_confirmed_means_another_model() {
    let lucky = FakeEndpoint::answering("Lucky", |request| {
        if request.body["provider"]["only"].is_null() {
            good()
        } else {
            Reply::empty()
        }
    });
    let report = smoke(&FakeRouter::start([
        lucky,
        FakeEndpoint::new("Empty", Reply::empty()),
    ]))
    .await
    .unwrap();
    assert_eq!(
        (&report.verdict, report.confirmations["lucky"].passed),
        (&Verdict::ChangeModel, 0)
    );
}

#[tokio::test]
async fn nine_of_ten_is_enough_unless_the_threshold_is_raised() {
    let router = || FakeRouter::replying([Reply::empty(), good()]);
    assert_eq!(smoke(&router()).await.unwrap().verdict, Verdict::Ship);
    assert_eq!(
        smoke(&router()).threshold(1.0).await.unwrap().verdict,
        Verdict::ChangeModel
    );
}

#[tokio::test]
async fn every_endpoint_is_pinned_by_its_tag_and_probed() {
    let endpoints = [
        FakeEndpoint::new("Same", Reply::empty()).tag("same/fp4"),
        hint_only().weight(0),
        FakeEndpoint::new("Same", good()).tag("same/fp8").weight(0),
        FakeEndpoint::new("Incapable", good()).without("structured_outputs"),
    ];
    let report = smoke(&FakeRouter::start(endpoints))
        .every_endpoint()
        .await
        .unwrap();
    let found: Vec<_> = report
        .endpoints
        .iter()
        .map(|endpoint| (&*endpoint.tag, endpoint.tally.passed, endpoint.enforcement))
        .collect();
    assert_eq!(
        found,
        [
            ("same/fp4", 0, Enforcement::Unknown),
            ("hint", 10, Enforcement::Hint),
            ("same/fp8", 10, Enforcement::Enforced)
        ]
    );
    assert_eq!(
        report.verdict,
        Verdict::Pin {
            provider: "same/fp8".into()
        }
    );
}

#[tokio::test]
async fn a_bad_key_or_a_bad_option_is_an_error_and_no_verdict() {
    let router = FakeRouter::replying([good()]);
    let stranger = router.builder().api_key("another-key").build().unwrap();
    assert_eq!(
        stranger
            .smoke_test::<Shipment>(NOTE)
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::BadKey
    );
    assert_eq!(
        smoke(&router).threshold(9.0).await.unwrap_err().kind(),
        ErrorKind::InvalidOptions
    );
}

#[tokio::test]
async fn an_endpoint_that_refuses_to_stream_passes() {
    let router = FakeRouter::start([FakeEndpoint::new("Whole", good()).without_streaming()]);
    let report = smoke(&router).every_endpoint().await.unwrap();
    assert_eq!(
        (
            &report.verdict,
            report.total.passed,
            report.endpoints[0].tally.passed
        ),
        (&Verdict::Ship, 10, 10)
    );
}

#[tokio::test]
async fn a_service_tier_is_used_only_if_it_is_named_in_full() {
    let flex = FakeEndpoint::new("Flex", good()).tag("openai/flex");
    let router = FakeRouter::start([flex, FakeEndpoint::new("OpenAI", Reply::empty())]);
    for test in [smoke(&router), smoke(&router).pin("openai")] {
        let report = test.every_endpoint().await.unwrap();
        assert_eq!(
            (report.verdict, report.endpoints.len(), report.undrawn.len()),
            (Verdict::ChangeModel, 1, 0)
        );
    }
    assert!(router.served_by().iter().all(|name| name == "OpenAI"));
    assert_eq!(
        smoke(&router).pin("openai/flex").await.unwrap().verdict,
        Verdict::Ship
    );
    assert_eq!(
        smoke(&router)
            .model("a/b:floor")
            .await
            .unwrap()
            .providers
            .len(),
        2
    );
    assert_eq!(
        smoke(&router)
            .extra_field("service_tier", "flex")
            .await
            .unwrap()
            .verdict,
        Verdict::Ship
    );
}

#[tokio::test]
async fn nothing_is_pinned_under_a_preset() {
    for (other, words) in [(Reply::empty(), "change the preset"), (good(), "lottery")] {
        let router = FakeRouter::start([
            FakeEndpoint::new("Good", good()),
            FakeEndpoint::new("Other", other),
        ]);
        let report = smoke(&router).model("@preset/x").await.unwrap();
        assert!(report.to_string().contains(words), "{report}");
        assert_eq!(report.recommendation(), strictly::Routing::new());
        let refusal = smoke(&router)
            .model("@preset/x")
            .every_endpoint()
            .await
            .unwrap_err();
        assert_eq!(
            (refusal.kind(), router.request_count()),
            (ErrorKind::InvalidOptions, 10)
        );
        assert!(
            router
                .requests()
                .iter()
                .all(|request| request.body["provider"].is_null())
        );
    }
}

#[tokio::test]
async fn options_on_retries_are_honoured_or_refused() {
    let first = FakeEndpoint::new("Empty", Reply::empty()).model(FakeRouter::MODEL);
    let router = FakeRouter::start([first, FakeEndpoint::new("Good", good()).model("llama")]);
    let report = smoke(&router)
        .max_attempts(1)
        .fallback_models(["llama", "c/c"])
        .await
        .unwrap();
    assert_eq!((&*report.model, &report.verdict), ("llama", &Verdict::Ship));
    let tests = [
        smoke(&router).max_attempts(2),
        smoke(&router).ask_again(true),
        smoke(&router).avoid_faulty_providers_for(PATIENCE),
    ];
    for test in tests {
        assert_eq!(test.await.unwrap_err().kind(), ErrorKind::InvalidOptions);
    }
}

#[tokio::test]
async fn the_fake_serves_a_model_of_any_name() {
    assert_eq!(
        smoke(&FakeRouter::replying([good()]))
            .model("llama")
            .every_endpoint()
            .await
            .unwrap()
            .total
            .passed,
        10
    );
}
