//! We, serde and an independent validator must agree, on valid values and on damaged ones.

#![allow(dead_code)]

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, LinkedList, VecDeque};
use std::fmt::Debug;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;

use serde::Deserialize;
use strictly::{DecodeOptions, StructuredOutput, parse_with, structured_output};
use strictly_tests::{Address, Loose, Medley, Payment, Shipment, Urgency};

use super::generator;
use crate::support::schema;

/// Where we refuse what both the schema and serde take: words of the violation, and why.
const STRICTER: &[(&str, &str)] = &[
    (
        "at most 40 characters",
        "`check(..)` is enforced without being a keyword",
    ),
    ("no item twice", "a set would silently drop the duplicate"),
    (
        "a decimal number",
        "serde would round it, or read a notation that the description rules out",
    ),
    (
        "a date and time with an offset",
        "a leap second would be changed or misordered",
    ),
];

#[derive(Clone, Copy, PartialEq)]
enum Form {
    AsSerdeReadsIt,
    /// The schema's form is the model's convenience, so serde cannot read the reply directly.
    Respelled,
}

#[track_caller]
fn agree_in<T: StructuredOutput + PartialEq + Debug>(form: Form) {
    let schema = schema::<Vec<T>>();
    let validator = jsonschema::options()
        .should_validate_formats(true)
        .build(&schema)
        .unwrap();
    let (mut random, mut accepted, mut refused) = (fastrand::Rng::with_seed(7), 0, 0);
    for round in 0..400 {
        let mut value = generator::value(&schema, &schema, &mut random, 0);
        if round % 2 == 1 {
            generator::mutate(&mut value, &mut random);
        }
        let (text, meets_schema) = (value.to_string(), validator.is_valid(&value));
        let by_serde = serde_json::from_str::<Vec<T>>(&value["value"].to_string()).ok();
        match parse_with::<Vec<T>>(&text, &DecodeOptions::new().repairs(false)) {
            Ok(ours) => {
                accepted += ours.value.len();
                assert!(meets_schema, "we took what the schema refuses: {text}");
                assert!(
                    form == Form::Respelled || by_serde.as_ref() == Some(&ours.value),
                    "{text}: {by_serde:?} but {ours:?}"
                );
            }
            Err(error) => {
                refused += 1;
                let is_explained = STRICTER
                    .iter()
                    .any(|(words, _why)| error.to_string().contains(words));
                assert!(
                    !meets_schema || by_serde.is_none() || is_explained,
                    "only we refused {text}: {error}"
                );
            }
        }
    }
    assert!(
        accepted >= 10 && refused >= 10,
        "{accepted} accepted and {refused} refused"
    );
}

macro_rules! agree {
    ($($type:ty),+ $(,)?) => { $(agree_in::<$type>(Form::AsSerdeReadsIt);)+ };
}

#[test]
fn scalars() {
    agree!(
        bool,
        String,
        char,
        f32,
        f64,
        (),
        std::path::PathBuf,
        IpAddr,
        Ipv4Addr,
        Ipv6Addr
    );
    agree!(
        u8,
        u16,
        u32,
        u64,
        u128,
        usize,
        i8,
        i16,
        i32,
        i64,
        i128,
        isize,
        NonZero<u8>,
        NonZero<i64>,
        NonZero<u128>
    );
}

#[test]
fn holders() {
    agree!(
        Option<u8>,
        Option<Option<String>>,
        Box<u8>,
        Rc<String>,
        Arc<Shipment>,
        Box<str>,
        Arc<str>,
        Cow<'static, str>
    );
    agree!(
        Vec<Vec<u8>>,
        VecDeque<u8>,
        LinkedList<u8>,
        Box<[u8]>,
        Cow<'static, [u8]>,
        [u8; 2],
        BTreeSet<Urgency>,
        HashSet<u8>
    );
}

#[test]
fn other_crates() {
    agree!(
        chrono::NaiveDate,
        chrono::NaiveTime,
        chrono::NaiveDateTime,
        chrono::DateTime<chrono::Utc>,
        chrono::DateTime<chrono::FixedOffset>
    );
    agree!(
        jiff::civil::Date,
        jiff::civil::Time,
        jiff::civil::DateTime,
        jiff::Timestamp,
        jiff::ZonedDateTime
    );
    agree!(
        time::Date,
        uuid::Uuid,
        url::Url,
        rust_decimal::Decimal,
        Address,
        Payment,
        Loose
    );
    agree_in::<time::Time>(Form::Respelled);
    agree_in::<time::PrimitiveDateTime>(Form::Respelled);
    agree_in::<time::OffsetDateTime>(Form::Respelled);

    #[structured_output]
    #[derive(Debug, Deserialize)]
    struct Period(jiff::Span);
    impl PartialEq for Period {
        fn eq(&self, other: &Self) -> bool {
            self.0.fieldwise() == other.0
        }
    }
    agree!(Period);
}

macro_rules! types {
    ($($item:item)+) => { $(#[structured_output] #[derive(Debug, Default, PartialEq, Deserialize)] $item)+ };
}

#[test]
fn the_four_taggings() {
    macro_rules! tagged {
        ($(#[$tagging:meta])?) => {{
            types! {
                $(#[$tagging])?
                #[serde(rename_all = "kebab-case", rename_all_fields = "camelCase")]
                enum Event {
                    #[default]
                    NothingYet,
                    #[serde(skip_deserializing)]
                    Internal,
                    Moved {
                        /// Where.
                        new_place: Vec<Urgency>,
                        /// How far.
                        distance: Option<f32>,
                    },
                    Sent(Shipment),
                }
            }
            agree!(Event, Vec<Option<Event>>);
        }};
    }
    tagged!();
    tagged!(#[serde(tag = "type")]);
    tagged!(#[serde(tag = "type", content = "data")]);
    tagged!(#[serde(untagged)]);
}

#[test]
fn serde_attributes() {
    type Alias = Vec<i8>;
    types! {
        struct Inner {
            /// Kind.
            r#type: Option<Urgency>,
            /// Size.
            #[serde(alias = "size", default)]
            größe: Alias,
        }
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        struct Outer {
            /// First.
            #[serde(rename(deserialize = "1st"))]
            first: u8,
            #[serde(flatten)]
            inner: Inner,
            #[serde(skip)]
            cache: u8,
            #[cfg(not(test))]
            absent: Missing,
            /// Last.
            #[cfg(test)]
            the_last: Transparent,
        }
        #[serde(transparent)]
        struct Transparent {
            name: String,
        }
        struct Unit;
        struct Newtype(Vec<bool>);
        #[serde(from = "u8")]
        struct Doubled(u32, u32);
        #[serde(try_from = "i8")]
        struct Even(i8);
        enum Mood {
            Glad,
            #[default]
            #[serde(other)]
            Other,
        }
    }
    impl From<u8> for Doubled {
        fn from(number: u8) -> Self {
            Self(number.into(), number.into())
        }
    }
    impl TryFrom<i8> for Even {
        type Error = &'static str;
        fn try_from(number: i8) -> Result<Self, Self::Error> {
            if number % 2 == 0 {
                Ok(Self(number))
            } else {
                Err("it is odd")
            }
        }
    }
    agree!(Outer, Unit, Newtype, Doubled, Even, Mood);
}

#[test]
fn keywords() {
    macro_rules! sent {
        ($type:ty: $($keyword:tt)+) => {{
            #[structured_output(targets(gemini))]
            #[derive(Debug, PartialEq, Deserialize)]
            struct Constrained(#[strictly($($keyword)+)] $type);
            agree!(Constrained);
        }};
    }
    sent!(i64: minimum = -1, maximum = 7);
    sent!(Option<u64>: exclusive_minimum = 2, exclusive_maximum = 9.5, multiple_of = 2);
    sent!(f64: minimum = 0.25, exclusive_maximum = 50, multiple_of = 0.5);
    sent!(f32: exclusive_minimum = -1, maximum = 80.25);
    sent!(String: min_length = 1, max_length = 3);
    sent!(String: pattern = r"^\w+( \w+)?$");
    sent!(Vec<u8>: min_items = 1, max_items = 2);
    sent!(Vec<Option<Urgency>>: unique_items);
    sent!(String: format = "date-time");
    sent!(String: format = "date");
    sent!(String: format = "time");
    sent!(String: format = "duration");
    sent!(String: format = "email");
    sent!(String: format = "hostname");
    sent!(String: format = "ipv4");
    sent!(String: format = "ipv6");
    sent!(String: format = "uuid");
    sent!(String: format = "uri");
}

#[test]
fn recursion() {
    types! {
        #[strictly(targets(openai, gemini, open_weights))]
        struct Folder {
            /// Entries.
            entries: Vec<Entry>,
        }
        #[strictly(targets(openai, gemini, open_weights))]
        struct Entry {
            /// The folder that it is, if any.
            #[strictly(recursive)]
            folder: Option<Box<Folder>>,
        }
    }
    agree!(Folder, Entry, Medley);
}

#[test]
fn forms_for_the_wire() {
    types! {
        #[strictly(options_as_lists)]
        struct Sparse {
            /// Count.
            count: Option<u8>,
            /// Rates.
            #[strictly(entries)]
            rates: BTreeMap<Urgency, bool>,
            /// Names.
            #[strictly(entries)]
            names: Option<HashMap<u8, String>>,
        }
    }
    agree_in::<Sparse>(Form::Respelled);
}
