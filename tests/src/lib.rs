//! Types and properties that the tests and the fuzzer share. To the tests, they are another crate's.
//!
//! The lints here are also what shows that generated code is clean under them.

#![forbid(unsafe_code)]
#![warn(missing_docs, unused_qualifications, clippy::pedantic)]

#[cfg(doctest)]
mod manual;
pub mod properties;

use serde::{Deserialize, Serialize};
use strictly::structured_output;

/// A parcel on its way to a customer.
#[structured_output]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Shipment {
    /// Carrier tracking ID, copied exactly.
    #[strictly(check(max_length = 40))]
    pub tracking_number: String,
    /// Company that delivers the parcel.
    pub carrier: String,
    /// Days until delivery, if stated.
    pub eta_days: Option<u32>,
}

/// A postal address.
#[structured_output]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[strictly(shared)]
pub struct Address {
    /// Street and number.
    pub street: String,
    /// Postcode, if there is one.
    pub postcode: Option<String>,
}

/// How something was paid.
#[structured_output]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Payment {
    /// By card.
    Card {
        /// The last four digits.
        #[strictly(pattern = r"^\d{4}$")]
        last4: String,
    },
    /// Sent to an address.
    Cheque(Address),
    /// In notes and coins.
    Cash,
}

/// How pressing something is.
#[structured_output]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Urgency {
    /// It can wait.
    Low,
    /// It cannot.
    VeryHigh,
}

/// Text or a count.
#[structured_output]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged)]
pub enum Loose {
    /// A count.
    Count(i64),
    /// Some words.
    Words(Vec<String>),
    /// A place.
    Point {
        /// Across.
        x: f64,
        /// Up.
        y: Option<f64>,
    },
    /// A name with a place.
    Label {
        /// What it says.
        label: String,
        /// Up.
        y: Option<f64>,
    },
}

/// A bit of everything that the parser treats differently.
#[structured_output(targets(openai, gemini, open_weights))]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Medley {
    /// Free text.
    pub text: String,
    /// A key that is longer than one block of the scanner.
    pub a_rather_long_key_name: bool,
    /// Whole numbers.
    #[strictly(check(max_items = 1_000_000))]
    pub counts: Vec<i64>,
    /// A fraction.
    #[strictly(check(exclusive_maximum = 1e300))]
    pub ratio: Option<f64>,
    /// A label.
    pub urgency: Urgency,
    /// Tagged variants.
    pub payments: Vec<Payment>,
    /// Untagged variants.
    pub loose: Vec<Loose>,
    /// More of the same.
    #[strictly(validate = at_most_five)]
    pub children: Vec<Medley>,
}

fn at_most_five(children: &[Medley]) -> Result<(), &'static str> {
    if children.len() > 5 {
        Err("too many children")
    } else {
        Ok(())
    }
}

/// Any one value.
#[structured_output]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct One<T> {
    /// The value.
    pub n: T,
}
