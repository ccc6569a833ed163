//! A keyword with its value.

use crate::feature::{self, Feature};
use crate::{Format, Keyword, Pattern};

pub struct Constraint {
    pub keyword: &'static Keyword,
    pub value: Value,
}

pub enum Value {
    /// `digits` is the exact number in JSON's notation.
    Number {
        digits: String,
        nearest: f64,
    },
    Count(usize),
    Pattern(Pattern),
    Format(Format),
    Nothing,
}

impl Constraint {
    /// What it puts in a schema, if it is sent as a keyword.
    pub fn features(&self) -> Vec<Feature> {
        let own = self.keyword.feature;
        match &self.value {
            Value::Count(0 | 1) if own == feature::MIN_ITEMS => vec![feature::MIN_ITEMS_ONE],
            Value::Format(Format::Uri) => vec![feature::FORMAT_URI],
            Value::Number { nearest, .. } if nearest.abs() >= i64::MAX as f64 => vec![own, feature::HUGE_BOUND],
            Value::Pattern(pattern) => [&[own][..], &pattern.features].concat(),
            _ => vec![own],
        }
    }

    /// What the description says, if it is not sent as a keyword.
    pub fn words(&self) -> String {
        let value = match &self.value {
            Value::Number { digits, .. } => digits.clone(),
            // "At least 1 items." loses its plural.
            Value::Count(1) => return self.keyword.words.replace("{}", "1").replace("s.", "."),
            Value::Count(count) => count.to_string(),
            Value::Pattern(pattern) => pattern.written.clone(),
            Value::Format(format) => match format.example() {
                Some(example) => format!("{}, like {example}", format.name()),
                None => format.name().to_owned(),
            },
            Value::Nothing => String::new(),
        };
        self.keyword.words.replace("{}", &value)
    }

    pub fn number(&self) -> Option<f64> {
        match self.value {
            Value::Number { nearest, .. } => Some(nearest),
            Value::Count(count) => Some(count as f64),
            _ => None,
        }
    }

    /// Whether this is a lower bound that leaves no value below `upper`.
    pub fn contradicts(&self, upper: &Self) -> bool {
        match (self.keyword.name, upper.keyword.name) {
            ("minimum", "maximum") | ("min_length", "max_length") | ("min_items", "max_items") => {
                self.number() > upper.number()
            }
            ("minimum" | "exclusive_minimum", "maximum" | "exclusive_maximum") => self.number() >= upper.number(),
            _ => false,
        }
    }
}
