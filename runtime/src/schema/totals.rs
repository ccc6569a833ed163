//! Cheap upper bounds, carried in each shape so that most types need no walk.

use super::shape::{Kind, Scalar, Value, each};
use super::{Shape, Targets};

/// Every use of a type is counted, and nothing behind a [`super::Deferred`].
#[derive(Clone, Copy)]
pub(crate) struct Totals {
    /// Of the rendered schema, for a shape without references.
    pub bytes: usize,
    pub unions: usize,
    pub properties: usize,
    pub enum_values: usize,
    pub characters: usize,
    pub depth: usize,
    /// The targets that the outermost types within share.
    pub targets: Targets,
    pub flags: u8,
}

/// More than the punctuation and fixed words that rendering adds to one shape or field.
const FRAMING: usize = 96;

impl Totals {
    pub const HAS_REFERENCES: u8 = 1;
    pub const HAS_DEFERRED: u8 = 2;
    pub const HAS_WIDE_INTEGERS: u8 = 4;
    /// Some type within holds one that has fewer targets.
    pub const HAS_NARROWER_PART: u8 = 8;

    const NONE: Self = Self {
        bytes: 0,
        unions: 0,
        properties: 0,
        enum_values: 0,
        characters: 0,
        depth: 0,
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
                totals.enum_values = labels.names.len();
                totals.characters = labels.characters;
            }
            Kind::Optional(inner) => {
                totals = inner.totals;
                totals.unions += 1;
            }
            Kind::OptionalAsList(item) | Kind::List(super::List { item, .. }) => {
                totals = item.totals;
                totals.depth += 1;
            }
            Kind::Object(object) => {
                each!(field in object.fields => {
                    match field.shape {
                        // The common case, kept short because constants are interpreted.
                        Shape {
                            kind: Kind::Scalar(Scalar { field_tail: Some(_), .. }),
                            totals: Self { flags: 0, .. },
                        } => {}
                        shape => totals.include(&shape.totals),
                    }
                });
                totals.bytes += object.bytes + object.fields.len() * FRAMING / 2;
                totals.properties += object.fields.len();
                totals.characters += object.characters;
                totals.depth += 1;
            }
            Kind::Union(union) => {
                each!(branch in union.branches => { totals.include(&branch.totals) });
                totals.unions += 1;
            }
            Kind::Named(named) => {
                totals = named.inner.totals;
                totals.bytes += named.text.len();
                if !totals.targets.includes(named.targets) {
                    totals.flags |= Self::HAS_NARROWER_PART;
                }
                totals.targets = named.targets;
                if named.definition.is_some() {
                    totals.characters += named.schema_name.len();
                    totals.flags |= Self::HAS_REFERENCES;
                }
            }
            Kind::Noted(noted) => {
                totals = noted.inner.totals;
                totals.bytes += noted.text.len() + noted.keywords.len();
            }
            Kind::Deferred(_) => totals.flags = Self::HAS_REFERENCES | Self::HAS_DEFERRED,
        }
        totals.bytes += FRAMING;
        totals
    }

    pub const fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    const fn include(&mut self, part: &Self) {
        self.bytes += part.bytes;
        self.unions += part.unions;
        self.properties += part.properties;
        self.enum_values += part.enum_values;
        self.characters += part.characters;
        if part.depth > self.depth {
            self.depth = part.depth;
        }
        self.targets.0 &= part.targets.0;
        self.flags |= part.flags;
    }
}
