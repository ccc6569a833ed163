//! Writes the model out as trait impls: data for the runtime to walk, and no logic.

mod constraint;
mod shape;
mod view;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse_quote;

use crate::model::Item;

pub fn item(item: &Item) -> TokenStream {
    let runtime = item
        .runtime
        .as_ref()
        .map_or_else(|| quote!(::strictly), ToTokens::to_token_stream);
    let (structured_output, view) = (structured_output(item), view::impls(item));
    let outside_texts = &item.outside_texts;
    quote! {
        #[allow(dead_code, deprecated, non_snake_case, private_interfaces)]
        const _: () = {
            use #runtime::__private as __s;
            #structured_output
            #view
            // Cargo builds again after a change only to what the compiler itself has read.
            #(const _: &__s::str = #outside_texts;)*
        };
    }
}

fn structured_output(item: &Item) -> TokenStream {
    let ident = &item.ident;
    let (shape, checks) = shape::of(item);
    let problems = checks.iter().map(|check| &check.problem);
    let stops = checks.iter().map(
        |check| quote_spanned!(pointing_at(check.span)=> ::core::panic!("{}", __problem.as_str())),
    );
    if item.generics.params.is_empty() {
        // Only free constants are evaluated by `cargo check`, and each reports on its own.
        return quote! {
            #[automatically_derived]
            impl __s::StructuredOutput for #ident {
                const SHAPE: &'static __s::Shape = #shape;
                const SCHEMA: &'static __s::str =
                    __s::rendered::<Self, { __s::capacity(<#ident as __s::StructuredOutput>::SHAPE) }>();
            }
            #(const _: () = {
                let __shape = <#ident as __s::StructuredOutput>::SHAPE;
                if let __s::Some(__problem) = #problems { #stops }
            };)*
        };
    }

    // A free constant cannot name type parameters, so a generic type is checked within its `SHAPE`.
    let mut generics = item.generics.clone();
    let types = item
        .generics
        .type_params()
        .map(|parameter| &parameter.ident);
    let parameters: Vec<&Ident> = types
        .chain(
            item.generics
                .const_params()
                .map(|parameter| &parameter.ident),
        )
        .collect();
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.push(parse_quote!(Self: __s::DeserializeOwned));
    for field in item.body.fields() {
        let (ty, sent_type, source) = (&field.ty, field.sent_type(), shape::source_trait(field));
        // Only fields that mention a parameter get a bound. A missing schema for any other type is
        // then an error at that field.
        if names_any(sent_type.to_token_stream(), &parameters) {
            bounds.push(parse_quote!(#sent_type: #source));
        }
        if field.reader.is_none()
            && (field.has_entries || field.schema_of.is_some())
            && names_any(ty.to_token_stream(), &parameters)
        {
            bounds.push(parse_quote!(#ty: __s::DeserializeOwned));
        }
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    // All are computed before the first branch, because only there can a temporary become `'static`.
    let (count, indices) = (checks.len(), 0..checks.len());
    quote! {
        #[automatically_derived]
        impl #impl_generics __s::StructuredOutput for #ident #type_generics #where_clause {
            const SHAPE: &'static __s::Shape = {
                let __shape: &'static __s::Shape = #shape;
                let __problems: [__s::Option<__s::Message>; #count] = [#(#problems),*];
                #(if let __s::Some(__problem) = __problems[#indices] { #stops })*
                __shape
            };
        }
    }
}

/// Whether `tokens` mention any of `names`.
fn names_any(tokens: TokenStream, names: &[&Ident]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => names.contains(&&ident),
        TokenTree::Group(group) => names_any(group.stream(), names),
        _ => false,
    })
}

/// A span that points at the user's tokens and still counts as generated, so that lints pass over it.
fn pointing_at(span: Span) -> Span {
    Span::call_site().located_at(span)
}
