//! The figures of a report, and how it is shown.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use strictly::testing::{FakeRouter, Reply};
use strictly::{EvaluationReport, structured_output};

use super::{answering, counts, numbers, says, scripted};

/// The model `a/N` is right on the first N examples, and `z/N` on the last N.
async fn contest(models: &[&str], examples: usize) -> EvaluationReport {
    let router = scripted(move |model, number| {
        let place = if model.starts_with('a') {
            number
        } else {
            examples - 1 - number
        };
        says(if place < model[2..].parse().unwrap() {
            number
        } else {
            9_999
        })
    });
    router
        .client()
        .evaluate(numbers(examples))
        .models(models.iter().copied())
        .await
        .unwrap()
}

#[tokio::test]
async fn the_interval_is_wilsons() {
    let report = contest(&["a/0", "a/8", "a/10"], 10).await;
    let intervals = report
        .models
        .iter()
        .map(|model| format!("{:.4?}", model.summary.interval));
    assert_eq!(
        intervals.collect::<Vec<_>>(),
        ["(0.0000, 0.2775)", "(0.4902, 0.9433)", "(0.7225, 1.0000)"]
    );
}

#[tokio::test]
async fn the_lead_is_tested_on_the_examples_where_models_differ() {
    // Of the 4,096 ways in which 12 coins can fall, 2 * (1 + 12 + 66) are as uneven as 10 to 2.
    for (models, rival, split, p_value) in [
        (&["z/2", "a/10"][..], "z/2", (10, 2), 158.0 / 4_096.0),
        (&["a/0", "a/10", "a/7"], "a/7", (3, 0), 0.25),
        (&["a/10", "z/10"], "z/10", (2, 2), 1.0),
    ] {
        let lead = contest(models, 12).await.lead.unwrap();
        assert_eq!(
            (
                lead.best.as_str(),
                lead.rival.as_str(),
                (lead.wins, lead.losses)
            ),
            ("a/10", rival, split)
        );
        assert!(
            (lead.p_value - p_value).abs() < 1e-12 && lead.could_be_chance() == (p_value > 0.05),
            "{lead:?}"
        );
    }
    assert_eq!(contest(&["a/1"], 2).await.lead, None);
}

#[tokio::test]
async fn if_nothing_is_wholly_right_the_lead_goes_by_mistakes() {
    let router = scripted(|model, _| {
        Reply::json(json!({"value": if model == "a/close" { [1, 0] } else { [0, 0] }}))
    });
    let examples = (0..6).map(|number| (number.to_string(), vec![1u8, 2]));
    let lead = router
        .client()
        .evaluate(examples)
        .models(["a/far", "a/close"])
        .await
        .unwrap()
        .lead
        .unwrap();
    assert_eq!(
        (
            lead.best.as_str(),
            lead.wins,
            lead.is_by_mistakes,
            lead.could_be_chance()
        ),
        ("a/close", 6, true, false)
    );
}

#[tokio::test]
async fn providers_are_told_apart_and_an_unknown_cost_is_not_zero() {
    let good = answering("Good", |_, number| says(number).cost(Some(0.002)));
    let router = FakeRouter::start([good, answering("Poor", |_, _| says(9_999).cost(None))]);
    let report = router.client().evaluate(numbers(20)).await.unwrap();
    let served = router
        .served_by()
        .iter()
        .filter(|name| *name == "Good")
        .count();
    let model = &report.models[0];
    let (good, poor) = (&model.providers["Good"], &model.providers["Poor"]);
    assert_eq!(
        (counts(good.score), counts(poor.score)),
        ([served, 0, 0, 0], [0, 20 - served, 0, 0])
    );
    assert!((good.summary.cost_per_example().unwrap() - 0.002).abs() < 1e-12);
    assert_eq!(
        [
            poor.summary.cost.total(),
            model.summary.cost.total(),
            report.spent.total()
        ],
        [None; 3]
    );
    let text = report.to_string();
    assert!(
        text.contains("  unknown  ") && text.contains("This run spent >$"),
        "{text}"
    );
}

#[structured_output]
#[derive(Deserialize, Serialize)]
struct Notes(#[strictly(entries)] BTreeMap<String, String>);

#[tokio::test]
async fn values_are_shown_as_text_and_only_where_they_are_asked_for() {
    let entries = json!([{"key": "private\u{9b}2J", "value": "private\u{202e}\u{1b}[0m"}]);
    let router = FakeRouter::replying([Reply::json(json!({"value": entries}))]);
    let label = Notes([("private key".into(), "private\nvalue".into())].into());
    let report = router
        .client()
        .evaluate([("private input", label)])
        .models(["a/b"])
        .await
        .unwrap();

    let text = report.to_string();
    assert!(
        text.contains(r#"["private key"]: missed "private\nvalue""#),
        "{text}"
    );
    assert!(!text.contains(['\u{9b}', '\u{202e}', '\u{1b}']), "{text}");
    let panic = std::panic::catch_unwind(|| report.assert_wholly_right(0.5)).unwrap_err();
    let message = panic.downcast_ref::<String>().unwrap();
    assert!(
        message.starts_with("a/b has 0 of 1 examples wholly right"),
        "{message}"
    );
    assert!(!format!("{report:#?}{message}").contains("private"));
    let model = &json!(report)["models"][0];
    assert_eq!(
        model["score"],
        json!({"right": 0, "wrong": 0, "invented": 1, "missed": 1})
    );
    assert_eq!(
        model["examples"][0]["mismatches"][0]["label"],
        r#""private\nvalue""#
    );
}

#[tokio::test]
async fn the_assertion_holds_up_to_the_share_that_was_reached() {
    let report = contest(&["a/7", "a/10"], 10).await;
    report.assert_wholly_right(0.7);
    assert!(std::panic::catch_unwind(|| report.assert_wholly_right(0.71)).is_err());
}
