//! A value together with the words that it comes from.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::StructuredOutput;
use super::shape::{Field, Kind, Noted, Object, Requirement, Shape};

/// A value that the model derived from the source, with the words that it rests on and their place.
///
/// The model writes `{"quote": .., "value": ..}`, and a quote that is not in the source is a violation.
/// That shows that the words are there, and not that the value follows from them. With
/// `#[strictly(verbatim)]` as well, the value must be in its own quote.
///
/// ```
/// use strictly::{Cited, DecodeOptions, parse_with, structured_output};
///
/// #[structured_output]
/// #[derive(serde::Deserialize)]
/// struct Terms {
///     /// Days allowed for payment.
///     days: Cited<u32>,
/// }
///
/// let contract = "Payment is due within a fortnight.";
/// let reply = r#"{"days": {"quote": "a fortnight", "value": 14}}"#;
/// let days = parse_with::<Terms>(reply, &DecodeOptions::new().source(contract))?.value.days;
/// assert_eq!((days.value, &contract[days.span]), (14, "a fortnight"));
/// # Ok::<(), strictly::DecodeError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cited<T> {
    /// The words as the model wrote them. Their spacing and letter case may differ from the source's.
    pub quote: String,
    /// What the model made of them.
    pub value: T,
    /// The bytes of the source that hold the quote.
    pub span: Range<usize>,
}

const QUOTE_HEAD: &str =
    r#""quote":{"description":"The few words of the source that give the value, copied exactly."#;
const VALUE_HEAD: &str = r#""value":{"description":"The value that the quote gives."#;
const QUOTE: &Shape = &Shape::new(Kind::Noted(Noted {
    requirements: &[Requirement::Verbatim],
    ..Noted::around(String::SHAPE)
}));

impl<T: StructuredOutput> StructuredOutput for Cited<T> {
    const SHAPE: &'static Shape = &Shape::cited(&Shape::new(Kind::Object(Object::of_cited(
        &Field::of_cited(T::SHAPE),
    ))));
}

impl Field {
    /// The quote comes first, so that the model reads before it answers.
    pub(crate) const fn of_cited(value: &'static Shape) -> [Self; 2] {
        [
            Self {
                head: QUOTE_HEAD,
                ..Self::bare("quote", QUOTE)
            },
            Self {
                head: VALUE_HEAD,
                ..Self::bare("value", value)
            },
        ]
    }
}

impl Object {
    pub(crate) const fn of_cited(fields: &'static [Field; 2]) -> Self {
        Self::with_keys(fields, r#""quote","value""#)
    }
}

impl Shape {
    pub(crate) const fn cited(object: &'static Self) -> Self {
        Self::new(Kind::Noted(Noted {
            requirements: &[Requirement::Cited],
            ..Noted::around(object)
        }))
    }
}
