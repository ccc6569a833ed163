//! The runtime's `Rule` for each constraint, and the check that it suits the field's type.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use strictly_rules::{Constraint, Portability, Value};

use super::shape::Check;
use crate::model::Notes;

/// The rules that `notes` put on the shape `inner`, each with its check.
pub fn rules(notes: &Notes, inner: &TokenStream, _portability: &Portability) -> Vec<(TokenStream, Check)> {
    let constraints = notes.constraints.iter().map(|each| (rule(&each.meaning), each.name(), each.is_sent, each.span));
    let choices = notes.choices.iter().map(|name| (quote!(__s::Rule::Choices(#name)), "choices", false, name.span()));
    let checked = |(rule, keyword, is_sent, span)| {
        let problem = quote!(__s::rule_problem(#inner, #rule, #keyword, #is_sent));
        (rule, Check { problem, span })
    };
    constraints.chain(choices).map(checked).collect()
}

fn rule(constraint: &Constraint) -> TokenStream {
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
    quote!(__s::Rule::#name #value)
}
