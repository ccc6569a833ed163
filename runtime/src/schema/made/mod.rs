//! Turns a sketch into a schema, by the same rules that hold for a type.

mod budget;
mod notes;
mod shapes;

use strictly_rules::limit::{MOST_BYTES, MOST_PROPERTIES};
use strictly_rules::{Portability, json};

use self::budget::Budget;
use self::shapes::Maker;
use super::shape::{Kind, Named, Shape};
use super::sketch::Sketch;
use super::{Handle, OutputSchema, SchemaError, SchemaProblem, Targets, limits, render};

impl OutputSchema {
    pub(crate) fn from_sketch(
        name: &str,
        sketch: &Sketch,
        targets: Targets,
    ) -> Result<Self, SchemaError> {
        let handle = Handle::make(|arena| {
            let portability = Portability {
                targets,
                allowed: Vec::new(),
            };
            let mut maker = Maker {
                arena,
                portability,
                budget: Budget::new(sketch, targets),
            };
            let name = arena.text(json::schema_name(name));
            let root = arena.keep(Shape::new(Kind::Named(Named {
                name,
                schema_name: name,
                text: "",
                targets,
                waived: &[],
                definition: None,
                is_generic: false,
                inner: maker.property(sketch, false),
            })));
            let problems = whole_problems(root);
            if problems.is_empty() {
                Ok(root)
            } else {
                Err(SchemaError::new(problems))
            }
        })?;
        let text = render::to_string(handle.shape(), &[]);
        Ok(Self::made(handle, text))
    }
}

fn whole_problems(root: &'static Shape) -> Vec<SchemaProblem> {
    if limits::is_too_large(root) {
        let cause = format!(
            "a schema may have at most {MOST_PROPERTIES} properties and {} MiB",
            MOST_BYTES >> 20
        );
        return vec![SchemaProblem::new(
            "",
            &cause,
            "split it into several schemas",
        )];
    }
    let Some(message) = limits::choices_problem(root, &[]) else {
        return Vec::new();
    };
    // The help in the message is about attributes, which such a schema does not have.
    let causes = message
        .as_str()
        .lines()
        .filter(|line| !line.starts_with("help:"));
    let remedy = "make the schema smaller or flatter, or leave this provider out of its targets";
    causes
        .map(|cause| SchemaProblem::new("", cause, remedy))
        .collect()
}
