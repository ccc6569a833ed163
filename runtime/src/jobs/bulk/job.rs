//! An input with its key.

use crate::client::attachment::Attachment;
use crate::client::input::Input;

/// One input of a bulk run: made from `(key, input)`, or from an input alone, whose key is then
/// its position.
#[derive(Clone, Debug)]
pub struct Job {
    pub(super) key: Option<String>,
    pub(super) input: Input,
}

impl<K: ToString, I: Into<Input>> From<(K, I)> for Job {
    fn from((key, input): (K, I)) -> Self {
        Self {
            key: Some(key.to_string()),
            input: input.into(),
        }
    }
}

macro_rules! keyless {
    ($($input:ty),+) => {$(
        impl From<$input> for Job {
            fn from(input: $input) -> Self {
                Self { key: None, input: input.into() }
            }
        }
    )+};
}

keyless!(&str, &&str, String, &String, Input, Attachment);
