//! What a caller has asked for, whichever client comes to answer it.

use std::sync::Arc;

use super::handle::Client;
use super::input::Input;
use super::objection::Validator;
use super::pacer::Pacer;
use crate::decode::{Cursor, DecodeError};
use crate::schema::OutputSchema;

pub(super) struct Question<'a> {
    pub client: Client,
    pub input: Input,
    pub output: OutputSchema,
    pub validators: Vec<Validator<'a>>,
    /// Builds the caller's type and drops it, to learn whether that can be done before the reply is stored.
    pub builds: fn(Cursor<'_>) -> Result<(), DecodeError>,
    pub pacer: Option<Arc<dyn Pacer>>,
}
