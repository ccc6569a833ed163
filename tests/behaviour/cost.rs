//! What a reply below the limits may cost: time, memory and stack.
//!
//! Nothing here is timed. Where a test is about time, the wrong algorithm would never finish.

use std::fmt::Debug;

use serde::Deserialize;
use strictly::{Decoder, StructuredOutput, parse, structured_output};

/// Decodes `reply`, and checks that it takes at most twenty times its size besides the value.
#[track_caller]
fn within_twenty_times<T: StructuredOutput>(reply: &str) -> T {
    let (mut value, mut streamed) = (None, None);
    let whole = allocation_counter::measure(|| value = parse::<T>(reply).ok());
    let in_pieces = allocation_counter::measure(|| {
        let mut decoder = Decoder::<T>::new();
        reply
            .as_bytes()
            .chunks(1 << 12)
            .for_each(|piece| decoder.push(str::from_utf8(piece).unwrap()).unwrap());
        streamed = decoder.finish().ok();
    });
    for memory in [whole, in_pieces] {
        let times = (memory.bytes_max as f64 - memory.bytes_current as f64) / reply.len() as f64;
        assert!(times <= 20.0, "it took {times:.1} times the reply");
    }
    assert!(streamed.is_some());
    value.unwrap()
}

fn list_of(item: &str, bytes: usize) -> String {
    format!(
        r#"{{"value":[{}]}}"#,
        vec![item; bytes / (item.len() + 1)].join(",")
    )
}

macro_rules! options {
    ($(#[$attribute:meta])* $name:ident: $($field:ident)+) => {
        #[structured_output(targets(gemini))]
        #[derive(Debug, Default, PartialEq, Deserialize)]
        $(#[$attribute])*
        struct $name {
            $(#[doc = "A number."] $field: Option<u8>,)+
        }
    };
}

options!(Sparse: a b c d e f g h i j k l m n o p q r s t u v w x y z);
options!(#[serde(default)] SparseWithDefaults: a b c d e f g h i j k l m n o p);

#[structured_output(targets(gemini))]
#[derive(Debug, PartialEq, Deserialize)]
#[serde(tag = "kind")]
enum Buffered {
    Rows {
        /// The rows.
        rows: Vec<Sparse>,
    },
}

#[test]
fn memory_stays_within_twenty_times_the_reply() {
    const BYTES: usize = 400_000;
    assert_eq!(
        within_twenty_times::<Vec<u8>>(&list_of("7", BYTES))[BYTES / 2 - 1],
        7
    );
    assert_eq!(
        within_twenty_times::<Vec<Vec<u8>>>(&list_of("[7]", BYTES))[9_999],
        [7]
    );
    assert_eq!(
        within_twenty_times::<Vec<Vec<Vec<Vec<u8>>>>>(&list_of("[[[]]]", BYTES))[9_999],
        [[[0; 0]]]
    );
    let long_lists = list_of(&format!("[{}]", vec!["1"; 5_000].join(",")), BYTES);
    assert!(
        within_twenty_times::<Vec<Vec<u8>>>(&long_lists)
            .iter()
            .all(|list| *list == [1; 5_000])
    );

    let rows = list_of(r#"{"k":123}"#, BYTES / 3);
    assert_eq!(
        within_twenty_times::<Vec<Sparse>>(&rows)[9_999],
        Sparse {
            k: Some(123),
            ..Sparse::default()
        }
    );
    assert_eq!(
        within_twenty_times::<Vec<SparseWithDefaults>>(&rows)[9_999].k,
        Some(123)
    );
    let tagged = format!(
        r#"{{"value":{{"kind":"Rows","rows"{}}}"#,
        &rows[r#"{"value""#.len()..]
    );
    assert!(
        matches!(within_twenty_times(&tagged), Buffered::Rows { rows } if rows[9_999].k == Some(123))
    );
}

#[test]
fn text_around_sparse_rows_costs_no_more_memory() {
    let rows = list_of(r#"{"k":123}"#, 50_000);
    for frame in ["```json\n@\n```", "Here it is:\n@\n- k: 123", "@\n@"] {
        assert_eq!(
            within_twenty_times::<Vec<Sparse>>(&frame.replace('@', &rows))[999].k,
            Some(123)
        );
    }
}

#[structured_output(targets(gemini))]
#[derive(Debug, Deserialize)]
#[serde(untagged)]
#[allow(dead_code)]
enum Json {
    Number(u8),
    Text(String),
    List(Vec<Json>),
}

#[test]
fn nested_untagged_values_take_a_fixed_amount_beyond_their_first_copy() {
    for (items, depth, is_read) in [
        (200_000, 1, true),
        (60_000, 3, true),
        (50_000, 8, false),
        (1_000, 40, true),
    ] {
        let reply = format!(
            r#"{{"value":{}{}1{}}}"#,
            "[".repeat(depth),
            "1,".repeat(items),
            "]".repeat(depth)
        );
        let mut result = None;
        let memory = allocation_counter::measure(|| result = Some(parse::<Json>(&reply)));
        let held = memory.bytes_max as usize - memory.bytes_current as usize;
        assert!(
            held <= 50 * reply.len() + (8 << 20),
            "{held} bytes at depth {depth}"
        );
        match result.unwrap() {
            Ok(_) => assert!(is_read),
            Err(error) => assert!(
                !is_read && error.to_string().contains("Give the enum a tag"),
                "{error}"
            ),
        }
    }
}

#[structured_output(targets(gemini))]
#[derive(Debug, PartialEq, Deserialize)]
struct Merged {
    /// A number.
    first: Option<u8>,
    #[serde(flatten)]
    #[strictly(validate = has_k)]
    rest: Sparse,
    /// A number.
    #[serde(default = "nine")]
    last: Option<u8>,
}

fn has_k(sparse: &Sparse) -> Result<(), &'static str> {
    sparse.k.map(drop).ok_or("no k")
}

fn nine() -> Option<u8> {
    Some(9)
}

#[test]
fn an_object_with_few_of_its_fields_reads_like_any_other() {
    let mut decoder = Decoder::<Merged>::new();
    decoder.push(r#"{"z":2,"k":1}"#).unwrap();
    let rest = decoder.partial().fields().rest.fields();
    assert_eq!(
        (rest.k.value(), rest.z.value(), rest.l.is_null()),
        (Some(Some(1)), Some(Some(2)), true)
    );
    assert_eq!(
        serde_json::to_value(decoder.partial())
            .unwrap()
            .as_object()
            .unwrap()
            .len(),
        28
    );
    let rest = Sparse {
        k: Some(1),
        z: Some(2),
        ..Sparse::default()
    };
    assert_eq!(
        decoder.finish().unwrap(),
        Merged {
            first: None,
            rest,
            last: None
        }
    );
    assert_eq!(
        parse::<Merged>(r#"{"j":1}"#).unwrap_err().violations()[0].message(),
        "no k"
    );
}

#[structured_output(targets(gemini))]
#[derive(Debug, Deserialize)]
#[serde(tag = "kind")]
enum Late {
    Leaf {
        /// Text.
        text: String,
    },
    Node {
        /// What it holds.
        inner: Box<Late>,
    },
}

#[test]
fn a_string_inside_late_tags_is_not_kept_once_for_each() {
    let leaf = format!(
        r#"{{"text":"{}","kind":"Leaf"}}"#,
        r"line\n ".repeat(10_000)
    );
    let reply = format!(
        r#"{{"value":{}{leaf}{}}}"#,
        r#"{"inner":"#.repeat(120),
        r#","kind":"Node"}"#.repeat(120)
    );
    let mut value = within_twenty_times::<Late>(&reply);
    while let Late::Node { inner } = value {
        value = *inner;
    }
    assert!(matches!(value, Late::Leaf { text } if text.len() == 60_000));
}

macro_rules! untagged_tree {
    ($(#[$attribute:meta])* $name:ident { $($variant:ident: $($field:ident)*;)+ }) => {
        #[structured_output(targets(gemini))]
        #[derive(Debug, Deserialize)]
        #[serde(untagged)]
        $(#[$attribute])*
        #[allow(dead_code)]
        enum $name {
            $($variant {
                #[doc = "What it holds."]
                children: Vec<$name>,
                $(#[doc = "A number."] $field: u8,)*
            },)+
        }
    };
}

untagged_tree!(Open { A: a; B: b; C: c; });
untagged_tree!(#[serde(deny_unknown_fields)] Closed { A: a; B: b; C: c; });
untagged_tree!(#[serde(deny_unknown_fields)] Subsets { A: a c; B: b c; C: c; });

fn chain(depth: usize) -> String {
    format!(
        r#"{{"value":{}{}}}"#,
        r#"{"children":["#.repeat(depth),
        r#"],"c":1}"#.repeat(depth)
    )
}

#[test]
fn serde_does_not_try_each_untagged_variant_at_each_level() {
    fn levels(value: impl Debug) -> usize {
        format!("{value:?}").matches("C {").count()
    }
    assert_eq!(levels(parse::<Open>(&chain(60)).unwrap()), 60);
    assert_eq!(levels(parse::<Closed>(&chain(60)).unwrap()), 60);
    assert_eq!(levels(parse::<Subsets>(&chain(5)).unwrap()), 5);

    // Nothing makes `A` fail before it has read `children`, so a deep reply is refused.
    let error = parse::<Subsets>(&chain(60)).unwrap_err();
    assert!(error.to_string().contains("Give the enum a tag"), "{error}");
}

macro_rules! wide {
    ($($field:ident)+) => {
        #[structured_output(targets(gemini))]
        #[derive(Deserialize)]
        #[allow(dead_code)]
        struct Wide {
            $(#[doc = "Text."] $field: Option<String>,)+
            /// The next.
            next: Option<Box<Wide>>,
        }

        #[structured_output(targets(gemini))]
        #[derive(Deserialize)]
        #[serde(tag = "kind")]
        #[allow(dead_code)]
        enum WideVariant {
            Only {
                $(#[doc = "Text."] $field: Option<String>,)+
                /// The next.
                #[strictly(validate = anything)]
                next: Option<Box<WideVariant>>,
            },
        }
    };
}

wide!(
    a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 d0 d1 d2 d3 d4 d5 d6 d7 d8 d9
    e0 e1 e2 e3 e4 e5 e6 e7 e8 e9 f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 g0 g1 g2 g3 g4 g5 g6 g7 g8 g9
);

fn anything<T>(_: &T) -> Result<(), String> {
    Ok(())
}

#[test]
fn the_deepest_reply_of_a_wide_type_needs_no_large_stack() {
    let decode = || {
        let nested = |level: &str| format!("{}null{}", level.repeat(127), "}".repeat(127));
        let wide = parse::<Wide>(&nested(r#"{"next":"#)).unwrap();
        assert_eq!(
            std::iter::successors(Some(&wide), |wide| wide.next.as_deref()).count(),
            127
        );
        let tagged = format!(r#"{{"value":{}}}"#, nested(r#"{"kind":"Only","next":"#));
        assert!(matches!(
            parse(&tagged),
            Ok(WideVariant::Only { next: Some(_), .. })
        ));
    };
    std::thread::Builder::new()
        .stack_size(512 << 10)
        .spawn(decode)
        .unwrap()
        .join()
        .unwrap();
}
