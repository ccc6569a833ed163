//! A shape as the parser wants it: wrappers merged, fields flattened, patterns compiled.
//!
//! Each plan is built on first use, and is kept in the arena of its schema.

mod build;
mod checks;
mod names;
mod pattern;
mod root;
mod steering;

use std::sync::OnceLock;

pub(super) use checks::{Breach, ListChecks, Number, NumberChecks, TextChecks};
pub(super) use names::{Name, Names};
pub(super) use root::Root;
pub(super) use steering::Steering;

use super::tree::{ListTraits, Node};
use crate::schema::{Arena, Check, Class, Hook, Purpose, Shape};

/// How the parser reads and checks one value.
pub(super) struct Plan {
    pub expects: Expect,
    /// The value is an `Option`, and null stands for `None`.
    pub takes_null: bool,
    /// The value is an `Option`, whether it is spelt with null or as a list, and so may be left
    /// out.
    pub is_optional: bool,
    /// The user's validators and conversions that must accept the value, innermost first.
    pub hooks: Vec<Hook>,
    /// The hooks that stand outside the `Option`, and so must accept `None` too.
    pub null_hooks: Vec<Hook>,
    pub tie: Tie,
    /// What an imported schema asks for beyond the plan's own constraints.
    pub tests: Vec<&'static dyn Check>,
    /// It is an optional field whose key is left out if it has no value.
    pub is_left_out: bool,
    /// The plan has hooks, tests or a tie. One flag spares a plain value three tests.
    pub has_checks: bool,
    /// Some type within can contain itself.
    pub is_recursive: bool,
}

/// How a value is tied to the source.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Tie {
    #[default]
    None,
    /// The string or number must be in the source.
    InSource,
    /// It must be in the quote of the `Cited` around it.
    InQuote,
    /// It is a `Cited`, which is given its span.
    Cited,
}

/// What sort of value a plan expects, with what is needed to check it.
#[repr(u8)]
pub(super) enum Expect {
    /// Whatever comes is read and dropped.
    Skipped,
    Null,
    Boolean,
    Number(NumberChecks),
    Text(TextChecks),
    Labels(Labels),
    List(List),
    OptionalAsList(&'static Plan),
    Object(Object),
    Union(Union),
}

pub(super) struct Labels {
    pub names: Names,
}

pub(super) struct List {
    pub item: LazyPlan,
    pub checks: ListChecks,
    pub traits: ListTraits,
}

pub(super) struct Object {
    pub keys: Names,
    /// For each key, the text that leads up to its value, such as `"name":`.
    pub keys_with_colons: Vec<Name>,
    /// The keys that serde is shown. A `Cited` has `span` too, which the model does not write.
    pub built_keys: Vec<&'static str>,
    /// The keys that serde reads and the model is not shown.
    pub hidden: Vec<&'static str>,
    /// One for each key, with flattened structs merged in.
    pub fields: Vec<LazyPlan>,
    /// One for each declared field, if any is flattened.
    pub members: Vec<Member>,
    /// The hooks of flattened structs, innermost first, each with the struct that it reads.
    pub flattened_hooks: Vec<(Flattened, Hook)>,
    pub role: Role,
    /// Some field's key is left out if it has no value. That field's node is then `Omitted`.
    pub leaves_out: bool,
    /// Its place among the branches of its enum, if that has a tag or a key for each.
    pub branch: Option<usize>,
    pub steering: Steering,
}

/// Where a declared field is among an object's merged fields.
#[derive(Clone, Copy)]
pub(super) enum Member {
    Field(u32),
    Flattened(Flattened),
}

/// A flattened struct: a run of its parent's fields.
#[derive(Clone, Copy)]
pub(super) struct Flattened {
    pub offset: u32,
    pub object: &'static Object,
}

/// What an object stands for, which decides the repairs that it allows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A struct, with its name.
    Struct(&'static str),
    /// Its only key is a variant's name.
    KeyedVariant,
    /// It is the `{"value": ..}` around a root that is not a struct.
    RootCarrier,
    Cited,
    Other,
}

pub(super) struct Union {
    /// With the branches of nested unions merged in.
    pub branches: Vec<Branch>,
    pub tag: Option<Tag>,
    pub takes: Class,
}

pub(super) struct Branch {
    pub plan: &'static Plan,
    /// Its place among the branches of the shape.
    pub index: usize,
}

pub(super) struct Tag {
    pub key: Name,
    pub key_with_colon: Name,
    /// Reads the tags of `variants`, which are in the same order.
    pub labels: &'static Plan,
    pub variants: Vec<(&'static Plan, &'static Object)>,
}

/// The plan of a field or an item. It is looked up on first use, so that a type can contain itself.
pub(super) struct LazyPlan {
    arena: &'static Arena,
    shape: &'static Shape,
    /// Code of the user's reads a value around this one.
    is_within_opaque: bool,
    /// It is a field that serde reads as `None` whether it is null or absent.
    pub is_none_if_absent: bool,
    plan: OnceLock<&'static Plan>,
}

pub(super) static SKIPPED: Plan = Plan::plain(Expect::Skipped);

impl Plan {
    const fn plain(expects: Expect) -> Self {
        Self {
            expects,
            takes_null: false,
            is_optional: false,
            hooks: Vec::new(),
            null_hooks: Vec::new(),
            tie: Tie::None,
            tests: Vec::new(),
            is_left_out: false,
            has_checks: false,
            is_recursive: false,
        }
    }

    /// The plan of a constant shape.
    pub fn of(shape: &'static Shape) -> &'static Self {
        Self::in_arena(shape, false, Arena::of_program())
    }

    /// The plan of `shape`, which is built once and then kept in `arena`.
    fn in_arena(
        shape: &'static Shape,
        is_within_opaque: bool,
        arena: &'static Arena,
    ) -> &'static Self {
        // A shape has a second plan for where the user's code reads it, since that code must be
        // shown the reply's keys just as they are.
        let purpose = if is_within_opaque {
            Purpose::PlanWithinOpaque
        } else {
            Purpose::Plan
        };
        arena.derived(shape, purpose, || {
            build::plan(shape, is_within_opaque, arena)
        })
    }

    pub fn takes(&self) -> Class {
        let class = match &self.expects {
            Expect::Skipped => Class::NONE,
            Expect::Null => Class::NULL,
            Expect::Boolean => Class::BOOLEAN,
            Expect::Number(_) => Class::NUMBER,
            Expect::Text(_) | Expect::Labels(_) => Class::STRING,
            Expect::List(_) | Expect::OptionalAsList(_) => Class::LIST,
            Expect::Object(_) => Class::OBJECT,
            Expect::Union(union) => union.takes,
        };
        if self.takes_null {
            class.or(Class::NULL)
        } else {
            class
        }
    }

    /// The node for a null, or for an optional field that did not come.
    #[inline(always)]
    pub fn null(&self) -> Node {
        if self.is_left_out {
            Node::Omitted(1)
        } else {
            Node::Null
        }
    }

    /// Whether null in place of a list of at most one item can only mean that there is none.
    pub fn reads_null_as_no_item(&self) -> bool {
        // If a field may be absent and may also be null, `[]` and `[null]` differ, and a bare null
        // could mean either.
        matches!(self.expects, Expect::OptionalAsList(item) if !(self.is_left_out && item.takes().meets(Class::NULL)))
    }

    /// The plan that a value of `class` has followed, where this one was expected.
    pub fn followed_by(&'static self, class: Class) -> &'static Self {
        match &self.expects {
            Expect::OptionalAsList(item) => item.followed_by(class),
            Expect::Union(union) => union
                .branch_for(class)
                .map_or(self, |branch| branch.followed_by(class)),
            _ => self,
        }
    }

    /// What the plan expects, in the words of a violation.
    pub fn expected(&self) -> String {
        let expected = match &self.expects {
            Expect::Skipped | Expect::Null => "null".into(),
            Expect::Boolean => "true or false".into(),
            Expect::Number(checks) => checks.expected().into(),
            Expect::Text(checks) => checks
                .parsed
                .map_or("a string", |parsed| parsed.expected)
                .into(),
            Expect::Labels(labels) => one_of(labels.names.iter()),
            Expect::List(_) => "a list".into(),
            Expect::OptionalAsList(_) => "a list of at most one item".into(),
            Expect::Object(_) => "an object".into(),
            Expect::Union(union) => {
                let mut all: Vec<String> = union
                    .branches
                    .iter()
                    .map(|branch| branch.plan.expected())
                    .collect();
                all.dedup();
                all.join(" or ")
            }
        };
        if self.takes_null {
            expected + " or null"
        } else {
            expected
        }
    }
}

/// Lists the names for a violation. It stops at 20, so that a large enum does not flood the
/// message.
pub(super) fn one_of<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let shown: Vec<String> = names
        .by_ref()
        .take(20)
        .map(|name| format!("{name:?}"))
        .collect();
    match names.count() {
        0 => format!("one of {}", shown.join(", ")),
        more => format!("one of {} and {more} more", shown.join(", ")),
    }
}

impl Union {
    /// The first branch that takes a value of `class`.
    pub fn branch_for(&self, class: Class) -> Option<&'static Plan> {
        self.branches
            .iter()
            .map(|branch| branch.plan)
            .find(|plan| plan.takes().meets(class))
    }

    pub fn objects(&self) -> impl Iterator<Item = (&'static Plan, &'static Object)> {
        self.branches
            .iter()
            .filter_map(|branch| match &branch.plan.expects {
                Expect::Object(object) => Some((branch.plan, object)),
                _ => None,
            })
    }
}

#[cfg(feature = "__client")]
impl List {
    /// The shape of a reply that mends some of its items.
    pub fn corrections(&self) -> &'static Shape {
        let LazyPlan { arena, shape, .. } = self.item;
        arena.derived::<&Shape>(shape, Purpose::Corrections, || {
            crate::schema::corrections(shape, arena)
        })
    }
}

impl LazyPlan {
    #[inline(always)]
    pub fn get(&self) -> &'static Plan {
        self.plan
            .get_or_init(|| Plan::in_arena(self.shape, self.is_within_opaque, self.arena))
    }
}
