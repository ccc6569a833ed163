//! Shortcuts for plain values: those that have arrived whole, are surely valid, and need no repair.
//!
//! Nearly all of a good reply is plain. These functions read it in tight loops, and record no
//! findings. At anything else they stop, and the parser's general states go on from that place. So
//! `None` never means that a value is wrong, and a shortcut must accept nothing that the general
//! states would refuse.

use super::{NO_FIELD, State, scan};
use crate::decode::plan::{Expect, Labels, Name, NumberChecks, Object, Plan, Tag};
use crate::decode::tree::{MANY_NODES, Node, Span, Status, make_room};

/// The reply so far.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub text: &'a str,
    pub max_whitespace: usize,
}

/// How far an object has been read.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub at: usize,
    /// What comes at `at`.
    pub state: State,
    /// The last field whose key was read, or `NO_FIELD`.
    pub current: u32,
    /// How many keys were read.
    pub count: u32,
}

impl Progress {
    /// `at` is just past an object's opening brace.
    pub fn start(at: usize) -> Self {
        Self {
            at,
            state: State::FirstKey,
            current: NO_FIELD,
            count: 0,
        }
    }
}

impl Text<'_> {
    /// The next byte other than whitespace, with its place.
    #[inline(always)]
    pub fn token(self, at: usize) -> Option<(u8, usize)> {
        let bytes = self.text.as_bytes();
        let byte = *bytes.get(at)?;
        if byte > b' ' {
            return Some((byte, at));
        }
        // One space, as after a colon, is too short to be worth a scan.
        let end = match bytes.get(at + 1) {
            Some(&next) if byte == b' ' && next > b' ' => at + 1,
            _ => scan::whitespace(bytes, at),
        };
        (end - at <= self.max_whitespace).then_some((*bytes.get(end)?, end))
    }

    /// Fills `slots`, which has one for each field, for as long as the keys are known and the values plain.
    ///
    /// The items of lists go to `finished`. It is `None` if a list would be nested too deeply.
    #[inline(never)]
    pub fn fields(
        self,
        object: &'static Object,
        slots: &mut [Node],
        mut finished: Option<&mut Vec<Node>>,
        progress: &mut Progress,
    ) {
        // With one length for all three, an index is tested only once.
        let fields = &object.fields[..];
        let (keys_with_colons, slots) = (
            &object.keys_with_colons[..fields.len()],
            &mut slots[..fields.len()],
        );
        // Models mostly keep the schema's order. `NO_FIELD` wraps around to the first field.
        let mut next = progress.current.wrapping_add(1) as usize;
        let (mut at, mut count) = (progress.at, progress.count);
        // Each `break` names the state in which the general loop takes over at `at`.
        let state = loop {
            let Some((_, key_at)) = self.token(at) else {
                break State::Key;
            };
            let key = match keys_with_colons
                .get(next)
                .and_then(|key| self.past(key, key_at))
            {
                Some(value_at) => Some((next, value_at)),
                None => self.unexpected_key(object, key_at),
            };
            let Some((index, value_at)) = key else {
                break State::Key;
            };
            // A slot that is taken means that the key has come twice.
            let Some(slot @ Node::Missing) = slots.get_mut(index) else {
                break State::Key;
            };
            next = index + 1;
            count += 1;
            at = value_at;
            let plan = fields[index].get();
            let end = match self.token(at) {
                // Hooks and ties need the whole parser, to record what they find.
                Some(_) if plan.has_checks => None,
                Some((b'[', start)) => self.list(plan, start + 1, &mut finished, slot),
                Some((first, start)) => self.scalar(plan, first, start, slot),
                None => None,
            };
            let Some(end) = end else {
                break State::Value;
            };
            at = end;
            if self.text.as_bytes().get(at) != Some(&b',') {
                break State::AfterValue;
            }
            at += 1;
        };
        // If no key was read, the state must stay as it was, because `FirstKey` differs from `Key`.
        if count > progress.count {
            *progress = Progress {
                at,
                state,
                current: next as u32 - 1,
                count,
            };
        }
    }

    /// Reads the `tag` of an object that begins with it. It returns the variant, and the labels of its tag.
    #[inline(always)]
    pub fn leading_tag(
        self,
        tag: &Tag,
        progress: &mut Progress,
    ) -> Option<(&'static Plan, &'static Object, &'static Labels)> {
        let bytes = self.text.as_bytes();
        let value_at = self.past(&tag.key_with_colon, self.token(progress.at)?.1)?;
        let ((b'"', quote), Expect::Labels(all)) = (self.token(value_at)?, &tag.labels.expects)
        else {
            return None;
        };
        let (index, len) = all.names.recognise(bytes.get(quote + 1..)?)?;
        let &(plan, object) = tag.variants.get(index)?;
        // A variant's first field is the tag, with the variant's own label as its only one.
        let Expect::Labels(own) = &object.fields.first()?.get().expects else {
            return None;
        };
        let end = quote + 1 + len;
        let has_more = bytes.get(end) == Some(&b',');
        *progress = Progress {
            at: end + usize::from(has_more),
            state: if has_more {
                State::Key
            } else {
                State::AfterValue
            },
            current: 0,
            count: 1,
        };
        Some((plan, object, own))
    }

    /// The place after `key` and its colon, if those come at `at`.
    #[inline(always)]
    fn past(self, key: &Name, at: usize) -> Option<usize> {
        let rest = self.text.as_bytes().get(at..)?;
        Some(at + key.begins(rest.first_chunk()?, rest)?)
    }

    /// Looks up a key that is out of the schema's order. It returns the field's index and the place
    /// after the colon.
    #[inline(never)]
    fn unexpected_key(self, object: &Object, at: usize) -> Option<(usize, usize)> {
        let rest = self.text.as_bytes().get(at..)?.strip_prefix(b"\"")?;
        let (index, len) = object.keys.recognise(rest)?;
        (*rest.get(len)? == b':').then_some((index, at + len + 2))
    }

    /// Puts a list of scalars in `slot`, and gives its end. `at` is just past its opening bracket.
    #[inline(never)]
    fn list(
        self,
        plan: &Plan,
        at: usize,
        finished: &mut Option<&mut Vec<Node>>,
        slot: &mut Node,
    ) -> Option<usize> {
        let (Expect::List(list), Some(finished)) = (&plan.expects, finished) else {
            return None;
        };
        let first = finished.len();
        let end = self.items(list.item.get(), at, finished);
        let len = finished.len() - first;
        if end.is_none() || !list.checks.is_sure(len) {
            // The general states read the list again from its bracket.
            finished.truncate(first);
            return None;
        }
        *slot = Node::List {
            first: first as u32,
            len: len as u32,
            status: Status::Valid,
            traits: list.traits,
            long_list: 0,
        };
        end
    }

    /// Adds the items to `finished`, and gives the place after the closing bracket.
    #[inline(always)]
    fn items(self, plan: &'static Plan, at: usize, finished: &mut Vec<Node>) -> Option<usize> {
        let (mut first, mut start) = self.token(at)?;
        if first == b']' {
            return Some(start + 1);
        }
        if plan.has_checks {
            return None;
        }
        // A longer list is kept apart from the other nodes, to save memory.
        for _ in 1..MANY_NODES {
            make_room(finished, 1);
            let end = self.scalar(plan, first, start, finished.push_mut(Node::Missing))?;
            match self.token(end)? {
                (b',', comma) => {
                    let (byte, place) = self.token(comma + 1)?;
                    first = byte;
                    start = place;
                }
                (b']', bracket) => return Some(bracket + 1),
                _ => return None,
            }
        }
        None
    }

    /// Puts the scalar that begins with the byte `first` at `start` in `slot`, and gives its end.
    ///
    /// Each node is written straight to its slot. One that was returned would be put together on the stack
    /// and then copied, which stalls the processor.
    #[inline(always)]
    pub fn scalar(
        self,
        plan: &'static Plan,
        first: u8,
        start: usize,
        slot: &mut Node,
    ) -> Option<usize> {
        let bytes = self.text.as_bytes();
        if first == b'"' {
            return self.string(plan, start + 1, slot);
        }
        match (first, &plan.expects) {
            // One comparison covers `-` and the digits. `number` refuses the other bytes that it
            // lets in.
            (..=b'9', Expect::Number(checks)) => number(bytes, start, checks, slot),
            // A null has hooks of its own, and no tie or test applies to it.
            (b'n', _) if plan.takes_null && !plan.has_checks && plan.null_hooks.is_empty() => {
                past_word(bytes, start, b"null").inspect(|_| *slot = plan.null())
            }
            (b't', Expect::Boolean) => {
                past_word(bytes, start, b"true").inspect(|_| *slot = Node::Boolean(true))
            }
            (b'f', Expect::Boolean) => {
                past_word(bytes, start, b"false").inspect(|_| *slot = Node::Boolean(false))
            }
            _ => None,
        }
    }

    /// `start` is just past the opening quote.
    #[inline(always)]
    fn string(self, plan: &'static Plan, start: usize, slot: &mut Node) -> Option<usize> {
        let bytes = self.text.as_bytes();
        match &plan.expects {
            Expect::Text(checks) => {
                let end = scan::plain_text(bytes, start);
                // The scan also stops at an escape.
                if *bytes.get(end)? != b'"' || !checks.is_sure(self.text, start..end) {
                    return None;
                }
                *slot = Node::Text(Span::in_reply(start, end), Status::Valid);
                Some(end + 1)
            }
            Expect::Labels(labels) => {
                let (index, len) = labels.names.recognise(bytes.get(start..)?)?;
                *slot = Node::Label(labels, index as u32);
                Some(start + len)
            }
            _ => None,
        }
    }
}

#[inline(always)]
pub(super) fn past_word<const N: usize>(bytes: &[u8], at: usize, word: &[u8; N]) -> Option<usize> {
    (bytes.get(at..)?.first_chunk()? == word).then_some(at + N)
}

#[inline(always)]
pub(super) fn continues_number(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-')
}

/// Puts the number at `start` in `slot` and gives its end, if it is complete, plainly valid, and short
/// enough for a float to hold its digits exactly. One division then rounds correctly.
#[inline(always)]
pub(super) fn number(
    bytes: &[u8],
    start: usize,
    checks: &NumberChecks,
    slot: &mut Node,
) -> Option<usize> {
    const POWERS: [f64; 15] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14,
    ];

    let is_negative = *bytes.get(start)? == b'-';
    let first = start + usize::from(is_negative);
    let (mut at, mut digits) = (first, 0i64);
    let mut read_digits = |at: &mut usize| loop {
        match *bytes.get(*at)? {
            byte @ b'0'..=b'9' => {
                // A number that wraps has more than 15 digits, and is refused below.
                digits = digits.wrapping_mul(10).wrapping_add(i64::from(byte - b'0'))
            }
            other => return Some(other),
        }
        *at += 1;
    };

    let mut next = read_digits(&mut at)?;
    // JSON allows neither `-` alone nor `01`.
    if at == first || (at > first + 1 && bytes[first] == b'0') {
        return None;
    }
    let mut decimals = 0;
    if next == b'.' && checks.is_float {
        let point = at;
        at += 1;
        next = read_digits(&mut at)?;
        // Nor does it allow `1.` with no digit after the point.
        decimals = (at - point - 1 > 0).then_some(at - point - 1)?;
    }
    // An exponent, or a fraction where an integer is expected, is left to the exact reader.
    if at - first > 15 || continues_number(next) {
        return None;
    }

    if checks.is_float && (decimals > 0 || !checks.keeps_integers) {
        let magnitude = digits as f64 / POWERS.get(decimals)?;
        let value = if is_negative { -magnitude } else { magnitude };
        if !checks.is_sure_float(value) {
            return None;
        }
        *slot = Node::F64(value);
    } else {
        let value = if is_negative { -digits } else { digits };
        if !checks.is_sure_integer(value) {
            return None;
        }
        *slot = u64::try_from(value).map_or(Node::I64(value), Node::U64);
    }
    Some(at)
}
