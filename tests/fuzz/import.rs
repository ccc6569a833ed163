//! Looks for a schema and a reply on which import or parsing panics, or a value does not survive a round trip.

#![no_main]

use strictly::OutputSchema;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = String::from_utf8_lossy(data);
    let (original, reply) = text.split_once('\n').unwrap_or((&text, r#"{"value":"1"}"#));
    let Ok(schema) = OutputSchema::from_json(original) else {
        return;
    };
    // This reads the sent form as JSON.
    schema.field_list();
    if let Ok(value) = schema.parse(reply) {
        let again = schema
            .reply_for(&value)
            .expect("a value that came back can be written");
        assert_eq!(
            schema.parse(&again).expect("what was written can be read"),
            value
        );
    }
});
