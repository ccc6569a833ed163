//! serde builds the variant that was parsed, and `unique_items` compares values as their types do.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::net::IpAddr;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer};
use strictly::{StructuredOutput, parse, structured_output};

use crate::support::{schema, violations};

#[structured_output]
#[derive(Debug, PartialEq, Deserialize)]
enum Label {
    X,
    #[serde(other)]
    Other,
}

fn lenient<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
    Ok(serde_json::Value::deserialize(deserializer)?
        .as_u64()
        .unwrap_or(0) as u8)
}

fn carried(value: &str) -> String {
    format!(r#"{{"value":{value}}}"#)
}

/// Makes an untagged enum of `First` and the struct variant `B`, in each form that changes how serde
/// reads it, and lists a function that parses each.
macro_rules! before_b {
    ($($(#[$attribute:meta])* First $payload:tt)+) => {
        [$(
            before_b!(@one $payload []),
            before_b!(@one $payload [#[serde(deny_unknown_fields)]]),
        )+]
    };
    (@one $payload:tt [$(#[$attribute:meta])*]) => {{
        #[structured_output(targets(gemini))]
        #[derive(Debug, Deserialize)]
        #[serde(untagged)]
        $(#[$attribute])*
        #[allow(dead_code)]
        enum Generated {
            First $payload,
            #[serde(skip_deserializing)]
            Skipped(Option<u8>),
            B {
                /// A number.
                #[serde(alias = "bee")]
                b: Option<u8>,
            },
        }
        built::<Generated> as fn(&str) -> Option<String>
    }};
}

fn built<T: StructuredOutput + Debug>(reply: &str) -> Option<String> {
    parse::<Vec<T>>(&carried(&format!("[{reply}]")))
        .ok()
        .map(|values| format!("{:?}", values[0]))
}

#[structured_output]
#[derive(Debug, Deserialize)]
struct Maybe {
    /// A number.
    #[strictly(schema_of = u8)]
    #[expect(dead_code, reason = "only `Debug` reads it")]
    a: Option<u8>,
}

#[test]
fn no_generated_untagged_enum_gives_another_variant() {
    let enums = before_b! {
        First (Label)
        First (Box<Label>)
        First (Maybe)
        First { #[doc = "A."] #[strictly(schema_of = u8)] a: Option<u8> }
        First { #[doc = "A."] #[strictly(schema_of = u8)] a: Box<Option<u8>>, #[doc = "C."] c: Option<u8> }
        First { #[doc = "A."] #[strictly(schema_of = u8)] #[serde(deserialize_with = "lenient")] a: u8 }
        First { #[doc = "A."] #[serde(alias = "ay")] a: u8, #[doc = "B."] b: Option<u8> }
        First { #[doc = "A."] a: u8, #[strictly(skip)] #[serde(alias = "b")] hidden: Option<u8> }
    };
    let (mut random, mut right) = (fastrand::Rng::with_seed(10), 0);
    for _ in 0..2_000 {
        let number = random.choice([None, Some(0), Some(7)]).unwrap();
        let (key, json) = (
            random.choice(["b", "bee"]).unwrap(),
            serde_json::json!(number),
        );
        let (reply, meant) = match random.u8(..4) {
            0 => (r#"{"a":1}"#.to_owned(), "First".to_owned()),
            _ => (
                format!(r#"{{"{key}":{json}}}"#),
                format!("B {{ b: {number:?} }}"),
            ),
        };
        let index = random.usize(..enums.len());
        if let Some(built) = enums[index](&reply) {
            assert!(
                built.starts_with(&meant),
                "enum {index} read {reply} as {built}"
            );
            right += 1;
        }
    }
    assert!(right > 1_500, "only {right} replies gave a value");
}

#[test]
fn serde_is_led_past_a_variant_that_would_take_anothers_value() {
    let [label, denying_label, optional, _] = before_b! {
        First (Label)
        First { #[doc = "A."] #[strictly(schema_of = u8)] a: Option<u8> }
    };
    assert_eq!(label(r#"{"b":null}"#).unwrap(), "B { b: None }");
    assert_eq!(optional(r#"{"b":1}"#).unwrap(), "B { b: Some(1) }");
    // Where it cannot be led, the wrong variant is noticed.
    assert_eq!(denying_label(r#"{"b":null}"#), None);
}

#[structured_output]
#[derive(Debug, PartialEq, Deserialize)]
#[serde(untagged)]
enum Measure {
    Flag(#[strictly(schema_of = bool)] serde_json::Value),
}

#[structured_output(targets(gemini))]
#[derive(Debug, PartialEq, Deserialize)]
#[serde(untagged)]
enum Pair {
    A {
        /// A number.
        a: u8,
        /// More.
        rest: Vec<u8>,
    },
    B {
        /// More.
        rest: Vec<u8>,
    },
}

#[test]
fn code_of_the_users_sees_only_what_the_model_said() {
    #[structured_output(targets(gemini))]
    #[derive(Debug, Deserialize)]
    struct Raw(#[strictly(schema_of = Vec<Pair>)] serde_json::Value);

    let list = r#"[{"rest":[1]}]"#;
    assert_eq!(parse::<Raw>(&carried(list)).unwrap().0.to_string(), list);
    assert_eq!(
        parse::<Measure>(&carried("true")).unwrap(),
        Measure::Flag(true.into())
    );
}

#[test]
fn a_hand_written_deserialize_cannot_swap_untagged_variants() {
    #[derive(Debug, StructuredOutput)]
    #[serde(untagged)]
    #[expect(dead_code, reason = "it is never built")]
    enum Swapped {
        Text(String),
        Count(u8),
    }
    impl<'de> Deserialize<'de> for Swapped {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Ok(Self::Text(
                serde_json::Value::deserialize(deserializer)?.to_string(),
            ))
        }
    }
    assert!(
        violations::<Swapped>(&carried("3"))[0]
            .starts_with("the reply has the variant `Count`, but serde")
    );
}

/// Makes an enum with skipped and aliased variants in each tagging, with how its variants are written.
macro_rules! tagged {
    ($($(#[$attribute:meta])* => $form:literal;)+) => {[$({
        #[structured_output]
        #[derive(Debug, Deserialize)]
        $(#[$attribute])*
        #[allow(dead_code)]
        enum Generated {
            #[serde(skip_deserializing, alias = "B")]
            Gone,
            #[strictly(skip)]
            #[serde(alias = "a", alias = "bee")]
            Hidden,
            A,
            #[serde(alias = "bee")]
            B,
            #[strictly(skip)]
            #[serde(other)]
            Unknown,
        }
        (built::<Generated> as fn(&str) -> Option<String>, $form)
    }),+]};
}

#[test]
#[expect(
    unreachable_patterns,
    reason = "two variants have the same alias on purpose"
)]
fn a_skipped_variant_is_never_built() {
    let enums = tagged! {
        => r#""LABEL""#;
        #[serde(tag = "t")] => r#"{"t":"LABEL"}"#;
        #[serde(tag = "t", content = "c")] => r#"{"t":"LABEL"}"#;
    };
    let labels = [
        ("A", "A"),
        ("a", "A"),
        ("B", "B"),
        ("bee", "B"),
        ("Gone", ""),
        ("Hidden", ""),
        ("Unknown", ""),
    ];
    for ((built, form), (label, variant)) in enums
        .into_iter()
        .flat_map(|each| labels.map(|label| (each, label)))
    {
        assert_eq!(
            built(&form.replace("LABEL", label)).unwrap_or_default(),
            variant,
            "{form} with {label}"
        );
    }
}

#[test]
fn one_attribute_gives_each_custom_field_the_schema_of_its_own_type() {
    #[structured_output(schema_of_own_types)]
    #[derive(Debug, PartialEq, Deserialize)]
    struct Scores {
        /// Points.
        #[serde(deserialize_with = "lenient")]
        points: u8,
        /// A grade.
        #[serde(deserialize_with = "lenient")]
        #[strictly(schema_of = u16)]
        grade: u8,
    }
    assert_eq!(
        schema::<Scores>()["properties"]["points"]["type"],
        "integer"
    );
    assert_eq!(
        parse::<Scores>(r#"{"points":"9","grade":257}"#).unwrap(),
        Scores {
            points: 9,
            grade: 1
        }
    );
}

/// Neither `Hash` nor `Ord`, so that only the parser can compare two of them.
#[structured_output]
#[derive(Debug, Deserialize)]
#[expect(dead_code, reason = "only the verdict matters")]
struct Row<T> {
    /// The value.
    n: T,
}

#[structured_output]
#[derive(Debug, Deserialize)]
struct Rows<T>(#[strictly(check(unique_items))] Vec<Row<T>>);

#[track_caller]
fn same_but_not<T: StructuredOutput + Debug>([first, same, other]: [&str; 3]) {
    let pair = |second: &str| carried(&format!(r#"[{{"n":{first}}},{{"n":{second}}}]"#));
    assert_eq!(
        violations::<Rows<T>>(&pair(same)),
        ["expected no item twice, found a duplicate"]
    );
    assert_eq!(parse::<Rows<T>>(&pair(other)).unwrap().0.len(), 2);
}

#[test]
fn unique_items_are_compared_as_their_type_reads_them() {
    let ids = ["a", "A", "b"].map(|last| format!(r#""00000000-0000-0000-0000-00000000000{last}""#));
    same_but_not::<uuid::Uuid>([&ids[0], &ids[1], &ids[2]]);
    same_but_not::<rust_decimal::Decimal>([r#""1.0""#, r#""1.00""#, r#""10""#]);
    same_but_not::<Option<IpAddr>>([r#""::1""#, r#""0:0:0:0:0:0:0:1""#, "null"]);
    same_but_not::<url::Url>([
        r#""http://A.example""#,
        r#""http://a.example:80/""#,
        r#""http://a.example/b""#,
    ]);
    let times = ["12:00:00Z", "13:00:00.0+01:00", "13:00:00Z"]
        .map(|time| format!(r#""2030-01-01T{time}""#));
    same_but_not::<jiff::Timestamp>([&times[0], &times[1], &times[2]]);
    same_but_not::<time::OffsetDateTime>([&times[0], &times[1], &times[2]]);
    same_but_not::<jiff::Span>([r#""P1D""#, r#""P1D""#, r#""P2D""#]);
    same_but_not::<f64>(["0", "-0.0", "1e-9"]);
    same_but_not::<BTreeSet<u8>>(["[1,2]", "[2,1]", "[3]"]);
    same_but_not::<Vec<Vec<u8>>>(["[[1],[]]", "[[1.0],[]]", "[[],[1]]"]);

    #[structured_output]
    #[derive(Debug, Deserialize)]
    #[expect(dead_code, reason = "only the verdict matters")]
    struct Map(#[strictly(entries)] BTreeMap<u8, u8>);
    let [one, two] = [1, 2].map(|key| format!(r#"{{"key":{key},"value":0}}"#));
    same_but_not::<Map>([
        &format!("[{one},{two}]"),
        &format!("[{two},{one}]"),
        &format!("[{one}]"),
    ]);
}

#[test]
fn unique_items_follow_the_items_own_equality() {
    #[structured_output]
    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
    #[serde(from = "String")]
    struct Tag(String);
    impl From<String> for Tag {
        fn from(text: String) -> Self {
            Self(text.to_lowercase())
        }
    }
    #[structured_output]
    #[derive(Debug, Deserialize)]
    #[expect(dead_code, reason = "only the verdict matters")]
    struct Post {
        /// Tags.
        #[strictly(check(unique_items))]
        tags: Option<Vec<Tag>>,
        /// Files.
        #[strictly(check(unique_items))]
        files: Box<[PathBuf]>,
    }
    assert_eq!(
        violations::<Post>(r#"{"tags":["Rust","rust"],"files":["a/b","a//b"]}"#).len(),
        2
    );
    assert!(parse::<Post>(r#"{"tags":["Rust","Go"],"files":["a/b","a/c"]}"#).is_ok());
}

#[test]
fn nested_unique_lists_are_hashed_once() {
    #[structured_output(targets(gemini))]
    #[derive(Debug, Deserialize)]
    #[expect(dead_code, reason = "only the verdict matters")]
    struct Tree {
        /// A name.
        name: String,
        /// What it holds.
        #[strictly(check(unique_items))]
        parts: Vec<Tree>,
    }
    let leaf = |name: &str| format!(r#"{{"name":"{name}","parts":[]}}"#);
    let nested = |bottom: &str| {
        let level = format!(r#"{{"name":"","parts":[{},"#, leaf("x"));
        format!("{}{bottom}{}", level.repeat(62), "]}".repeat(62))
    };
    assert!(parse::<Tree>(&nested(&leaf(&"y".repeat(1 << 21)))).is_ok());
    assert_eq!(violations::<Tree>(&nested(&leaf("x"))).len(), 1);
}
