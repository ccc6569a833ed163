//! Turns a shape into a plan.

use std::sync::OnceLock;

use super::{
    Branch, Edge, Kind, Labels, List, ListRules, Member, Name, Names, NumberRules, Object, Part, Plan, Role, Steering,
    Tag, TextRules, Tie, Union, leak,
};
use crate::decode::tree::ListTraits;
use crate::schema::{self, Class, Field, Hook, ROOT_KEY, Rule, Shape, Tagging, Totals, Value};

/// What the wrappers around a shape have added so far.
#[derive(Clone, Default)]
struct Outer {
    name: Option<&'static str>,
    rules: Vec<Rule>,
    /// The tie of the strings and numbers within, from a `verbatim` further out.
    tie: Tie,
    /// Innermost first.
    hooks: Vec<Hook>,
    /// Set at the outermost `Option`.
    null_hooks: Option<Vec<Hook>>,
    /// Code of the user's reads this very value.
    is_opaque: bool,
    /// Code of the user's reads this value or one around it.
    is_within_opaque: bool,
    /// Set for a variant of an untagged enum, to the variants that serde tries before it.
    earlier_variants: Option<&'static [&'static Shape]>,
}

pub(super) fn plan(shape: &'static Shape, is_within_opaque: bool) -> Plan {
    let plan = within(shape, Outer { is_within_opaque, ..Outer::default() });
    Plan { is_recursive: shape.totals.has(Totals::HAS_DEFERRED), ..plan }
}

pub(super) fn root_carrier(root: &'static Shape) -> Plan {
    let carrier = object(&[Field::bare(ROOT_KEY, root)], Role::RootCarrier, &Outer::default());
    Plan { is_recursive: root.totals.has(Totals::HAS_DEFERRED), ..Plan::plain(Kind::Object(carrier)) }
}

fn within(shape: &'static Shape, mut outer: Outer) -> Plan {
    let kind = match &shape.kind {
        schema::Kind::Named(named) => {
            return within(named.inner, Outer { name: outer.name.or(Some(named.name)), ..outer });
        }
        schema::Kind::Deferred(deferred) => return within(deferred.target(), outer),
        schema::Kind::Noted(noted) => {
            outer.rules.extend(noted.rules);
            if noted.is_verbatim() && outer.tie == Tie::None {
                outer.tie = Tie::InSource;
            }
            outer.hooks.splice(..0, noted.hook);
            outer.is_opaque |= noted.is_opaque;
            outer.is_within_opaque |= noted.is_opaque;
            return within(noted.inner, outer);
        }
        schema::Kind::Optional(inner) => {
            outer.null_hooks.get_or_insert_with(|| outer.hooks.clone());
            return within(inner, outer);
        }
        schema::Kind::OptionalAsList(item) => {
            let takes_null = outer.null_hooks.is_some();
            let null_hooks = outer.null_hooks.take().unwrap_or_else(|| outer.hooks.clone());
            let kind = Kind::OptionalAsList(leak(within(item, outer)));
            return Plan { takes_null, is_optional: true, null_hooks, ..Plan::plain(kind) };
        }
        schema::Kind::Scalar(scalar) => match &scalar.value {
            Value::Null => {
                outer.null_hooks.get_or_insert_with(|| outer.hooks.clone());
                let null_hooks = outer.null_hooks.unwrap_or_default();
                return Plan { null_hooks, ..Plan::plain(Kind::Null) };
            }
            Value::Boolean => Kind::Boolean,
            number @ (Value::Integer { .. } | Value::Float { .. }) => {
                Kind::Number(NumberRules::new(number, &outer.rules))
            }
            Value::String => Kind::Text(TextRules::new(None, &outer.rules, outer.is_opaque)),
            Value::Parsed(parsed) => Kind::Text(TextRules::new(Some(parsed), &outer.rules, outer.is_opaque)),
        },
        schema::Kind::Labels(labels) => {
            Kind::Labels(Labels { names: Names::new(labels.names.to_vec(), labels.aliases.to_vec()) })
        }
        schema::Kind::List(shape) => Kind::List(list(shape, &outer)),
        schema::Kind::Object(shape) => {
            let mut object = match outer.rules.last() {
                Some(Rule::Cited) => cited(shape, &outer),
                _ => object(shape.fields, outer.name.map_or(Role::Other, Role::Struct), &outer),
            };
            object.hidden.extend(shape.hidden);
            if let Some(earlier) = outer.earlier_variants {
                object.steering = Steering::past(earlier, shape, outer.is_within_opaque);
            }
            Kind::Object(object)
        }
        schema::Kind::Union(shape) => Kind::Union(union(shape, &outer)),
    };
    let is_optional = outer.null_hooks.is_some();
    let tie = match &kind {
        Kind::Text(_) | Kind::Number(_) => outer.tie,
        Kind::Object(Object { role: Role::Cited, .. }) => Tie::Cited,
        _ => Tie::None,
    };
    Plan {
        tie,
        has_checks: tie != Tie::None || !outer.hooks.is_empty(),
        takes_null: is_optional,
        is_optional,
        hooks: outer.hooks,
        null_hooks: outer.null_hooks.unwrap_or_default(),
        ..Plan::plain(kind)
    }
}

fn edge(shape: &'static Shape, is_within_opaque: bool) -> Edge {
    Edge { shape, is_within_opaque, is_none_if_absent: false, plan: OnceLock::new() }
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
    let mut item = edge(shape.item, outer.is_within_opaque);
    // Choices on a list are for its strings, and code that reads the list reads them too.
    if let schema::Kind::Scalar(_) = shape.item.innermost().kind {
        let rules = outer.rules.iter().copied().filter(|rule| matches!(rule, Rule::Choices(_))).collect();
        let around = Outer { rules, tie: outer.tie, is_opaque: outer.is_opaque, ..Outer::default() };
        item.plan = leak(within(shape.item, around)).into();
    } else if outer.tie != Tie::None {
        item = tied_edge(shape.item, outer.tie, outer);
    }
    let traits = ListTraits::new(shape.is_map, shape.is_unordered, outer.earlier_variants.is_some());
    List {
        item,
        rules: ListRules::new(shape.length, &outer.rules),
        traits,
        #[cfg(feature = "__client")]
        corrections: OnceLock::new(),
    }
}

/// A part that a `verbatim` further out applies to. Such a part is never recursive, so it is planned at once.
fn tied_edge(shape: &'static Shape, tie: Tie, outer: &Outer) -> Edge {
    let plan = within(shape, Outer { tie, is_within_opaque: outer.is_within_opaque, ..Outer::default() });
    Edge { plan: leak(plan).into(), ..edge(shape, outer.is_within_opaque) }
}

fn cited(shape: &schema::Object, outer: &Outer) -> Object {
    let mut cited = object(shape.fields, Role::Cited, outer);
    cited.built_keys.push("span");
    if outer.tie != Tie::None {
        cited.fields[1] = tied_edge(shape.fields[1].shape, Tie::InQuote, outer);
    }
    cited
}

fn object(declared: &[Field], role: Role, outer: &Outer) -> Object {
    // Which keys an untagged variant has decides which variant serde builds.
    let shows_every_key = outer.is_within_opaque || outer.earlier_variants.is_some();
    let (mut keys, mut aliases, mut hidden) = (Vec::new(), Vec::new(), Vec::new());
    let (mut fields, mut members, mut part_hooks) = (Vec::new(), Vec::new(), Vec::new());
    for field in declared {
        let offset = fields.len();
        if field.is_flattened()
            && let Plan { kind: Kind::Object(inner), hooks, .. } = Plan::placed(field.shape, outer.is_within_opaque)
        {
            let part = Part { offset: offset as u32, object: inner };
            keys.extend(inner.keys.iter());
            hidden.extend(&inner.hidden);
            aliases.extend(inner.keys.aliases().iter().map(|&(alias, index)| (alias, offset + index)));
            fields.extend(inner.fields.iter().map(|field| Edge {
                is_none_if_absent: field.is_none_if_absent && !shows_every_key,
                ..edge(field.shape, field.is_within_opaque)
            }));
            let shifted =
                |&(nested, hook): &(Part, Hook)| (Part { offset: part.offset + nested.offset, ..nested }, hook);
            part_hooks.extend(inner.part_hooks.iter().map(shifted).chain(hooks.iter().map(|&hook| (part, hook))));
            members.push(Member::Flattened(part));
        } else {
            keys.push(field.key);
            aliases.extend(field.aliases().iter().map(|&alias| (alias, offset)));
            let has_default = field.serde.is_some_and(|serde| serde.has_default);
            let is_none_if_absent = is_plain_option(field.shape) && !has_default && !shows_every_key;
            fields.push(Edge { is_none_if_absent, ..edge(field.shape, outer.is_within_opaque) });
            members.push(Member::Field(offset as u32));
        }
    }
    if !declared.iter().any(Field::is_flattened) {
        members.clear();
    }
    Object {
        built_keys: keys.clone(),
        hidden,
        keys: Names::new(keys, aliases),
        fields,
        members,
        part_hooks,
        role,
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
        let (hooks, is_within_opaque) = (outer.hooks.clone(), outer.is_within_opaque);
        let mut plan = within(branch, Outer { hooks, is_within_opaque, earlier_variants, ..Outer::default() });
        match (&mut plan.kind, shape.tagging) {
            (Kind::Object(object), Tagging::Key) => (object.role, object.branch) = (Role::KeyedVariant, Some(index)),
            (Kind::Object(object), Tagging::Tag(_)) => object.branch = Some(index),
            _ => {}
        }
        let plan = leak(plan);
        if let Kind::Union(nested) = &plan.kind {
            key = key.or(nested.tag.as_ref().map(|tag| tag.key.text));
            branches.extend(nested.branches.iter().map(|nested| Branch { plan: nested.plan, index }));
            if plan.takes_null {
                let null = Plan { null_hooks: plan.null_hooks.clone(), ..Plan::plain(Kind::Null) };
                branches.push(Branch { plan: leak(null), index });
            }
        } else {
            branches.push(Branch { plan, index });
        }
    }
    if let Tagging::Tag(own) = shape.tagging {
        key = Some(own);
    }
    let takes = branches.iter().fold(Class::NONE, |class, branch| class.or(branch.plan.takes()));
    let mut union = Union { branches, tag: None, takes };
    union.tag =
        key.map(|key| Tag { key: Name::new(key), labels: leak(tags(&union)), variants: union.objects().collect() });
    union
}

fn tags(union: &Union) -> Plan {
    let (mut names, mut aliases) = (Vec::new(), Vec::new());
    for (_, object) in union.objects() {
        if let Some(Kind::Labels(own)) = object.fields.first().map(|tag| &tag.get().kind) {
            aliases.extend(own.names.aliases().iter().map(|&(alias, _)| (alias, names.len())));
            names.extend(own.names.iter());
        }
    }
    Plan::plain(Kind::Labels(Labels { names: Names::new(names, aliases) }))
}
