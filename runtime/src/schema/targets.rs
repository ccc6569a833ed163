//! The strict modes that a type is built for.

use std::fmt;

/// A set of targets, one bit each, in the order of `NAMES`. The macro uses the same order.
#[derive(Clone, Copy)]
pub struct Targets(pub u8);

impl Targets {
    const NAMES: [&str; 4] = ["openai", "anthropic", "gemini", "open_weights"];

    pub(crate) const OPENAI: Self = Self(1);
    pub(crate) const ANTHROPIC: Self = Self(2);
    pub(crate) const GEMINI: Self = Self(4);
    pub(crate) const ALL: Self = Self(15);

    pub(crate) const fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(crate) const fn list(self) -> super::Message {
        let mut list = super::Message::new();
        let (mut index, mut separator) = (0, "");
        while index < Self::NAMES.len() {
            if self.includes(Self(1 << index)) {
                list = list.and(&[separator, Self::NAMES[index]]);
                separator = ", ";
            }
            index += 1;
        }
        list
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.list().as_str())
    }
}
