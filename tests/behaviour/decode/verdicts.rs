//! What an error says.

use strictly::DecodeErrorKind::*;
use strictly::{DecodeOptions, StructuredOutput, parse, parse_with};
use strictly_tests::{Loose, One, Payment, Shipment};

use crate::support::{refusal, violations};

#[test]
fn the_kinds_of_failure_are_told_apart() {
    let cases = [
        (" \n", Empty),
        ("<think>hm</think>", Empty),
        ("The total is twelve.", NotJson),
        ("{\"carrier\": UPS}", NotJson),
        (r#"{"carrier":"U"#, CutOff),
        ("```json\n{", CutOff),
        ("[1]", OtherSchema),
        ("{}", OtherSchema),
        (r#"{"title":"x","year":1}"#, OtherSchema),
        (r#"{"carrier":"x","year":1,"make":2}"#, OtherSchema),
        (Shipment::SCHEMA, OtherSchema),
        (r#"{"carrier":1,"tracking_number":2}"#, WrongValues),
        (
            r#"{"note":"","carrier":"","tracking_number":""}"#,
            WrongValues,
        ),
        (
            r#"{"carrier":"a","tracking_number":""} {"carrier":"b","tracking_number":""}"#,
            Conflicting,
        ),
    ];
    for (reply, kind) in cases {
        assert_eq!(refusal::<Shipment>(reply), kind, "{reply}");
    }
}

#[test]
fn every_violation_has_its_path_what_was_expected_and_what_came() {
    let reply = format!(
        r#"{{"n":[{{"tracking_number":"{}","eta_days":{{"a":[1]}},"extra":1}},7]}}"#,
        "é".repeat(41)
    );
    assert_eq!(
        violations::<One<Vec<Shipment>>>(&reply),
        [
            "`n[0].tracking_number`: expected at most 40 characters, found 41",
            "`n[0].eta_days`: expected an integer or null, found an object",
            "`n[0].extra`: expected only the keys of the schema, found an unknown key",
            "`n[0].carrier`: expected a string, found that it is missing",
            "`n[1]`: expected an object, found a number",
        ]
    );
}

#[test]
fn a_variant_is_judged_as_itself_wherever_its_tag_stands() {
    assert_eq!(
        violations::<Vec<Payment>>(
            r#"{"value":[{"last4":"x","kind":"card"},{"kind":"gold"},{"last4":"1"},{"kind":1}]}"#
        ),
        [
            "`[0].last4`: expected a string that matches ^[0-9]{4}$, found another string",
            r#"`[1].kind`: expected one of "card", "cheque", "cash", found another string"#,
            r#"`[2].kind`: expected one of "card", "cheque", "cash", found that it is missing"#,
            r#"`[3].kind`: expected one of "card", "cheque", "cash", found a number"#,
        ]
    );
    assert_eq!(
        violations::<One<Loose>>(r#"{"n":true}"#),
        ["`n`: expected an integer or a list or an object, found a boolean"]
    );
}

#[test]
fn violations_are_capped() {
    let reply = format!(r#"{{"value":[{}1]}}"#, "true,".repeat(500));
    assert_eq!(violations::<Vec<u8>>(&reply).len(), 100);
    assert_eq!(
        parse_with::<Vec<u8>>(&reply, &DecodeOptions::new().max_violations(3))
            .unwrap_err()
            .violations()
            .len(),
        3
    );
}

#[test]
fn errors_hold_no_values_and_nothing_that_steers_a_terminal() {
    let reply = r#"{"tracking_number":["SECRET"],"carrier":4242,"eta_days":"SECRET","\u001b[2J a SECRET":1}"#;
    let error = parse::<Shipment>(reply).unwrap_err();
    let shown = format!("{error} {error:?} {:?}", error.violations());
    assert!(
        !shown.contains("SECRET") && !shown.contains("4242") && !shown.contains('\u{1b}'),
        "{shown}"
    );
}

#[tokio::test]
async fn an_unknown_key_is_named_only_by_the_violations() {
    use strictly::testing::{FakeRouter, Reply};

    let reply = r#"{"n":{"n":1,"SECRET":1},"Jane_Doe":2}"#;
    let parsed = strictly::parse::<One<One<u8>>>(reply).unwrap_err();
    let called = FakeRouter::replying([Reply::text(reply)])
        .client()
        .extract::<One<One<u8>>>("input")
        .await
        .unwrap_err();
    let shown = format!(
        "{parsed} {parsed:?} {called} {called:?} {:?}",
        called.report()
    );
    assert!(
        shown.contains("`n`: expected only the keys")
            && !shown.contains("SECRET")
            && !shown.contains("Jane"),
        "{shown}"
    );
    assert_eq!(
        parsed
            .violations()
            .iter()
            .map(|violation| violation.path())
            .collect::<Vec<_>>(),
        ["n.SECRET", "Jane_Doe"]
    );
}
