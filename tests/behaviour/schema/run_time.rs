//! Schemas that a program makes field by field, and every way of using one.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use serde_json::{Value, json};
use strictly::testing::{FakeEndpoint, FakeRouter, Reply};
use strictly::{DecodeOptions, Event, OutputSchema, SchemaField as Field, Target, Verdict};

const TEXT: &str = "Bolt GmbH is paid 1,250.50 within a fortnight.";
const REPLY: &str = r#"{"payee":"Bolt GmbH","days":{"quote":"a fortnight","value":14},"amounts":[1250.5],"note":null}"#;

fn payment() -> OutputSchema {
    let fields = [
        Field::string("payee", "Who is paid.").verbatim(),
        Field::integer("days", "Days allowed.").cited().maximum(90),
        Field::number("amounts", "What is paid.")
            .list()
            .verbatim()
            .min_items(1),
        Field::object(
            "note",
            "A remark.",
            [Field::labels("tone", "Its tone.", ["calm", "urgent"])],
        )
        .optional(),
    ];
    OutputSchema::from_fields("A payment", fields).unwrap()
}

fn value() -> Value {
    let days = json!({"quote": "a fortnight", "value": 14, "span": {"start": 34, "end": 45}});
    json!({"payee": "Bolt GmbH", "days": days, "amounts": [1250.5]})
}

fn sent(schema: &OutputSchema) -> Value {
    serde_json::from_str(schema.schema()).unwrap()
}

#[test]
fn fields_are_held_to_their_constraints_and_to_the_source() {
    let (schema, options) = (payment(), DecodeOptions::new().source(TEXT));
    assert_eq!(
        (schema.name(), &sent(&schema)["required"]),
        ("A_payment", &json!(["payee", "days", "amounts", "note"]))
    );
    assert_eq!(schema.parse_with(REPLY, &options).unwrap().value, value());

    let faulty = REPLY
        .replace("Bolt", "Cog")
        .replace("14", "91")
        .replace("1250.5", "")
        .replace("null", r#"{"tone":"x"}"#);
    let error = schema.parse_with(&faulty, &options).unwrap_err();
    let paths: Vec<_> = error
        .violations()
        .iter()
        .map(|violation| violation.path())
        .collect();
    assert_eq!(paths, ["payee", "days.value", "amounts", "note.tone"]);
}

#[test]
fn a_constraint_is_a_keyword_only_where_every_target_takes_it() {
    let fields = || [Field::integer("stars", "Stars.").maximum(5)];
    let portable = OutputSchema::from_fields("Review", fields()).unwrap();
    assert_eq!(
        sent(&portable)["properties"]["stars"],
        json!({"description": "Stars.\nAt most 5.", "type": "integer"})
    );
    let narrow = OutputSchema::from_fields_for("Review", fields(), [Target::OpenAi]).unwrap();
    assert_eq!(sent(&narrow)["properties"]["stars"]["maximum"], 5);
    assert!(
        [portable, narrow]
            .iter()
            .all(|schema| schema.parse(r#"{"stars":6}"#).is_err())
    );
}

#[test]
fn optional_fields_become_lists_when_the_unions_run_out() {
    let fields = (0..18).map(|index| Field::number(format!("n{index}"), "A number.").optional());
    let schema = OutputSchema::from_fields("Wide", fields).unwrap();
    assert_eq!(
        (
            schema.schema().matches("anyOf").count(),
            &sent(&schema)["properties"]["n17"]["type"]
        ),
        (16, &json!("array"))
    );
    for value in [
        json!({"n0": 1, "n17": 2.5}),
        json!({"n16": u64::MAX}),
        json!({}),
    ] {
        assert_eq!(
            schema.parse(&schema.reply_for(&value).unwrap()).unwrap(),
            value
        );
    }
    assert_eq!(schema.parse(r#"{"n3": -7}"#).unwrap(), json!({"n3": -7}));
    assert!(
        schema.reply_for(&json!({"n0": 1, "other": 2})).is_err()
            && schema.reply_for(&json!({"n0": "1"})).is_err()
    );
    let map =
        OutputSchema::from_json(r#"{"type":"object","additionalProperties":{"type":"integer"}}"#)
            .unwrap();
    assert!(map.reply_for(&json!({})).is_ok() && map.reply_for(&json!([])).is_err());
}

#[test]
fn labels_that_a_target_refuses_are_described_and_still_enforced() {
    let many: Vec<_> = (0..200).map(|index| format!("label {index}")).collect();
    let fields = [
        Field::labels("many", "Many.", many),
        Field::labels("odd", "Odd.", ["5\" disk", "a", "A"]),
    ];
    let schema = OutputSchema::from_fields("Labels", fields).unwrap();
    assert!(!schema.schema().contains("enum") && schema.schema().contains("label 199"));
    let value = json!({"many": "label 7", "odd": "A"});
    assert_eq!(schema.parse(&value.to_string()).unwrap(), value);
    assert_eq!(
        schema
            .parse(r#"{"many": "label 200", "odd": "b"}"#)
            .unwrap_err()
            .violations()
            .len(),
        2
    );
}

#[test]
fn every_mistake_is_reported_with_its_path_and_a_remedy() {
    let inner = [
        Field::boolean("paid", "Paid.").verbatim(),
        Field::string("a\u{1b}b", "Text.").pattern("("),
    ];
    let fields = [
        Field::string("name", " "),
        Field::integer("name", "Again.").minimum(2).maximum(1),
        Field::string("day", "A day.").format("day").min_items(1),
        Field::object("inner", "More.", inner),
    ];
    let error = OutputSchema::from_fields("Faulty", fields).unwrap_err();
    let paths: Vec<_> = error
        .problems()
        .iter()
        .map(|problem| problem.path())
        .collect();
    assert_eq!(
        paths,
        [
            "name",
            "name",
            "name",
            "day",
            "day",
            "inner.paid",
            r"inner.a\u{1b}b",
            r"inner.a\u{1b}b"
        ]
    );
    assert!(
        error
            .problems()
            .iter()
            .all(|problem| problem.message().contains("\nhelp: "))
    );

    let deep = (0..12).fold(Field::boolean("leaf", "A leaf."), |inner, _| {
        Field::object("level", "A level.", [inner])
    });
    let error = OutputSchema::from_fields("Deep", [deep.clone()])
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("OpenAI") && error.contains("Deep.level.level") && !error.contains("#["),
        "{error}"
    );
    assert!(OutputSchema::from_fields_for("Deep", [deep], [Target::Gemini]).is_ok());
}

#[test]
fn a_decoder_outlives_its_schema_and_shows_partial_values() {
    let mut decoder = payment().decoder(&DecodeOptions::new().source(TEXT));
    decoder.push(r#"{"note":null,"payee":"Bolt G"#).unwrap();
    assert_eq!(decoder.partial().get("payee").text(), Some("Bolt G"));
    assert_eq!(
        serde_json::to_value(decoder.partial()).unwrap(),
        json!({"payee": "Bolt G"})
    );
    decoder
        .push(r#"mbH","days":{"quote":"a fortnight","value":14},"amounts":[1250.5]}"#)
        .unwrap();
    assert_eq!(
        decoder.partial().get("days").value().as_ref(),
        Some(&value()["days"])
    );
    assert_eq!(decoder.finish().unwrap(), value());
}

#[tokio::test(flavor = "multi_thread")]
async fn every_way_of_calling_takes_a_schema_and_outlives_it() {
    let key = String::from("amounts");
    let router = FakeRouter::replying([Reply::text(REPLY).paced(9, Duration::ZERO)]);
    let client = router.client();
    let request = || client.extract_with(&payment(), TEXT);
    assert_eq!(request().example(TEXT, value()).await.unwrap(), value());
    assert_eq!(router.requests()[0].body["messages"][2]["content"], REPLY);

    let (mut stream, mut last) = (request().stream(), None);
    while let Some(event) = stream.next().await {
        if let Event::Done(done) = event.unwrap() {
            last = Some(done.value);
        }
    }
    assert_eq!(last, Some(value()));
    let amounts = request().items_of(|payment| payment.get(&key));
    assert_eq!(
        amounts.try_collect::<Vec<_>>().await.unwrap(),
        [json!(1250.5)]
    );

    let smoke = client
        .smoke_test_with(&payment(), TEXT)
        .requests(2)
        .expect(value());
    assert_eq!(smoke.await.unwrap().verdict, Verdict::Ship);
    let run = client.extract_many_with(&payment(), [TEXT, TEXT]).run();
    assert_eq!(
        run.map(|(_, result)| result.unwrap().value)
            .collect::<Vec<_>>()
            .await,
        [value(), value()]
    );
    assert_eq!(
        router
            .builder()
            .build_blocking()
            .unwrap()
            .extract_with(&payment(), TEXT)
            .unwrap(),
        value()
    );
}

#[tokio::test]
async fn the_faulty_rows_of_a_run_time_schema_are_mended() {
    let row = [
        Field::integer("count", "How many.").minimum(0),
        Field::string("note", "A remark.").optional(),
    ];
    let schema =
        OutputSchema::from_fields("Rows", [Field::object("rows", "The rows.", row).list()])
            .unwrap();
    let mut rows = vec![json!({"count": 1, "note": null}); 30];
    rows[4]["count"] = json!(-1);
    let corrections = json!({"corrected": [{"path": "rows[4]", "row": {"count": 1, "note": null}}], "withdrawn": []});
    let router =
        FakeRouter::replying([Reply::json(json!({"rows": rows})), Reply::json(corrections)]);
    let request = router.client().extract_with(&schema, TEXT);
    drop(schema);
    assert_eq!(
        request.await.unwrap(),
        json!({"rows": vec![json!({"count": 1}); 30]})
    );
}

#[tokio::test]
async fn a_long_text_is_read_with_a_schema_for_its_rows() {
    let names = FakeEndpoint::answering("Reader", |request| {
        let piece = request.last_message();
        let names = piece
            .split_whitespace()
            .filter(|word| word.starts_with('N'));
        Reply::json(
            json!({"value": names.map(|name| json!({"name": name, "age": null})).collect::<Vec<_>>()}),
        )
    });
    let (router, text) = (
        FakeRouter::start([names]),
        (0..60)
            .map(|index| format!("see N{index}\n"))
            .collect::<String>(),
    );
    let row = |name| {
        OutputSchema::from_fields(
            "Row",
            [name, Field::integer("age", "Their age.").optional()],
        )
        .unwrap()
    };
    let name = Field::string("name", "A name.");
    let rows = router
        .client()
        .extract_all_with(&row(name.clone().verbatim()), &text)
        .piece_size(100)
        .await
        .unwrap();
    assert_eq!(
        rows,
        (0..60)
            .map(|index| json!({"name": format!("N{index}")}))
            .collect::<Vec<_>>()
    );
    let error = router
        .client()
        .extract_all_with(&row(name), &text)
        .await
        .unwrap_err();
    assert!(error.to_string().contains("`verbatim`"), "{error}");
}

#[test]
fn a_float_inside_json_text_is_read_exactly() {
    let any = r#"{"type":"object","properties":{"data":{}},"required":["data"]}"#;
    let schema = OutputSchema::from_json(any).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let float = random.f64() * 1e-9;
        let data = json!([true, -1, {"7.5 \"8\" \\": 2}, "3.5", float]);
        let reply = json!({"data": data.to_string()}).to_string();
        assert_eq!(schema.parse(&reply).unwrap(), json!({"data": data}));
    }
}
