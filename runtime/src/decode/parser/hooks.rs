//! Runs the checks that need a whole value: its tie to the source, an imported schema's tests, and the user's code.

use super::Parser;
use super::findings::path;
use crate::decode::plan::Plan;
use crate::decode::tree::{Node, Status};
use crate::decode::{BuildError, Cursor, Violation};
use crate::schema::Hook;

/// How many values serde may copy or read again for the recursive untagged enums of one reply.
const FREE_REPEATS: usize = 1 << 21;

/// How many more it may for each value in the reply.
const REPEATS_FOR_A_VALUE: usize = 8;

/// How many values serde may hold at once besides its first copy. Each takes 32 bytes, so this is 4 MiB.
const MOST_NESTED_COPIES: usize = 1 << 17;

impl Parser {
    /// Checks the finished value in `slot`. The user's code only sees one that has passed the rest.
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

    /// Builds the value in `slot` for each hook, and records the first objection.
    #[inline(never)]
    pub(super) fn run_hooks(&mut self, text: &str, hooks: &[Hook], slot: u32) {
        let value = Cursor::new(&self.tree, text, self.tree.slots[slot as usize]);
        let effort = value.effort();
        self.repeats = self.repeats.saturating_add(effort.repeats);
        // The allowance goes by what has been read, which is the same however the reply was split.
        let is_slow = effort.repeats > 0
            && self.repeats > FREE_REPEATS + REPEATS_FOR_A_VALUE * self.tree.finished.len();
        // The cost is known before serde runs, so a short but deeply nested reply cannot stall it.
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
        // Text, objects and lists keep their content, because a partial value may have shown it.
        match &mut node {
            Node::Text(_, status) | Node::Object { status, .. } | Node::List { status, .. } => {
                *status = Status::Faulty
            }
            // Other nodes have no status. Their JSON is kept, to compare with a later reply.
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
