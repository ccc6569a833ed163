//! What counts as equal in a field.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::number::Number;

/// How the values of a field are [compared](crate::Evaluation::compare). Identical values are always right.
#[derive(Clone)]
pub struct Comparison(pub(super) Test);

type Judge = dyn Fn(&Value, &Value) -> bool + Send + Sync;

#[derive(Clone)]
pub(super) enum Test {
    Exact,
    AnyCase,
    /// `None` if the tolerance is not valid.
    Within(Option<Number>),
    Custom(Arc<Judge>),
}

impl Comparison {
    /// The default. It makes an exception to a wider comparison, or has a `Cited`'s quote or span scored.
    pub fn exact() -> Self {
        Self(Test::Exact)
    }

    /// Strings may differ in letter case.
    pub fn any_case() -> Self {
        Self(Test::AnyCase)
    }

    /// Numbers and `Decimal`s may be this far apart. 1.01 is within 0.01 of 1.00.
    pub fn within(tolerance: f64) -> Self {
        Self(Test::Within(
            Number::read(&tolerance.to_string()).filter(|_| tolerance >= 0.0),
        ))
    }

    /// `is_right` gets the label's value and the model's, as they serialise: each a string, a number or
    /// a boolean. An integer beyond 64 bits comes as a string of its digits.
    pub fn custom(is_right: impl Fn(&Value, &Value) -> bool + Send + Sync + 'static) -> Self {
        Self(Test::Custom(Arc::new(is_right)))
    }
}

impl fmt::Debug for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Test::Exact => "Comparison::exact()",
            Test::AnyCase => "Comparison::any_case()",
            Test::Within(_) => "Comparison::within(..)",
            Test::Custom(_) => "Comparison::custom(..)",
        })
    }
}

/// All that the user has said about fields, by their paths.
#[derive(Default)]
pub(super) struct FieldOptions {
    pub ignored: BTreeSet<String>,
    pub ordered: BTreeSet<String>,
    pub comparisons: BTreeMap<String, Test>,
}
