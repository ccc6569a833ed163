//! Valid JSON whose strings are not what the model meant.

use serde::Deserialize;
use strictly::testing::{FakeRouter, Reply};
use strictly::{DecodeOptions, RepairKind, parse, parse_with, structured_output};
use strictly_tests::properties::hold;
use strictly_tests::{One, Shipment};

use crate::support::violations;

#[test]
fn a_backslash_that_was_not_doubled_is_a_violation() {
    let reply = |text: &str| format!(r#"{{"n":"{text}"}}"#);
    for garbled in [
        r"$\frac{1}{2}\beta$",
        r"C:\\Users\files",
        r"2 \times 3",
        r"\\alpha + \theta",
        r"\\left( x \right)",
        r"$a \neq b$",
        r"$$x \to 0$$",
        r"5\text{ kg}",
        r"x \neq y",
        r"\tan(x)",
        r"a \to b",
        r"see \ref{fig}",
        r"$\tbinom{a}{b}$",
        r"$a \nless b$",
        r"\\alpha \neq \\beta",
        r"C:\b2\f1",
        r"C:\temp\new",
        r"x \nleq y",
        r"\nicefrac{1}{2}",
        r"in D:\new",
        r"C:\\Users\tom",
        r"$$\nu = 3$$",
        r"$$\nx \neq y\n$$",
    ] {
        assert!(
            violations::<One<String>>(&reply(garbled))[0].contains("backslash"),
            "{garbled}"
        );
        hold::<One<String>>(&reply(garbled), || 1);
    }
    for (written, meant) in [
        (r"$\\frac{1}{2}\\beta$", r"$\frac{1}{2}\beta$"),
        (r"page one\fPage two\b", "page one\u{c}Page two\u{8}"),
        (r"\u000cfoo", "\u{c}foo"),
        (r"one\ntwo\tand\text. 12", "one\ntwo\tand\text. 12"),
        (r"$5 for\neq or $6", "$5 for\neq or $6"),
    ] {
        assert_eq!(parse::<One<String>>(&reply(written)).unwrap().n, meant);
    }
    for text in [
        "$$\ne = mc^2\n$$",
        "$$\nu = 3\n$$",
        "a line that ends in a space \nand the next \none",
        "A:\nyes\nB:\nno\nC:\nmaybe",
        "Q:\nwhy",
        "x=$a\necho $b\nls \"$c\"",
        "$x = 1;\nprint($y);",
        "if x:\n\top(x)\nelse{\n\tstop{a}\n}\nbody{margin:0}",
        "x = 1; \ne = 2",
        "in C:\\temp\nand more\r\nand more",
        "name \tvalue",
    ] {
        assert_eq!(
            parse::<One<String>>(&serde_json::json!({"n": text}).to_string())
                .expect(text)
                .n,
            text
        );
    }
}

#[test]
fn a_field_that_a_string_swallowed_is_not_none() {
    let reply = |carrier: &str, rest: &str| {
        format!(r#"{{"tracking_number":"1Z","carrier":"{carrier}"{rest}}}"#)
    };
    for carrier in [
        r#"UPS</carrier>\n<parameter name=\"eta_days\">3"#,
        "UPS</parameter><parameter=eta_days>3",
        "UPS<eta_days>3</eta_days>",
        r#"UPS\", \"eta_days\": \"3"#,
        "UPS', 'eta_days': 3",
        "UPS, eta_days = 3",
    ] {
        assert!(
            violations::<Shipment>(&reply(carrier, ""))
                .last()
                .unwrap()
                .starts_with("`eta_days`"),
            "{carrier}"
        );
        hold::<Shipment>(&reply(carrier, ""), || 3);
    }
    for carrier in [
        r#"UPS</carrier>\n<parameter name=\"eta_days\">3"#,
        r"UPS</parameter>\n</invoke>",
    ] {
        assert!(
            violations::<Shipment>(&reply(carrier, r#","eta_days":null"#))[0].contains("markup"),
            "{carrier}"
        );
    }
    for (carrier, rest) in [
        ("UPS: no eta_days given", ""),
        ("UPS, eta_days = 3", r#","eta_days":null"#),
        (r"<carrier>UPS</carrier>\n<parameter>", ""),
    ] {
        assert_eq!(
            parse::<Shipment>(&reply(carrier, rest)).unwrap().eta_days,
            None
        );
    }
}

#[structured_output]
#[derive(Debug, PartialEq, Deserialize)]
struct Noted {
    /// Some text.
    tags: Vec<One<String>>,
    /// More text.
    words: Vec<String>,
    /// A note.
    note: Option<String>,
}

#[test]
fn a_swallowed_field_is_found_in_any_quotes_and_at_any_depth() {
    let replies = |text: &str| {
        let many = r#""a","#.repeat(5_000);
        [
            format!(r#"{{"tags":[{{"n":"{text}"}}],"words":[]}}"#),
            format!(r#"{{"tags":[],"words":["{text}"]}}"#),
            format!(r#"{{"tags":[],"words":[{many}"{text}"]}}"#),
        ]
    };
    for text in [
        r#"x\"], \"note\": \"y"#,
        "A”, “note”: “x",
        "A’, ‘note’: ‘x",
        "A“, „note“: „x",
        "A&quot;, &quot;note&quot;: &quot;x",
        "A «note» ： x",
        "A, note: x",
        "A note: null",
    ] {
        for reply in replies(text) {
            assert!(
                violations::<Noted>(&reply)[0].starts_with("`note`"),
                "{text}"
            );
        }
    }
    for reply in replies("Please note: fragile") {
        assert_eq!(parse::<Noted>(&reply).unwrap().note, None);
    }
    // One row's text says nothing of another row, also where that comes as JSON in a string.
    let (first, second) = (
        r#"{"tags":[],"words":["note: x"],"note":null}"#,
        r#"{"tags":[],"words":["a: b"]}"#,
    );
    let rows = format!("[{first},{},{second}]", serde_json::Value::from(second));
    assert_eq!(parse::<Vec<Noted>>(&rows).unwrap().len(), 3);
}

#[structured_output(options_as_lists)]
#[derive(Debug, Default, PartialEq, Deserialize)]
struct Listed {
    /// A count.
    count: Option<u8>,
    /// A name.
    name: Option<String>,
    /// An object.
    inner: Option<One<bool>>,
    /// A list.
    list: Option<Vec<u8>>,
}

#[test]
fn an_option_that_travels_as_a_list_may_come_without_it() {
    let bare = r#"{"count":3,"name":"A\nB","inner":{"n":true},"list":null}"#;
    let decoded = parse_with::<Listed>(bare, &DecodeOptions::new()).unwrap();
    let value = Listed {
        count: Some(3),
        name: Some("A\nB".into()),
        inner: Some(One { n: true }),
        list: None,
    };
    assert_eq!(decoded.value, value);
    assert_eq!(
        decoded
            .repairs
            .iter()
            .map(|repair| repair.kind)
            .collect::<Vec<_>>(),
        [RepairKind::BareItem; 4]
    );
    hold::<Listed>(bare, || 1);
    assert!(parse_with::<Listed>(bare, &DecodeOptions::new().repairs(false)).is_err());

    let quoted = parse::<Listed>(r#"{"count":"3","name":"[]"}"#).unwrap();
    assert_eq!(
        quoted,
        Listed {
            count: Some(3),
            ..Listed::default()
        }
    );
    // One list where two belong could be either of them.
    assert!(parse::<Listed>(r#"{"list":[1]}"#).is_err());
}

#[tokio::test]
async fn what_arrived_before_a_cut_holds_no_half_of_a_string_or_a_row() {
    let row = r#"{"tracking_number":"1","carrier":"UPS","eta_days":1}"#;
    for cut in [
        r#"{"tracking_number":"2","carrier":"Acme Hol"#,
        r#"{"tracking_number":"2","carrier":"Acme","eta_d"#,
    ] {
        let router =
            FakeRouter::replying([Reply::text(format!(r#"{{"value":[{row},{cut}"#)).truncated()]);
        let error = router
            .client()
            .extract::<Vec<Shipment>>("Two parcels.")
            .await
            .unwrap_err();
        assert_eq!(error.partial(), Some(&*format!("[{row}]")));
    }
    let router =
        FakeRouter::replying([
            Reply::text(r#"{"tracking_number":"2","carrier":"Acme Hol"#).truncated()
        ]);
    let error = router
        .client()
        .extract::<Shipment>("A parcel.")
        .await
        .unwrap_err();
    assert_eq!(error.partial(), Some(r#"{"tracking_number":"2"}"#));
}

#[tokio::test]
async fn what_arrived_before_a_cut_holds_nothing_doubtful() {
    let whole = r#"{"tracking_number":"2","carrier":"A","eta_days":1}"#;
    let first = Some(r#"{"tracking_number":"2"}"#);
    for (cut, partial) in [
        (
            &*format!("{whole}\nWait, that is wrong. {{\"tracking_number\":\"3\","),
            None,
        ),
        (&format!("{whole}\nWait, that is wr"), None),
        (&format!("{whole}\n<think>Or"), None),
        (&format!("{whole}\nIt is from the no"), Some(whole)),
        (r#"{"tracking_number":"He said "hi" to"#, None),
        (r#"{"tracking_number":"2","carrier":"He said ""#, first),
        (r#"{"tracking_number":"2","carrier":"\frac","#, first),
        (r#"{"tracking_number":"2","#, first),
    ] {
        let router = FakeRouter::replying([Reply::text(cut).truncated()]);
        let error = router
            .client()
            .extract::<Shipment>("A parcel.")
            .await
            .unwrap_err();
        assert_eq!(error.partial(), partial, "{cut}");
    }
}
