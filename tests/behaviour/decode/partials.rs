//! Values that are still arriving.

use serde::Deserialize;
use serde_json::json;
use strictly::{Decoder, StructuredOutput, structured_output};
use strictly_tests::{Address, Loose, One, Payment, Shipment, Urgency};

fn after<T: StructuredOutput>(text: &str) -> Decoder<T> {
    let mut decoder = Decoder::new();
    decoder.push(text).unwrap();
    decoder
}

#[test]
fn text_grows_and_never_shows_half_an_escape() {
    let mut decoder = Decoder::<One<String>>::new();
    for (piece, shown, is_complete) in [
        (r#"{"n":"a\ud8"#, "a", false),
        ("3e", "a", false),
        (r#"\uddfe"}"#, "a🧾", true),
    ] {
        decoder.push(piece).unwrap();
        let text = decoder.partial().fields().n;
        assert_eq!(
            (text.text(), text.is_complete(), text.value().is_some()),
            (Some(shown), is_complete, is_complete)
        );
    }
}

#[test]
fn numbers_labels_and_dates_appear_only_when_complete() {
    assert!(
        !after::<One<u32>>(r#"{"n":12"#)
            .partial()
            .fields()
            .n
            .is_started()
    );
    assert_eq!(
        after::<One<u32>>(r#"{"n":12 "#)
            .partial()
            .fields()
            .n
            .value(),
        Some(12)
    );
    assert!(
        !after::<One<Urgency>>(r#"{"n":"low"#)
            .partial()
            .fields()
            .n
            .is_started()
    );
    assert!(
        !after::<One<chrono::NaiveDate>>(r#"{"n":"2030-12"#)
            .partial()
            .fields()
            .n
            .is_started()
    );
}

#[test]
fn a_finished_part_is_its_real_type_unless_it_is_invalid() {
    let decoder = after::<Vec<Shipment>>(&format!(
        r#"{{"value":[{},{},{{"carrier":"D"#,
        crate::support::GOOD,
        crate::support::WRONG
    ));
    let items: Vec<_> = decoder.partial().items().collect();
    assert_eq!(
        items
            .iter()
            .map(|item| item.is_complete())
            .collect::<Vec<_>>(),
        [true, true, false]
    );
    assert_eq!(
        items.iter().map(|item| item.value()).collect::<Vec<_>>(),
        [Some(crate::support::shipment()), None, None]
    );
    assert_eq!(
        decoder
            .partial()
            .items()
            .last()
            .unwrap()
            .fields()
            .carrier
            .text(),
        Some("D")
    );
}

#[test]
fn it_serialises_as_the_json_so_far_without_the_roots_wrapper() {
    let decoder =
        after::<Vec<Address>>(r#"{"value":[{"postcode":null,"street":"A"},{"street":"Lo"#);
    assert_eq!(
        serde_json::to_value(decoder.partial()).unwrap(),
        json!([{"street": "A", "postcode": null}, {"street": "Lo"}])
    );
    assert!(
        decoder
            .partial()
            .items()
            .next()
            .unwrap()
            .fields()
            .postcode
            .is_null()
    );
}

#[test]
fn an_enums_view_has_a_field_for_each_variant() {
    let cheque = after::<Option<Payment>>(r#"{"value":{"kind":"cheque","street":"Lo"#);
    let view = cheque.partial().fields();
    assert_eq!(
        (
            view.Card.is_none(),
            view.Cash,
            view.Cheque.unwrap().fields().street.text()
        ),
        (true, false, Some("Lo"))
    );
    assert_eq!(
        after::<Payment>(r#"{"value":{"kind":"card","last4":"12"#)
            .partial()
            .fields()
            .Card
            .unwrap()
            .last4
            .text(),
        Some("12")
    );
    assert_eq!(
        after::<Loose>(r#"{"value":{"y":1,"label":"x"#)
            .partial()
            .fields()
            .Label
            .unwrap()
            .y
            .value(),
        Some(Some(1.0))
    );
    assert!(after::<Urgency>(r#"{"value":"low""#).partial().fields().Low);
}

#[test]
fn fields_may_be_private_flattened_or_named_like_our_methods() {
    #[structured_output]
    #[derive(Deserialize)]
    #[allow(dead_code)]
    struct Awkward {
        #[serde(flatten)]
        value: Address,
        /// Fields.
        fields: Name,
    }
    #[structured_output]
    #[derive(Deserialize)]
    #[allow(dead_code)]
    struct Name(String);
    let decoder = after::<Awkward>(r#"{"street":"A","fields":"B"#);
    let view = decoder.partial().fields();
    assert_eq!(
        (
            view.value.fields().street.text(),
            view.fields.fields().0.text()
        ),
        (Some("A"), Some("B"))
    );
}

#[test]
fn a_draft_is_hidden_or_else_taken_back_by_a_restart() {
    assert!(
        !after::<One<u8>>(r#"<think>maybe {"n":1}"#)
            .partial()
            .is_started()
    );
    let mut decoder = after::<One<u8>>(r#"{"n":1}</think>"#);
    assert_eq!(
        (decoder.restarts(), decoder.partial().is_started()),
        (1, false)
    );
    decoder.push(r#"{"n":2}"#).unwrap();
    assert_eq!(decoder.finish().unwrap().n, 2);
}
