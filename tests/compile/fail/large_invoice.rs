use serde::Deserialize;
use strictly::structured_output;

#[structured_output]
#[derive(Deserialize)]
struct Address {
    /// Text.
    street: String,
    /// Text.
    postcode: Option<String>,
}

#[structured_output]
#[derive(Deserialize)]
struct Invoice {
    /// Text.
    seller: Address,
    /// Text.
    buyer: Address,
    /// Text.
    required_1: String,
    /// Text.
    required_2: String,
    /// Text.
    required_3: String,
    /// Text.
    required_4: String,
    /// Text.
    required_5: String,
    /// Text.
    required_6: String,
    /// Text.
    required_7: String,
    /// Text.
    required_8: String,
    /// Text.
    required_9: String,
    /// Text.
    required_10: String,
    /// Text.
    required_11: String,
    /// Text.
    required_12: String,
    /// Text.
    required_13: String,
    /// Text.
    required_14: String,
    /// Text.
    required_15: String,
    /// Text.
    required_16: String,
    /// Text.
    required_17: String,
    /// Text.
    required_18: String,
    /// Text.
    optional_1: Option<String>,
    /// Text.
    optional_2: Option<String>,
    /// Text.
    optional_3: Option<String>,
    /// Text.
    optional_4: Option<String>,
    /// Text.
    optional_5: Option<String>,
    /// Text.
    optional_6: Option<String>,
    /// Text.
    optional_7: Option<String>,
    /// Text.
    optional_8: Option<String>,
    /// Text.
    optional_9: Option<String>,
    /// Text.
    optional_10: Option<String>,
    /// Text.
    optional_11: Option<String>,
    /// Text.
    optional_12: Option<String>,
    /// Text.
    optional_13: Option<String>,
    /// Text.
    optional_14: Option<String>,
    /// Text.
    optional_15: Option<String>,
    /// Text.
    optional_16: Option<String>,
    /// Text.
    optional_17: Option<String>,
    /// Text.
    optional_18: Option<String>,
    /// Text.
    optional_19: Option<String>,
    /// Text.
    optional_20: Option<String>,
}

fn main() {}
