//! Ways to look through a shape's wrappers, and to reach the shapes inside it.

use std::collections::HashSet;

use super::shape::{Kind, Named, Noted, Object, Requirement, Shape, Union};

impl Shape {
    /// The shape that this one only adds to.
    pub(crate) const fn inside_wrapper(&self) -> Option<&'static Shape> {
        match &self.kind {
            Kind::Named(Named { inner, .. }) | Kind::Noted(Noted { inner, .. }) => Some(inner),
            Kind::Deferred(deferred) => Some(deferred.target()),
            _ => None,
        }
    }

    /// Like [`Self::inside_wrapper`], and also what an `Option` holds.
    pub(crate) const fn inside_wrapper_or_option(&self) -> Option<&'static Shape> {
        match self.kind {
            Kind::Optional(inner) | Kind::OptionalAsList(inner) => Some(inner),
            _ => self.inside_wrapper(),
        }
    }

    pub(crate) const fn without_wrappers(&'static self) -> &'static Shape {
        let mut shape = self;
        while let Some(inner) = shape.inside_wrapper() {
            shape = inner;
        }
        shape
    }

    /// What is left without wrappers and `Option`s.
    pub(crate) const fn without_wrappers_or_options(&'static self) -> &'static Shape {
        let mut shape = self;
        while let Some(inner) = shape.inside_wrapper_or_option() {
            shape = inner;
        }
        shape
    }

    pub(crate) const fn as_object(&'static self) -> Option<&'static Object> {
        match &self.without_wrappers().kind {
            Kind::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The shape of the `T`, if this is a `Cited<T>` behind any wrappers and `Option`s.
    pub(crate) const fn cited_value(&'static self) -> Option<&'static Shape> {
        match (&self.kind, self.inside_wrapper_or_option()) {
            (
                Kind::Noted(Noted {
                    requirements: [Requirement::Cited],
                    inner,
                    ..
                }),
                _,
            ) => inner.child(1),
            (Kind::Deferred(_), _) | (_, None) => None,
            (_, Some(inner)) => inner.cited_value(),
        }
    }

    /// Everything that fields, variants and types within have added.
    pub(crate) fn notes(&'static self) -> impl Iterator<Item = &'static Noted> {
        let (mut seen, mut pending) = (HashSet::new(), vec![self]);
        std::iter::from_fn(move || {
            loop {
                let shape = pending.pop()?;
                // A type is one constant however often it is used, so its address tells that it was seen.
                if seen.insert(std::ptr::from_ref(shape)) {
                    pending.extend((0..).map_while(|index| shape.child(index)));
                    if let Kind::Noted(noted) = &shape.kind {
                        return Some(noted);
                    }
                }
            }
        })
    }

    /// What stands in this shape's place in the schema, and whether null may stand there instead.
    /// It is `Named` only where the schema has a `$ref`.
    pub(crate) const fn as_rendered(&'static self) -> (&'static Shape, bool) {
        let (mut shape, mut is_nullable) = (self, false);
        loop {
            shape = match &shape.kind {
                Kind::Named(Named {
                    definition: Some(_),
                    ..
                }) => return (shape, is_nullable),
                Kind::Optional(inner) => {
                    is_nullable = true;
                    inner
                }
                _ => match shape.inside_wrapper() {
                    Some(inner) => inner,
                    None => return (shape, is_nullable),
                },
            };
        }
    }

    /// Every shape directly inside this one, by position.
    pub(crate) const fn child(&self, index: usize) -> Option<&'static Shape> {
        match &self.kind {
            Kind::Object(Object { fields, .. }) if index < fields.len() => {
                Some(fields[index].shape)
            }
            Kind::Union(Union { branches, .. }) if index < branches.len() => Some(branches[index]),
            Kind::List(list) if index == 0 => Some(list.item),
            _ if index == 0 => self.inside_wrapper_or_option(),
            _ => None,
        }
    }

    /// The outermost type of the user's, looking through lists and `Option`s.
    pub(crate) const fn subject(&'static self) -> Option<&'static Named> {
        match &self.kind {
            Kind::Named(named) => Some(named),
            _ => match self.child(0) {
                Some(inner) => inner.subject(),
                None => None,
            },
        }
    }
}
