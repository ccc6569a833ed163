//! Finds which variant an object is.
//!
//! The parser cannot check a field until it knows the variant, and in
//! `{"radius":2,"kind":"circle"}` the tag comes last. So a probe passes over the object until its
//! tag, or its keys, leave one variant. The parser then goes back to the brace and reads the object
//! as that variant. Since a probe moves backwards, its functions return the place to go on from as
//! well as the next state.

use super::{Blanks, FrameKind, NO_FIELD, Next, Parser, SCRATCH, State, scan};
use crate::decode::plan::{Breach, Expect, Object, Plan, Role, Tag, Union, one_of};
use crate::decode::tree::{Node, Span};

impl Parser {
    /// The variant of the object whose content begins at `content_at`, if no probe is needed to tell.
    #[inline(never)]
    pub(super) fn evident_variant(
        &mut self,
        text: &str,
        union: &'static Union,
        content_at: usize,
    ) -> Option<(&'static Plan, &'static Object)> {
        if let Some(tag) = &union.tag {
            return variant_by_early_tag(text.as_bytes(), content_at, tag);
        }
        // One list of candidates is enough. A probe skips all nested values, so probes never nest.
        self.candidates.clear();
        self.candidates.extend(union.objects());
        match self.candidates[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    pub(super) fn begin_probe(&mut self, union: &'static Union, content_at: usize) -> Next {
        self.push(FrameKind::Probe(union), self.plan, content_at as u32)?;
        self.is_probing = true;
        Ok(State::FirstKey)
    }

    /// Narrows down the variants by a key that the probe has just read.
    #[inline(never)]
    pub(super) fn probe_key(
        &mut self,
        text: &str,
        union: &'static Union,
        key: Span,
        at: usize,
    ) -> (Next, usize) {
        self.skip_next();
        let key = key.of(text, &self.tree.copied);
        if let Some(tag) = &union.tag {
            // The tag's value is read as a label into the scratch slot, where `after_tag` finds it.
            if key == tag.key.text {
                self.plan = tag.labels;
                self.top.current = 0;
            }
            return (Ok(State::Colon), at);
        }

        self.top.count += 1;
        let has_key = |object: &Object| object.keys.find(key, 0).is_some();
        // Without a tag, each key rules out the variants that lack it. Aliases count only if no
        // candidate has the key itself.
        let is_exact = self.candidates.iter().any(|(_, object)| has_key(object));
        self.candidates.retain(|(_, object)| {
            if is_exact {
                has_key(object)
            } else {
                object
                    .keys
                    .find_loosely(key, object.role == Role::KeyedVariant)
                    .is_some()
            }
        });
        match self.candidates[..] {
            [variant] => self.reread_as(variant),
            [] => {
                self.no_variant(union);
                (Ok(State::Colon), at)
            }
            _ => (Ok(State::Colon), at),
        }
    }

    /// Goes back to read the object as the variant that its tag names.
    #[inline(never)]
    pub(super) fn after_tag(&mut self, union: &'static Union, at: usize) -> (Next, usize) {
        if let Node::Label(_, index) = self.tree.slots[SCRATCH as usize]
            && let Some(&variant) = union
                .tag
                .as_ref()
                .and_then(|tag| tag.variants.get(index as usize))
        {
            return self.reread_as(variant);
        }
        // Reading the tag has recorded the violation.
        self.abandon_probe();
        (Ok(State::AfterValue), at)
    }

    /// Handles an object that has closed while its variant was still not known.
    #[cold]
    pub(super) fn close_probe(&mut self, union: &'static Union, at: usize) -> (Next, usize) {
        let has_all_keys =
            |(_, object): &&(_, &Object)| object.fields.len() == self.top.count as usize;
        if let Some(tag) = &union.tag {
            self.violation_at_key(tag.key.text, || {
                format!(
                    "expected {}, found that it is missing",
                    tag.labels.expected()
                )
            });
            self.abandon_probe();
        } else if let Some(&variant) = self.candidates.iter().find(has_all_keys) {
            // With the variants `{a}` and `{a, b}`, only the closing brace shows that `{"a":1}` is
            // the first.
            return self.reread_as(variant);
        } else {
            self.no_variant(union);
        }
        self.pop();
        (Ok(State::AfterValue), at)
    }

    fn reread_as(&mut self, (plan, object): (&'static Plan, &'static Object)) -> (Next, usize) {
        let probe = self.pop();
        self.slot = probe.slot;
        self.is_probing = false;
        // The whitespace that was counted lies ahead again, and must not be counted twice.
        self.blanks = Blanks::NONE;
        let first = self.tree.add_slots(object.fields.len());
        let entered = self.enter_object(plan, object, first);
        (entered.map(|()| State::FirstKey), probe.first as usize)
    }

    #[cold]
    fn no_variant(&mut self, union: &Union) {
        let first_keys = one_of(
            union
                .objects()
                .filter_map(|(_, object)| object.keys.iter().next()),
        );
        self.abandon_probe();
        self.breach(&Breach::new(
            format!("the keys of one variant, beginning with {first_keys}"),
            "other keys",
        ));
    }

    /// Marks the object as invalid, and has the rest of it skipped.
    fn abandon_probe(&mut self) {
        self.set(self.top.slot, Node::Invalid(Span::EMPTY));
        self.top.kind = FrameKind::SkippedObject;
        self.top.current = NO_FIELD;
        self.is_probing = false;
    }
}

/// The variant, if its tag has arrived and only scalars come before it. Nothing is checked here,
/// since the parser reads it all next. `None` only means that a probe has to look.
fn variant_by_early_tag(
    bytes: &[u8],
    mut at: usize,
    tag: &Tag,
) -> Option<(&'static Plan, &'static Object)> {
    let Expect::Labels(labels) = &tag.labels.expects else {
        return None;
    };
    loop {
        at = past(bytes, at, b'"')?;
        if let Some(len) = tag.key.begins(bytes[at..].first_chunk()?, &bytes[at..]) {
            let (index, _) = labels
                .names
                .recognise(&bytes[past(bytes, past(bytes, at + len, b':')?, b'"')?..])?;
            return tag.variants.get(index).copied();
        }
        // This is another key, so it is passed over with its value. An escape or a nested value
        // ends the search.
        at = past(bytes, past(bytes, scan::plain_text(bytes, at), b'"')?, b':')?;
        at = match past(bytes, at, b'"') {
            Some(start) => past(bytes, scan::plain_text(bytes, start), b'"')?,
            None => {
                at + bytes[at..]
                    .iter()
                    .position(|byte| matches!(byte, b',' | b'{' | b'[' | b'}' | b'"'))?
            }
        };
        at = past(bytes, at, b',')?;
    }
}

/// The place after `wanted`, if that is the next byte other than whitespace.
#[inline(always)]
fn past(bytes: &[u8], at: usize, wanted: u8) -> Option<usize> {
    let at = if *bytes.get(at)? > b' ' {
        at
    } else {
        scan::whitespace(bytes, at)
    };
    (*bytes.get(at)? == wanted).then_some(at + 1)
}
