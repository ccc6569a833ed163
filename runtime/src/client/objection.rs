//! A request's own checks on a value that meets the schema.

use futures_util::future::BoxFuture;

use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;
use crate::decode::{Cursor, DecodeError, Violation};

/// Why a [validator](crate::Extract::validate) refuses a value. The model is shown the message
/// unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objection {
    pub(crate) message: String,
    pub(crate) is_final: bool,
}

impl Objection {
    /// Shows the model `message`, and asks it again.
    pub fn ask_again(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            is_final: false,
        }
    }

    /// Ends the call with [`ErrorKind::GaveUp`].
    pub fn give_up(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            is_final: true,
        }
    }
}

pub(super) type Check<'a> = BoxFuture<'a, Result<(), Objection>>;
pub(super) type Validator<'a> = Box<dyn Fn(Cursor<'_>) -> Check<'a> + Send + Sync + 'a>;

/// Runs every check, so that one follow-up can name all that is wrong.
pub(super) async fn judge(checks: Vec<Check<'_>>) -> Result<(), Failure> {
    let mut violations = Vec::new();
    for check in checks {
        let Err(Objection { message, is_final }) = check.await else {
            continue;
        };
        let violation = Violation::objection(String::new(), &message);
        // The validator's words may hold a value, so they go in the violations and not in the
        // message.
        if is_final {
            let failure = Failure::new(
                ErrorKind::GaveUp,
                "a validator gave up, in words that `violations()` gives",
            );
            return Err(Failure {
                decode_error: Some(DecodeError::wrong_values(vec![violation])),
                ..failure
            });
        }
        violations.push(violation);
    }
    if violations.is_empty() {
        Ok(())
    } else {
        Err(Failure::of_reply(DecodeError::wrong_values(violations)))
    }
}
