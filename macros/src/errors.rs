//! Collects every mistake in an item, so that one build shows them all.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn at(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub fn into_tokens(self) -> TokenStream {
        self.0
            .into_iter()
            .map(syn::Error::into_compile_error)
            .collect()
    }
}

/// A line of help for `unknown`: the nearest of `known`, or else all of them.
pub fn suggestion<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let unknown = unknown.to_lowercase();
    let distance = |name: &str| match name.split_once('_') {
        // A rule's name without its target, such as `unions`.
        Some((_, rest)) if rest == unknown => 1,
        _ => strsim::damerau_levenshtein(&unknown, name),
    };
    // A name is near if about a third of it is mistyped, or if the unknown word is its beginning.
    let is_near = |name: &&&str| {
        distance(name) <= name.len().div_ceil(3)
            || (unknown.len() > 2 && name.starts_with(&unknown))
    };
    match known
        .iter()
        .filter(is_near)
        .min_by_key(|name| distance(name))
    {
        Some(nearest) => format!("help: did you mean `{nearest}`?"),
        None => format!("help: use one of `{}`", known.join("`, `")),
    }
}
