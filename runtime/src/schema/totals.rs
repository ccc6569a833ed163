//! Counts of what a schema holds, carried in each shape so that most types need no walk.

use strictly_rules::label;
use strictly_rules::limit::{GEMINI_LABELS, LIMITS, LONG_ENUM_BEGINS, MOST_BYTES};

use super::constant::{each, is_same_text};
use super::shape::{FieldAttributes, Kind, Scalar, Value};
use super::{Shape, Targets};

/// What a shape holds, counted from its parts.
///
/// A type that is used twice counts twice. A type in `$defs` adds only its depth, and what lies
/// behind a [`super::Deferred`] adds nothing. Counting stops once `bytes` has passed
/// [`MOST_BYTES`].
#[derive(Clone, Copy)]
pub(crate) struct Totals {
    /// An upper bound on the rendered schema, for a shape without references.
    pub bytes: usize,
    /// How many properties are unions. A shape that is itself a union is counted by the object that
    /// has it as a property.
    pub unions: usize,
    pub properties: usize,
    pub enum_values: usize,
    pub characters: usize,
    pub depth: usize,
    pub longest_enum: EnumSize,
    /// The limits that types within waive, one bit for each of `LIMITS`.
    pub waived: u8,
    /// The targets that the outermost types within share.
    pub targets: Targets,
    pub flags: u8,
}

/// What the limits on one enum count.
#[derive(Clone, Copy)]
pub(crate) struct EnumSize {
    pub openai_characters: usize,
    pub gemini_labels: usize,
}

impl EnumSize {
    const NONE: Self = Self {
        openai_characters: 0,
        gemini_labels: 0,
    };

    pub const fn of(names: &[&str], characters: usize) -> Self {
        let mut size = Self::NONE;
        // Each limit applies only to long enums, so a short one is not even looked at.
        if names.len() > LONG_ENUM_BEGINS {
            size.openai_characters = characters;
        }
        if names.len() > GEMINI_LABELS.most {
            each!(name in names => { size.gemini_labels += label::is_longer_than_code(name) as usize });
        }
        size
    }
}

/// More than the punctuation and fixed words that rendering adds to one shape or field.
const FRAMING: usize = 96;

impl Totals {
    pub const HAS_REFERENCES: u8 = 1;
    pub const HAS_DEFERRED: u8 = 2;
    pub const HAS_WIDE_INTEGERS: u8 = 4;
    /// Some type within holds one that has fewer targets.
    pub const HAS_NARROWER_PART: u8 = 8;
    /// The shape itself is an `Option` or an enum with data.
    const IS_UNION: u8 = 16;
    /// Some value within must be in the source.
    pub const HAS_VERBATIM: u8 = 32;

    const NONE: Self = Self {
        bytes: 0,
        unions: 0,
        properties: 0,
        enum_values: 0,
        characters: 0,
        depth: 0,
        longest_enum: EnumSize::NONE,
        waived: 0,
        targets: Targets::ALL,
        flags: 0,
    };

    pub const fn of(kind: &Kind) -> Self {
        let mut totals = Self::NONE;
        match kind {
            Kind::Scalar(scalar) => {
                totals.bytes = scalar.keywords.len() + scalar.text.len();
                if let Value::Integer { max, .. } = scalar.value
                    && max > u64::MAX as u128
                {
                    totals.flags = Self::HAS_WIDE_INTEGERS;
                }
            }
            Kind::Labels(labels) => {
                totals.bytes = labels.json.len() + labels.text.len();
                if !labels.json.is_empty() {
                    totals.enum_values = labels.names.len();
                    totals.characters = labels.characters;
                    totals.longest_enum = EnumSize::of(labels.names, labels.characters);
                }
            }
            Kind::Optional(inner) => {
                totals = inner.totals;
                totals.flags |= Self::IS_UNION;
            }
            Kind::OptionalAsList(item) | Kind::List(super::List { item, .. }) => {
                totals = item.totals;
                totals.flags &= !Self::IS_UNION;
                totals.depth += 1;
            }
            Kind::Object(object) => {
                let mut flattened = 0;
                each!(field in object.fields => {
                    match field.shape {
                        // The common case, kept short because constants are interpreted.
                        Shape {
                            kind: Kind::Scalar(Scalar { field_tail: Some(_), .. }),
                            totals: Self { flags: 0, .. },
                        } => {}
                        shape if matches!(field.serde, Some(FieldAttributes { is_flattened: true, .. })) => {
                            // Its fields count as this object's own.
                            totals.include(&Self { depth: shape.totals.depth.saturating_sub(1), ..shape.totals });
                            flattened += 1;
                        }
                        shape => {
                            totals.include(&shape.totals);
                            totals.unions += (shape.totals.flags & Self::IS_UNION != 0) as usize;
                        }
                    }
                });
                // The plain scalars that were passed over above are covered by this allowance for
                // each field.
                totals.bytes += object.bytes + object.fields.len() * FRAMING / 2;
                totals.properties += object.fields.len() - flattened;
                totals.flags &= !Self::IS_UNION;
                totals.characters += object.characters;
                totals.depth += 1;
            }
            Kind::Union(union) => {
                each!(branch in union.branches => { totals.include(&branch.totals) });
                totals.flags |= Self::IS_UNION;
            }
            Kind::Named(named) => {
                totals = named.inner.totals;
                totals.bytes += named.text.len();
                if !totals.targets.includes(named.targets) {
                    totals.flags |= Self::HAS_NARROWER_PART;
                }
                totals.targets = named.targets;
                each!(rule in named.waived => { totals.waive(rule) });
                // Only a `$ref` stands here. The definition is counted once, by the walk that
                // follows it.
                if named.definition.is_some() {
                    let Self {
                        depth,
                        targets,
                        waived,
                        flags,
                        ..
                    } = totals;
                    let flags = flags & !Self::IS_UNION | Self::HAS_REFERENCES;
                    totals = Self {
                        depth,
                        targets,
                        waived,
                        flags,
                        ..Self::NONE
                    };
                }
            }
            Kind::Noted(noted) => {
                totals = noted.inner.totals;
                totals.bytes += noted.text.len() + noted.keywords.len();
                if let [_, ..] = noted.requirements
                    && noted.is_verbatim()
                {
                    totals.flags |= Self::HAS_VERBATIM;
                }
            }
            Kind::Deferred(_) => totals.flags = Self::HAS_REFERENCES | Self::HAS_DEFERRED,
        }
        totals.bytes += FRAMING;
        totals
    }

    pub const fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    const fn waive(&mut self, rule: &str) {
        let mut index = 0;
        while index < LIMITS.len() {
            self.waived |= (is_same_text(rule, LIMITS[index].name) as u8) << index;
            index += 1;
        }
    }

    const fn include(&mut self, part: &Self) {
        // No other count exceeds `bytes`, so this keeps them all from overflowing.
        if self.bytes + part.bytes > MOST_BYTES {
            self.bytes = MOST_BYTES + 1;
        } else {
            self.bytes += part.bytes;
            self.unions += part.unions;
            self.properties += part.properties;
            self.enum_values += part.enum_values;
            self.characters += part.characters;
        }
        if part.depth > self.depth {
            self.depth = part.depth;
        }
        if part.longest_enum.openai_characters > self.longest_enum.openai_characters {
            self.longest_enum.openai_characters = part.longest_enum.openai_characters;
        }
        if part.longest_enum.gemini_labels > self.longest_enum.gemini_labels {
            self.longest_enum.gemini_labels = part.longest_enum.gemini_labels;
        }
        self.waived |= part.waived;
        self.targets.0 &= part.targets.0;
        self.flags |= part.flags;
    }
}
