//! Checks a worked example, and writes its answer as the model would have.

use super::input::Input;
use crate::call::error::Error;
use crate::decode::{DecodeOptions, as_reply};
use crate::schema::Handle;

/// `json` is the answer to `input`, as its type serialises it or already in the schema's form.
pub(super) fn worked_answer(
    input: &Input,
    json: &str,
    handle: &Handle,
    options: &DecodeOptions,
) -> Result<String, Error> {
    // An example's values come from its own input. If that is a file, they cannot be looked for.
    let source = input.given_source().or_else(|| input.implied_source());
    let options = DecodeOptions {
        trusts_ties: source.is_none(),
        ..options.clone()
    }
    .with_source(source);
    as_reply(handle, json, &options).map_err(|error| {
        Error::invalid_options(format!("a worked example is not a valid answer: {error}"))
    })
}
