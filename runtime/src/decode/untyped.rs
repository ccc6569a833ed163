//! Replies for a schema that has no type. Their values are `serde_json::Value`s.

use serde::Serialize;
use serde_json::Value;

use super::decoder::{built, decoded};
use super::lowering::as_reply;
use super::{
    DecodeError, DecodeErrorKind, DecodeOptions, Decoded, Decoder, HasItems, HasText, Partial,
};
use crate::schema::OutputSchema;

impl OutputSchema {
    /// Like [`parse`](crate::parse). The value has the form of the original schema, and not the one that was sent.
    ///
    /// # Errors
    ///
    /// If the reply is not valid, with every violation and its path.
    pub fn parse(&self, reply: &str) -> Result<Value, DecodeError> {
        let options = DecodeOptions::new().choices(&self.choices);
        built(self.handle.clone(), reply, options)
    }

    /// Like [`parse_with`](crate::parse_with).
    ///
    /// # Errors
    ///
    /// If the reply is not valid, with every violation and its path.
    pub fn parse_with(
        &self,
        reply: &str,
        options: &DecodeOptions,
    ) -> Result<Decoded<Value>, DecodeError> {
        decoded(self.handle.clone(), reply, self.with_own_choices(options))
    }

    /// A decoder for a reply that arrives in pieces.
    pub fn decoder(&self, options: &DecodeOptions) -> Decoder<Value> {
        Decoder::of(&self.handle, &self.with_own_choices(options))
    }

    /// The reply that a model would write for `value`, such as for a prompt or a test of your own.
    ///
    /// For a run-time schema, null for an optional field means the same as leaving it out.
    /// Nothing is looked for in a source, and the span of a [`Cited`](crate::Cited) is left out.
    ///
    /// ```
    /// let schema = strictly::OutputSchema::of::<Vec<u8>>();
    /// assert_eq!(schema.reply_for(&[1, 2])?, r#"{"value":[1,2]}"#);
    /// # Ok::<(), strictly::DecodeError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the value is not valid for the schema, or cannot be written as JSON.
    pub fn reply_for(&self, value: &(impl Serialize + ?Sized)) -> Result<String, DecodeError> {
        let json = serde_json::to_string(value).map_err(|_| {
            DecodeError::new(
                DecodeErrorKind::NotJson,
                "the value cannot be written as JSON",
            )
        })?;
        as_reply(
            &self.handle,
            &json,
            &DecodeOptions {
                trusts_ties: true,
                ..DecodeOptions::new().choices(&self.choices)
            },
        )
    }

    /// `options` with the labels that are in the schema, which are the ones that the model was given.
    pub(crate) fn with_own_choices(&self, options: &DecodeOptions) -> DecodeOptions {
        let mut options = options.clone();
        options.choices.extend(&self.choices);
        options
    }
}

impl Partial<'_, Value> {
    /// What has arrived under `key`. It has not started if there is no such key.
    pub fn get(self, key: &str) -> Self {
        Self::new(self.cursor.get(key))
    }
}

impl HasItems for Value {
    type Item = Self;
}

impl HasText for Value {}
