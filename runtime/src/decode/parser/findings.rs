//! Records violations and repairs, each with its path.

use super::{Frame, FrameKind, NO_FIELD, Parser};
use crate::decode::error::{push_index, push_key};
use crate::decode::plan::{Breach, Expect, Role};
use crate::decode::tree::Node;
use crate::decode::{RepairKind, Violation};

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
            // `OUTSIDE` adds nothing to a path, so this is the path of the object itself.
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

    /// Counts a fault, and describes it unless `max_violations` have been described already.
    pub(super) fn fault(&mut self, describe: impl FnOnce(&Self) -> Violation) {
        self.faults += 1;
        if !self.has_max_violations() {
            self.violations.push(describe(self));
        }
    }

    /// Whether no more violations will be described. There is then no use in keeping more values.
    #[inline(always)]
    pub(super) fn has_max_violations(&self) -> bool {
        self.violations.len() >= self.options.max_violations
    }

    #[cold]
    pub(super) fn breach(&mut self, breach: &Breach) {
        self.violation(|| format!("expected {}, found {}", breach.expected, breach.found));
    }

    /// Records that the current value is of a JSON type that the plan does not take. `found` names
    /// that type, and `json` is the value if it is a scalar.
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
}

/// The path of the value that is being read, such as `lines[2].price`.
pub(super) fn path(parents: &[Frame], top: &Frame) -> String {
    let mut path = String::new();
    for frame in parents.iter().chain([top]) {
        match frame.kind {
            // The key of `{"value": ..}` is no part of the user's type, so paths leave it out.
            FrameKind::Object(object)
                if frame.current != NO_FIELD && object.role != Role::RootCarrier =>
            {
                push_key(&mut path, object.keys.get(frame.current as usize));
            }
            FrameKind::Probe(union) if frame.current != NO_FIELD => {
                push_key(&mut path, union.tag.as_ref().map_or("", |tag| tag.key.text))
            }
            // `count` includes the item that is being read.
            FrameKind::List(_) => push_index(&mut path, frame.count.saturating_sub(1) as usize),
            _ => {}
        }
    }
    path
}
