//! The runtime's `Requirement` for each constraint, and the check that it suits the field's type.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use strictly_rules::{Constraint, Numeric, Portability, Value};

use super::shape::Check;
use crate::model::Notes;

/// The requirements that `notes` put on the shape `inner`, each with its check.
pub fn requirements(
    notes: &Notes,
    inner: &TokenStream,
    portability: &Portability,
) -> Vec<(TokenStream, Check)> {
    let checked = |requirement: TokenStream, arguments: TokenStream, span| {
        let problem = quote!(__s::requirement_problem(#inner, #requirement, #arguments));
        (requirement, Check { problem, span })
    };
    let constraints = notes.constraints.iter().map(|each| {
        let name = each.name();
        let sent_as = if each.is_sent {
            format!(r#","{}":"#, each.meaning.keyword.json)
        } else {
            String::new()
        };
        // Only the compiler knows the type, so it gets the error for each kind of number.
        // One that holds for every type has been reported already.
        let depends_on_type = each.is_sent && each.refusal(portability, None).is_none();
        let [if_integer, if_float] = [Numeric::Integer, Numeric::Float].map(|on| {
            each.refusal(portability, Some(on))
                .filter(|_| depends_on_type)
                .unwrap_or_default()
        });
        checked(
            requirement(&each.meaning),
            quote!(#name, #sent_as, #if_integer, #if_float),
            each.span,
        )
    });
    let choices = notes.choices.iter().map(|name| {
        checked(
            quote!(__s::Requirement::Choices(#name)),
            quote!("choices", "", "", ""),
            name.span(),
        )
    });
    let verbatim = notes.verbatim.iter().map(|word| {
        checked(
            quote!(__s::Requirement::Verbatim),
            quote!("verbatim", "", "", ""),
            word.span(),
        )
    });
    // The runtime relies on this order to find the last two without a search.
    constraints.chain(verbatim).chain(choices).collect()
}

fn requirement(constraint: &Constraint) -> TokenStream {
    // `minLength` becomes `Requirement::MinLength`.
    let (initial, rest) = constraint.keyword.json.split_at(1);
    let name = format_ident!("{}{rest}", initial.to_uppercase());
    let value = match &constraint.value {
        Value::Number { digits, nearest } => {
            let nearest = Literal::f64_suffixed(*nearest);
            quote!((__s::Bound { digits: #digits, nearest: #nearest }))
        }
        Value::Count(count) => quote!((#count)),
        Value::Pattern(strictly_rules::Pattern { explicit, .. }) => quote!((#explicit)),
        Value::Format(format) => {
            let variant = format_ident!("{}", format!("{format:?}"));
            quote!((__s::Format::#variant))
        }
        Value::Nothing => TokenStream::new(),
    };
    quote!(__s::Requirement::#name #value)
}
