//! Checks, before anything is paid for, that the labels can be scored as the user has asked.

use std::collections::{BTreeMap, BTreeSet};

use super::comparison::{FieldOptions, Test};
use super::layout::{Layout, at_path};
use super::leaves::{Node, Reader, UNWRITTEN};
use crate::schema::{OutputSchema, printable};

/// What the labels hold in some field.
#[derive(Default)]
struct Seen {
    text: bool,
    number: bool,
    written: bool,
}

pub(super) fn check<'l>(
    schema: &OutputSchema,
    field_options: &FieldOptions,
    labels: impl Iterator<Item = &'l str>,
) -> Result<(), String> {
    let mut by_field = BTreeMap::new();
    let mut by_test = BTreeMap::new();
    let mut paths = BTreeSet::new();
    for label in labels {
        let mut reader = Reader::new(field_options);
        let root = reader.read(schema.handle.shape(), label);
        let mut pending: Vec<&Node> = vec![&root];
        while let Some(node) = pending.pop() {
            pending.extend(node.members.iter().chain(&node.items));
            let (Some(leaf), field) = (&node.leaf, &reader.fields[node.field]) else {
                continue;
            };
            let of_test = field
                .test
                .map(|(path, _)| by_test.entry(path).or_insert_with(Seen::default));
            for seen in [by_field
                .entry(field.path.clone())
                .or_insert_with(Seen::default)]
            .into_iter()
            .chain(of_test)
            {
                seen.text |= leaf.json.starts_with('"');
                seen.number |= leaf.number.is_some();
                seen.written |= leaf.json != UNWRITTEN;
            }
        }
        paths.extend(reader.fields.into_iter().map(|field| field.path));
    }

    let layouts = |path: &str| {
        let dot = if path.is_empty() || path.starts_with("[]") {
            ""
        } else {
            "."
        };
        at_path(schema.handle.shape(), &format!("{dot}{path}"))
    };
    // A type may write keys that its schema lacks, so the labels' own paths count too.
    let mut named = field_options
        .ignored
        .iter()
        .chain(&field_options.ordered)
        .chain(field_options.comparisons.keys());
    if let Some(path) = named.find(|path| layouts(path).is_empty() && !paths.contains(*path)) {
        let known = paths
            .iter()
            .filter(|path| !path.is_empty())
            .map(|path| format!("`{path}`"));
        return Err(format!(
            "the path `{}` matches no field. Write `[]` for the items of a list or a map, as in `lines[].price`. \
             The labels have: {}",
            printable(path, 200),
            printable(&known.collect::<Vec<_>>().join(", "), 600)
        ));
    }
    let is_list = |path: &str| {
        layouts(path)
            .iter()
            .any(|layout| matches!(layout, Layout::List(_) | Layout::Free))
    };
    if let Some(path) = field_options.ordered.iter().find(|path| !is_list(path)) {
        return Err(format!(
            "`keep_order` needs a list, and `{path}` is not one"
        ));
    }
    // `lines` covers `lines[].price`, but not `lines_total`.
    let is_ignored = |path: &str| {
        let mut rests = field_options
            .ignored
            .iter()
            .filter_map(|outer| path.strip_prefix(outer));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    if let Some(path) = field_options.ordered.iter().find(|path| is_ignored(path)) {
        return Err(format!(
            "`keep_order` for `{path}` is never used, since the field is ignored"
        ));
    }
    for (path, test) in &field_options.comparisons {
        let problem = match (test, by_test.get(path)) {
            _ if is_ignored(path) => "is never used, since the field is ignored",
            (Test::Within(None), _) => "needs a tolerance that is finite and at least 0",
            (Test::Within(_), Some(Seen { number: false, .. })) => {
                "is for numbers, and the labels have none there"
            }
            (Test::AnyCase, Some(Seen { text: false, .. })) => {
                "is for strings, and the labels have none there"
            }
            _ => continue,
        };
        return Err(format!("the comparison for `{path}` {problem}"));
    }
    match by_field.iter().find(|(_, seen)| !seen.written) {
        Some((path, _)) => Err(format!(
            "`{path}` cannot be scored, because the type's `Serialize` writes it for no label. \
             Have it written, or add `.ignore({path:?})`."
        )),
        None => Ok(()),
    }
}
