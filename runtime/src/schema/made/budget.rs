//! How many more unions and labels a schema may send, before it has to use other spellings.

use strictly_rules::limit::{CHARACTERS, ENUM_VALUES, GEMINI_LABELS, LONG_ENUM, Limit, UNIONS};

use crate::schema::Targets;
use crate::schema::sketch::{Form, Sketch};
use crate::schema::totals::EnumSize;

pub(super) struct Budget {
    targets: Targets,
    unions: usize,
    labels: usize,
    label_characters: usize,
}

impl Budget {
    pub fn new(root: &Sketch, targets: Targets) -> Self {
        Self {
            targets,
            unions: most(&UNIONS, targets).saturating_sub(true_unions(root, true)),
            labels: most(&ENUM_VALUES, targets),
            // The other half is left for the keys.
            label_characters: most(&CHARACTERS, targets) / 2,
        }
    }

    /// Whether one more property may be nullable.
    pub fn take_union(&mut self) -> bool {
        self.unions
            .checked_sub(1)
            .map(|left| self.unions = left)
            .is_some()
    }

    /// Whether these labels may be sent as an enum.
    pub fn take_labels(&mut self, names: &[&str], characters: usize) -> bool {
        let size = EnumSize::of(names, characters);
        let fits = names.len() <= self.labels
            && characters <= self.label_characters
            && size.openai_characters <= most(&LONG_ENUM, self.targets)
            && size.gemini_labels <= most(&GEMINI_LABELS, self.targets);
        if fits {
            self.labels -= names.len();
            self.label_characters -= characters;
        }
        fits
    }
}

fn most(limit: &Limit, targets: Targets) -> usize {
    if targets.has(limit.target) {
        limit.most
    } else {
        usize::MAX
    }
}

/// Counts the properties that are unions whether or not they are nullable.
fn true_unions(sketch: &Sketch, is_property: bool) -> usize {
    match &sketch.form {
        Form::Nullable(inner) => true_unions(inner, is_property),
        Form::List(item) => true_unions(item, false),
        Form::Map(_, value) | Form::Cited(value) => true_unions(value, true),
        Form::Object(properties) => properties
            .iter()
            .map(|property| true_unions(&property.sketch, true))
            .sum(),
        Form::Union { branches, .. } => {
            usize::from(is_property)
                + branches
                    .iter()
                    .map(|branch| true_unions(branch, false))
                    .sum::<usize>()
        }
        _ => 0,
    }
}
