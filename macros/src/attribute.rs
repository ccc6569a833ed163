//! `#[structured_output]`: puts the derive first and leaves the item as it is.
//!
//! A derive sees the item after `cfg` is resolved, and editors can complete an item that does not parse.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    // The derive's own path has to honour `crate = ..`, before anything else is parsed.
    let runtime = crate_argument(arguments.clone())
        .or_else(|| crate_attribute(item.clone()))
        .unwrap_or_else(|| quote!(::strictly));
    let arguments = (!arguments.is_empty()).then(|| quote!(#[strictly(#arguments)]));
    quote!(#[derive(#runtime::StructuredOutput)] #arguments #item)
}

/// The path in a `#[strictly(crate = path)]` on the item.
fn crate_attribute(item: TokenStream) -> Option<TokenStream> {
    item.into_iter().find_map(|token| {
        let TokenTree::Group(attribute) = token else {
            return None;
        };
        let mut tokens = attribute.stream().into_iter();
        match (tokens.next()?, tokens.next()?) {
            (TokenTree::Ident(name), TokenTree::Group(arguments)) if name == "strictly" => {
                crate_argument(arguments.stream())
            }
            _ => None,
        }
    })
}

/// The path in `crate = path`, if that is among `arguments`.
fn crate_argument(arguments: TokenStream) -> Option<TokenStream> {
    let is = |token: &TokenTree, wanted| matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted);
    let tokens: Vec<TokenTree> = arguments.into_iter().collect();
    tokens
        .split(|token| is(token, ','))
        .find_map(|argument| match argument {
            [TokenTree::Ident(name), equals, path @ ..] if name == "crate" && is(equals, '=') => {
                let path =
                    syn::parse::Parser::parse2(crate::read::path, path.iter().cloned().collect())
                        .ok()?;
                Some(quote!(#path))
            }
            _ => None,
        })
}
