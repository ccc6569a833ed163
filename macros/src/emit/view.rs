//! The structs that `Partial::fields` gives.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Generics, Member, parse_quote};

use super::shape::is_plain_label;
use crate::model::{Body, Field, Item, Payload, Tagging, Variant};

pub fn impls(item: &Item) -> TokenStream {
    let mut generics = item.generics.clone();
    generics.params.insert(0, parse_quote!('__a));
    let mut views = Views {
        item,
        generics,
        definitions: TokenStream::new(),
    };
    let name = format_ident!("__Fields");
    let mut bounds = item.generics.clone();
    let build = match &item.body {
        Body::Value(payload) => views.payload(&name, payload, 0),
        Body::Enum(tagging, variants) => {
            if !item.generics.params.is_empty() {
                bounds
                    .make_where_clause()
                    .predicates
                    .push(parse_quote!(Self: __s::StructuredOutput));
            }
            views.variants(&name, tagging, variants)
        }
    };
    let (ident, view, definitions) = (&item.ident, views.type_of(&name), &views.definitions);
    let (impl_generics, type_generics, where_clause) = bounds.split_for_impl();
    quote! {
        #definitions
        #[automatically_derived]
        impl #impl_generics __s::HasFields for #ident #type_generics #where_clause {
            type Fields<'__a> = #view;
            #[inline]
            fn fields(__at: __s::Cursor<'_>) -> Self::Fields<'_> { #build }
        }
    }
}

struct Views<'a> {
    item: &'a Item,
    /// The item's, with the lifetime of the borrow before them.
    generics: Generics,
    definitions: TokenStream,
}

/// A view's field.
struct ViewField {
    member: Member,
    visibility: TokenStream,
    ty: TokenStream,
    value: TokenStream,
}

impl Views<'_> {
    fn type_of(&self, name: &Ident) -> TokenStream {
        let (_, type_generics, _) = self.generics.split_for_impl();
        quote!(#name #type_generics)
    }

    /// Defines a view, and gives the expression that builds it from `__at`.
    fn define(
        &mut self,
        name: &Ident,
        mut fields: Vec<ViewField>,
        is_borrow_used: bool,
    ) -> TokenStream {
        let Item {
            ident,
            visibility,
            generics: own_generics,
            ..
        } = self.item;
        let is_tuple = matches!(
            fields[..],
            [ViewField {
                member: Member::Unnamed(_),
                ..
            }]
        );
        // A struct must use its lifetime and all its parameters, which skipped fields may leave
        // unused.
        if !is_borrow_used || !own_generics.params.is_empty() {
            let (_, type_generics, _) = own_generics.split_for_impl();
            fields.push(ViewField {
                member: if is_tuple {
                    1.into()
                } else {
                    parse_quote!(__marker)
                },
                visibility: TokenStream::new(),
                ty: quote!(__s::PhantomData<__s::Partial<'__a, #ident #type_generics>>),
                value: quote!(__s::PhantomData),
            });
        }
        let (generics, where_clause) = (&self.generics, &self.generics.where_clause);
        let (mut declared, mut built) = (TokenStream::new(), TokenStream::new());
        for ViewField {
            member,
            visibility,
            ty,
            value,
        } in fields
        {
            declared.extend(if is_tuple {
                quote!(#visibility #ty,)
            } else {
                quote!(#visibility #member: #ty,)
            });
            built.extend(quote!(#member: #value,));
        }
        let body = if is_tuple {
            quote!((#declared) #where_clause;)
        } else {
            quote!(#where_clause { #declared })
        };
        self.definitions
            .extend(quote!(#[doc(hidden)] #visibility struct #name #generics #body));
        quote!(#name { #built })
    }

    /// `first` is the place of a record's first field, which may come after a tag.
    fn payload(&mut self, name: &Ident, payload: &Payload, first: usize) -> TokenStream {
        let fields = payload.fields().iter().zip(first..).map(|(field, index)| {
            let (member, at) = match (payload, &field.member) {
                (Payload::Record(_), member) => (member.clone(), quote!(__at.member(#index))),
                // A newtype has no JSON of its own, so its field is at the same place as the whole.
                (_, Member::Unnamed(_)) => (0.into(), quote!(__at)),
                (_, member) => (member.clone(), quote!(__at)),
            };
            let visibility = &field.visibility;
            ViewField {
                member,
                visibility: quote!(#visibility),
                ty: partial(field),
                value: quote!(__s::Partial::new(#at)),
            }
        });
        self.define(name, fields.collect(), !payload.fields().is_empty())
    }

    fn variants(&mut self, name: &Ident, tagging: &Tagging, variants: &[Variant]) -> TokenStream {
        // The branches are numbered as in the shape, where all plain labels share the first.
        let mut branches = usize::from(
            variants
                .iter()
                .any(|variant| is_plain_label(tagging, variant)),
        )..;
        let mut fields = Vec::new();
        for variant in variants {
            let label = &variant.label.text;
            let (ty, value) = if is_plain_label(tagging, variant) {
                (quote!(__s::bool), quote!(__at.is_label(#label)))
            } else {
                let branch = branches.next();
                self.variant(tagging, variant, &quote!(__branch == __s::Some(#branch)))
            };
            fields.push(ViewField {
                member: variant.ident.clone().into(),
                visibility: quote!(pub),
                ty,
                value,
            });
        }
        let has_data = variants
            .iter()
            .any(|variant| !matches!(variant.payload, Payload::Unit));
        let view = self.define(name, fields, has_data);
        match tagging {
            Tagging::Untagged => {
                quote!(let __branch = __at.untagged_branch(<Self as __s::StructuredOutput>::SHAPE); #view)
            }
            _ => quote!(let __branch = __at.tagged_branch(); #view),
        }
    }

    /// The type and the value of a variant's field in the enum's view.
    fn variant(
        &mut self,
        tagging: &Tagging,
        variant: &Variant,
        is_chosen: &TokenStream,
    ) -> (TokenStream, TokenStream) {
        // `content` is where the variant's data lies, and `first` is the place of its first field
        // there.
        let (content, first) = match (tagging, &variant.payload) {
            (Tagging::Untagged, _) => (quote!(__at), 0),
            (Tagging::External, _) => (quote!(__at.member(0)), 0),
            (Tagging::Internal(_), Payload::Record(_)) => (quote!(__at), 1),
            (Tagging::Internal(_) | Tagging::Adjacent(..), _) => (quote!(__at.member(1)), 0),
        };
        let (ty, view) = match &variant.payload {
            Payload::Unit => return (quote!(__s::bool), is_chosen.clone()),
            Payload::Single(field) => (partial(field), quote!(__s::Partial::new(__at))),
            Payload::Record(_) => {
                let name = format_ident!("__FieldsOf{}", variant.ident);
                (
                    self.type_of(&name),
                    self.payload(&name, &variant.payload, first),
                )
            }
        };
        (
            quote!(__s::Option<#ty>),
            quote!(if #is_chosen { let __at = #content; __s::Some(#view) } else { __s::None }),
        )
    }
}

fn partial(field: &Field) -> TokenStream {
    let ty = field.sent_type();
    quote!(__s::Partial<'__a, #ty>)
}
