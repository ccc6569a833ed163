//! Objects and their keys.

use super::findings::path;
use super::omissions::each_suspect;
use super::plain::Progress;
use super::{FrameKind, NO_FIELD, Next, Parser, State, Stop, swallowed};
use crate::decode::plan::{Expect, Object, Plan, Role, Union};
use crate::decode::tree::{Node, Packing, Span, Status};
use crate::decode::{Cursor, RepairKind};
use crate::schema::{Class, ROOT_KEY};

impl Parser {
    /// Begins an object, and reads as much of it as is plain. `at` is just past the brace.
    #[inline(always)]
    pub(super) fn open_object(&mut self, text: &str, at: &mut usize) -> Next {
        let mut progress = Progress::start(*at);
        let mut tag_labels = None;
        let (plan, object) = match &self.plan.expects {
            Expect::Object(object) => (self.plan, object),
            // Most tags come first, and are then read only once.
            Expect::Union(Union { tag: Some(tag), .. })
                if let Some(plain) = self.plain(text)
                    && let Some((plan, object, labels)) = plain.leading_tag(tag, &mut progress) =>
            {
                tag_labels = Some(labels);
                (plan, object)
            }
            Expect::Union(union) if union.takes.meets(Class::OBJECT) => {
                match self.evident_variant(text, union, *at) {
                    Some(variant) => variant,
                    None => return self.begin_probe(union, *at),
                }
            }
            // No object belongs here. It is still read to its end, to find the faults after it.
            _ => {
                self.mismatch("an object", "");
                self.push(FrameKind::SkippedObject, self.plan, 0)?;
                return Ok(State::FirstKey);
            }
        };
        let first = self.tree.add_slots(object.fields.len());
        let finished_before = self.tree.finished.len() as u32;
        let depth = self.parents.len() + 1;
        if let Some(labels) = tag_labels {
            self.set(first, Node::Label(labels, 0));
        }
        if progress.state != State::AfterValue {
            self.plain_fields(text, object, first, depth, &mut progress);
        }
        // A row of plain values is finished at once, and never needs a frame.
        if progress.state == State::AfterValue
            && progress.count as usize == object.fields.len()
            && object.flattened_hooks.is_empty()
            && depth <= self.options.max_depth
            && let Some(plain) = self.plain(text)
            && let Some((b'}', brace)) = plain.token(progress.at)
        {
            *at = brace + 1;
            let node = Node::Object {
                object,
                first: self.tree.finish_slots(first),
                status: Status::Valid,
                packing: Packing::NONE,
            };
            self.keep(text, plan, self.slot, node);
            return Ok(State::AfterValue);
        }
        self.enter_object(plan, object, first)?;
        // The items of its plain lists were finished before it had a frame.
        self.top.finished_before = finished_before;
        Ok(self.go_on_from(&progress, object, at))
    }

    /// Opens a frame for an object whose fields have the slots from `first` on.
    #[inline(always)]
    pub(super) fn enter_object(
        &mut self,
        plan: &'static Plan,
        object: &'static Object,
        first: u32,
    ) -> Result<(), Stop> {
        self.push(FrameKind::Object(object), plan, first)?;
        let node = Node::Object {
            object,
            first,
            status: Status::Open,
            packing: Packing::NONE,
        };
        self.set(self.slot, node);
        Ok(())
    }

    /// Reads on through the plain fields of an object that is `depth` levels deep.
    #[inline(always)]
    fn plain_fields(
        &mut self,
        text: &str,
        object: &'static Object,
        first: u32,
        depth: usize,
        progress: &mut Progress,
    ) {
        // The shortcut compares 16 bytes at once. In a stream, that many have seldom arrived yet.
        let Some(text) = self.plain(text).filter(|_| progress.at + 16 < text.len()) else {
            return;
        };
        // A list in this object would be one level deeper. If that is too deep, the general states
        // must meet it and report it.
        let finished = (depth < self.options.max_depth).then_some(&mut self.tree.finished);
        text.fields(
            object,
            &mut self.tree.slots[first as usize..],
            finished,
            progress,
        );
    }

    /// Takes over where the plain fields of the innermost object have ended.
    #[inline(always)]
    fn go_on_from(&mut self, progress: &Progress, object: &Object, at: &mut usize) -> State {
        *at = progress.at;
        self.top.current = progress.current;
        self.top.count = progress.count;
        // If no key was read, `current` is `NO_FIELD` and there is no value to prepare for.
        if let Some(field) = object.fields.get(progress.current as usize) {
            self.expect_next(field.get(), self.top.first + progress.current);
        }
        progress.state
    }

    #[inline(always)]
    pub(super) fn key(&mut self, text: &str, at: &mut usize, is_first: bool) -> Next {
        match self.peek(text, at)? {
            b'"' => {}
            b'}' => return self.close_early(text, at, is_first),
            _ => return Err(Stop::Syntax),
        }
        // After a field that was not plain, the shortcut is tried again on the rest.
        if let FrameKind::Object(object) = self.top.kind {
            let mut progress = Progress {
                at: *at,
                state: State::Key,
                current: self.top.current,
                count: self.top.count,
            };
            let depth = self.parents.len();
            self.plain_fields(text, object, self.top.first, depth, &mut progress);
            if progress.count > self.top.count {
                return Ok(self.go_on_from(&progress, object, at));
            }
        }
        *at += 1;
        self.begin_string(*at);
        Ok(State::InKey)
    }

    #[inline(always)]
    pub(super) fn rest_of_key(&mut self, text: &str, at: &mut usize) -> Next {
        let key = self.string_content(text, at)?;
        match self.top.kind {
            FrameKind::Object(object) => {
                // The likeliest key is the one after the last. `NO_FIELD` wraps around to the
                // first.
                match object.keys.find(
                    self.spanned(text, key),
                    self.top.current.wrapping_add(1) as usize,
                ) {
                    Some(index) => self.enter_field(object, index),
                    None => self.other_key(text, object, key),
                }
            }
            FrameKind::Probe(union) => {
                let (next, resume_at) = self.probe_key(text, union, key, *at);
                self.forget_string();
                *at = resume_at;
                return next;
            }
            // A wrapper may have only one key, so `note` in `{"result":{..},"note":1}` is a fault.
            FrameKind::Wrapper => {
                let key = self.spanned(text, key).to_owned();
                self.unknown_key(&key);
            }
            _ => self.skip_next(),
        }
        // A key is never stored, so the copy of one that had escapes can go.
        self.forget_string();
        Ok(State::Colon)
    }

    #[inline(always)]
    pub(super) fn colon(&mut self, text: &str, at: &mut usize) -> Next {
        if self.peek(text, at)? != b':' {
            return Err(Stop::Syntax);
        }
        *at += 1;
        Ok(if self.wrapper_key.is_some() {
            State::Wrapped
        } else {
            State::Value
        })
    }

    #[inline(always)]
    fn enter_field(&mut self, object: &'static Object, index: usize) {
        let slot = self.top.first + index as u32;
        self.top.current = index as u32;
        if let Node::Missing = self.tree.slots[slot as usize] {
            self.top.count += 1;
            self.expect_next(object.fields[index].get(), slot);
        } else {
            // In `{"n":1,"n":2}`, taking either value would be a guess.
            self.violation(|| "expected each key once, found a duplicate".into());
            self.skip_next();
        }
    }

    /// Handles a key that is not exactly one of the object's: an alias, a wrapper or an unknown
    /// key.
    #[cold]
    fn other_key(&mut self, text: &str, object: &'static Object, key: Span) {
        let key = self.spanned(text, key).to_owned();
        if self.options.repairs {
            // Only a key that names a variant may come in another letter case, as a label may.
            if let Some((index, kind)) = object
                .keys
                .find_loosely(&key, object.role == Role::KeyedVariant)
            {
                self.enter_field(object, index);
                self.repair(kind);
                return;
            }
            // The value decides, and it has not arrived yet: see `wrapped`.
            if self.may_wrap(object, &key) {
                self.wrapper_key = Some(key);
                return;
            }
        }
        self.unknown_key(&key);
    }

    /// Whether `key` may only wrap the object, as in `{"result":{"n":1}}`.
    fn may_wrap(&self, object: &Object, key: &str) -> bool {
        let letters = |name| {
            str::chars(name)
                .filter(|c| c.is_alphanumeric())
                .flat_map(char::to_lowercase)
        };
        let is_wrapper_name = match object.role {
            // For a struct `LineItem`, `line_item` and `Line Item` count too.
            Role::Struct(name) if letters(name).eq(letters(key)) => true,
            Role::Struct(_) | Role::RootCarrier => [ROOT_KEY, "result", "data"].contains(&key),
            Role::KeyedVariant | Role::Cited | Role::Other => false,
        };
        // It must be the object's first key, and only one wrapper is taken off.
        is_wrapper_name
            && self.top.count == 0
            && self.faults == self.top.faults_before
            && !matches!(self.parents.last(), Some(parent) if matches!(parent.kind, FrameKind::Wrapper))
    }

    #[inline(always)]
    pub(super) fn wrapped(&mut self, text: &str, at: &mut usize) -> Next {
        let holds_object = self.peek(text, at)? == b'{';
        self.unwrap_or_skip(holds_object);
        Ok(State::Value)
    }

    #[cold]
    fn unwrap_or_skip(&mut self, holds_object: bool) {
        let key = self.wrapper_key.take().unwrap_or_default();
        if holds_object {
            self.repair_here(RepairKind::Unwrapped);
            // The inner object is read by the same plan, into the same slot, as the outer one was.
            self.top.kind = FrameKind::Wrapper;
            self.expect_next(self.top.plan, self.top.slot);
        } else {
            self.unknown_key(&key);
        }
    }

    #[cold]
    fn unknown_key(&mut self, key: &str) {
        // Only the keys of the outermost object tell whether the reply follows another schema.
        if self
            .parents
            .iter()
            .all(|parent| matches!(parent.kind, FrameKind::Outside | FrameKind::Wrapper))
        {
            self.unknown_keys.count += 1;
            self.unknown_keys.echo_schema |= ["properties", "$schema", "$defs"].contains(&key);
        }
        // A wrapper's slot holds the real object, which has already been finished as valid.
        if let Node::Object {
            status: status @ Status::Valid,
            ..
        } = &mut self.tree.slots[self.top.slot as usize]
        {
            *status = Status::Faulty;
        }
        self.top.current = NO_FIELD;
        self.violation_by_unknown(key);
        self.skip_next();
    }

    #[inline(always)]
    pub(super) fn close_object(&mut self, text: &str, object: &'static Object) {
        let (first, packing) = if (self.top.count as usize) < object.fields.len() {
            let omitted = self.absent_fields(text, object);
            self.tree
                .finish_with_omissions(self.top.first, omitted, object)
        } else {
            (self.tree.finish_slots(self.top.first), Packing::NONE)
        };
        let frame = self.pop();
        let node = |status| Node::Object {
            object,
            first,
            status,
            packing,
        };
        // A flattened struct has no braces of its own, so its hooks run when its parent closes.
        if !object.flattened_hooks.is_empty() && self.faults == frame.faults_before {
            self.run_flattened_hooks(text, object, node(Status::Valid));
        }
        self.finish(text, &frame, node);
    }

    /// Judges the fields that did not come, and counts those that are taken as `None`.
    #[cold]
    fn absent_fields(&mut self, text: &str, object: &'static Object) -> usize {
        let has_unknown_keys = self.unknown_keys.count > 0 && self.faults > self.top.faults_before;
        // A field may be absent because it ended up inside a string, as in
        // `{"note":"late, eta=3"}`. These are the object's own strings that could hold one, and
        // `suspects` has those further in.
        let mut strings = Vec::new();
        for field in &self.tree.slots[self.top.first as usize..] {
            each_suspect(&self.tree, text, field, &mut |span| strings.push(span));
        }
        self.suspects.catch_up(&self.tree, text);
        let mut omitted = 0;
        for (index, field) in object.fields.iter().enumerate() {
            let (plan, slot) = (field.get(), self.top.first + index as u32);
            if !matches!(self.tree.slots[slot as usize], Node::Missing) {
                continue;
            }
            // This puts the field's key in the path of whatever is recorded below.
            self.top.current = index as u32;
            if plan.is_optional
                && object
                    .keys
                    .spellings(index)
                    .any(|name| self.is_swallowed(text, &strings, name))
            {
                self.violation_at_key(object.keys.get(index), || {
                    format!(
                        "expected {}, found its name inside another field's text",
                        plan.expected()
                    )
                });
            // An empty object is what a broken endpoint answers, not a statement that all is absent.
            } else if !(plan.is_optional
                && self.top.count > 0
                && self.repair(RepairKind::OmittedOption))
            {
                self.violation_at_key(object.keys.get(index), || {
                    format!("expected {}, found that it is missing", plan.expected())
                });
            // Beside unknown keys, a filled-in field would look like a sign of the right schema.
            } else if !has_unknown_keys {
                self.omissions
                    .record(object, index, || path(&self.parents, &self.top));
                self.keep_null(text, plan, slot);
                // A hook that objects has put something else in the slot.
                if let Node::Null | Node::Omitted(_) = self.tree.slots[slot as usize] {
                    self.set(slot, Node::Omitted(1));
                    omitted += 1;
                }
            }
        }
        omitted
    }

    /// Whether a string seems to give `name` a value. It may be one of the object's own `strings`,
    /// or one in a value further in.
    fn is_swallowed(&mut self, text: &str, strings: &[Span], name: &'static str) -> bool {
        strings
            .iter()
            .any(|&span| swallowed::names_field(self.spanned(text, span), name))
            || self
                .suspects
                .any_names(&self.tree, text, self.top.finished_before, name)
    }

    #[inline(never)]
    fn run_flattened_hooks(&mut self, text: &str, object: &Object, node: Node) {
        let whole = Cursor::new(&self.tree, text, node);
        if let Some(error) = object
            .flattened_hooks
            .iter()
            .find_map(|&(flattened, hook)| whole.flattened(flattened).read(hook).err())
        {
            self.refused_by_type(&error);
        }
    }
}
