//! What the providers' strict modes refuse, for the macros and the runtime of `strictly`.
//! Use it through that crate: this one changes without notice.
//!
//! A [`Constraint`] is a keyword with its value. It knows the [`Feature`]s that it puts in a schema,
//! and its words for a description. A [`Portability`] says which [`Rule`]s refuse a feature.
//! A [`Limit`] is a rule about a whole schema.

mod constraint;
pub mod feature;
mod format;
pub mod json;
mod keyword;
pub mod label;
pub mod limit;
mod pattern;
mod rule;
mod target;

pub use constraint::{Constraint, Numeric, Value};
pub use feature::Feature;
pub use format::Format;
pub use keyword::{KEYWORDS, Keyword, Takes, UNAVAILABLE};
pub use limit::{LIMITS, Limit};
pub use pattern::Pattern;
pub use rule::{Portability, RULES, Rule, rule_names};
pub use target::{Target, Targets};

/// What the description of a `verbatim` value tells the model.
pub const VERBATIM: &str = "Copy it exactly from the source.";
