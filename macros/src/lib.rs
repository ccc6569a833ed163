//! The macros of `strictly`. Use them through that crate, whose documentation describes them.
//!
//! The derive is a pipeline: `read` turns the item into a `model`, `check` holds that against the
//! table in `strictly-rules`, and `emit` writes it out as one constant.

mod attribute;
mod check;
mod emit;
mod errors;
mod keyword;
mod model;
mod read;

use proc_macro::TokenStream;

#[allow(missing_docs, reason = "documented where `strictly` exports it")]
#[proc_macro_attribute]
pub fn structured_output(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute::expand(arguments.into(), item.into()).into()
}

#[allow(missing_docs, reason = "documented where `strictly` exports it")]
#[proc_macro_derive(StructuredOutput, attributes(strictly, serde))]
pub fn derive_structured_output(input: TokenStream) -> TokenStream {
    let input = syn::parse_macro_input!(input);
    let mut errors = errors::Errors::default();
    let item = read::item(input, &mut errors);
    check::item(&item, &mut errors);
    // Emitted despite errors, so that the places where the type is used stay quiet.
    let mut output = emit::item(&item);
    output.extend(errors.into_tokens());
    output.into()
}
