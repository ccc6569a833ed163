//! The exact form of schemas.

#![allow(dead_code)]

use serde::Deserialize;
use serde_json::json;
use strictly::{OutputSchema, StructuredOutput, parse, structured_output};
use strictly_tests::{Address, One, Payment, Shipment, Urgency};

use crate::support::{schema, violations};

#[test]
fn a_struct_is_closed_required_and_in_declaration_order() {
    const SCHEMA: &str = Shipment::SCHEMA;
    let expected = concat!(
        r#"{"description":"A parcel on its way to a customer.","type":"object","properties":{"#,
        r#""tracking_number":{"description":"Carrier tracking ID, copied exactly.\nAt most 40 characters.","type":"string"},"#,
        r#""carrier":{"description":"Company that delivers the parcel.","type":"string"},"#,
        r#""eta_days":{"description":"Days until delivery, if stated.","anyOf":[{"type":"integer"},{"type":"null"}]}},"#,
        r#""required":["tracking_number","carrier","eta_days"],"additionalProperties":false}"#,
    );
    assert_eq!(SCHEMA, expected);
}

#[test]
fn the_attribute_works_below_the_derive_and_as_one() {
    #[derive(Deserialize)]
    #[serde(rename_all = "UPPERCASE")]
    #[structured_output]
    struct Below {
        /// A.
        a: u8,
    }
    #[derive(Deserialize, StructuredOutput)]
    #[strictly(targets(openai))]
    struct Derived {
        /// A.
        #[serde(rename = "A")]
        a: u8,
    }
    assert_eq!(Below::SCHEMA, Derived::SCHEMA);
    assert_eq!(schema::<Below>()["required"], json!(["A"]));
}

#[test]
fn objects_in_lists_are_inline_closed_and_typed() {
    #[structured_output]
    #[derive(Deserialize)]
    struct Guest {
        /// Tags.
        tags: Option<Vec<String>>,
        /// Page.
        page: usize,
    }
    let expected = json!({
        "type": "object",
        "properties": {
            "tags": {"description": "Tags.", "anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]},
            "page": {"description": "Page.", "type": "integer"},
        },
        "required": ["tags", "page"],
        "additionalProperties": false,
    });
    assert_eq!(
        schema::<One<Vec<Guest>>>()["properties"]["n"]["items"],
        expected
    );
    assert_eq!(
        parse::<Guest>(r#"{"tags":null,"page":1}"#).unwrap().tags,
        None
    );
}

#[test]
fn a_unit_enum_is_one_flat_enum_with_its_variant_docs() {
    let description =
        "The value.\nHow pressing something is.\n- low: It can wait.\n- very_high: It cannot.";
    let expected =
        json!({"description": description, "type": "string", "enum": ["low", "very_high"]});
    assert_eq!(schema::<One<Urgency>>()["properties"]["n"], expected);
}

#[test]
fn a_tagged_enum_is_any_of_with_the_tag_first_and_null_in_the_same_list() {
    let branches = schema::<One<Option<Payment>>>()["properties"]["n"]["anyOf"].clone();
    assert_eq!(branches.as_array().unwrap().len(), 4);
    assert_eq!(branches[0]["description"], "By card.");
    assert_eq!(
        branches[1]["required"],
        json!(["kind", "street", "postcode"])
    );
    assert_eq!(branches[3], json!({"type": "null"}));
    assert!(
        Payment::SCHEMA
            .contains(r#""properties":{"kind":{"type":"string","enum":["card"]},"last4":"#)
    );
}

#[test]
fn an_enum_with_one_variant_is_that_variants_object() {
    #[structured_output]
    #[derive(Deserialize)]
    #[serde(tag = "kind")]
    enum Solo {
        /// The only one.
        Only,
    }
    let solo = &schema::<Solo>()["properties"]["value"];
    assert_eq!(
        (&solo["description"], &solo["required"]),
        (&json!("The only one."), &json!(["kind"]))
    );
    assert!(parse::<Option<Solo>>(r#"{"value":{"kind":"Only"}}"#).is_ok_and(|solo| solo.is_some()));
}

#[test]
fn a_root_that_is_not_an_object_is_wrapped_only_on_the_wire() {
    let expected = r#"{"type":"object","properties":{"value":{"type":"array","items":{"type":"integer"}}},"required":["value"],"additionalProperties":false}"#;
    assert_eq!(Vec::<u8>::SCHEMA, expected);
    assert_eq!(parse::<Vec<u8>>(r#"{"value":[1,2]}"#).unwrap(), [1, 2]);
    assert_eq!(
        parse::<Payment>(r#"{"value":{"kind":"cash"}}"#).unwrap(),
        Payment::Cash
    );
    assert_eq!(
        parse::<Option<Shipment>>(r#"{"value":null}"#).unwrap(),
        None
    );
    assert_eq!(
        violations::<Vec<u8>>(r#"{"value":[1,true]}"#),
        ["`[1]`: expected an integer, found a boolean"]
    );
}

#[test]
fn a_shared_type_is_defined_once_and_its_fields_text_joins_the_parent() {
    /// A move.
    #[structured_output]
    #[derive(Deserialize)]
    struct Move {
        /// Where from.
        from: Address,
        /// Where to.
        to: Option<Address>,
    }
    let schema = schema::<Move>();
    let reference = json!({"$ref": "#/$defs/Address"});
    assert_eq!(schema["description"], "A move.\nfrom: Where from.");
    assert_eq!(schema["properties"]["from"], reference);
    assert_eq!(
        schema["properties"]["to"],
        json!({"description": "Where to.", "anyOf": [reference, {"type": "null"}]})
    );
    assert_eq!(
        schema["$defs"]["Address"]["description"],
        "A postal address."
    );
    assert!(!Address::SCHEMA.contains("$defs"));
}

#[test]
fn shared_types_with_one_name_stay_apart() {
    #[structured_output(shared)]
    #[derive(Deserialize)]
    struct Address {
        /// Host.
        host: String,
        /// Not a cycle, though it has this type's name.
        postal: Vec<strictly_tests::Address>,
    }
    let schema = schema::<One<Address>>();
    assert_eq!(
        schema["$defs"]["Address"]["properties"]["postal"]["items"]["$ref"],
        "#/$defs/Address-1"
    );
    assert_eq!(
        schema["$defs"]["Address-1"]["required"],
        json!(["street", "postcode"])
    );
}

#[test]
fn recursion_goes_through_defs() {
    #[structured_output(targets(openai, gemini, open_weights))]
    #[derive(Deserialize)]
    struct Section {
        /// Parts.
        parts: Vec<Self>,
    }
    let schema = schema::<Section>();
    assert_eq!(
        schema["properties"]["parts"]["items"],
        json!({"$ref": "#/$defs/Section"})
    );
    assert_eq!(
        schema["$defs"]["Section"]["properties"],
        schema["properties"]
    );
}

#[test]
fn patterns_are_sent_with_explicit_classes_and_no_needless_escapes() {
    #[structured_output(targets(openai))]
    #[derive(Debug, Deserialize)]
    struct Code(#[strictly(pattern = r"^\d{2}\-[\w\-\.]\s\/(?<rest>\D)[a-z-]\.$")] String);
    let sent = r"^[0-9]{2}-[0-9A-Za-z_\x2D.][\x20\x09-\x0D]/([^0-9])[a-z-]\.$";
    assert_eq!(schema::<Code>()["properties"]["value"]["pattern"], sent);
    assert!(parse::<Code>(r#"{"value":"12-. /x-."}"#).is_ok());
    assert_eq!(violations::<Code>(r#"{"value":"١٢-. /x-."}"#).len(), 1);
}

#[test]
fn the_patterns_of_built_in_types_are_respelled_and_portable() {
    use chrono::{NaiveDateTime, NaiveTime};
    for schema in [schema::<NaiveTime>(), schema::<NaiveDateTime>()] {
        let sent = schema["properties"]["value"]["pattern"].as_str().unwrap();
        let pattern = strictly_rules::Pattern::new(sent.into()).unwrap();
        assert_eq!(
            (&*pattern.explicit, pattern.features, pattern.is_anchored),
            (sent, vec![], true)
        );
    }
}

#[test]
fn decimals_and_urls_are_described_strings_and_dates_send_their_format() {
    let field = |schema: serde_json::Value| schema["properties"]["value"].clone();
    let decimal = field(schema::<rust_decimal::Decimal>());
    assert_eq!(
        (&decimal["type"], decimal.get("pattern")),
        (&json!("string"), None)
    );
    assert_eq!(
        field(schema::<url::Url>()),
        json!({"description": "An absolute URL.", "type": "string"})
    );
    assert_eq!(
        field(schema::<chrono::NaiveDate>()),
        json!({"type": "string", "format": "date"})
    );
    assert_eq!(
        field(schema::<time::OffsetDateTime>())["format"],
        "date-time"
    );
    assert_eq!(field(schema::<uuid::Uuid>())["format"], "uuid");
}

#[test]
fn any_name_becomes_one_that_providers_accept() {
    macro_rules! name_of {
        ($name:ident) => {{
            #[structured_output]
            #[derive(Deserialize)]
            #[allow(non_camel_case_types)]
            struct $name {}
            OutputSchema::of::<$name>().name().to_owned()
        }};
    }
    assert_eq!(name_of!(Größe), "Gr__e");
    assert_eq!(name_of!(請求書), "Output");
    assert_eq!(name_of!(r#match), "match");
    assert_eq!(
        name_of!(Aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeeeffffffffffgggggggggg).len(),
        64
    );
    assert_eq!(OutputSchema::of::<Vec<One<u8>>>().name(), "Output");
}

#[test]
fn a_large_generic_root_is_rendered_whole() {
    #[structured_output]
    #[derive(Deserialize)]
    struct Four<T> {
        /// A.
        a: T,
        /// B.
        b: T,
        /// C.
        c: T,
        /// D.
        d: T,
    }
    type Wide = Four<Four<Four<Four<Four<u8>>>>>;
    assert!(Wide::SCHEMA.len() > 1 << 15);
    assert_eq!(
        schema::<Wide>().to_string().matches("integer").count(),
        1024
    );
}

#[test]
fn the_parts_for_an_own_stack_are_strict_and_keep_their_order() {
    let output = OutputSchema::of::<Shipment>();
    let schema = Shipment::SCHEMA;
    assert_eq!(
        serde_json::to_string(&output.tool("Files it.")).unwrap(),
        format!(
            r#"{{"type":"function","function":{{"name":"Shipment","description":"Files it.","strict":true,"parameters":{schema}}}}}"#
        )
    );
    let outline = "- value (list of one of these forms): How something was paid.
  - form 1 (object): By card.
    - kind (\"card\")
    - last4 (string, pattern \"^[0-9]{4}$\"): The last four digits.
  - form 2 (object): Sent to an address.
    A postal address.
    - kind (\"cheque\")
    - street (string): Street and number.
    - postcode (string or null): Postcode, if there is one.
  - form 3 (object): In notes and coins.
    - kind (\"cash\")";
    assert_eq!(OutputSchema::of::<Vec<Payment>>().field_list(), outline);
}
