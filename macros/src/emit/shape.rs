//! The `Shape` constant, and the checks that have to run on it.
//!
//! Every tagging of an enum is lowered to a union of labels and plain objects.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use strictly_rules::{feature, json};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::{constraint, pointing_at};
use crate::model::{Body, Cycle, Field, Item, Name, Notes, Payload, Record, Tagging, Variant};

/// An expression for what is wrong, which may use `__shape`, and where to point if anything is.
pub struct Check {
    pub problem: TokenStream,
    pub span: Span,
}

/// The expression for the shape, and its checks.
pub fn of(item: &Item) -> (TokenStream, Vec<Check>) {
    let mut emitter = Emitter {
        item,
        checks: Vec::new(),
    };
    let body = match &item.body {
        Body::Value(payload) => emitter.payload(payload),
        Body::Enum(tagging, variants) => emitter.variants(tagging, variants),
    };
    let (ident, (_, type_generics, _)) = (&item.ident, item.generics.split_for_impl());
    let read = (item.can_fail || !item.notes.validators.is_empty())
        .then(|| quote!(__reader.build::<#ident #type_generics>()));
    let inner = emitter.noted(body, "", &item.notes, read, item.is_opaque);

    let name = ident.unraw().to_string();
    let (schema_name, text) = (json::schema_name(&name), json::escape(&item.notes.text));
    let targets = item.portability.targets.0;
    // Recursion that the macro can see has been reported, or allowed, already.
    let is_reported = item
        .body
        .fields()
        .any(|field| field.cycle == Cycle::Certain);
    let waived = item
        .portability
        .allowed
        .iter()
        .map(String::as_str)
        .chain(is_reported.then_some("anthropic_recursion"));
    // The hash of the tokens, the module and the line together tell apart two types with one name.
    let definition = option(item.definition.map(|hash| {
        let hash = hash.to_string();
        quote!(::core::concat!(#hash, ::core::module_path!(), ::core::line!()))
    }));
    let is_generic = !item.generics.params.is_empty();
    if !is_generic {
        emitter.check(ident.span(), &quote!(type_problem(__shape)));
    }
    let named = quote! {
        Named(__s::Named {
            name: #name,
            schema_name: #schema_name,
            text: #text,
            targets: __s::Targets(#targets),
            waived: &[#(#waived),*],
            definition: #definition,
            is_generic: #is_generic,
            inner: #inner,
        })
    };
    (shape(&named), emitter.checks)
}

/// The trait whose `SHAPE` describes the field.
pub fn source_trait(field: &Field) -> TokenStream {
    if field.has_entries {
        quote!(__s::Entries)
    } else {
        quote!(__s::StructuredOutput)
    }
}

struct Emitter<'a> {
    item: &'a Item,
    checks: Vec<Check>,
}

/// An object's property.
struct Property<'a> {
    key: &'a str,
    aliases: &'a [Name],
    text: &'a str,
    shape: TokenStream,
    has_default: bool,
    /// Where it was merged into its parent, and by what.
    flattened: Option<(Span, &'static str)>,
}

impl<'a> Property<'a> {
    fn bare(key: &'a Name, shape: TokenStream) -> Self {
        Self {
            key: &key.text,
            aliases: &[],
            text: "",
            shape,
            has_default: false,
            flattened: None,
        }
    }
}

impl<'a> Emitter<'a> {
    fn check(&mut self, span: Span, problem: &TokenStream) {
        self.checks.push(Check {
            problem: quote!(__s::#problem),
            span,
        });
    }

    fn payload(&mut self, payload: &'a Payload) -> TokenStream {
        match payload {
            Payload::Unit => quote!(<() as __s::StructuredOutput>::SHAPE),
            Payload::Single(field) => self.field(field, &field.notes.text),
            Payload::Record(record) => self.record(None, record),
        }
    }

    fn record(&mut self, tag: Option<Property<'a>>, record: &'a Record) -> TokenStream {
        for ty in &record.must_be_options {
            self.checks.push(Check {
                problem: quote!(<#ty as __s::Skippable>::PROBLEM),
                span: ty.span(),
            });
        }
        let mut properties = Vec::from_iter(tag);
        properties.extend(
            record
                .fields
                .iter()
                .map(|field| self.property(field, "`flatten`")),
        );
        self.object(&properties, &record.hidden, record.denies_unknown)
    }

    fn property(&mut self, field: &'a Field, merged_by: &'static str) -> Property<'a> {
        Property {
            key: if field.is_flattened {
                ""
            } else {
                &field.key.text
            },
            aliases: &field.aliases,
            text: &field.notes.text,
            shape: self.field(field, ""),
            has_default: field.has_default,
            flattened: field.is_flattened.then(|| (field.ty.span(), merged_by)),
        }
    }

    fn object(
        &mut self,
        properties: &[Property<'_>],
        hidden: &[Name],
        denies_unknown: bool,
    ) -> TokenStream {
        let (mut fields, mut bytes) = (TokenStream::new(), 0);
        for Property {
            key,
            aliases,
            text,
            shape,
            has_default,
            flattened,
        } in properties
        {
            // The macro joins as much JSON as it can, because the compiler interprets constants
            // slowly.
            let head = if text.is_empty() {
                String::new()
            } else {
                format!(r#""{key}":{{"description":"{}"#, json::escape(text))
            };
            bytes += head.len() + 2 * key.len();
            let (aliases, is_flattened) =
                (aliases.iter().map(|alias| &alias.text), flattened.is_some());
            let serde = option(
                (*has_default || is_flattened || aliases.len() > 0).then(|| {
                    quote!(&__s::FieldAttributes {
                        aliases: &[#(#aliases),*],
                        has_default: #has_default,
                        is_flattened: #is_flattened,
                    })
                }),
            );
            fields.extend(
                quote!(__s::Field { key: #key, head: #head, shape: #shape, serde: #serde },),
            );
        }
        let keys = || properties.iter().map(|property| property.key);
        let is_whole = properties
            .iter()
            .all(|property| property.flattened.is_none());
        let required = option(is_whole.then(|| json::strings(keys())));
        let (characters, hidden) = (
            keys().map(|key| key.chars().count()).sum::<usize>(),
            hidden.iter().map(|key| &key.text),
        );
        let object = shape(&quote! {
            Object(__s::Object {
                fields: &[#fields],
                required: #required,
                characters: #characters,
                bytes: #bytes,
                hidden: &[#(#hidden),*],
                denies_unknown: #denies_unknown,
            })
        });
        for (index, property) in properties.iter().enumerate() {
            if let Some((span, how)) = property.flattened {
                self.check(span, &quote!(flatten_problem(#object, #index, #how)));
            }
        }
        object
    }

    fn field(&mut self, field: &Field, text: &str) -> TokenStream {
        let (ty, sent_type, source) = (&field.ty, field.sent_type(), source_trait(field));
        let mut inner = quote!(<#sent_type as #source>::SHAPE);
        if field.is_option_as_list {
            inner = quote!(&__s::Shape::option_as_list(#inner));
        }
        // In a recursive list, building and hashing each level anew would cost the reply times its depth.
        let compares_items = field.cycle == Cycle::None
            && field
                .notes
                .constraints
                .iter()
                .any(|constraint| constraint.name() == "unique_items");
        // Such a field is built on its own while the reply is read, so that a failure has its path.
        let is_built =
            compares_items || field.schema_of.is_some() || !field.notes.validators.is_empty();
        let mut read = is_built.then(|| match &field.reader {
            Some(reader) => quote!(__s::read_with::<#ty>(#reader(__reader))),
            None => quote!(__reader.build::<#ty>()),
        });
        if compares_items {
            // Each `&` lets method lookup fall back by one step, to the best comparison that the
            // items have.
            read = Some(quote!(#read.and_then(|__list| {
                use __s::{ByEquality as _, ByNothing as _, ByOrder as _};
                (&&&__s::Distinct(&__list)).check().map(|()| __list)
            })));
        }
        let noted = self.noted(inner, text, &field.notes, read, field.schema_of.is_some());
        if field.cycle == Cycle::None {
            return noted;
        }
        // A constant may not depend on itself, but it may point to a static that depends on it.
        let deferred = shape(&quote!(Deferred(__s::Deferred::new(&__TARGET))));
        quote!({
            static __TARGET: &__s::Shape = #noted;
            const __DEFERRED: &__s::Shape = #deferred;
            __DEFERRED
        })
    }

    /// `read` builds the value from `__reader`, for the validators and for errors with a path.
    fn noted(
        &mut self,
        inner: TokenStream,
        text: &str,
        notes: &Notes,
        read: Option<TokenStream>,
        is_opaque: bool,
    ) -> TokenStream {
        let has_requirements =
            !notes.constraints.is_empty() || notes.choices.is_some() || notes.verbatim.is_some();
        // Most fields add nothing, and so need no wrapper.
        if text.is_empty() && !has_requirements && read.is_none() {
            return inner;
        }
        let (requirements, checks): (Vec<_>, Vec<_>) =
            constraint::requirements(notes, &inner, &self.item.portability)
                .into_iter()
                .unzip();
        self.checks.extend(checks);
        let verdicts = notes.validators.iter().map(|function| {
            let span = pointing_at(function.span());
            let call = quote_spanned!(span=> #function(&__value));
            quote!(__s::verdict(#call)?;)
        });
        let hook = option(
            read.map(|read| quote!(|__reader| { let __value = #read?; #(#verdicts)* __s::Ok(()) })),
        );
        let sent = notes
            .constraints
            .iter()
            .filter(|constraint| constraint.is_sent);
        let keywords: String = sent
            .map(|constraint| json::keyword(&constraint.meaning))
            .collect();
        let text = json::escape(text);
        shape(&quote! {
            Noted(__s::Noted {
                text: #text,
                keywords: #keywords,
                requirements: &[#(#requirements),*],
                hook: #hook,
                is_opaque: #is_opaque,
                inner: #inner,
            })
        })
    }

    fn variants(&mut self, tagging: &'a Tagging, variants: &'a [Variant]) -> TokenStream {
        // All unit variants share one branch, a string with their labels. Each other variant gets
        // its own.
        let (plain, with_data): (Vec<_>, Vec<_>) = variants
            .iter()
            .partition(|variant| is_plain_label(tagging, variant));
        let plain = (!plain.is_empty()).then(|| labels(&plain, true));
        if with_data.is_empty() {
            return plain.unwrap_or_default();
        }
        let mut branches = Vec::from_iter(plain);
        for variant in with_data {
            let branch = self.branch(tagging, variant);
            let read = matches!(tagging, Tagging::Untagged).then(|| self.variant_check(variant));
            branches.push(self.noted(branch, &variant.text, &Notes::default(), read, false));
        }
        let tagging = match tagging {
            Tagging::External => quote!(Key),
            Tagging::Internal(Name { text, .. }) | Tagging::Adjacent(Name { text, .. }, _) => {
                quote!(Tag(#text))
            }
            Tagging::Untagged => {
                let needs_distinct_first_keys = !self
                    .item
                    .portability
                    .refusing(feature::SAME_FIRST_KEY)
                    .is_empty();
                let names: Vec<String> = variants
                    .iter()
                    .map(|variant| variant.ident.to_string())
                    .collect();
                for (index, variant) in variants.iter().enumerate() {
                    self.check(
                        variant.ident.span(),
                        &quote!(untagged_problem(__shape, #index, &[#(#names),*], #needs_distinct_first_keys)),
                    );
                }
                quote!(Untagged)
            }
        };
        shape(
            &quote!(Union(__s::Union { branches: &[#(#branches),*], tagging: __s::Tagging::#tagging })),
        )
    }

    /// Builds the enum from a value that was parsed as `variant`, and objects if serde takes another.
    /// Which one it takes can depend on code of the user's, so no compile-time check is enough.
    fn variant_check(&self, Variant { ident: variant, .. }: &Variant) -> TokenStream {
        let (ident, (_, type_generics, _)) =
            (&self.item.ident, self.item.generics.split_for_impl());
        let name = variant.unraw().to_string();
        quote!(__s::same_variant(
            ::core::matches!(__reader.build::<#ident #type_generics>()?, #ident::#variant { .. }),
            #name,
        ))
    }

    fn branch(&mut self, tagging: &'a Tagging, variant: &'a Variant) -> TokenStream {
        const INTERNAL_TAG: &str = "an internal tag";
        let tag = |key| Property::bare(key, labels(&[variant], false));
        let properties = match (tagging, &variant.payload) {
            (Tagging::Untagged, payload) => return self.payload(payload),
            // This gives `{"Label": payload}`.
            (Tagging::External, payload) => {
                vec![Property {
                    aliases: &variant.aliases,
                    ..Property::bare(&variant.label, self.payload(payload))
                }]
            }
            (Tagging::Internal(key) | Tagging::Adjacent(key, _), Payload::Unit) => vec![tag(key)],
            // This gives `{"tag": "Label", "content": payload}`.
            (Tagging::Adjacent(key, content), payload) => {
                vec![tag(key), Property::bare(content, self.payload(payload))]
            }
            // The fields of the inner struct stand beside the tag, as if they were flattened.
            (Tagging::Internal(key), Payload::Single(field)) => {
                vec![tag(key), self.property(field, INTERNAL_TAG)]
            }
            (Tagging::Internal(key), Payload::Record(record)) => {
                for field in record.fields.iter().filter(|field| !field.is_flattened) {
                    let (ty, source) = (field.sent_type(), source_trait(field));
                    self.check(
                        ty.span(),
                        &quote!(wide_integer_problem(<#ty as #source>::SHAPE, #INTERNAL_TAG)),
                    );
                }
                return self.record(Some(tag(key)), record);
            }
        };
        self.object(&properties, &[], false)
    }
}

/// Whether the variant travels as a bare string, in the union's first branch.
pub fn is_plain_label(tagging: &Tagging, variant: &Variant) -> bool {
    matches!(
        (tagging, &variant.payload),
        (Tagging::External, Payload::Unit)
    )
}

/// The shape of a string that is one of the labels of `variants`. With `is_described`, its
/// description lists what each means.
fn labels(variants: &[&Variant], is_described: bool) -> TokenStream {
    let names = || variants.iter().map(|variant| &*variant.label.text);
    let (json, characters) = (
        json::strings(names()),
        names().map(|name| name.chars().count()).sum::<usize>(),
    );
    let aliases = variants.iter().enumerate().flat_map(|(index, variant)| {
        variant
            .aliases
            .iter()
            .map(move |Name { text, .. }| quote!((#text, #index)))
    });
    let described = variants
        .iter()
        .filter(|variant| is_described && !variant.text.is_empty());
    let lines: Vec<String> = described
        .map(|variant| format!("- {}: {}", variant.label.text, variant.text))
        .collect();
    let (names, text) = (names(), json::escape(&lines.join("\n")));
    shape(&quote! {
        Labels(__s::Labels {
            names: &[#(#names),*],
            aliases: &[#(#aliases),*],
            json: #json,
            characters: #characters,
            text: #text,
        })
    })
}

fn shape(kind: &TokenStream) -> TokenStream {
    quote!(&__s::Shape::new(__s::Kind::#kind))
}

fn option(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(__s::None), |value| quote!(__s::Some(#value)))
}
