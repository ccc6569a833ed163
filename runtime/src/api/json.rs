//! Reads the parts of a server's JSON that matter, in memory that does not grow with the rest.
//!
//! A `serde_json::Value` can take ninety times the size of its text, so none is made of a whole body.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// A [`Lazy::abridged`] keeps this many values, and this many levels of them.
const MOST_VALUES: usize = 512;
const MOST_LEVELS: usize = 8;
/// A long list must not use up the values that later fields need.
const MOST_ITEMS: usize = 16;

/// A value that is read only when needed, and counts as absent if it has an unforeseen type.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub(crate) struct Lazy<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Lazy<'a> {
    /// It is absent if `json` is not JSON.
    pub fn of(json: &'a str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }

    /// The value with which `text` begins, whatever follows it.
    pub fn at_start_of(text: &'a str) -> Self {
        Self::deserialize(&mut serde_json::Deserializer::from_str(text)).unwrap_or_default()
    }

    /// Its JSON, unless it is absent or null.
    pub fn json(self) -> Option<&'a str> {
        self.0.map(RawValue::get)
    }

    /// Whether it is absent, or an empty string, list or object.
    pub fn is_blank(self) -> bool {
        self.json()
            .is_none_or(|json| matches!(json, "\"\"" | "[]" | "{}" | "false"))
    }

    /// Whether it is blank or 0, or an object of only such values. Some servers send such an `error` with every reply.
    pub fn is_empty_or_zero(self) -> bool {
        let is_nothing = |value: Self| value.is_blank() || value.json() == Some("0");
        let mut are_all_nothing = true;
        is_nothing(self)
            || (self.each_child(&mut |_, child| are_all_nothing &= is_nothing(child))
                && are_all_nothing)
    }

    /// The string, if it is one and not empty.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let json = self.json()?;
        let plain = json.strip_prefix('"')?.strip_suffix('"')?;
        // A string without escapes is borrowed as it stands.
        let text = if plain.contains('\\') {
            Cow::Owned(serde_json::from_str(json).ok()?)
        } else {
            Cow::Borrowed(plain)
        };
        (!text.is_empty()).then_some(text)
    }

    pub fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.json()?).ok()
    }

    /// The value of `key`, which is absent unless this is an object that has it.
    pub fn field(self, key: &str) -> Self {
        let mut found = Self::default();
        self.each_child(&mut |name, value| {
            if name.text().as_deref() == Some(key) {
                found = value;
            }
        });
        found
    }

    /// Whether this is an object that has `key`, if only with null.
    pub fn has(self, key: &str) -> bool {
        let mut is_found = false;
        self.each_child(&mut |name, _| is_found |= name.text().as_deref() == Some(key));
        is_found
    }

    /// Itself, or `other` if it is absent.
    pub fn or(self, other: impl FnOnce() -> Self) -> Self {
        if self.0.is_some() { self } else { other() }
    }

    /// Calls `visit` with each item, and says whether this is a list.
    pub fn each_item(self, mut visit: impl FnMut(Self)) -> bool {
        self.json().is_some_and(|json| json.starts_with('['))
            && self.each_child(&mut |_, item| visit(item))
    }

    /// Calls `visit` with each item of a list, or with each key and value of an object.
    fn each_child(self, visit: &mut dyn FnMut(Self, Self)) -> bool {
        self.0
            .is_some_and(|json| json.deserialize_any(Children(visit)).is_ok())
    }

    /// The value, with only the start of whatever is long or deep. Strings are kept whole.
    pub fn abridged(self) -> Value {
        self.abridged_within(MOST_LEVELS, &mut { MOST_VALUES })
    }

    fn abridged_within(self, levels: usize, values_left: &mut usize) -> Value {
        let mut abridged = match self.json().and_then(|json| json.bytes().next()) {
            Some(b'[' | b'{') if levels == 0 => return Value::Null,
            Some(b'[') => Value::Array(Vec::new()),
            Some(b'{') => Value::Object(serde_json::Map::new()),
            _ => return self.parse().unwrap_or_default(),
        };
        self.each_child(&mut |key, child| {
            if *values_left == 0
                || abridged
                    .as_array()
                    .is_some_and(|items| items.len() == MOST_ITEMS)
            {
                return;
            }
            *values_left -= 1;
            match (
                &mut abridged,
                child.abridged_within(levels - 1, values_left),
            ) {
                (Value::Array(items), child) => items.push(child),
                (object, child) => object[&*key.text().unwrap_or_default()] = child,
            }
        });
        abridged
    }
}

struct Children<'a, 'v>(&'v mut dyn FnMut(Lazy<'a>, Lazy<'a>));

impl<'a> Visitor<'a> for Children<'a, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            (self.0)(Lazy::default(), item);
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some((key, value)) = entries.next_entry()? {
            (self.0)(Lazy(Some(key)), value);
        }
        Ok(())
    }
}

/// Reads `json` into a struct, if it is an object. serde alone would also read a struct from a list.
pub(crate) fn read_object<'a, T: Deserialize<'a>>(json: &'a str) -> Option<T> {
    json.starts_with('{')
        .then(|| serde_json::from_str(json).ok())?
}
