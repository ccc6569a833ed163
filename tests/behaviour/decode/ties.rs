//! `verbatim` and `Cited`, without a client.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Debug;

use serde::{Deserialize, Serialize};
use serde_json::json;
use strictly::{
    Cited, DecodeErrorKind, DecodeOptions, Decoded, Decoder, StructuredOutput, parse, parse_with,
    structured_output,
};

use crate::support::schema;

const CONTRACT: &str =
    "Acme Ltd pays Bolt GmbH 1,250.50 within a fortnight, and Cog SA 75 within 30 days.";

#[structured_output]
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Payment {
    /// Who is paid.
    #[strictly(verbatim)]
    payee: String,
    /// How much.
    #[strictly(verbatim)]
    amount: Option<f64>,
    /// Days allowed.
    days: Cited<u32>,
}

#[track_caller]
fn read<T: StructuredOutput>(source: &str, reply: serde_json::Value) -> Decoded<T> {
    parse_with(&reply.to_string(), &DecodeOptions::new().source(source)).unwrap()
}

#[track_caller]
fn faulty_paths<T: StructuredOutput + Debug>(
    source: &str,
    reply: serde_json::Value,
) -> Vec<String> {
    let error =
        parse_with::<T>(&reply.to_string(), &DecodeOptions::new().source(source)).unwrap_err();
    assert_eq!(error.kind(), DecodeErrorKind::WrongValues);
    let mut paths: Vec<_> = error
        .violations()
        .iter()
        .map(|violation| violation.path().to_owned())
        .collect();
    paths.sort();
    paths
}

fn bolt() -> serde_json::Value {
    json!({"payee": "Bolt GmbH", "amount": 1250.5, "days": {"quote": "a fortnight", "value": 14}})
}

#[test]
fn every_span_is_listed_by_its_path() {
    let cog = json!({"payee": "Cog SA", "amount": null, "days": {"quote": "30 days", "value": 30}});
    let Decoded { value, spans, .. } =
        read::<Vec<Payment>>(CONTRACT, json!({"value": [bolt(), cog]}));
    assert_eq!(&CONTRACT[value[0].days.span.clone()], "a fortnight");
    let listed: Vec<_> = spans
        .iter()
        .map(|each| (&*each.path, &CONTRACT[each.span.clone()]))
        .collect();
    let expected = [
        ("[0].payee", "Bolt GmbH"),
        ("[0].amount", "1,250.50"),
        ("[0].days", "a fortnight"),
        ("[1].payee", "Cog SA"),
        ("[1].days", "30 days"),
    ];
    assert_eq!(listed, expected);
    assert!(spans.iter().all(|span| !span.is_ambiguous));
}

#[test]
fn each_invented_value_is_a_violation_that_does_not_show_it() {
    let reply = json!({"payee": "Secret Corp", "amount": 250.5, "days": {"quote": "two weeks", "value": 14}});
    assert_eq!(
        faulty_paths::<Payment>(CONTRACT, reply.clone()),
        ["amount", "days.quote", "payee"]
    );
    let error = parse_with::<Payment>(&reply.to_string(), &DecodeOptions::new().source(CONTRACT))
        .unwrap_err();
    let shown = format!(
        "{error} {error:?} {}",
        serde_json::to_string(error.violations()).unwrap()
    );
    assert!(
        !shown.contains("Secret") && !shown.contains("250") && !shown.contains("weeks"),
        "{shown}"
    );
}

#[test]
fn the_model_cannot_write_a_span_or_an_empty_quote() {
    let with_span = json!({"quote": "Acme", "value": 1, "span": {"start": 0, "end": 1}});
    assert_eq!(faulty_paths::<Cited<u8>>(CONTRACT, with_span), ["span"]);
    assert_eq!(
        faulty_paths::<Cited<u8>>(CONTRACT, json!({"quote": " ", "value": 1})),
        ["quote"]
    );
}

#[test]
fn a_source_must_be_given_and_has_a_limit() {
    let missing = parse::<Payment>(&bolt().to_string()).unwrap_err();
    assert!(
        missing.kind() == DecodeErrorKind::MissingSource
            && missing.to_string().contains("source(text)")
    );
    assert_eq!(
        Decoder::<Vec<Payment>>::new().push("{").unwrap_err().kind(),
        DecodeErrorKind::MissingSource
    );

    let options = DecodeOptions::new().source(&"a".repeat((64 << 20) + 1));
    let too_large = parse_with::<Payment>(&bolt().to_string(), &options).unwrap_err();
    assert!(
        too_large.kind() == DecodeErrorKind::SourceTooLarge
            && too_large.to_string().contains("64 MiB")
    );
    assert!(format!("{options:?}").len() < 500);
    assert!(parse_with::<u8>(r#"{"value":1}"#, &options).is_ok());
}

#[test]
fn the_schema_says_what_is_wanted_and_puts_the_quote_first() {
    let properties = &schema::<Payment>()["properties"];
    assert_eq!(
        properties["payee"],
        json!({"description": "Who is paid.\nCopy it exactly from the source.", "type": "string"})
    );
    assert_eq!(properties["days"]["required"], json!(["quote", "value"]));
    assert!(
        properties["days"]["properties"]["quote"]["description"]
            .as_str()
            .unwrap()
            .contains("copied exactly")
    );
}

#[test]
fn a_cited_value_serialises_with_its_span_and_reads_back() {
    let payment = read::<Payment>(CONTRACT, bolt()).value;
    let json = serde_json::to_value(&payment).unwrap();
    assert_eq!(
        json["days"],
        json!({"quote": "a fortnight", "value": 14, "span": {"start": 40, "end": 51}})
    );
    assert_eq!(serde_json::from_value::<Payment>(json).unwrap(), payment);
}

#[test]
fn verbatim_reaches_through_options_lists_sets_and_newtypes() {
    #[structured_output]
    #[derive(Debug, PartialEq, Eq, Hash, Deserialize)]
    struct Name(String);

    #[structured_output]
    #[derive(Debug, Deserialize)]
    #[expect(dead_code)]
    struct Party(#[strictly(verbatim)] String);

    #[structured_output]
    #[derive(Debug, Deserialize)]
    #[expect(dead_code)]
    struct Everything {
        /// Nested.
        #[strictly(verbatim)]
        groups: Option<Vec<Vec<Option<Name>>>>,
        /// A set.
        #[strictly(verbatim)]
        set: HashSet<Name>,
        /// As a list.
        #[strictly(verbatim, options_as_lists)]
        listed: Option<u8>,
        /// A map.
        #[strictly(entries)]
        owed: BTreeMap<String, Party>,
        /// Exact.
        #[strictly(verbatim)]
        price: rust_decimal::Decimal,
        /// Not tied.
        free: Name,
    }

    let reply = |name: &str, number: u8, price: &str| {
        json!({"groups": [[null, name]], "set": [name], "listed": [number], "owed": [{"key": "x", "value": name}],
               "price": price, "free": "anything"})
    };
    assert_eq!(
        read::<Everything>(CONTRACT, reply("Cog SA", 75, "1250.5"))
            .spans
            .len(),
        5
    );
    let expected = ["groups[0][1]", "listed", "owed[0].value", "price", "set[0]"];
    assert_eq!(
        faulty_paths::<Everything>(CONTRACT, reply("Dyn AG", 76, "250.50")),
        expected
    );
}

#[test]
fn a_verbatim_cited_value_must_be_in_its_own_quote() {
    #[structured_output]
    #[derive(Debug, Deserialize)]
    struct Amounts(#[strictly(verbatim)] Vec<Cited<Vec<f64>>>);

    let reply = |value: f64| json!({"value": [{"value": [75, value], "quote": "Cog SA 75 within 30 days"}]});
    let decoded = read::<Amounts>(CONTRACT, reply(30.0));
    assert_eq!(
        (&decoded.value.0[0].value[..], decoded.spans.len()),
        (&[75.0, 30.0][..], 1)
    );
    assert_eq!(
        faulty_paths::<Amounts>(CONTRACT, reply(1250.5)),
        ["[0].value[1]"]
    );
}

#[test]
fn spans_survive_the_buffers_of_tagged_untagged_and_flattened_types() {
    #[structured_output]
    #[derive(Debug, Deserialize)]
    struct Inner {
        /// Who.
        who: Cited<Option<String>>,
    }

    #[structured_output(targets(openai))]
    #[derive(Debug, Deserialize)]
    #[serde(untagged)]
    enum Either {
        Inner(Inner),
        Cited(Cited<bool>),
        Name(#[strictly(verbatim)] String),
    }

    #[structured_output(targets(openai))]
    #[derive(Debug, Deserialize)]
    #[serde(tag = "kind")]
    enum Node {
        Leaf {
            #[serde(flatten)]
            inner: Inner,
        },
        Branch {
            /// One thing.
            either: Either,
            /// The rest.
            children: Vec<Node>,
        },
    }

    let leaf = json!({"kind": "Leaf", "who": {"quote": "Cog SA"}});
    let branch =
        |either| json!({"value": {"kind": "Branch", "either": either, "children": [leaf]}});
    let Node::Branch {
        either: Either::Cited(cited),
        children,
    } = read::<Node>(CONTRACT, branch(json!({"quote": "pays", "value": true}))).value
    else {
        panic!("another variant was built");
    };
    let Node::Leaf { inner } = &children[0] else {
        panic!("another variant was built")
    };
    assert_eq!(
        (&CONTRACT[cited.span], &CONTRACT[inner.who.span.clone()]),
        ("pays", "Cog SA")
    );
    assert!(
        matches!(read::<Node>(CONTRACT, branch(json!("Acme"))).value, Node::Branch { either: Either::Name(name), .. } if name == "Acme")
    );
    assert!(
        matches!(read::<Either>(CONTRACT, json!({"value": {"who": {"quote": "75"}}})).value, Either::Inner(inner) if inner.who.span.len() == 2)
    );
    assert_eq!(
        faulty_paths::<Node>(CONTRACT, branch(json!("Zed"))),
        ["either"]
    );
}

#[test]
fn a_repeated_quote_has_no_value_until_the_reply_decides_its_place() {
    let source = "tea, milk, tea";
    let mut decoder = Decoder::<Vec<Cited<u8>>>::with_options(&DecodeOptions::new().source(source));
    decoder
        .push(r#"{"value": [{"quote": "milk", "value": 1}, {"quote": "tea", "value": 2}"#)
        .unwrap();
    let values: Vec<_> = decoder
        .partial()
        .items()
        .map(|item| item.value().map(|cited| cited.span))
        .collect();
    assert_eq!(values, [Some(5..9), None]);
    assert_eq!(
        decoder
            .partial()
            .items()
            .last()
            .unwrap()
            .fields()
            .quote
            .text(),
        Some("tea")
    );
    let so_far = json!([{"quote": "milk", "value": 1, "span": {"start": 5, "end": 9}}, {"quote": "tea", "value": 2}]);
    assert_eq!(serde_json::to_value(decoder.partial()).unwrap(), so_far);

    decoder.push("]}").unwrap();
    let Decoded { value, spans, .. } = decoder.finish_with_repairs().unwrap();
    assert_eq!(
        (value[1].span.clone(), spans[1].is_ambiguous),
        (11..14, true)
    );
}

#[test]
fn an_invented_value_is_never_a_partial_value() {
    let mut decoder = Decoder::<Payment>::with_options(&DecodeOptions::new().source(CONTRACT));
    decoder
        .push(r#"{"payee": "Nobody", "amount": 75,"#)
        .unwrap();
    let fields = decoder.partial().fields();
    assert_eq!(
        (fields.payee.value(), fields.amount.value()),
        (None, Some(Some(75.0)))
    );
}
