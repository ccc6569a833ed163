//! JSON that keeps the order of its keys, whichever features serde_json was built with.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Number, Value};

use crate::schema::SchemaProblem;
use crate::schema::import::with_stack;

const MOST_BYTES: usize = 2 << 20;
const MOST_DEPTH: usize = 100;

pub enum Json {
    Scalar(Value),
    List(Vec<Json>),
    /// The members as written, and their positions in the order of their keys.
    Object(Vec<(String, Json)>, Vec<usize>),
}

impl Json {
    pub fn parse(text: &str) -> Result<Self, SchemaProblem> {
        if text.len() > MOST_BYTES {
            let cause = format!("the schema is larger than {} MiB", MOST_BYTES >> 20);
            return Err(SchemaProblem::new(
                "",
                &cause,
                "remove what the model does not need",
            ));
        }
        let text = text.trim_start_matches('\u{FEFF}');
        let raw = serde_json::from_str(text).map_err(|error| syntax_problem(text, &error))?;
        Self::from_raw(raw, "#", 0)
    }

    fn from_raw(raw: &RawValue, path: &str, depth: usize) -> Result<Self, SchemaProblem> {
        if depth > MOST_DEPTH {
            let cause = format!("the JSON is nested more than {MOST_DEPTH} levels deep");
            return Err(SchemaProblem::new(path, &cause, "remove some levels"));
        }
        let text = raw.get();
        let unreadable = |error| {
            SchemaProblem::new(path, &format!("this cannot be read: {error}"), "correct it")
        };
        let inner =
            |step: &str, raw| with_stack(|| Self::from_raw(raw, &child(path, step), depth + 1));
        match text.as_bytes()[0] {
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text).map_err(unreadable)?;
                let items = items
                    .into_iter()
                    .enumerate()
                    .map(|(index, item)| inner(&index.to_string(), item));
                items.collect::<Result<_, _>>().map(Self::List)
            }
            b'{' => {
                let members = serde_json::Deserializer::from_str(text)
                    .deserialize_map(InOrder)
                    .map_err(unreadable)?;
                let members = members
                    .into_iter()
                    .map(|(key, raw)| inner(&key, raw).map(|json| (key, json)));
                Self::object(members.collect::<Result<_, _>>()?, path)
            }
            // serde_json may round a fraction to the wrong neighbour, which would move a bound.
            b'-' | b'0'..=b'9' if text.contains(['.', 'e', 'E']) => {
                let number = text.parse().ok().and_then(Number::from_f64);
                let too_large =
                    || SchemaProblem::new(path, "this number is too large", "keep it below 1e308");
                Ok(Self::Scalar(number.ok_or_else(too_large)?.into()))
            }
            _ => serde_json::from_str(text)
                .map(Self::Scalar)
                .map_err(unreadable),
        }
    }

    fn object(members: Vec<(String, Json)>, path: &str) -> Result<Self, SchemaProblem> {
        let mut sorted: Vec<usize> = (0..members.len()).collect();
        sorted.sort_by_key(|position| &members[*position].0);
        for pair in sorted.windows(2) {
            let [(key, first), (next_key, second)] = [&members[pair[0]], &members[pair[1]]];
            if key == next_key && first.to_value() != second.to_value() {
                let cause = format!("the key `{key}` is here twice, with different values");
                return Err(SchemaProblem::new(path, &cause, "keep one of them"));
            }
        }
        Ok(Self::Object(members, sorted))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Object(members, sorted) = self else {
            return None;
        };
        let found = sorted
            .binary_search_by_key(&key, |position| &members[*position].0)
            .ok()?;
        Some(&members[sorted[found]].1)
    }

    pub fn members(&self) -> Option<&[(String, Self)]> {
        if let Self::Object(members, _) = self {
            Some(members)
        } else {
            None
        }
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Self::List(items) = self {
            Some(items)
        } else {
            None
        }
    }

    pub fn scalar(&self) -> Option<&Value> {
        if let Self::Scalar(value) = self {
            Some(value)
        } else {
            None
        }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.scalar()?.as_str()
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key)?.scalar()?.as_bool()
    }

    pub fn to_value(&self) -> Value {
        match self {
            Self::Scalar(value) => value.clone(),
            Self::List(items) => items.iter().map(Self::to_value).collect(),
            Self::Object(members, _) => members
                .iter()
                .map(|(key, json)| (key.clone(), json.to_value()))
                .collect(),
        }
    }
}

/// The JSON pointer of a member or an item. It is only for messages, so a very long one stops growing.
pub fn child(path: &str, step: &str) -> String {
    if path.len() + step.len() > 500 {
        return format!("{}/…", path.trim_end_matches("/…"));
    }
    format!("{path}/{}", step.replace('~', "~0").replace('/', "~1"))
}

struct InOrder;

impl<'de> Visitor<'de> for InOrder {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn syntax_problem(text: &str, error: &serde_json::Error) -> SchemaProblem {
    let line_start: usize = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let (before, rest) =
        text.split_at(text.floor_char_boundary(line_start + error.column().saturating_sub(1)));
    let remedy = match rest.chars().next() {
        _ if text.trim().is_empty() => {
            return SchemaProblem::new("", "the text is empty", "give a JSON Schema");
        }
        _ if text.contains('\0') => "it seems to be UTF-16; save it as UTF-8",
        _ if error.is_eof() => "it ends too soon; look for a bracket or a quote that is not closed",
        Some('/' | '#') => "JSON has no comments; remove this one, or move it to a `description`",
        Some('}' | ']') if before.trim_end().ends_with(',') => {
            "remove the trailing comma before this bracket"
        }
        Some('\'' | '“' | '”' | '‘' | '’') => "JSON takes only straight double quotes",
        Some('`') => "remove the Markdown fence around the schema",
        Some('T' | 'F' | 'N') if !before.is_empty() => {
            "JSON spells its constants `true`, `false` and `null`"
        }
        Some(space) if space.is_whitespace() && !space.is_ascii() => {
            "replace the non-breaking space with a plain one"
        }
        _ if !text.trim_start().starts_with(['{', '[']) => {
            "a schema begins with `{`; if this is YAML, convert it"
        }
        _ => "correct the JSON at that place",
    };
    SchemaProblem::new("", &format!("the text is not JSON: {error}"), remedy)
}
