//! A request for only the faulty rows of a long list.

use super::setup::Setup;
use crate::decode::{FaultyRows, UntypedDecoder};
use crate::schema::OutputSchema;

pub(crate) struct RowRetry {
    pub rows: FaultyRows,
    /// The schema of the corrections. It has the name of the whole value's, so that the tool stays the same.
    pub schema: OutputSchema,
}

impl RowRetry {
    /// `None` if the whole of `reply`, which has wrong values, is to be asked for again.
    pub(super) fn of(reply: &UntypedDecoder, setup: &Setup) -> Option<Self> {
        let rows = FaultyRows::of(reply)?;
        let schema = setup.output.beside(rows.corrections)?;
        Some(Self { rows, schema })
    }
}
