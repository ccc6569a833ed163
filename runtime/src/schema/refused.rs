//! Advice for types that no strict mode can express.
//!
//! Each gets an impl that needs a trait which nothing has, because the compiler then prints that
//! trait's message in place of the general one.

use std::collections::{BTreeMap, HashMap};

use serde::de::DeserializeOwned;

use super::{Shape, StructuredOutput};

#[diagnostic::on_unimplemented(
    message = "OpenAI's and Anthropic's strict modes refuse maps, and others answer them empty",
    label = "a map has no fixed keys",
    note = "put `#[strictly(entries)]` on the field to send it as a list of keys and values",
    note = "or, if the keys are known, use a struct"
)]
pub trait MapWithoutEntries {}

#[diagnostic::on_unimplemented(
    message = "OpenAI's and Anthropic's strict modes refuse tuples",
    label = "a tuple's items have no names",
    note = "use a struct with named fields, or an array if the items have one type"
)]
pub trait Tuple {}

#[diagnostic::on_unimplemented(
    message = "OpenAI's and Anthropic's strict modes refuse arbitrary JSON",
    label = "this could be any value",
    note = "describe the value with a struct or an enum, or ask for JSON text in a `String`"
)]
pub trait ArbitraryJson {}

macro_rules! refuse {
    ($($advice:ident: $([$($parameter:ident),*] $type:ty),+;)+) => {$($(
        #[doc(hidden)]
        impl<$($parameter),*> StructuredOutput for $type
        where
            // The binder keeps the compiler from refusing a bound that is plainly false.
            for<'unmet> Self: $advice + DeserializeOwned,
        {
            const SHAPE: &'static Shape = <()>::SHAPE;
        }
    )+)+};
}

refuse! {
    MapWithoutEntries: [K, V] BTreeMap<K, V>, [K, V, S] HashMap<K, V, S>;
    Tuple: [A] (A,), [A, B] (A, B), [A, B, C] (A, B, C), [A, B, C, D] (A, B, C, D);
    ArbitraryJson: [] serde_json::Value, [K, V] serde_json::Map<K, V>;
}
