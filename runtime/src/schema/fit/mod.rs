//! Checks that need to know a field's type, which a macro cannot see.
//!
//! The macro calls each in a constant whose error points at the user's tokens.

mod flatten;
mod keyword;
mod untagged;
mod verbatim;

pub use flatten::{flatten_problem, wide_integer_problem};
pub use keyword::requirement_problem;
pub use untagged::untagged_problem;

pub(crate) use flatten::reads_key;
