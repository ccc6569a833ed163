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
    #[strictly(verbatim)]
    name: String,
}

#[structured_output]
#[derive(Deserialize)]
struct Fee(#[strictly(verbatim)] u32);

#[structured_output]
#[derive(Deserialize)]
struct Days(#[strictly(check(maximum = 90))] u32);

#[structured_output]
#[derive(Deserialize)]
struct Payment {
    /// Whether it is late.
    is_late: Option<Cited<bool>>,
    /// The currency.
    currency: Cited<Currency>,
    /// Who is paid.
    payees: Vec<Party>,
    /// The fees.
    #[strictly(entries)]
    fees: BTreeMap<String, Fee>,
    /// Days allowed.
    days: Cited<Days>,
    /// How much.
    #[strictly(verbatim)]
    amount: Cited<u32>,
}
