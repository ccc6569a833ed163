//! The strict modes that a schema is built for.

use std::fmt;

/// A provider's strict mode, whose rules a schema can be held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// OpenAI and Azure.
    OpenAi,
    /// Anthropic.
    Anthropic,
    /// Google's Gemini.
    Gemini,
    /// The grammar engines that serve open-weight models: llama.cpp, xgrammar and llguidance.
    OpenWeights,
}

impl Target {
    /// Every target.
    pub const ALL: [Self; 4] = [
        Self::OpenAi,
        Self::Anthropic,
        Self::Gemini,
        Self::OpenWeights,
    ];

    /// As `targets(..)` takes it.
    pub const fn name(self) -> &'static str {
        ["openai", "anthropic", "gemini", "open_weights"][self as usize]
    }

    /// As a sentence names it.
    pub const fn title(self) -> &'static str {
        ["OpenAI", "Anthropic", "Gemini", "open-weight engines"][self as usize]
    }
}

/// A set of targets, one bit each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Targets(pub u8);

impl Targets {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << Target::ALL.len()) - 1);

    pub const fn only(target: Target) -> Self {
        Self(1 << target as u8)
    }

    pub const fn has(self, target: Target) -> bool {
        self.includes(Self::only(target))
    }

    pub const fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Target> {
        Target::ALL
            .into_iter()
            .filter(move |&target| self.has(target))
    }
}

impl FromIterator<Target> for Targets {
    fn from_iter<I: IntoIterator<Item = Target>>(targets: I) -> Self {
        Self(
            targets
                .into_iter()
                .fold(0, |bits, target| bits | Self::only(target).0),
        )
    }
}

/// The names, as `targets(..)` takes them.
impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(Target::name).collect::<Vec<_>>().join(", "))
    }
}
