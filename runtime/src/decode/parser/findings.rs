//! Records violations and repairs, each with its path.

use super::{Frame, FrameKind, NO_FIELD, Parser};
use crate::decode::error::{push_index, push_key};
use crate::decode::plan::{Breach, Expect, Plan, Role};
use crate::decode::tree::{Node, Status};
use crate::decode::{BuildError, Cursor, RepairKind, Violation};
use crate::schema::Hook;

/// How many values serde may copy or read again for the recursive untagged enums of one reply.
const FREE_REPEATS: usize = 1 << 21;
const REPEATS_FOR_A_VALUE: usize = 8;
/// How many values serde may hold at once besides its first copy. Each takes 32 bytes, so this is 4 MiB.
const MOST_NESTED_COPIES: usize = 1 << 17;

impl Parser {
    /// Records a violation by the current value.
    #[cold]
    pub(super) fn violation(&mut self, message: impl FnOnce() -> String) {
        self.fault(|parser| Violation::new(path(&parser.parents, &parser.top), &message()));
    }

    /// Records a violation at `key` of the innermost object.
    #[cold]
    pub(super) fn violation_at_key(&mut self, key: &str, message: impl FnOnce() -> String) {
        self.fault(|parser| {
            let mut path = path(&parser.parents, &Self::OUTSIDE);
            push_key(&mut path, key);
            Violation::new(path, &message())
        });
    }

    /// Records that the innermost object has a key that its schema lacks.
    #[cold]
    pub(super) fn violation_by_unknown(&mut self, key: &str) {
        self.fault(|parser| Violation::unknown_key(path(&parser.parents, &Self::OUTSIDE), key));
    }

    /// Every fault is counted, and only the first ones are described.
    pub(super) fn fault(&mut self, describe: impl FnOnce(&Self) -> Violation) {
        self.faults += 1;
        if !self.has_max_violations() {
            self.violations.push(describe(self));
        }
    }

    /// No more violations are described, so there is no use in keeping more values.
    #[inline(always)]
    pub(super) fn has_max_violations(&self) -> bool {
        self.violations.len() >= self.options.max_violations
    }

    #[cold]
    pub(super) fn breach(&mut self, breach: &Breach) {
        self.violation(|| format!("expected {}, found {}", breach.expected, breach.found));
    }

    /// The current value, `json`, is of a kind that the plan does not take.
    #[cold]
    pub(super) fn mismatch(&mut self, found: &str, json: &str) {
        let plan = self.plan;
        if !matches!(plan.expects, Expect::Skipped) {
            self.violation(|| format!("expected {}, found {found}", plan.expected()));
            self.reject(json);
        }
    }

    /// Marks the current value as invalid, and keeps its JSON to compare with a later reply.
    #[cold]
    pub(super) fn reject(&mut self, json: &str) {
        let json = self.tree.copy(json);
        self.set(self.slot, Node::Invalid(json));
    }

    /// Records a repair of the current value. `false` if repairs are off.
    #[cold]
    pub(super) fn repair(&mut self, kind: RepairKind) -> bool {
        self.record(kind, self.top)
    }

    /// Records a repair of the innermost object or list.
    #[cold]
    pub(super) fn repair_here(&mut self, kind: RepairKind) -> bool {
        self.record(kind, Self::OUTSIDE)
    }

    fn record(&mut self, kind: RepairKind, top: Frame) -> bool {
        // What a probe passes over is read again, and recorded then.
        if self.options.repairs && !self.is_probing {
            self.repairs.record(kind, || path(&self.parents, &top));
        }
        self.options.repairs
    }

    #[inline(never)]
    pub(super) fn run_checks(&mut self, text: &str, plan: &Plan, slot: u32) {
        if !self.check_tie(text, plan, slot) || !self.run_tests(text, plan, slot) {
            self.mark_faulty(text, slot);
        } else if !plan.hooks.is_empty() {
            self.run_hooks(text, &plan.hooks, slot);
        }
    }

    /// Whether the value in `slot` passes the tests of an imported schema. If it does not, that is recorded.
    fn run_tests(&mut self, text: &str, plan: &Plan, slot: u32) -> bool {
        if plan.tests.is_empty() {
            return true;
        }
        let faults = match self
            .cursor(text, Some(slot as usize))
            .read(|reader| reader.build())
        {
            Ok(value) => plan
                .tests
                .iter()
                .flat_map(|test| test.faults(&value))
                .collect(),
            Err(_) => vec![(
                String::new(),
                "expected a JSON value, found one that cannot be read".to_owned(),
            )],
        };
        for (inner, message) in &faults {
            self.fault(|parser| {
                Violation::new(inner.clone(), message).within(path(&parser.parents, &parser.top))
            });
        }
        faults.is_empty()
    }

    #[inline(never)]
    pub(super) fn run_hooks(&mut self, text: &str, hooks: &[Hook], slot: u32) {
        let value = Cursor::new(&self.tree, text, self.tree.slots[slot as usize]);
        let effort = value.effort();
        self.repeats = self.repeats.saturating_add(effort.repeats);
        // The allowance goes by what has been read, which is the same however the reply was split.
        let is_slow = effort.repeats > 0
            && self.repeats > FREE_REPEATS + REPEATS_FOR_A_VALUE * self.tree.finished.len();
        let error = if is_slow || effort.nested_copies > MOST_NESTED_COPIES {
            BuildError::ours(
                "expected less nesting: serde would copy too many values while it tries the variants of an untagged \
                 enum. Give the enum a tag, such as `#[serde(tag = \"kind\")]`",
            )
        } else if let Some(error) = hooks
            .iter()
            .find_map(|&hook| value.read_with_effort(effort, hook).err())
        {
            error
        } else {
            return;
        };
        self.mark_faulty(text, slot);
        self.refused_by_type(&error);
    }

    fn mark_faulty(&mut self, text: &str, slot: u32) {
        let value = Cursor::new(&self.tree, text, self.tree.slots[slot as usize]);
        let mut node = value.node;
        match &mut node {
            Node::Text(_, status) | Node::Object { status, .. } | Node::List { status, .. } => {
                *status = Status::Faulty
            }
            _ => {
                let json = value.canonical();
                node = Node::Invalid(self.tree.copy(&json));
            }
        }
        self.set(slot, node);
    }

    /// Records what a `Deserialize` or a validator has against the current value.
    #[cold]
    pub(super) fn refused_by_type(&mut self, error: &BuildError) {
        self.fault(|parser| error.at(path(&parser.parents, &parser.top)));
    }
}

pub(super) fn path(parents: &[Frame], top: &Frame) -> String {
    let mut path = String::new();
    for frame in parents.iter().chain([top]) {
        match frame.kind {
            FrameKind::Object(object)
                if frame.current != NO_FIELD && object.role != Role::RootCarrier =>
            {
                push_key(&mut path, object.keys.get(frame.current as usize));
            }
            FrameKind::Probe(union) if frame.current != NO_FIELD => {
                push_key(&mut path, union.tag.as_ref().map_or("", |tag| tag.key.text))
            }
            FrameKind::List(_) => push_index(&mut path, frame.count.saturating_sub(1) as usize),
            _ => {}
        }
    }
    path
}
