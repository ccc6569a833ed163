use std::collections::BTreeMap;

use serde::Deserialize;
use strictly::{Cited, structured_output};

#[structured_output]
#[derive(Deserialize)]
enum Currency {
    Euro,
}

#[structured_output]
#[derive(Deserialize)]
struct Party {
    /// The name.
    name: String,
}

#[structured_output]
#[derive(Deserialize)]
struct Payment {
    /// Whether it is late.
    #[strictly(verbatim)]
    is_late: Option<bool>,
    /// The currency.
    #[strictly(verbatim)]
    currency: Cited<Currency>,
    /// Who is paid.
    #[strictly(verbatim)]
    payees: Vec<Party>,
    /// The fees.
    #[strictly(verbatim, entries)]
    fees: BTreeMap<String, u32>,
    /// Days allowed.
    #[strictly(check(maximum = 90))]
    days: Cited<u32>,
    #[serde(flatten)]
    amount: Cited<u32>,
}

fn main() {}
