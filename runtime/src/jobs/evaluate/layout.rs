//! What a schema says about a value that its JSON does not show: that an object is a map, say.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::schema::{Field, Kind, Object, Scalar, Shape, Tagging, Value};

pub(super) type Members<'a> = BTreeMap<String, &'a RawValue>;

/// One form that a value may take. An enum has several.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Scalar,
    Decimal,
    /// A run-time schema allows any JSON here.
    Free,
    Cited(&'static Shape),
    Struct(&'static Object),
    /// An object whose only key is the name of a variant.
    Variant(&'static Object),
    List(&'static Shape),
    Map(&'static Shape),
}

pub(super) fn layouts(shape: &'static Shape) -> Vec<Layout> {
    if let Some(value) = shape.cited_value() {
        return vec![Layout::Cited(value)];
    }
    vec![match &shape.kind {
        Kind::Scalar(Scalar {
            value: Value::Parsed(parsed),
            ..
        }) if parsed.is_decimal => Layout::Decimal,
        Kind::Scalar(Scalar {
            value: Value::Parsed(parsed),
            ..
        }) if parsed.is_json => Layout::Free,
        Kind::Object(object) => Layout::Struct(object),
        // A map travels as a list of `{key, value}` objects, whose second field is the value.
        Kind::List(list) => match list.item.without_wrappers().child(1) {
            Some(value) if list.is_map => Layout::Map(value),
            _ => Layout::List(list.item),
        },
        Kind::Union(union) => {
            let keyed = |layout| match (layout, union.tagging) {
                (Layout::Struct(object), Tagging::Key) => Layout::Variant(object),
                _ => layout,
            };
            return union
                .branches
                .iter()
                .flat_map(|branch| layouts(branch))
                .map(keyed)
                .collect();
        }
        _ => {
            return shape
                .inside_wrapper_or_option()
                .map_or(vec![Layout::Scalar], layouts);
        }
    }]
}

/// The layout that an object with these members has, if any can be an object.
pub(super) fn of_object(layouts: &[Layout], members: &Members<'_>) -> Option<Layout> {
    let fit = |layout: &Layout| match layout {
        Layout::Struct(object) | Layout::Variant(object) => {
            let fields = fields(object);
            let given = || {
                fields
                    .iter()
                    .filter_map(|field| Some((field, members.get(field.key)?)))
            };
            // The best variant has the right tag, then the most of the given keys, then the fewest
            // fields.
            let has_its_tag = given().all(|(field, json)| allows_label(field.shape, json));
            Some((has_its_tag, given().count(), -(fields.len() as isize)))
        }
        Layout::Cited(_) if members.contains_key("quote") => Some((true, 2, 0)),
        Layout::Map(_) | Layout::Free => Some((true, 0, 0)),
        _ => None,
    };
    layouts
        .iter()
        .filter_map(|layout| Some((fit(layout)?, *layout)))
        .max_by_key(|(fit, _)| *fit)
        .map(|best| best.1)
}

fn allows_label(shape: &'static Shape, json: &RawValue) -> bool {
    let Kind::Labels(labels) = &shape.without_wrappers().kind else {
        return true;
    };
    serde_json::from_str::<String>(json.get())
        .is_ok_and(|label| labels.names.contains(&label.as_str()))
}

/// The fields, with those of flattened structs in their place.
pub(super) fn fields(object: &'static Object) -> Vec<&'static Field> {
    object
        .fields
        .iter()
        .flat_map(|field| field.flattened().map_or(vec![field], fields))
        .collect()
}

/// Whether serde reads `key` although the model is not shown it.
pub(super) fn hides(object: &'static Object, key: &str) -> bool {
    object.hidden.contains(&key)
        || object
            .fields
            .iter()
            .filter_map(Field::flattened)
            .any(|inner| hides(inner, key))
}

/// Whether every value of `shape` is a string, a number or a boolean.
pub(super) fn is_always_leaf(shape: &'static Shape) -> bool {
    match shape.without_wrappers().kind {
        Kind::Scalar(scalar) => !matches!(scalar.value, Value::Null),
        Kind::Labels(_) => true,
        _ => false,
    }
}

/// The layouts at `path`, in which each key has a dot before it: `.lines[].price`.
pub(super) fn at_path(shape: &'static Shape, path: &str) -> Vec<Layout> {
    let within = |layout| match layout {
        Layout::Cited(_) if path == ".quote" || path == ".span" => vec![Layout::Scalar],
        // A `Cited` adds no step to a path: `days` means the value inside it.
        Layout::Cited(value) => at_path(value, path),
        _ if path.is_empty() => vec![layout],
        Layout::List(part) | Layout::Map(part) => path
            .strip_prefix("[]")
            .map_or(vec![], |rest| at_path(part, rest)),
        Layout::Struct(object) | Layout::Variant(object) => {
            let rest = |field: &Field| path.strip_prefix('.')?.strip_prefix(field.key);
            fields(object)
                .into_iter()
                .filter_map(|field| Some(at_path(field.shape, rest(field)?)))
                .flatten()
                .collect()
        }
        Layout::Scalar | Layout::Decimal | Layout::Free => vec![],
    };
    layouts(shape).into_iter().flat_map(within).collect()
}
