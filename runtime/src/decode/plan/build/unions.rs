//! Plans an enum with data, with the branches of nested enums merged into it.

use super::{Outer, plan_within};
use crate::decode::plan::{Branch, Expect, Labels, Name, Names, Plan, Role, Tag, Union};
use crate::schema::{self, Class, Tagging};

pub(super) fn union(shape: &schema::Union, outer: &Outer) -> Union {
    let (mut branches, mut key) = (Vec::new(), None);
    for (index, branch) in shape.branches.iter().enumerate() {
        let earlier_variants = match shape.tagging {
            Tagging::Untagged => Some(&shape.branches[..index]),
            // serde copies a tagged enum too, if that is itself a variant of an untagged one.
            _ => outer.earlier_variants.map(|_| &[][..]),
        };
        // The parser goes straight to a branch's plan, so each branch carries the enum's own
        // checks.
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
        // The branches of a nested enum become this one's, so that the parser chooses only once.
        if let Expect::Union(nested) = &plan.expects {
            key = key.or(nested.tag.as_ref().map(|tag| tag.key.text));
            branches.extend(nested.branches.iter().map(|nested| Branch {
                plan: nested.plan,
                index,
            }));
            // The nested enum's own plan is dropped, so its null needs a branch.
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
        key_with_colon: Name::key_with_colon(key),
        labels: outer.arena.keep(tags(&union)),
        variants: union.objects().collect(),
    });
    union
}

/// The plan that reads a tag: one label for each variant, in the order of `Union::objects`.
fn tags(union: &Union) -> Plan {
    let (mut names, mut aliases) = (Vec::new(), Vec::new());
    for (_, object) in union.objects() {
        // A variant's first field is its tag, whose only label is the variant's name.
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
