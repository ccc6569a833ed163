//! Lowers objects with known keys, and unions of them.

use std::collections::{BTreeSet, HashSet};

use strictly_rules::{Portability, feature, label};

use super::case::{Case, shared};
use super::text::repeats;
use super::{Leftovers, Lowering, Obstacle};
use crate::schema::import::graph::{Assertion, Id, JsonTypes};
use crate::schema::sketch::{Form, Property, Sketch};

/// The keys that one case offers to the model.
struct Layout<'c, 'a> {
    case: &'c Case<'a>,
    keys: Vec<&'a str>,
    known: HashSet<&'a str>,
    required: HashSet<&'a str>,
    /// The schemas that apply only under a condition, such as that of `then`.
    conditional: Vec<Case<'a>>,
}

impl<'a> Lowering<'a> {
    /// The branches for all the objects among a value's cases. It sets `tag` if one key tells them apart.
    pub fn objects(
        &mut self,
        cases: &[&Case<'a>],
        noted_elsewhere: &[Id],
        tag: &mut Option<String>,
        leftovers: &mut Leftovers<'a>,
    ) -> Result<Vec<Sketch>, Obstacle> {
        let layouts: Vec<Layout> = cases.iter().map(|case| self.layout(case)).collect();
        // An object that names no property and describes its other keys is a map.
        if let [case] = cases
            && self.describes_other_keys(case)
            && case.members().all(|members| members.properties.is_empty())
        {
            return Ok(vec![Sketch {
                text: self.notes(&case.nodes, noted_elsewhere),
                ..self.map(case, leftovers)?
            }]);
        } else if layouts.iter().any(|layout| self.needs_other_keys(layout)) {
            return Err(Obstacle::NoForm);
        }

        let key = if layouts.len() > 1 {
            self.find_tag(&layouts)
        } else {
            None
        };
        // Branches that the parser could not tell apart become one object with all their keys. The
        // check then decides whether the value meets one of the branches.
        if key.is_none() && !self.can_tell_apart(layouts.iter().map(|layout| layout.keys.clone())) {
            leftovers.has_merged = true;
            return Ok(vec![self.object(
                &layouts,
                None,
                noted_elsewhere,
                leftovers,
            )?]);
        }
        // The keys tell the parser which branch was meant, but the value may still match a second one.
        let is_exclusive = |case: &&Case| {
            case.assertions()
                .any(|assertion| matches!(assertion, Assertion::One(_)))
        };
        leftovers.has_merged |= key.is_none() && cases.len() > 1 && cases.iter().any(is_exclusive);
        let mut branches = Vec::new();
        let mut impossible = Vec::new();
        for layout in layouts.chunks(1) {
            match self.object(layout, key, noted_elsewhere, leftovers) {
                Err(Obstacle::Impossible(ids)) => impossible.extend(ids),
                made => branches.push(made?),
            }
        }
        // The keys that nothing can meet are gone now, which may have made two branches alike.
        if key.is_none() && !self.can_tell_apart(branches.iter().map(keys_of)) {
            return Err(Obstacle::NoForm);
        }
        *tag = key.filter(|_| branches.len() > 1).map(str::to_owned);
        if branches.is_empty() {
            Err(Obstacle::Impossible(impossible))
        } else {
            Ok(branches)
        }
    }

    fn layout<'c>(&mut self, case: &'c Case<'a>) -> Layout<'c, 'a> {
        let conditions = case
            .assertions()
            .filter(|assertion| matches!(assertion, Assertion::If { .. } | Assertion::Depends(..)));
        let conditional = self.branches_below(conditions.flat_map(Assertion::in_place).collect());
        let mut keys = Vec::new();
        // The object is sent closed, so it has to offer every key that any condition could ask for.
        for part in std::iter::once(case).chain(&conditional) {
            keys.extend(
                part.members()
                    .flat_map(|members| &members.properties)
                    .map(|(key, _)| key.as_str()),
            );
            keys.extend(part.required());
            keys.extend(part.assertions().filter_map(|assertion| {
                if let Assertion::Depends(key, _) = assertion {
                    Some(&**key)
                } else {
                    None
                }
            }));
        }
        self.spend(keys.iter().map(|key| 1 + key.len()).sum());
        let mut known = HashSet::new();
        keys.retain(|key| self.work_left > 0 && known.insert(*key));
        Layout {
            case,
            keys,
            known,
            required: case.required().collect(),
            conditional,
        }
    }

    /// Each of `ids`, and every branch of the unions and conditions in them.
    fn branches_below(&mut self, mut ids: Vec<Id>) -> Vec<Case<'a>> {
        let mut seen = HashSet::new();
        let mut branches = Vec::new();
        ids.reverse();
        while let Some(id) = ids.pop().filter(|_| self.spend(1)) {
            if seen.insert(id) {
                let branch = self.flat(&[id]);
                let inner = branch.assertions().filter(|assertion| {
                    !matches!(assertion, Assertion::All(_) | Assertion::Not(_))
                });
                ids.extend(inner.flat_map(Assertion::in_place));
                branches.push(branch);
            }
        }
        branches
    }

    /// Whether closing the object would leave the model no way to answer.
    fn needs_other_keys(&self, layout: &Layout<'_, 'a>) -> bool {
        let case = layout.case;
        let is_closed = case.members().any(|members| {
            members.patterns.is_empty()
                && members.additional.is_some_and(|id| self.graph.is_never(id))
        });
        // A tool without arguments has `"properties": {}` at its root.
        let takes_nothing =
            self.enclosing.len() == 1 && case.members().any(|members| members.additional.is_none());
        let is_too_few = |assertion: &Assertion| matches!(assertion, Assertion::Least(JsonTypes::OBJECT, least) if *least > layout.keys.len());
        let is_free_form =
            layout.keys.is_empty() && (!takes_nothing || self.describes_other_keys(case));
        !is_closed && (is_free_form || case.assertions().any(is_too_few))
    }

    /// A key for which each case allows one string, and no two the same.
    fn find_tag(&mut self, layouts: &[Layout<'_, 'a>]) -> Option<&'a str> {
        layouts[0].keys.iter().copied().find(|key| {
            let mut seen = HashSet::new();
            layouts.iter().all(|layout| {
                let ids = self.nodes_of(layout.case, key);
                let only = self
                    .only_label(&ids)
                    .filter(|only| !label::has_refused_characters(only));
                only.is_some_and(|only| {
                    seen.insert(label::without_case(only)) && self.holds(&ids, &only.into())
                })
            })
        })
    }

    /// Whether objects with these keys can be the branches of a union without a tag.
    fn can_tell_apart<'k>(&self, mut objects: impl Iterator<Item = Vec<&'k str>>) -> bool {
        let portability = Portability {
            targets: self.targets,
            allowed: Vec::new(),
        };
        let may_begin_alike = portability.refusing(feature::SAME_FIRST_KEY).is_empty();
        let mut first_keys = HashSet::new();
        let mut key_sets = HashSet::new();
        objects.all(|keys| {
            (first_keys.insert(keys.first().copied()) || may_begin_alike)
                && key_sets.insert(BTreeSet::from_iter(keys))
        })
    }

    fn nodes_of(&mut self, case: &Case<'a>, key: &str) -> Vec<Id> {
        self.spend(
            case.nodes.len()
                + case.assertions().count()
                + case
                    .members()
                    .map(|members| members.patterns.len())
                    .sum::<usize>(),
        );
        case.members().flat_map(|members| members.of(key)).collect()
    }

    /// One object with the keys of all `layouts`.
    fn object(
        &mut self,
        layouts: &[Layout<'_, 'a>],
        tag: Option<&'a str>,
        noted_elsewhere: &[Id],
        leftovers: &mut Leftovers<'a>,
    ) -> Result<Sketch, Obstacle> {
        let mut seen = HashSet::new();
        let keys = tag.into_iter().chain(
            layouts
                .iter()
                .flat_map(|layout| layout.keys.iter().copied()),
        );
        let mut properties = Vec::new();
        let mut impossible = Vec::new();
        for key in keys.filter(|key| seen.insert(*key)) {
            if !self.spend(layouts.len()) {
                break;
            }
            // In a merged object, a key is required only if every branch requires it.
            let is_optional =
                tag != Some(key) && !layouts.iter().all(|layout| layout.required.contains(key));
            match self.property(layouts, key, is_optional) {
                Ok(property) => properties.push(property),
                // Every valid value leaves this key out.
                Err(_) if is_optional => {}
                Err(ids) => impossible.extend(ids),
            }
        }
        let nodes = shared(&layouts.iter().map(|layout| layout.case).collect::<Vec<_>>());
        if !impossible.is_empty() {
            return Err(Obstacle::Impossible(impossible));
        }
        let required = properties
            .iter()
            .filter(|property| !property.is_optional)
            .count();
        let graph = self.graph;
        // A count of keys is impossible, needs a check, or holds by itself. With two required and
        // one optional key, `minProperties` of 4 is the first, 3 the second and 2 the third.
        for assertion in nodes.iter().flat_map(|id| graph.assertions(*id)) {
            match assertion {
                Assertion::Least(JsonTypes::OBJECT, least) if *least > properties.len() => {
                    return Err(Obstacle::Impossible(Vec::new()));
                }
                Assertion::Most(JsonTypes::OBJECT, most) if *most < required => {
                    return Err(Obstacle::Impossible(Vec::new()));
                }
                Assertion::Least(JsonTypes::OBJECT, least) if *least > required => {
                    leftovers.assertions.push(assertion)
                }
                Assertion::Most(JsonTypes::OBJECT, most) if *most < properties.len() => {
                    leftovers.assertions.push(assertion)
                }
                Assertion::Depends(..) | Assertion::Unevaluated(JsonTypes::OBJECT, _) => {
                    leftovers.assertions.push(assertion)
                }
                _ => {}
            }
        }
        Ok(Sketch {
            text: self.notes(&nodes, noted_elsewhere),
            ..Sketch::new(Form::Object(properties))
        })
    }

    fn property(
        &mut self,
        layouts: &[Layout<'_, 'a>],
        key: &str,
        is_optional: bool,
    ) -> Result<Property, Vec<Id>> {
        let mut options = Vec::new();
        for layout in layouts
            .iter()
            .filter(|layout| layout.known.contains(key) || !is_optional)
        {
            // `propertyNames` may forbid a key that `properties` describes.
            if self.holds(&layout.case.names(), &key.into()) {
                options.extend(self.options_of(layout, key));
            }
        }
        // A branch that only requires a key does not undo what the others say of it.
        if options.iter().any(|ids| !ids.is_empty()) {
            options.retain(|ids| !ids.is_empty());
        }
        let mut seen = HashSet::new();
        options.retain(|ids| seen.insert(ids.clone()));
        let owner = layouts[0].case.nodes[0];
        let mut sketch = if options.is_empty() {
            Err(vec![owner])
        } else {
            self.value(&options)
        }?;

        if label::is_refused_key(key) {
            let cause = format!(
                "strict modes refuse a key with a quote, a backslash or a control character: {key:?}"
            );
            self.problem(
                options[0].first().copied().unwrap_or(owner),
                &cause,
                "rename the property",
            );
        }
        if repeats(&sketch.text, key) {
            sketch.text.clear();
        }
        Ok(Property {
            key: key.to_owned(),
            sketch,
            is_optional,
        })
    }

    /// If only conditions describe the key, it may be what any of them says, and the object's check decides.
    fn options_of(&mut self, layout: &Layout<'_, 'a>, key: &str) -> Vec<Vec<Id>> {
        let own = self.nodes_of(layout.case, key);
        let is_described = own.iter().any(|id| !self.graph.assertions(*id).is_empty());
        if is_described || !self.spend(layout.conditional.len()) {
            return vec![own];
        }
        let named = layout
            .conditional
            .iter()
            .flat_map(Case::members)
            .filter_map(|members| members.by_key.get(key));
        let named = named.filter(|id| !self.graph.is_never(**id));
        let options: Vec<Vec<Id>> = named.map(|id| [&own[..], &[*id]].concat()).collect();
        if options.is_empty() {
            vec![own]
        } else {
            options
        }
    }
}

fn keys_of(object: &Sketch) -> Vec<&str> {
    let Form::Object(properties) = &object.form else {
        return Vec::new();
    };
    properties
        .iter()
        .map(|property| property.key.as_str())
        .collect()
}
