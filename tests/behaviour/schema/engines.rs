//! What `open_weights` allows, held to the real grammar engines by `tests/engines/run`.

use std::fmt::Debug;
use std::io::Write;
use std::process::{Command, Stdio};

use serde::Deserialize;
use serde_json::{Value, json};
use strictly::{Client, StructuredOutput, parse, structured_output};

/// A schema, with replies that meet it and replies that do not.
struct Case {
    schema: &'static str,
    texts: Vec<String>,
    verdicts: Vec<bool>,
}

/// Also asserts that the decoder gives each valid value back unchanged, and refuses the others.
fn case<T: StructuredOutput + Debug>(
    valid: Value,
    invalid: Value,
    to_json: fn(T) -> Value,
) -> Case {
    let mut case = Case {
        schema: T::SCHEMA,
        texts: Vec::new(),
        verdicts: Vec::new(),
    };
    for (values, is_valid) in [(valid, true), (invalid, false)] {
        for value in values.as_array().unwrap() {
            let text = json!({ "value": value }).to_string();
            assert_eq!(
                parse::<T>(&text).ok().map(to_json).as_ref(),
                is_valid.then_some(value),
                "{}",
                T::SCHEMA
            );
            case.texts.push(text);
            case.verdicts.push(is_valid);
        }
    }
    case
}

/// Every case has an invalid value, which would get past a grammar that was dropped.
macro_rules! cases {
    ($($type:ty, ($($keyword:tt)+): $valid:tt, $invalid:tt;)+) => {
        vec![$({
            #[structured_output(targets(open_weights))]
            #[derive(Debug, Deserialize)]
            struct Constrained(#[strictly($($keyword)+)] $type);
            case::<Constrained>(json!($valid), json!($invalid), |value| json!(value.0))
        }),+]
    };
}

fn cases() -> Vec<Case> {
    let mut cases = cases! {
        String, (pattern = r"^Mr\.?X$"): ["MrX", "Mr.X"], ["X"];
        String, (pattern = r"^C\+{2}\$*a\^?\)+\[?\]?$"): ["C++a)", "C++$$a^))[]"], ["C+C+a)"];
        String, (pattern = r"^a\x20?b\#*\-?c\/+$"): ["abc/", "a b##-c//"], ["bc/"];
        String, (pattern = r"^ab{2}cd?e*$"): ["abbc", "abbcdee"], ["ababc"];
        String, (pattern = "^café?s 😀{2}ü+$"): ["cafs 😀😀ü", "cafés 😀😀üü"], ["s 😀😀ü"];
        String, (pattern = r"^[а-яё\u{4e00}-\u{9fa5}]+\u{e9}?$"): ["ёж中", "я\u{e9}"], ["a"];
        String, (pattern = r"^a+?b{1,2}?c+??$"): ["ab", "aabbcc"], ["b"];
        String, (pattern = r"^a{2}{3}$"): ["aaaaaa"], ["aa"];
        String, (pattern = r"^INV\-\d{4}[\w\-\.]*$"): ["INV-2041", "INV-2041a_-."], ["INV-٢٠٤١"];
        String, (pattern = r"^[--/][-+][a-c-e][\^\]\[]$"): ["-+-^", "/-e]"], [".+a^", "-+d^"];
        String, (pattern = r#"^[^"\\\x00-\x1F,]{1,20}$"#): ["a é中😀/'"], ["a,b", "a\"b", "a\\b", "a\nb"];
        String, (pattern = r"^[ !#-\[\]-~]+$"): ["a [b] ^{~}"], ["\"", "é"];
        String, (pattern = r"^(?<title>Mr|Mrs|)(?:\. (a|b\|c))+$"): ["Mrs. a", ". b|c. a"], ["Mr"];
        String, (pattern = r"^(a*b?)*(c|(d|e)f){0,2}$"): ["", "aabefc"], ["ccc"];
        String, (pattern = r"^[a-z]{1,1000}-[0-9]{1000,}$"): [format!("a-{}", "1".repeat(1001))], ["a-1"];
        String, (pattern = r"^([a-z]{1,63}\.){1,127}(x{1,700}y{1,700})?$"): ["a.bc.", "a.xxy"], ["a"];
        Vec<u8>, (min_items = 2, max_items = 1000): [[1, 2]], [[1]];
        Vec<u8>, (min_items = 1000): [vec![1; 1000]], [[1]];
        u8, (minimum = 1.0, exclusive_maximum = 1e2): [1, 99], [0, 100];
        i64, (minimum = -9007199254740991, maximum = 9007199254740991): [-9007199254740991_i64, 9007199254740991_i64], [1_i64 << 54];
        u64, (minimum = 999999999999999): [999999999999999_i64], [1];
        u64, (exclusive_minimum = 999999999999999): [1000000000000000_i64], [1];
        i64, (exclusive_maximum = -999999999999999): [-1000000000000000_i64], [1];
        u64, (multiple_of = 100000000): [0, 900000000, 99900000000_i64], [true];
    };
    cases.push(case::<chrono::NaiveTime>(
        json!(["23:59:00", "23:59:00.250"]),
        json!(["23:59"]),
        |time| json!(time),
    ));
    let local = json!(["2030-12-31T23:59:00", "2030-12-31T23:59:00.123456789"]);
    cases.push(case::<chrono::NaiveDateTime>(
        local,
        json!(["2030-12-31"]),
        |time| json!(time),
    ));
    cases
}

#[test]
fn respelling_keeps_what_a_pattern_matches() {
    for case in cases() {
        let validator =
            jsonschema::validator_for(&serde_json::from_str(case.schema).unwrap()).unwrap();
        let verdicts = case
            .texts
            .iter()
            .map(|text| validator.is_valid(&serde_json::from_str(text).unwrap()));
        assert_eq!(
            verdicts.collect::<Vec<_>>(),
            case.verdicts,
            "{}",
            case.schema
        );
    }
}

#[test]
#[ignore = "needs the grammar engines"]
fn every_engine_allows_the_valid_replies_and_no_others() {
    let engines =
        Command::new(std::env::var("ENGINES_PYTHON").expect("run this through tests/engines/run"))
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/engines/engines.py"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
    let cases = cases();
    for case in &cases {
        writeln!(
            engines.stdin.as_ref().unwrap(),
            "{}",
            json!({"schema": case.schema, "texts": case.texts})
        )
        .unwrap();
    }
    let output = String::from_utf8(engines.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(output.lines().count(), cases.len());
    for (
        Case {
            schema,
            texts,
            verdicts,
        },
        line,
    ) in cases.iter().zip(output.lines())
    {
        let expected = json!({"xgrammar": verdicts, "llguidance": verdicts, "llama_cpp": verdicts});
        assert_eq!(
            serde_json::from_str::<Value>(line).unwrap(),
            expected,
            "{schema} on {texts:?}"
        );
    }
}

#[tokio::test]
#[ignore = "needs a local model"]
async fn a_real_model_copies_text_through_respelled_patterns() {
    #[structured_output]
    #[derive(Debug, PartialEq, Deserialize)]
    struct Guest {
        /// The name.
        #[strictly(pattern = r"^Mr\.?X$")]
        name: String,
        /// The place.
        #[strictly(pattern = "^Café?$")]
        place: String,
        /// The folder.
        #[strictly(check(pattern = r"^C:\\.+$"))]
        folder: String,
    }
    let url = std::env::var("LOCAL_MODEL_URL").expect("run this under examples/local-model/serve");
    let client = Client::builder("local")
        .openai_compatible(url)
        .temperature(0.0)
        .build()
        .unwrap();
    let text = r#"Copy this exactly: {"name": "MrX", "place": "Café", "folder": "C:\\temp"}"#;
    let guest = client.extract::<Guest>(text).max_tokens(60).await.unwrap();
    assert_eq!(
        guest,
        Guest {
            name: "MrX".into(),
            place: "Café".into(),
            folder: r"C:\temp".into()
        }
    );
}
