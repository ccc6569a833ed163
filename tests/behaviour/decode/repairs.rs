//! What is mended, and what is never accepted.

use std::fmt::Debug;

use serde::Deserialize;
use strictly::RepairKind::*;
use strictly::{DecodeOptions, RepairKind, StructuredOutput, parse, parse_with, structured_output};
use strictly_tests::properties::hold;
use strictly_tests::{Loose, One, Payment, Shipment, Urgency};

#[track_caller]
fn mends<T: StructuredOutput + PartialEq + Debug>(reply: &str, value: T, repairs: &[RepairKind]) {
    let decoded = parse_with::<One<T>>(reply, &DecodeOptions::new()).expect(reply);
    assert_eq!(decoded.value.n, value, "{reply}");
    assert_eq!(
        decoded
            .repairs
            .iter()
            .map(|repair| repair.kind)
            .collect::<Vec<_>>(),
        repairs,
        "{reply}"
    );
    assert_eq!(
        parse_with::<One<T>>(reply, &DecodeOptions::new().repairs(false)).is_ok(),
        repairs.is_empty(),
        "{reply}"
    );
    hold::<One<T>>(reply, || 1);
}

#[track_caller]
fn refuses<T: StructuredOutput + PartialEq + Debug>(replies: &[&str]) {
    for reply in replies {
        assert!(parse::<One<T>>(reply).is_err(), "{reply}");
        hold::<One<T>>(reply, || 1);
    }
}

#[test]
fn what_stands_around_the_object_is_skipped() {
    mends(" \r\n\t{ \"n\" : 2 }\n", 2, &[]);
    mends("\u{feff}{\"n\":2}", 2, &[ByteOrderMark]);
    mends("```json\r\n{\"n\":2}\r\n```", 2, &[CodeFence]);
    mends(
        "Here is the \"answer\": {\"n\":2}\nAnything else?",
        2,
        &[Prose],
    );
    mends(
        "Here it is:\n```json\n{\"n\":2}\n```\nSee [1].",
        2,
        &[Prose, CodeFence],
    );
    mends("<answer>{\"n\":2}</answer>", 2, &[Prose]);
    mends(r#"{"n":2} {"n": 2}"#, 2, &[RepeatedObject]);
}

#[test]
fn reasoning_is_never_the_answer() {
    mends(r#"<think>maybe {"n":1}</think>{"n":2}"#, 2, &[ThinkBlock]);
    mends(
        r#"maybe {"n":1}, or {"n": oops </think>{"n":2}"#,
        2,
        &[ThinkBlock],
    );
    mends(
        r#"{"n":2}<THINKING>or {"n":1}</THINKING>"#,
        2,
        &[ThinkBlock],
    );
    mends(
        r#"{"n":"<think>a</think>"}"#,
        "<think>a</think>".to_owned(),
        &[],
    );
    refuses::<u8>(&[
        r#"<think>{"n":1}"#,
        r#"<think>{"n":1}</think>"#,
        r#"{"n":1}</think>"#,
        r#"{"n":1}</think>no idea"#,
    ]);
}

#[test]
fn a_second_object_or_one_inside_a_failure_is_never_taken() {
    refuses::<u8>(&[
        r#"{"n":1}{"n":2}"#,
        r#"{"n":1} or {"m":1}"#,
        r#"{"m":1} or {"n":1}"#,
        r#"{"n":1} or {}"#,
        r#"{"n":1} or {n: 2}"#,
        r#"{"n":1} or {"n":"#,
        r#"{"n":1} or {"#,
        r#"{"n":1}, "m": 2}"#,
        r#"{"a": oops, "b": {"n":1}}"#,
        r#"{"a": {"n":1}"#,
        r#"{a: {"n":1}"#,
        r#"{ a : {"n":1}"#,
        r#"{'a': {"n":1}}"#,
        r#"{ /* c */ "a": {"n":1}"#,
        r#""a": {"n":1}"#,
        r#"{{"n":1}}"#,
        r#"[{"n":1}]"#,
        r#"So: [1, {"n":1}"#,
    ]);
}

#[test]
fn small_slips_of_syntax_are_mended() {
    mends(
        "{\"n\":[1,2,],}",
        vec![1, 2],
        &[TrailingComma, TrailingComma],
    );
    mends("{\"n\":\"a\n\tb\"}", "a\n\tb".to_owned(), &[RawWhitespace]);
    refuses::<Vec<u8>>(&[
        "{\"n\":[,]}",
        "{\"n\":[1,,]}",
        "{,}",
        "{\"n\":[1 2]}",
        "{\"n\":[1]",
        "{\"n\":[1}",
    ]);
    refuses::<String>(&[
        "{\"n\":\"a\u{0}\"}",
        r#"{"n":"\x"}"#,
        r#"{"n":"\ud83e"}"#,
        r#"{"n":"a}"#,
    ]);
}

#[test]
fn one_wrapper_is_taken_off() {
    for key in ["One", "one", "value", "result", "data"] {
        mends(&format!(r#"{{"{key}":{{"n":2}}}}"#), 2, &[Unwrapped]);
    }
    mends(r#"{"n":{"data":{"n":2}}}"#, One { n: 2 }, &[Unwrapped]);
    refuses::<u8>(&[
        r#"{"answer":{"n":2}}"#,
        r#"{"data":{"data":{"n":2}}}"#,
        r#"{"data":{"n":2},"more":1}"#,
        r#"{"data":{"n":2},"n":3}"#,
        r#"{"n":3,"data":{"n":2}}"#,
        r#"{"data":2}"#,
    ]);
}

#[test]
fn unknown_and_repeated_keys_and_bare_values_are_refused() {
    refuses::<u8>(&[
        r#"{"n":1,"m":1}"#,
        r#"{"n":1,"n":1}"#,
        r#"{"n":1,"\u006e":2}"#,
        r#"{"N":1}"#,
        "[1]",
        "1",
        "null",
        One::<u8>::SCHEMA,
    ]);
    assert!(parse::<Vec<u8>>("[1]").is_err());
    refuses::<Payment>(&[r#"{"n":{"kind":"cash","kind":"card"}}"#]);
}

#[test]
fn json_in_a_string_is_read_where_no_string_is_wanted() {
    mends(
        r#"{"n":"[\"a\\n\", \"b\"]"}"#,
        vec!["a\n".to_owned(), "b".to_owned()],
        &[JsonInString],
    );
    mends(
        r#"{"n":"{\"kind\":\"cash\"}"}"#,
        Payment::Cash,
        &[JsonInString],
    );
    mends(r#""{\"n\":2}""#, 2, &[JsonInString]);
    mends(r#"{"n":"[1]"}"#, "[1]".to_owned(), &[]);
    refuses::<Vec<u8>>(&[r#"{"n":"[1"}"#, r#"{"n":"[1] and more"}"#, r#"{"n":"1"}"#]);
}

#[test]
fn quotes_come_off_only_what_has_one_reading() {
    mends(r#"{"n":"12"}"#, 12u8, &[Quoted]);
    mends(r#"{"n":7.0}"#, 7u8, &[]);
    mends(r#"{"n":"-0.250"}"#, -0.25, &[Quoted]);
    mends(r#"{"n":"true"}"#, true, &[Quoted]);
    mends(r#"{"n":"12"}"#, Loose::Count(12), &[Quoted]);
    mends(r#"{"n":"null"}"#, Some("null".to_owned()), &[]);
    mends(
        r#"{"n":0.10}"#,
        rust_decimal::Decimal::new(10, 2),
        &[Unquoted],
    );
    refuses::<u8>(&[
        r#"{"n":7.5}"#,
        r#"{"n":256}"#,
        r#"{"n":"256"}"#,
        r#"{"n":-1}"#,
        r#"{"n":"1.000"}"#,
        r#"{"n":"007"}"#,
        r#"{"n":true}"#,
    ]);
    refuses::<f64>(&[
        r#"{"n":"12,50"}"#,
        r#"{"n":"1.250"}"#,
        r#"{"n":"NaN"}"#,
        r#"{"n":""}"#,
        r#"{"n":" 1"}"#,
        r#"{"n":1e999}"#,
    ]);
    refuses::<bool>(&[r#"{"n":"yes"}"#, r#"{"n":1}"#]);
    refuses::<String>(&[r#"{"n":12}"#, r#"{"n":null}"#]);
    refuses::<Option<u8>>(&[r#"{"n":"null"}"#]);
}

#[test]
fn a_label_may_differ_in_case_and_nothing_else() {
    #[structured_output(targets(openai))]
    #[derive(Debug, PartialEq, Deserialize)]
    enum Unit {
        Mb,
        MB,
        #[serde(alias = "kilo")]
        Kb,
        Other(u8),
    }
    #[structured_output(targets(openai))]
    #[derive(Debug, PartialEq, Deserialize)]
    struct Size {
        /// Unit.
        #[serde(alias = "units")]
        unit: Unit,
    }
    mends(r#"{"n":"Very_High"}"#, Urgency::VeryHigh, &[LabelCase]);
    mends(r#"{"n":{"kind":"CASH"}}"#, Payment::Cash, &[LabelCase]);
    refuses::<Urgency>(&[r#"{"n":"very high"}"#, r#"{"n":"lo"}"#, r#"{"n":"low "}"#]);
    assert_eq!(parse::<Size>(r#"{"units":"kilo"}"#).unwrap().unit, Unit::Kb);
    assert_eq!(
        parse::<Size>(r#"{"unit":{"other":1}}"#).unwrap().unit,
        Unit::Other(1)
    );
    assert!(parse::<Size>(r#"{"unit":"mb"}"#).is_err());
    assert!(parse::<Size>(r#"{"unit":"Mb","units":"MB"}"#).is_err());
}

#[test]
fn an_option_may_be_left_out_of_an_object_that_says_something() {
    let decoded = parse_with::<One<Shipment>>(
        r#"{"n":{"tracking_number":"1","carrier":"UPS"}}"#,
        &DecodeOptions::new(),
    )
    .unwrap();
    assert_eq!(
        (
            decoded.value.n.eta_days,
            decoded.repairs[0].kind,
            &*decoded.repairs[0].path
        ),
        (None, OmittedOption, "n.eta_days")
    );
    mends(
        r#"{"n":{"x":1}}"#,
        Loose::Point { x: 1.0, y: None },
        &[OmittedOption],
    );
    refuses::<Option<u8>>(&["{}", r#"{"m":1}"#]);
    refuses::<Loose>(&[r#"{"n":{"y":1}}"#]);
}

#[test]
fn every_repair_is_counted_in_a_short_list() {
    let reply = format!(r#"{{"n":[{}1]}}"#, r#""1","#.repeat(5_000));
    let repairs = parse_with::<One<Vec<u8>>>(&reply, &DecodeOptions::new())
        .unwrap()
        .repairs;
    assert_eq!(
        (
            repairs.len(),
            repairs.iter().map(|repair| repair.count).sum::<usize>()
        ),
        (100, 5_000)
    );
}
