//! Finds what a `$ref` points to, within the document.

use std::collections::HashMap;
use std::rc::Rc;

use super::json::{Json, child};
use super::{Draft, HOLD_NAMED_SCHEMAS, HOLD_SCHEMAS};
use crate::schema::import::with_stack;

const MOST_URI_BYTES: usize = 500;

/// A schema, and where it stands.
#[derive(Clone)]
pub struct Place<'a> {
    pub json: &'a Json,
    pub path: String,
    /// The URI against which its references are resolved.
    pub base: Rc<str>,
}

pub struct References<'a> {
    draft: Draft,
    /// The places that an `$id` or an anchor names. It is `None` where two have the same name.
    named: HashMap<String, Option<Place<'a>>>,
    /// How many dynamic anchors have each name. That of a `$recursiveAnchor` is empty.
    dynamic: HashMap<&'a str, usize>,
}

impl<'a> References<'a> {
    /// Also gives the root's place.
    pub fn new(json: &'a Json, path: String, draft: Draft) -> (Self, Place<'a>) {
        let mut references = Self {
            draft,
            named: HashMap::new(),
            dynamic: HashMap::new(),
        };
        let root = Place {
            json,
            path,
            base: references.base_of(json, &"".into()),
        };
        references.index(&root, "");
        // Some generators give every level the root's `id`, and mean the root by `#`.
        references
            .named
            .insert(root.base.to_string(), Some(root.clone()));
        (references, root)
    }

    pub fn inside(&self, place: &Place<'a>, step: &str, json: &'a Json) -> Place<'a> {
        Place {
            json,
            path: child(&place.path, step),
            base: self.base_of(json, &place.base),
        }
    }

    fn id(&self, json: &'a Json) -> Option<&'a str> {
        // Up to draft 7, an `$id` beside a `$ref` has no effect.
        let is_hidden = self.draft <= Draft::Seven && json.get("$ref").is_some();
        json.text(if self.draft == Draft::Four {
            "id"
        } else {
            "$id"
        })
        .filter(|_| !is_hidden)
    }

    fn base_of(&self, json: &'a Json, outer: &Rc<str>) -> Rc<str> {
        match self.id(json).map(|id| split_fragment(id).0) {
            None | Some("") => outer.clone(),
            // Each anchor would copy it. A pointer within this resource still resolves, but its name is lost.
            Some(uri) if outer.len() + uri.len() > MOST_URI_BYTES => {
                format!("too-long:{json:p}").into()
            }
            Some(uri) => join(outer, uri).into(),
        }
    }

    fn index(&mut self, place: &Place<'a>, outer_base: &str) {
        let json = place.json;
        let dynamic = json.text("$dynamicAnchor");
        if let Some(name) = dynamic.or(json
            .flag("$recursiveAnchor")
            .filter(|is_on| *is_on)
            .map(|_| ""))
        {
            *self.dynamic.entry(name).or_default() += 1;
        }
        let anchors = [
            json.text("$anchor"),
            dynamic,
            self.id(json).map(|id| split_fragment(id).1),
        ];
        let anchors = anchors
            .into_iter()
            .flatten()
            .filter(|name| !name.is_empty());
        // A schema whose `$id` changes the base can be referred to by that URI.
        let own = (*place.base != *outer_base).then(|| place.base.to_string());
        for name in anchors
            .map(|name| format!("{}#{name}", place.base))
            .chain(own)
        {
            let known = self
                .named
                .entry(name)
                .or_insert_with(|| Some(place.clone()));
            // A name that two schemas claim is an error only if a reference uses it.
            known.take_if(|other| !std::ptr::eq(other.json, json));
        }

        for (key, value) in json.members().unwrap_or_default() {
            let holder = || Place {
                json: value,
                path: child(&place.path, key),
                base: place.base.clone(),
            };
            let mut visit = |outer: &Place<'a>, step: &str, json: &'a Json| {
                with_stack(|| self.index(&self.inside(outer, step, json), &place.base));
            };
            match value {
                Json::Object(members, _) if HOLD_NAMED_SCHEMAS.contains(&&**key) => {
                    members
                        .iter()
                        .for_each(|(name, json)| visit(&holder(), name, json));
                }
                // An `$id` inside `const` or `examples` is data, and names nothing.
                _ if !HOLD_SCHEMAS.contains(&&**key) => {}
                Json::List(items) => {
                    items
                        .iter()
                        .enumerate()
                        .for_each(|(index, json)| visit(&holder(), &index.to_string(), json));
                }
                _ => visit(place, key, value),
            }
        }
    }

    /// Whether a dynamic reference could mean different schemas, depending on how it was reached.
    pub fn is_dynamic(&self, reference: &str) -> bool {
        self.dynamic
            .get(split_fragment(reference).1)
            .is_some_and(|count| *count > 1)
    }

    /// The error is a cause and a remedy.
    pub fn resolve(
        &self,
        from: &Place<'a>,
        reference: &str,
    ) -> Result<Place<'a>, (String, &'static str)> {
        let (uri, fragment) = split_fragment(reference);
        let uri = join(&from.base, uri);
        let fragment = percent_decode(fragment);
        let missing = || {
            (
                format!("`{reference}` points to nothing in this document"),
                "correct the reference",
            )
        };
        let named = |name: &str| {
            let ambiguous = || {
                (
                    format!("`{reference}` could mean two schemas"),
                    "give each its own `$id` or anchor",
                )
            };
            self.named
                .get(name)
                .map(|place| place.clone().ok_or_else(ambiguous))
        };
        let resource = named(&uri).unwrap_or_else(|| {
            let cause = format!("`{reference}` is in another document, and nothing is fetched");
            Err((
                cause,
                "copy that schema into `$defs`, and refer to it there",
            ))
        })?;
        // `#name` is an anchor, and `#/a/b` is a JSON pointer.
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return named(&format!("{uri}#{fragment}")).unwrap_or_else(|| Err(missing()));
        }
        fragment
            .split('/')
            .skip(1)
            .try_fold(resource, |place, step| {
                // The order matters: `~01` means `~1`, and not `/`.
                let step = step.replace("~1", "/").replace("~0", "~");
                let item = || place.json.items()?.get(step.parse::<usize>().ok()?);
                Ok(self.inside(
                    &place,
                    &step,
                    place.json.get(&step).or_else(item).ok_or_else(missing)?,
                ))
            })
    }
}

fn split_fragment(uri: &str) -> (&str, &str) {
    uri.split_once('#').unwrap_or((uri, ""))
}

/// Resolves a reference without a fragment, as RFC 3986 does.
fn join(base: &str, reference: &str) -> String {
    if reference.is_empty() {
        return base.to_owned();
    } else if reference
        .split('/')
        .next()
        .is_some_and(|first| first.contains(':'))
    {
        return reference.to_owned();
    } else if reference.starts_with("//") {
        return format!(
            "{}{reference}",
            &base[..base.find(':').map_or(0, |colon| colon + 1)]
        );
    }
    // Against `https://host/a/b.json`, both `c.json` and `/a/c.json` give `https://host/a/c.json`.
    let host_start = base.find("://").map(|at| at + 3);
    let path_start = host_start.map_or(0, |start| {
        base[start..].find('/').map_or(base.len(), |at| start + at)
    });
    let (origin, path) = base.split_at(path_start);
    let folder = if reference.starts_with('/') {
        ""
    } else {
        path.rsplit_once('/').map_or("", |(folder, _)| folder)
    };
    let mut segments = Vec::new();
    for segment in folder.split_terminator('/').chain(reference.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    format!(
        "{origin}/{}{}",
        segments.join("/"),
        if reference.ends_with('/') { "/" } else { "" }
    )
}

fn percent_decode(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece
            .get(..2)
            .and_then(|digits| u8::from_str_radix(digits, 16).ok())
        {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
