//! What each attribute does to a reply, where agreement with serde cannot show it.

#![allow(dead_code)]

use std::collections::{BTreeMap, BTreeSet};

use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer};
use serde_json::json;
use strictly::{StructuredOutput, parse, structured_output};
use strictly_tests::{One, Shipment};

use crate::support::{schema, violations};

#[test]
fn check_is_enforced_and_not_sent() {
    #[structured_output]
    #[derive(Debug, Deserialize)]
    struct Score {
        /// Points.
        #[strictly(check(minimum = 1, maximum = 100))]
        points: u32,
        /// Price.
        #[strictly(check(exclusive_minimum = 0, multiple_of = 0.05))]
        price: Decimal,
    }
    assert_eq!(
        schema::<Score>()["properties"]["points"],
        json!({"description": "Points.\nAt least 1.\nAt most 100.", "type": "integer"})
    );
    assert!(parse::<Score>(r#"{"points":100,"price":"19.95"}"#).is_ok());
    assert_eq!(
        violations::<Score>(r#"{"points":101,"price":"-0.01"}"#),
        [
            "`points`: expected at most 100, found a larger number",
            "`price`: expected more than 0, found a number that is not",
            "`price`: expected a multiple of 0.05, found a number that is not",
        ]
    );
}

#[test]
fn validators_run_on_fields_and_types_children_first_with_paths() {
    fn is_upper(text: &str) -> Result<(), String> {
        if text == text.to_uppercase() {
            Ok(())
        } else {
            Err("must be upper case".into())
        }
    }
    #[structured_output]
    #[derive(Debug, Deserialize)]
    #[strictly(validate = Self::is_ordered)]
    struct Range {
        /// Unit.
        #[strictly(validate = is_upper)]
        unit: String,
        /// Ends.
        ends: [u8; 2],
    }
    impl Range {
        fn is_ordered(&self) -> Result<(), &'static str> {
            if self.ends.is_sorted() {
                Ok(())
            } else {
                Err("ends are reversed")
            }
        }
    }
    #[structured_output]
    #[derive(Debug, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        range: Range,
    }
    let reply = r#"{"n":[{"unit":"KG","ends":[2,1]},null,{"unit":"kg","ends":[2,1]}]}"#;
    assert_eq!(
        violations::<One<Vec<Option<Range>>>>(reply),
        [
            "`n[0]`: ends are reversed",
            "`n[2].unit`: must be upper case"
        ]
    );
    assert_eq!(
        violations::<One<Flat>>(r#"{"n":{"unit":"KG","ends":[2,1]}}"#),
        ["`n`: ends are reversed"]
    );
}

#[test]
fn a_validator_on_an_option_sees_none_however_it_came() {
    fn is_given(value: &Option<u8>) -> Result<(), &'static str> {
        value.map(drop).ok_or("must be given")
    }
    #[structured_output]
    #[derive(Debug, Deserialize)]
    struct Pair {
        /// Plain.
        #[strictly(validate = is_given)]
        plain: Option<u8>,
        /// Listed.
        #[strictly(validate = is_given, options_as_lists)]
        listed: Option<u8>,
    }
    assert_eq!(
        violations::<Pair>(r#"{"plain":null,"listed":[]}"#),
        ["`plain`: must be given", "`listed`: must be given"]
    );
    assert_eq!(
        violations::<Pair>(r#"{"listed":[1]}"#),
        ["`plain`: must be given"]
    );
}

#[test]
fn a_failed_conversion_is_a_violation_with_a_path() {
    #[structured_output]
    #[derive(Debug, Deserialize)]
    #[serde(try_from = "String")]
    struct Code(String);
    impl TryFrom<String> for Code {
        type Error = &'static str;
        fn try_from(_: String) -> Result<Self, Self::Error> {
            Err("no such code")
        }
    }
    assert_eq!(
        violations::<Vec<Code>>(r#"{"value":["a","b"]}"#),
        ["`[0]`: no such code", "`[1]`: no such code"]
    );
}

#[test]
fn skip_keeps_a_field_or_a_variant_from_the_model_and_leaves_serde_alone() {
    #[structured_output]
    #[derive(Debug, PartialEq, Deserialize)]
    enum State {
        Open,
        #[strictly(skip)]
        Archived,
    }
    #[structured_output]
    #[derive(Debug, PartialEq, Deserialize)]
    struct Row {
        #[strictly(skip)]
        #[serde(default)]
        id: u64,
        #[strictly(skip)]
        owner: Option<std::time::Duration>,
        /// State.
        state: State,
    }
    assert_eq!(schema::<Row>()["required"], json!(["state"]));
    assert_eq!(
        parse::<Row>(r#"{"state":"Open"}"#).unwrap(),
        Row {
            id: 0,
            owner: None,
            state: State::Open
        }
    );
    assert_eq!(violations::<Row>(r#"{"state":"Archived","id":7}"#).len(), 2);
    assert_eq!(
        serde_json::from_str::<Row>(r#"{"state":"Archived","id":7}"#)
            .unwrap()
            .id,
        7
    );
}

#[test]
fn schema_of_describes_what_a_function_reads() {
    fn from_hex<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
        u32::from_str_radix(&String::deserialize(deserializer)?, 16)
            .map_err(|_| serde::de::Error::custom("not hexadecimal"))
    }
    #[structured_output]
    #[derive(Debug, Deserialize)]
    struct Stamp {
        /// Colour.
        #[serde(deserialize_with = "from_hex")]
        #[strictly(schema_of = String)]
        colour: u32,
        /// When.
        #[serde(with = "time::serde::rfc3339")]
        #[strictly(schema_of = time::OffsetDateTime)]
        at: time::OffsetDateTime,
    }
    let stamp = parse::<Stamp>(r#"{"colour":"ff","at":"1970-01-01T01:00:01+01:00"}"#).unwrap();
    assert_eq!((stamp.colour, stamp.at.unix_timestamp()), (255, 1));
    assert_eq!(
        violations::<Stamp>(r#"{"colour":"red","at":"1970-01-01T00:00:00Z"}"#),
        ["`colour`: not hexadecimal"]
    );
}

#[test]
fn a_value_that_deserialize_would_drop_is_an_error() {
    #[derive(Debug, Deserialize)]
    struct Carrier {
        carrier: String,
    }
    #[structured_output]
    #[derive(Debug, Deserialize)]
    struct Mismatched(#[strictly(schema_of = Shipment)] Carrier);
    assert!(violations::<Mismatched>(crate::support::GOOD)[0].contains("ignores a value"));
}

#[test]
fn the_time_crates_types_read_rfc_3339() {
    let instant =
        parse::<time::OffsetDateTime>(r#"{"value":"1970-01-01T00:00:01.5-00:30"}"#).unwrap();
    assert_eq!(instant.unix_timestamp_nanos(), 1_801_500_000_000);
    assert_eq!(
        parse::<time::Time>(r#"{"value":"03:04:05"}"#)
            .unwrap()
            .as_hms(),
        (3, 4, 5)
    );
    assert_eq!(
        parse::<time::PrimitiveDateTime>(r#"{"value":"2030-12-31T03:04:05"}"#)
            .unwrap()
            .ordinal(),
        365
    );
}

#[test]
fn a_local_time_never_drops_an_offset() {
    assert_eq!(
        violations::<jiff::civil::Time>(r#"{"value":"03:04:05+02:00"}"#).len(),
        1
    );
    assert_eq!(
        violations::<jiff::civil::DateTime>(r#"{"value":"2030-12-31T03:04:05+02:00"}"#).len(),
        1
    );
    assert_eq!(
        violations::<jiff::civil::Date>(r#"{"value":"2030-12-31T03:04:05"}"#).len(),
        1
    );
}

#[test]
fn a_map_travels_as_entries_and_loses_none() {
    #[structured_output]
    #[derive(Debug, Deserialize)]
    struct Tax {
        /// Amounts by rate.
        #[strictly(entries)]
        by_rate: BTreeMap<String, i64>,
    }
    assert_eq!(
        schema::<Tax>()["properties"]["by_rate"]["items"]["required"],
        json!(["key", "value"])
    );
    let tax =
        parse::<Tax>(r#"{"by_rate":[{"key":"7%","value":70},{"value":190,"key":"19%"}]}"#).unwrap();
    assert_eq!(
        tax.by_rate,
        BTreeMap::from([("7%".into(), 70), ("19%".into(), 190)])
    );
    let twice = r#"{"by_rate":[{"key":"7%","value":1},{"key":"7%","value":2}]}"#;
    assert_eq!(
        violations::<Tax>(twice),
        ["`by_rate`: expected no key twice, found a duplicate"]
    );
    assert_eq!(
        violations::<Tax>(r#"{"by_rate":{}}"#),
        ["`by_rate`: expected a list, found an object"]
    );
}

#[test]
fn a_set_refuses_items_that_only_its_type_finds_equal() {
    assert_eq!(
        violations::<BTreeSet<Decimal>>(r#"{"value":["1.0","1.00"]}"#),
        ["expected no item twice, found a duplicate"]
    );
}

#[test]
fn serdes_buffering_sees_normalised_values() {
    #[structured_output]
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(tag = "kind")]
    #[strictly(options_as_lists)]
    enum Buffered {
        Only {
            /// Count.
            count: u8,
            /// Size.
            size: Option<u8>,
            /// Rates.
            #[strictly(entries)]
            rates: BTreeMap<u8, f32>,
        },
    }
    let reply =
        r#"{"n":{"count":7.0,"size":["12"],"rates":[{"key":1,"value":0.1}],"kind":"only"}}"#;
    assert_eq!(
        parse::<One<Buffered>>(reply).unwrap().n,
        Buffered::Only {
            count: 7,
            size: Some(12),
            rates: [(1, 0.1)].into()
        }
    );
}

#[test]
fn a_default_never_stands_in_for_the_model() {
    #[structured_output]
    #[derive(Debug, Deserialize)]
    struct Defaults {
        /// Optional.
        #[serde(default = "some")]
        optional: Option<u8>,
        /// Count.
        #[serde(default)]
        count: u8,
    }
    fn some() -> Option<u8> {
        Some(1)
    }
    assert_eq!(parse::<Defaults>(r#"{"count":2}"#).unwrap().optional, None);
    assert_eq!(
        violations::<Defaults>(r#"{"optional":2}"#),
        ["`count`: expected an integer, found that it is missing"]
    );
}

#[test]
fn an_invoice_with_twenty_options_and_a_repeated_address_suits_all_targets() {
    macro_rules! invoice {
        ($($optional:ident)+; $($required:ident)+) => {
            #[structured_output]
            #[derive(Deserialize)]
            #[strictly(options_as_lists)]
            struct Invoice {
                $(#[doc = stringify!($optional)] $optional: Option<String>,)+
                $(#[doc = stringify!($required)] $required: String,)+
                /// Seller.
                seller: strictly_tests::Address,
                /// Buyer.
                buyer: strictly_tests::Address,
            }
        };
    }
    invoice!(a b c d e f g h i j k l m n o p q r s t; aa ab ac ad ae af ag ah ai aj ak al am an ao ap aq ar);
    assert_eq!(
        schema::<Invoice>()["required"].as_array().unwrap().len(),
        40
    );
    assert_eq!(Invoice::SCHEMA.matches("anyOf").count(), 1);
}

#[test]
fn generics_may_have_lifetimes_constants_bounds_and_unused_parameters() {
    struct NoSchema;
    #[structured_output]
    #[derive(Deserialize)]
    #[serde(bound = "[T; N]: Deserialize<'de>, T: Deserialize<'de>")]
    enum Page<'a, T: Clone, Marker, const N: usize = 2>
    where
        T: Send,
    {
        Full {
            /// Items.
            #[strictly(check(unique_items))]
            items: [T; N],
            /// Title.
            title: std::borrow::Cow<'a, str>,
            #[serde(skip)]
            marker: std::marker::PhantomData<Marker>,
        },
        Single(T),
    }
    let page = parse::<Page<'_, u8, NoSchema>>(r#"{"value":{"Full":{"items":[1,2],"title":"t"}}}"#)
        .unwrap();
    assert!(matches!(page, Page::Full { items: [1, 2], .. }));
}
