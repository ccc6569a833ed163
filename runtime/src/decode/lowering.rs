//! Turns a value's own JSON into the form that a model writes for it.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::decoder::UntypedDecoder;
use super::plan::{Expect, List, Object, Plan, Root, Union};
use super::{DecodeError, DecodeOptions};
use crate::schema::{Class, Handle, ROOT_KEY};

type Members<'a> = BTreeMap<String, &'a RawValue>;

/// The valid reply that stands for `json`, which is a value as its type serialises it, or as a run-time schema
/// gives it back. For a type, it may also be in the form that the model writes already.
pub(crate) fn as_reply(
    handle: &Handle,
    json: &str,
    options: &DecodeOptions,
) -> Result<String, DecodeError> {
    let root = Root::of(handle);
    let carried = |json: &str| {
        if root.is_carried {
            format!(r#"{{"{ROOT_KEY}":{json}}}"#)
        } else {
            json.to_owned()
        }
    };
    // For an `Option<Vec<_>>` that travels as a list, `[]` fits both forms. The model's form comes first.
    let exact = DecodeOptions {
        repairs: false,
        trusts_ties: true,
        source: None,
        ..options.clone()
    };
    let reply = if handle.is_of_type()
        && UntypedDecoder::of_whole(handle, &carried(json), &exact)
            .1
            .is_ok()
    {
        carried(json)
    } else {
        carried(&lower(
            root.value_plan(),
            json,
            Walk {
                levels: options.max_depth,
                is_of_type: handle.is_of_type(),
            },
        ))
    };
    // A repair would make the reply say something else than the value does, such as 1 for "1".
    let options = DecodeOptions {
        repairs: options.repairs && handle.is_of_type(),
        ..options.clone()
    };
    UntypedDecoder::of_whole(handle, &reply, &options)
        .1
        .map(|()| reply)
}

#[derive(Clone, Copy)]
struct Walk {
    /// How much deeper it may go.
    levels: usize,
    /// The value may have keys that serde writes and the model is not shown.
    is_of_type: bool,
}

/// Rewrites `json` in the model's form. What does not fit the plan is left as it is, so that
/// decoding the reply reports it.
fn lower(plan: &'static Plan, json: &str, walk: Walk) -> String {
    let Some(levels) = walk.levels.checked_sub(1) else {
        return json.to_owned();
    };
    let deeper = Walk { levels, ..walk };
    let lowered = match &plan.expects {
        // `None` becomes `[]`, and `Some(5)` becomes `[5]`.
        Expect::OptionalAsList(_) if json == "null" && !plan.is_left_out => Some("[]".to_owned()),
        // The item cannot be a list, so these brackets are the `Option`'s own already.
        Expect::OptionalAsList(item)
            if walk.is_of_type && json.starts_with('[') && !item.takes().meets(Class::LIST) =>
        {
            None
        }
        Expect::OptionalAsList(item) => Some(format!("[{}]", lower(item, json, walk))),
        // A list must not pass for the entries of a map, so it becomes a value that no map takes.
        Expect::List(list) if list.traits.is_json_object() && json.starts_with('[') => {
            Some("false".to_owned())
        }
        Expect::List(list) => lower_list(list, json, deeper),
        Expect::Object(object) => serde_json::from_str(json)
            .ok()
            .map(|members| lower_object(object, members, deeper)),
        Expect::Union(union) => branch(union, json).map(|branch| lower(branch, json, walk)),
        Expect::Text(checks) if checks.parsed.is_some_and(|parsed| parsed.is_json) => {
            Some(quoted(json))
        }
        _ => None,
    };
    lowered.unwrap_or_else(|| json.to_owned())
}

fn lower_list(list: &List, json: &str, walk: Walk) -> Option<String> {
    let item = list.item.get();
    let items: Vec<String> = match (&item.expects, serde_json::from_str::<Members<'_>>(json)) {
        // The map `{"a":1}` becomes `[{"key":"a","value":1}]`.
        (Expect::Object(entry), Ok(map)) if list.traits.is_map() => {
            let [key_plan, value_plan] = [0, 1].map(|index| entry.fields[index].get());
            let entries = map.into_iter().map(|(key, value)| {
                // JSON has only strings for keys, so a number or a boolean was put in quotes.
                let key = if key_plan.takes().meets(Class::STRING) {
                    quoted(&key)
                } else {
                    key
                };
                format!(
                    r#"{{"key":{key},"value":{}}}"#,
                    lower(value_plan, value.get(), walk)
                )
            });
            entries.collect()
        }
        _ => {
            let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
            items
                .into_iter()
                .map(|each| lower(item, each.get(), walk))
                .collect()
        }
    };
    Some(format!("[{}]", items.join(",")))
}

fn lower_object(object: &Object, mut members: Members<'_>, walk: Walk) -> String {
    let (mut written, mut is_whole) = (Vec::new(), true);
    for (index, field) in object.fields.iter().enumerate() {
        let given = object
            .keys
            .spellings(index)
            .find_map(|key| members.remove(key))
            .map(RawValue::get);
        is_whole &= given.is_some();
        let plan = field.get();
        // A model has to write every key, where the value may leave one out.
        let absent = if let Expect::OptionalAsList(_) = plan.expects {
            "[]"
        } else {
            "null"
        };
        if let Some(json) = given
            .map(|json| lower(plan, json, walk))
            .or_else(|| plan.is_optional.then(|| absent.into()))
        {
            written.push(format!("{}:{json}", quoted(object.keys.get(index))));
        }
    }
    // Keys that the model is not shown, such as a span, are dropped. But if a field is missing, an
    // unknown key may be its name misspelt, so it is kept to be reported.
    let is_hidden = |key: &str| {
        (is_whole && walk.is_of_type)
            || object.built_keys.contains(&key)
            || object.hidden.contains(&key)
    };
    let unknown = members.iter().filter(|(key, _)| !is_hidden(key));
    written.extend(unknown.map(|(key, value)| format!("{}:{value}", quoted(key))));
    format!("{{{}}}", written.join(","))
}

/// The branch of `union` that `json` is a value of.
fn branch(union: &Union, json: &str) -> Option<&'static Plan> {
    let Ok(members) = serde_json::from_str::<Members<'_>>(json) else {
        return union.branch_for(match json.as_bytes().first()? {
            b'[' => Class::LIST,
            b'"' => Class::STRING,
            _ => return None,
        });
    };
    let has_its_tag = |object: &Object| match (
        &union.tag,
        object.fields.first().map(|tag| &tag.get().expects),
    ) {
        (Some(tag), Some(Expect::Labels(labels))) => {
            let given = members
                .get(tag.key.text)
                .and_then(|json| serde_json::from_str::<String>(json.get()).ok());
            labels
                .names
                .spellings(0)
                .any(|label| Some(label) == given.as_deref())
        }
        _ => true,
    };
    // The best fit has most of the value's keys, and fewest that the value lacks.
    let misfit = |object: &Object| {
        let shared = object
            .keys
            .iter()
            .filter(|key| members.contains_key(*key))
            .count();
        (members.len() - shared, object.fields.len() - shared)
    };
    let best = union
        .objects()
        .filter(|(_, object)| has_its_tag(object))
        .min_by_key(|(_, object)| misfit(object));
    // If no struct fits, the object may be a map, which travels as a list.
    best.map(|(plan, _)| plan)
        .or_else(|| union.branch_for(Class::LIST))
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
