//! Turns a shape into a plan.

mod lists;
mod objects;
mod unions;

use std::sync::OnceLock;

use lists::list;
use objects::{cited, object};
use unions::union;

use super::{
    Expect, Labels, LazyPlan, Names, NumberChecks, Object, Plan, Role, Steering, TextChecks, Tie,
};
use crate::schema::{
    self, Arena, Check, Checker, Field, Hook, ROOT_KEY, Requirement, Shape, Totals, Value,
};

/// What the wrappers around a shape have added so far.
#[derive(Clone)]
struct Outer {
    arena: &'static Arena,
    name: Option<&'static str>,
    requirements: Vec<Requirement>,
    /// The tie of the strings and numbers within, from a `verbatim` further out.
    tie: Tie,
    /// The hooks so far, innermost first.
    hooks: Vec<Hook>,
    tests: Vec<&'static dyn Check>,
    is_left_out: bool,
    /// The hooks outside the outermost `Option`. It is `None` until an `Option` has been passed.
    null_hooks: Option<Vec<Hook>>,
    /// Code of the user's reads this very value.
    is_opaque: bool,
    /// Code of the user's reads this value or one around it.
    is_within_opaque: bool,
    /// Set for a variant of an untagged enum, to the variants that serde tries before it.
    earlier_variants: Option<&'static [&'static Shape]>,
}

impl Outer {
    fn new(arena: &'static Arena) -> Self {
        Self {
            arena,
            name: None,
            requirements: Vec::new(),
            tie: Tie::None,
            hooks: Vec::new(),
            tests: Vec::new(),
            is_left_out: false,
            null_hooks: None,
            is_opaque: false,
            is_within_opaque: false,
            earlier_variants: None,
        }
    }
}

pub(super) fn plan(shape: &'static Shape, is_within_opaque: bool, arena: &'static Arena) -> Plan {
    let plan = plan_within(
        shape,
        Outer {
            is_within_opaque,
            ..Outer::new(arena)
        },
    );
    Plan {
        is_recursive: shape.totals.has(Totals::HAS_DEFERRED),
        ..plan
    }
}

/// The plan of the `{"value": ..}` around a root that is not an object.
pub(super) fn root_carrier(root: &'static Shape, arena: &'static Arena) -> Plan {
    let carrier = object(
        &[Field::bare(ROOT_KEY, root)],
        Role::RootCarrier,
        &Outer::new(arena),
    );
    Plan {
        is_recursive: root.totals.has(Totals::HAS_DEFERRED),
        ..Plan::plain(Expect::Object(carrier))
    }
}

/// Goes inwards through the wrappers of `shape`, collecting in `outer` what each adds, and plans
/// the value at their core.
fn plan_within(shape: &'static Shape, mut outer: Outer) -> Plan {
    let expects = match &shape.kind {
        schema::Kind::Named(named) => {
            // The outermost name wins, so a newtype is known by its own name.
            return plan_within(
                named.inner,
                Outer {
                    name: outer.name.or(Some(named.name)),
                    ..outer
                },
            );
        }
        schema::Kind::Deferred(deferred) => return plan_within(deferred.target(), outer),
        schema::Kind::Noted(noted) => {
            outer.requirements.extend(noted.requirements);
            for requirement in noted.requirements {
                match requirement {
                    Requirement::LeftOut => outer.is_left_out = true,
                    Requirement::Checked(Checker(test)) => outer.tests.push(*test),
                    _ => {}
                }
            }
            // A tie from further out, such as to a quote, is not replaced.
            if noted.is_verbatim() && outer.tie == Tie::None {
                outer.tie = Tie::InSource;
            }
            outer.hooks.splice(..0, noted.hook);
            outer.is_opaque |= noted.is_opaque;
            outer.is_within_opaque |= noted.is_opaque;
            return plan_within(noted.inner, outer);
        }
        schema::Kind::Optional(inner) => {
            // Only the hooks seen so far stand outside the `Option`, and so are run on `None`.
            outer.null_hooks.get_or_insert_with(|| outer.hooks.clone());
            return plan_within(inner, outer);
        }
        schema::Kind::OptionalAsList(item) => {
            // The list gets a plan of its own. It takes over what concerns an absent value, and the
            // rest goes on to the item.
            let takes_null = outer.null_hooks.is_some();
            let null_hooks = outer
                .null_hooks
                .take()
                .unwrap_or_else(|| outer.hooks.clone());
            let is_left_out = std::mem::take(&mut outer.is_left_out);
            let expects = Expect::OptionalAsList(outer.arena.keep(plan_within(item, outer)));
            return Plan {
                takes_null,
                is_optional: true,
                is_left_out,
                null_hooks,
                ..Plan::plain(expects)
            };
        }
        schema::Kind::Scalar(scalar) => match &scalar.value {
            Value::Null => {
                outer.null_hooks.get_or_insert_with(|| outer.hooks.clone());
                let null_hooks = outer.null_hooks.unwrap_or_default();
                return Plan {
                    null_hooks,
                    ..Plan::plain(Expect::Null)
                };
            }
            Value::Boolean => Expect::Boolean,
            number @ (Value::Integer { .. } | Value::Float { .. } | Value::Number) => {
                Expect::Number(NumberChecks::new(number, &outer.requirements))
            }
            Value::String => {
                Expect::Text(TextChecks::new(None, &outer.requirements, outer.is_opaque))
            }
            Value::Parsed(parsed) => Expect::Text(TextChecks::new(
                Some(parsed),
                &outer.requirements,
                outer.is_opaque,
            )),
        },
        schema::Kind::Labels(labels) => Expect::Labels(Labels {
            names: Names::new(labels.names.to_vec(), labels.aliases.to_vec()),
        }),
        schema::Kind::List(shape) => Expect::List(list(shape, &outer)),
        schema::Kind::Object(shape) => {
            let mut object = match outer.requirements.last() {
                Some(Requirement::Cited) => cited(shape, &outer),
                _ => object(
                    shape.fields,
                    outer.name.map_or(Role::Other, Role::Struct),
                    &outer,
                ),
            };
            object.hidden.extend(shape.hidden);
            if let Some(earlier) = outer.earlier_variants {
                object.steering = Steering::past(earlier, shape, outer.is_within_opaque);
            }
            Expect::Object(object)
        }
        schema::Kind::Union(shape) => Expect::Union(union(shape, &outer)),
    };
    let is_optional = outer.null_hooks.is_some();
    // A list has no tie of its own. It has passed `outer.tie` on to its items.
    let tie = match &expects {
        Expect::Text(_) | Expect::Number(_) => outer.tie,
        Expect::Object(Object {
            role: Role::Cited, ..
        }) => Tie::Cited,
        _ => Tie::None,
    };
    Plan {
        tie,
        has_checks: tie != Tie::None || !outer.hooks.is_empty() || !outer.tests.is_empty(),
        tests: outer.tests,
        is_left_out: outer.is_left_out,
        takes_null: is_optional,
        is_optional,
        hooks: outer.hooks,
        null_hooks: outer.null_hooks.unwrap_or_default(),
        ..Plan::plain(expects)
    }
}

fn lazy_plan(shape: &'static Shape, outer: &Outer) -> LazyPlan {
    LazyPlan {
        arena: outer.arena,
        shape,
        is_within_opaque: outer.is_within_opaque,
        is_none_if_absent: false,
        plan: OnceLock::new(),
    }
}

/// The plan of a field or an item that a `verbatim` further out applies to. Such a value is never
/// recursive, so it is planned at once.
fn tied_plan(shape: &'static Shape, tie: Tie, outer: &Outer) -> LazyPlan {
    let plan = plan_within(
        shape,
        Outer {
            tie,
            is_within_opaque: outer.is_within_opaque,
            ..Outer::new(outer.arena)
        },
    );
    LazyPlan {
        plan: outer.arena.keep(plan).into(),
        ..lazy_plan(shape, outer)
    }
}
