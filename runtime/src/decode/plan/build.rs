//! Turns a shape into a plan.

use std::sync::OnceLock;

use super::{
    Branch, Expect, Flattened, Labels, LazyPlan, List, ListChecks, Member, Name, Names,
    NumberChecks, Object, Plan, Role, Steering, Tag, TextChecks, Tie, Union,
};
use crate::decode::tree::ListTraits;
use crate::schema::{
    self, Arena, Check, Checker, Class, Field, Hook, ROOT_KEY, Requirement, Shape, Tagging, Totals,
    Value,
};

/// What the wrappers around a shape have added so far.
#[derive(Clone)]
struct Outer {
    arena: &'static Arena,
    name: Option<&'static str>,
    requirements: Vec<Requirement>,
    /// The tie of the strings and numbers within, from a `verbatim` further out.
    tie: Tie,
    /// Innermost first.
    hooks: Vec<Hook>,
    tests: Vec<&'static dyn Check>,
    is_left_out: bool,
    /// Set at the outermost `Option`.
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

fn plan_within(shape: &'static Shape, mut outer: Outer) -> Plan {
    let expects = match &shape.kind {
        schema::Kind::Named(named) => {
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
            if noted.is_verbatim() && outer.tie == Tie::None {
                outer.tie = Tie::InSource;
            }
            outer.hooks.splice(..0, noted.hook);
            outer.is_opaque |= noted.is_opaque;
            outer.is_within_opaque |= noted.is_opaque;
            return plan_within(noted.inner, outer);
        }
        schema::Kind::Optional(inner) => {
            outer.null_hooks.get_or_insert_with(|| outer.hooks.clone());
            return plan_within(inner, outer);
        }
        schema::Kind::OptionalAsList(item) => {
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

/// Whether it is an `Option` that serde's own code reads, and not one inside a newtype.
fn is_plain_option(shape: &Shape) -> bool {
    match &shape.kind {
        schema::Kind::Optional(_) | schema::Kind::OptionalAsList(_) => true,
        schema::Kind::Noted(noted) => !noted.is_opaque && is_plain_option(noted.inner),
        schema::Kind::Deferred(deferred) => is_plain_option(deferred.target()),
        _ => false,
    }
}

fn list(shape: &schema::List, outer: &Outer) -> List {
    let mut item = lazy_plan(shape.item, outer);
    // Choices on a list are for its strings, and code that reads the list reads them too.
    if let schema::Kind::Scalar(_) = shape.item.without_wrappers_or_options().kind {
        let requirements = outer
            .requirements
            .iter()
            .copied()
            .filter(|requirement| matches!(requirement, Requirement::Choices(_)))
            .collect();
        let around = Outer {
            requirements,
            tie: outer.tie,
            is_opaque: outer.is_opaque,
            ..Outer::new(outer.arena)
        };
        item.plan = outer.arena.keep(plan_within(shape.item, around)).into();
    } else if outer.tie != Tie::None {
        item = tied_plan(shape.item, outer.tie, outer);
    }
    let traits = ListTraits::new(
        shape.is_map,
        shape.is_unordered,
        outer.earlier_variants.is_some(),
    );
    // A type's partial values show a map as its entries. Those of a run-time schema show it as the value will.
    let is_of_type = std::ptr::eq(outer.arena, Arena::of_program());
    let traits = if shape.is_map && !is_of_type {
        ListTraits::JSON_OBJECT
    } else {
        traits
    };
    List {
        item,
        checks: ListChecks::new(shape.length, &outer.requirements),
        traits,
    }
}

/// A part that a `verbatim` further out applies to. Such a part is never recursive, so it is planned at once.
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

fn cited(shape: &schema::Object, outer: &Outer) -> Object {
    let mut cited = object(shape.fields, Role::Cited, outer);
    cited.built_keys.push("span");
    if outer.tie != Tie::None {
        cited.fields[1] = tied_plan(shape.fields[1].shape, Tie::InQuote, outer);
    }
    cited
}

fn object(declared: &[Field], role: Role, outer: &Outer) -> Object {
    // Which keys an untagged variant has decides which variant serde builds.
    let shows_every_key = outer.is_within_opaque || outer.earlier_variants.is_some();
    let (mut keys, mut aliases, mut hidden) = (Vec::new(), Vec::new(), Vec::new());
    let (mut fields, mut members, mut flattened_hooks) = (Vec::new(), Vec::new(), Vec::new());
    for field in declared {
        let offset = fields.len();
        if field.is_flattened()
            && let Plan {
                expects: Expect::Object(inner),
                hooks,
                ..
            } = Plan::in_arena(field.shape, outer.is_within_opaque, outer.arena)
        {
            let flattened = Flattened {
                offset: offset as u32,
                object: inner,
            };
            keys.extend(inner.keys.iter());
            hidden.extend(&inner.hidden);
            aliases.extend(
                inner
                    .keys
                    .aliases()
                    .iter()
                    .map(|&(alias, index)| (alias, offset + index)),
            );
            fields.extend(inner.fields.iter().map(|field| LazyPlan {
                is_none_if_absent: field.is_none_if_absent && !shows_every_key,
                is_within_opaque: field.is_within_opaque,
                ..lazy_plan(field.shape, outer)
            }));
            let shifted = |&(nested, hook): &(Flattened, Hook)| {
                (
                    Flattened {
                        offset: flattened.offset + nested.offset,
                        ..nested
                    },
                    hook,
                )
            };
            flattened_hooks.extend(
                inner
                    .flattened_hooks
                    .iter()
                    .map(shifted)
                    .chain(hooks.iter().map(|&hook| (flattened, hook))),
            );
            members.push(Member::Flattened(flattened));
        } else {
            keys.push(field.key);
            aliases.extend(field.aliases().iter().map(|&alias| (alias, offset)));
            let has_default = field.serde.is_some_and(|serde| serde.has_default);
            let is_none_if_absent =
                is_plain_option(field.shape) && !has_default && !shows_every_key;
            fields.push(LazyPlan {
                is_none_if_absent,
                ..lazy_plan(field.shape, outer)
            });
            members.push(Member::Field(offset as u32));
        }
    }
    if !declared.iter().any(Field::is_flattened) {
        members.clear();
    }
    Object {
        built_keys: keys.clone(),
        keys_with_colons: keys.iter().copied().map(Name::key_with_colon).collect(),
        hidden,
        keys: Names::new(keys, aliases),
        fields,
        members,
        flattened_hooks,
        role,
        leaves_out: declared.iter().any(Field::is_left_out),
        branch: None,
        steering: Steering::default(),
    }
}

fn union(shape: &schema::Union, outer: &Outer) -> Union {
    let (mut branches, mut key) = (Vec::new(), None);
    for (index, branch) in shape.branches.iter().enumerate() {
        let earlier_variants = match shape.tagging {
            Tagging::Untagged => Some(&shape.branches[..index]),
            // serde copies a tagged enum too, if that is itself a variant of an untagged one.
            _ => outer.earlier_variants.map(|_| &[][..]),
        };
        let (hooks, tests, is_within_opaque) = (
            outer.hooks.clone(),
            outer.tests.clone(),
            outer.is_within_opaque,
        );
        let mut plan = plan_within(
            branch,
            Outer {
                hooks,
                tests,
                is_within_opaque,
                earlier_variants,
                ..Outer::new(outer.arena)
            },
        );
        match (&mut plan.expects, shape.tagging) {
            (Expect::Object(object), Tagging::Key) => {
                object.role = Role::KeyedVariant;
                object.branch = Some(index);
            }
            (Expect::Object(object), Tagging::Tag(_)) => object.branch = Some(index),
            _ => {}
        }
        let plan = outer.arena.keep(plan);
        if let Expect::Union(nested) = &plan.expects {
            key = key.or(nested.tag.as_ref().map(|tag| tag.key.text));
            branches.extend(nested.branches.iter().map(|nested| Branch {
                plan: nested.plan,
                index,
            }));
            if plan.takes_null {
                let null = Plan {
                    null_hooks: plan.null_hooks.clone(),
                    ..Plan::plain(Expect::Null)
                };
                branches.push(Branch {
                    plan: outer.arena.keep(null),
                    index,
                });
            }
        } else {
            branches.push(Branch { plan, index });
        }
    }
    if let Tagging::Tag(own) = shape.tagging {
        key = Some(own);
    }
    let takes = branches
        .iter()
        .fold(Class::NONE, |class, branch| class.or(branch.plan.takes()));
    let mut union = Union {
        branches,
        tag: None,
        takes,
    };
    union.tag = key.map(|key| Tag {
        key: Name::new(key),
        labels: outer.arena.keep(tags(&union)),
        variants: union.objects().collect(),
    });
    union
}

fn tags(union: &Union) -> Plan {
    let (mut names, mut aliases) = (Vec::new(), Vec::new());
    for (_, object) in union.objects() {
        if let Some(Expect::Labels(own)) = object.fields.first().map(|tag| &tag.get().expects) {
            aliases.extend(
                own.names
                    .aliases()
                    .iter()
                    .map(|&(alias, _)| (alias, names.len())),
            );
            names.extend(own.names.iter());
        }
    }
    Plan::plain(Expect::Labels(Labels {
        names: Names::new(names, aliases),
    }))
}
