//! The size past which a schema is neither surveyed nor rendered, whatever its targets and waivers.
//!
//! A few small types can describe a huge schema: eight levels of eight fields make 19 million
//! properties. So nothing walks a shape until the totals here have shown that the walk is short.

use strictly_rules::Target;
use strictly_rules::limit::{MOST_BYTES, MOST_PROPERTIES, PROPERTIES};

use crate::schema::constant::each;
use crate::schema::definitions::Definitions;
use crate::schema::totals::Totals;
use crate::schema::{Kind, Message, Named, Shape};

pub const fn is_too_large(root: &'static Shape) -> bool {
    let body = body(root);
    if !body.totals.has(Totals::HAS_REFERENCES) {
        return is_over(body.totals.properties, body.totals.bytes);
    }
    let mut size = Size {
        properties: 0,
        bytes: 0,
        definitions: Definitions::new(),
    };
    size.add(body);
    is_over(size.properties, size.bytes)
}

/// The error for a `root` that is too large, unless a type inside reports its own.
pub const fn problem(root: &'static Shape, name: &str, is_wrapped: bool) -> Option<Message> {
    let mut next = if is_wrapped {
        Some(root)
    } else {
        oversized_child(root)
    };
    // A type inside that is too large has its own error, which this one would only repeat.
    while let Some(shape) = next {
        if matches!(
            shape.kind,
            Kind::Named(Named {
                is_generic: false,
                ..
            })
        ) && is_too_large(shape)
        {
            return None;
        }
        next = oversized_child(shape);
    }

    let mut message = Message::of(&[
        "`",
        name,
        "` is too large for any target: a schema may have at most ",
    ])
    .number(MOST_PROPERTIES)
    .and(&[" properties and about "])
    .number(MOST_BYTES >> 20)
    .and(&[" MiB"]);
    if root.totals.targets.has(Target::OpenAi) {
        message = message
            .and(&[", and OpenAI's strict mode takes at most "])
            .number(PROPERTIES.most);
        message = message.and(&[" ", PROPERTIES.what]);
    }
    Some(message.and(&["\nhelp: ", PROPERTIES.help]))
}

const fn is_over(properties: usize, bytes: usize) -> bool {
    properties > MOST_PROPERTIES || bytes > MOST_BYTES
}

/// The totals of a shared type are those of a reference to it, so its own size is one level down.
const fn body(shape: &'static Shape) -> &'static Shape {
    match &shape.kind {
        Kind::Named(named) if named.definition.is_some() => named.inner,
        _ => shape,
    }
}

const fn oversized_child(shape: &'static Shape) -> Option<&'static Shape> {
    let mut index = 0;
    while let Some(child) = shape.child(index) {
        let totals = &body(child).totals;
        if is_over(totals.properties, totals.bytes) {
            return Some(child);
        }
        index += 1;
    }
    None
}

/// Adds up the parts that references lead to, which the totals leave out.
struct Size {
    properties: usize,
    bytes: usize,
    definitions: Definitions,
}

impl Size {
    const fn add(&mut self, part: &'static Shape) {
        self.properties += part.totals.properties;
        self.bytes += part.totals.bytes;
        self.follow_references(part);
    }

    const fn follow_references(&mut self, shape: &'static Shape) {
        if shape.totals.flags & Totals::HAS_REFERENCES == 0 || is_over(self.properties, self.bytes)
        {
            return;
        }
        match &shape.kind {
            Kind::Named(named) if named.definition.is_some() => {
                // A shared type is written once, so it counts only when it is first met.
                let known = self.definitions.len();
                if matches!(self.definitions.place(named), Some(index) if index == known) {
                    self.add(named.inner);
                }
            }
            Kind::Deferred(deferred) => self.add(deferred.target()),
            Kind::Object(object) => {
                each!(field in object.fields => {
                    // A flattened type is written out in each place, even if it is shared.
                    if field.is_flattened() && matches!(field.shape.as_rendered().0.kind, Kind::Named(_)) {
                        self.add(field.shape.without_wrappers());
                    } else {
                        self.follow_references(field.shape);
                    }
                    if is_over(self.properties, self.bytes) {
                        return;
                    }
                });
            }
            _ => {
                let mut index = 0;
                while let Some(child) = shape.child(index) {
                    self.follow_references(child);
                    index += 1;
                }
            }
        }
    }
}
