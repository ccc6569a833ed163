//! What counts as a leaf, and as equal. Counts are in the order right, wrong, invented, missed.

use std::collections::{BTreeMap, HashSet};

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strictly::testing::{FakeRouter, Reply};
use strictly::{
    Cited, Comparison, ErrorKind, Evaluation, EvaluationReport, OutputSchema, StructuredOutput,
    structured_output,
};

use super::{counts, fields, refusal};

macro_rules! records {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),+ })+) => {$(
        #[structured_output]
        #[derive(Deserialize, Serialize)]
        struct $name { $(#[doc = "A field."] $(#[$attribute])* $field: $type),+ }
    )+};
}

records! {
    Invoice { number: String, note: Option<String>, lines: Vec<Line> }
    Line { name: String, price: f64, tags: Vec<String> }
    Amounts { float: f64, decimal: Decimal, wide: u128, text: String }
    Stock { #[strictly(entries)] counts: BTreeMap<String, u32>, colours: HashSet<String> }
    Sparse { list: Option<Vec<u8>>, line: Option<Line>, #[strictly(options_as_lists)] count: Option<u8> }
    Terms { days: Cited<u32> }
    Row { name: String, #[strictly(skip)] #[serde(default)] id: u32, #[serde(skip_deserializing)] seen: bool }
    Terse { #[serde(default, skip_serializing_if = "std::ops::Not::not")] is_paid: bool, #[serde(rename(serialize = "who"))] name: Option<String> }
    Secret { name: String, #[serde(skip_serializing)] #[allow(dead_code)] code: u32 }
}

#[structured_output]
#[derive(Deserialize, Serialize)]
enum Keyed {
    Unknown,
    Card {
        /// A field.
        amount: u32,
    },
    Cash {
        /// A field.
        amount: Option<u32>,
    },
}

#[structured_output]
#[derive(Deserialize, Serialize)]
#[serde(tag = "kind")]
enum Tagged {
    Card {
        /// A field.
        amount: Decimal,
        /// A field.
        digits: String,
    },
    Cash {
        /// A field.
        amount: Decimal,
    },
    Voucher {
        /// A field.
        amount: String,
    },
}

const INPUT: &str = "Pay within a fortnight, that is, two weeks.";

/// Scores a model that says `reply` where `label` is right. A root that is no object is given bare.
async fn scored<T: StructuredOutput + Serialize + Send + 'static>(
    label: T,
    reply: impl ToString,
    options: impl FnOnce(Evaluation<'_, T>) -> Evaluation<'_, T>,
) -> EvaluationReport {
    let is_carried = T::SCHEMA.contains(r#""required":["value"]"#);
    let reply = if is_carried {
        format!(r#"{{"value":{}}}"#, reply.to_string())
    } else {
        reply.to_string()
    };
    let router = FakeRouter::replying([Reply::text(reply)]);
    let report = options(router.client().evaluate::<T>([(INPUT, label)]))
        .await
        .unwrap();
    assert_eq!(report.models[0].examples[0].problem, None);
    report
}

async fn exactly<T: StructuredOutput + Serialize + Send + 'static>(
    label: T,
    reply: impl ToString,
) -> [usize; 4] {
    counts(scored(label, reply, |plain| plain).await.models[0].score)
}

fn line(name: &str, price: f64, tags: &[&str]) -> Line {
    Line {
        name: name.into(),
        price,
        tags: tags.iter().map(ToString::to_string).collect(),
    }
}

fn invoice() -> Invoice {
    let lines = vec![
        line("nut", 1.0, &["a", "b"]),
        line("bolt", 2.0, &[]),
        line("gear", 3.0, &["c", "d", "e"]),
    ];
    Invoice {
        number: "A-1".into(),
        note: None,
        lines,
    }
}

fn paths(report: &EvaluationReport) -> Vec<(&str, Option<&str>, Option<&str>)> {
    let mismatches = report.models[0].examples[0].mismatches.iter();
    mismatches
        .map(|one| {
            (
                one.path.as_str(),
                one.label.as_deref(),
                one.answer.as_deref(),
            )
        })
        .collect()
}

#[tokio::test]
async fn planted_errors_are_counted_by_field_and_listed_by_path() {
    let lines = [
        line("gear", 3.5, &["e", "c"]),
        line("nut", 1.0, &["b", "x", "a"]),
    ];
    let report = scored(
        invoice(),
        json!({"number": "A-7", "note": "rush", "lines": lines}),
        |plain| plain,
    )
    .await;
    assert_eq!(counts(report.models[0].score), [7, 2, 2, 3]);
    let expected = [
        ("lines[].name", [2, 0, 0, 1]),
        ("lines[].price", [1, 1, 0, 1]),
        ("lines[].tags[]", [4, 0, 1, 1]),
        ("note", [0, 0, 1, 0]),
        ("number", [0, 1, 0, 0]),
    ];
    assert_eq!(fields(&report), expected);
    let mut listed = paths(&report);
    listed.sort();
    let expected = [
        ("lines[0].tags[1]", None, Some(r#""x""#)),
        ("lines[1].name", Some(r#""bolt""#), None),
        ("lines[1].price", Some("2.0"), None),
        ("lines[2].price", Some("3.0"), Some("3.5")),
        ("lines[2].tags[1]", Some(r#""d""#), None),
        ("note", None, Some(r#""rush""#)),
        ("number", Some(r#""A-1""#), Some(r#""A-7""#)),
    ];
    assert_eq!(listed, expected);
}

#[tokio::test]
async fn order_costs_nothing_unless_it_is_kept() {
    let mut answer = invoice();
    answer.lines.reverse();
    assert_eq!(exactly(invoice(), json!(answer)).await, [12, 0, 0, 0]);
    answer.lines.insert(0, line("nut", 1.0, &["a"]));
    assert_eq!(exactly(invoice(), json!(answer)).await, [12, 0, 3, 0]);
    assert_eq!(exactly(vec![7u8, 7, 8], "[7, 8, 8, 8]").await, [2, 1, 1, 0]);

    let report = scored(vec![[1u8, 2], [3, 4]], "[[3, 4], [2, 1]]", |points| {
        points.keep_order("[]")
    })
    .await;
    assert_eq!(
        paths(&report),
        [
            ("[0][0]", Some("1"), Some("2")),
            ("[0][1]", Some("2"), Some("1"))
        ]
    );
}

#[tokio::test]
async fn a_variant_is_a_leaf() {
    let card = || Keyed::Card { amount: 5 };
    assert_eq!(exactly(card(), json!(card())).await, [2, 0, 0, 0]);
    assert_eq!(
        exactly(card(), json!(Keyed::Cash { amount: Some(5) })).await,
        [0, 1, 1, 1]
    );
    assert_eq!(exactly(card(), json!(Keyed::Unknown)).await, [0, 1, 0, 1]);
    assert_eq!(
        exactly(Keyed::Unknown, json!(Keyed::Cash { amount: None })).await,
        [0, 1, 0, 0]
    );

    let card = Tagged::Card {
        amount: Decimal::new(150, 2),
        digits: "4242".into(),
    };
    let report = scored(card, json!({"kind": "Cash", "amount": "1.5"}), |plain| {
        plain
    })
    .await;
    assert_eq!(
        fields(&report),
        [
            ("amount", [1, 0, 0, 0]),
            ("digits", [0, 0, 0, 1]),
            ("kind", [0, 1, 0, 0])
        ]
    );
    let voucher = Tagged::Voucher {
        amount: "1.50".into(),
    };
    assert_eq!(
        exactly(voucher, json!({"kind": "Voucher", "amount": "1.5"})).await,
        [1, 1, 0, 0]
    );
}

#[tokio::test]
async fn maps_go_by_key_and_sets_by_content() {
    let label = Stock {
        counts: [("a".into(), 1), ("b".into(), 2), ("c".into(), 3)].into(),
        colours: ["red", "green", "blue"].map(String::from).into(),
    };
    let entries =
        [("z", 3), ("b", 1), ("a", 1)].map(|(key, value)| json!({"key": key, "value": value}));
    let report = scored(
        label,
        json!({"counts": entries, "colours": ["blue", "red", "green"]}),
        |plain| plain,
    )
    .await;
    assert_eq!(
        fields(&report),
        [("colours[]", [3, 0, 0, 0]), ("counts[]", [1, 1, 1, 1])]
    );
    assert_eq!(paths(&report)[0], (r#"counts["b"]"#, Some("2"), Some("1")));
}

#[tokio::test]
async fn nulls_and_empty_lists_have_no_leaves() {
    let nothing = || Sparse {
        list: None,
        line: None,
        count: None,
    };
    let report = scored(
        nothing(),
        json!({"list": [], "line": null, "count": []}),
        |plain| plain,
    )
    .await;
    assert_eq!(
        (
            counts(report.models[0].score),
            report.models[0].summary.wholly_right
        ),
        ([0; 4], 1)
    );
    let full = json!({"list": [1, 2], "line": line("nut", 1.0, &["a"]), "count": [0]});
    assert_eq!(exactly(nothing(), full).await, [0, 0, 6, 0]);
    let full = Sparse {
        list: Some(vec![1, 2]),
        line: Some(line("nut", 1.0, &[])),
        count: Some(0),
    };
    assert_eq!(
        exactly(full, json!({"list": null, "line": null, "count": []})).await,
        [0, 0, 0, 5]
    );
}

#[tokio::test]
async fn numbers_are_equal_by_value_and_never_by_rounding() {
    let label = || Amounts {
        float: 0.0,
        decimal: Decimal::new(150, 2),
        wide: u128::MAX,
        text: "1.50".into(),
    };
    let reply = |decimal: &str, wide: u128| {
        format!(r#"{{"float":-0.0,"decimal":"{decimal}","wide":{wide},"text":"1.5"}}"#)
    };
    assert_eq!(
        exactly(label(), reply("1.5", u128::MAX)).await,
        [3, 1, 0, 0]
    );
    assert_eq!(
        exactly(label(), reply("1.5000000000000000000001", u128::MAX - 1)).await,
        [1, 3, 0, 0]
    );

    for (most, decimal, wide, right) in [
        (0.01, "1.51", 1, 2),
        (0.01, "1.511", 1, 1),
        (1.0, "-1.5", u128::MAX - 1, 2),
    ] {
        let report = scored(label(), reply(decimal, wide), |all| {
            all.compare("", Comparison::within(most))
        })
        .await;
        assert_eq!(report.models[0].score.right, right, "{decimal}");
    }
}

#[tokio::test]
async fn only_the_value_of_a_cited_counts_by_default() {
    let label = || Terms {
        days: Cited {
            quote: "a fortnight".into(),
            value: 14,
            span: 11..22,
        },
    };
    let reply = json!({"days": {"quote": "two weeks", "value": 14}});
    assert_eq!(
        fields(&scored(label(), &reply, |plain| plain).await),
        [("days", [1, 0, 0, 0])]
    );
    let report = scored(label(), &reply, |terms| {
        terms.compare("days.quote", Comparison::exact())
    })
    .await;
    assert_eq!(
        fields(&report),
        [("days", [1, 0, 0, 0]), ("days.quote", [0, 1, 0, 0])]
    );
}

#[tokio::test]
async fn the_fields_that_count_are_those_that_the_model_is_shown() {
    assert_eq!(
        exactly(
            Row {
                name: "a".into(),
                id: 7,
                seen: true
            },
            json!({"name": "a"})
        )
        .await,
        [1, 0, 0, 0]
    );
    let terse = Terse {
        is_paid: true,
        name: Some("a".into()),
    };
    assert_eq!(
        exactly(terse, json!({"is_paid": true, "name": "b"})).await,
        [1, 1, 0, 0]
    );

    let router = FakeRouter::replying([Reply::json(json!({"name": "a", "code": 2}))]);
    let secret = || {
        router.client().evaluate([(
            INPUT,
            Secret {
                name: "a".into(),
                code: 1,
            },
        )])
    };
    assert!(
        refusal(secret())
            .await
            .starts_with("`code` cannot be scored")
    );
    assert_eq!(
        counts(secret().ignore("code").await.unwrap().models[0].score),
        [1, 0, 0, 0]
    );
}

#[tokio::test]
async fn fields_can_be_ignored_or_compared_in_other_ways() {
    let lines = [
        line("NUT", 1.01, &["A", "b"]),
        line("Bolt", 2.02, &[]),
        line("GEAR", 3.0, &["c", "d", "e"]),
    ];
    let reply = json!({"number": "a1", "note": "rush", "lines": lines});
    let report = scored(invoice(), reply, |invoices| {
        let letters = |text: &Value| text.as_str().unwrap().to_lowercase().replace('-', "");
        invoices
            .ignore("note")
            .compare(
                "number",
                Comparison::custom(move |label, answer| letters(label) == letters(answer)),
            )
            .compare("lines", Comparison::any_case())
            .compare("lines[].tags", Comparison::exact())
            .compare("lines[].price", Comparison::within(0.01))
    });
    let expected = [
        ("lines[0].tags[0]", Some(r#""a""#), Some(r#""A""#)),
        ("lines[1].price", Some("2.0"), Some("2.02")),
    ];
    assert_eq!(paths(&report.await), expected);
}

#[tokio::test]
async fn a_rule_that_could_have_no_effect_is_refused_before_any_request() {
    let router = FakeRouter::replying([Reply::empty()]);
    let invoices = || router.client().evaluate([(INPUT, invoice())]);
    for (evaluation, words) in [
        (
            invoices().ignore("lines.price"),
            "`lines.price` matches no field",
        ),
        (invoices().ignore("not"), "`lines[].price`, `lines[].tags`"),
        (invoices().ignore(""), "nothing would be scored"),
        (
            invoices().compare("lines[0].price", Comparison::exact()),
            "matches no field",
        ),
        (
            invoices().compare("number", Comparison::within(1.0)),
            "is for numbers",
        ),
        (
            invoices().compare("lines[].price", Comparison::any_case()),
            "is for strings",
        ),
        (
            invoices().compare("lines[].price", Comparison::within(f64::NAN)),
            "needs a tolerance",
        ),
        (
            invoices()
                .compare("lines[].name", Comparison::any_case())
                .ignore("lines"),
            "is never used",
        ),
        (invoices().keep_order("number"), "needs a list"),
        (
            invoices().keep_order("lines").ignore("lines"),
            "is never used",
        ),
    ] {
        let message = refusal(evaluation).await;
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(router.request_count(), 0);
}

#[tokio::test]
async fn a_run_time_schema_is_scored_in_its_original_form() {
    let properties = json!({
        "total": {"type": "number"},
        "note": {"type": "string"},
        "rates": {"type": "object", "additionalProperties": {"type": "number"}},
    });
    let schema =
        json!({"type": "object", "properties": properties, "required": ["total", "rates"]});
    let schema = OutputSchema::from_json(&schema.to_string()).unwrap();
    let reply = schema
        .reply_for(&json!({"total": 1.0, "note": "x", "rates": {"EUR": 2}}))
        .unwrap();
    let router = FakeRouter::replying([Reply::text(reply)]);
    let with = |label| router.client().evaluate_with(&schema, [(INPUT, label)]);

    let report = with(json!({"total": 1, "rates": {"EUR": 2.0, "USD": 3}}))
        .await
        .unwrap();
    assert_eq!(
        fields(&report),
        [
            ("note", [0, 0, 1, 0]),
            ("rates[]", [1, 0, 0, 1]),
            ("total", [1, 0, 0, 0])
        ]
    );
    let error = with(json!({"total": 1, "rates": {}, "nite": "x"}))
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), router.request_count()),
        (ErrorKind::InvalidInput, 1)
    );
    assert!(
        error.to_string().starts_with("the label of example 0"),
        "{error}"
    );
}
