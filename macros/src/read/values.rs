//! Reads what follows an attribute's name.

use proc_macro2::{Delimiter, Group, TokenStream};
use quote::{ToTokens, quote};
use strictly_rules::{Format, Keyword, Pattern, Takes, Value};
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Error, Ident, Lit, LitBool, LitInt, LitStr, Path, Token, Type};

use crate::errors::suggestion;
use crate::keyword::Constraint;

/// Reads `= value`. `sample` shows the form in the error.
pub fn assigned<T>(
    name: &Ident,
    input: ParseStream,
    sample: &str,
    read: fn(ParseStream) -> syn::Result<T>,
) -> syn::Result<T> {
    let usage = |span| Error::new(span, format!("expected something like `{name} = {sample}`"));
    input.parse::<Token![=]>().map_err(|_| usage(name.span()))?;
    let span = if input.is_empty() {
        name.span()
    } else {
        input.span()
    };
    read(input).map_err(|_| usage(span))
}

/// Reads `(tokens)`.
pub fn group(name: &Ident, input: ParseStream) -> syn::Result<TokenStream> {
    match input.parse::<Group>() {
        Ok(group) if group.delimiter() == Delimiter::Parenthesis => Ok(group.stream()),
        _ => Err(Error::new(name.span(), format!("expected `{name}(..)`"))),
    }
}

pub fn path(input: ParseStream) -> syn::Result<Path> {
    bare_or_quoted(input)
}

pub fn ty(input: ParseStream) -> syn::Result<Type> {
    bare_or_quoted(input)
}

/// serde's users are used to quotes.
fn bare_or_quoted<T: Parse>(input: ParseStream) -> syn::Result<T> {
    if input.peek(LitStr) {
        input.parse::<LitStr>()?.parse()
    } else {
        input.parse()
    }
}

/// A literal or a list of them, as JSON.
pub fn example(input: ParseStream) -> syn::Result<String> {
    if input.peek(syn::token::Bracket) {
        let items = |items: ParseStream| items.parse_terminated(example, Token![,]);
        let items: Vec<String> = items
            .parse2(input.parse::<Group>()?.stream())?
            .into_iter()
            .collect();
        return Ok(format!("[{}]", items.join(", ")));
    }
    match input.parse()? {
        Lit::Str(text) => Ok(format!("\"{}\"", text.value())),
        Lit::Char(character) => Ok(format!("\"{}\"", character.value())),
        Lit::Bool(flag) => Ok(flag.value.to_string()),
        Lit::Int(integer) => Ok(integer.base10_digits().to_owned()),
        Lit::Float(float) => Ok(float.base10_digits().to_owned()),
        _ => Err(input.error("")),
    }
}

/// `None` for `unique_items = false`.
pub fn constraint(
    keyword: &'static Keyword,
    name: &Ident,
    input: ParseStream,
    is_sent: bool,
) -> syn::Result<Option<Constraint>> {
    let (value, literal) = match keyword.takes {
        Takes::Number => {
            let literal = assigned(name, input, "100", Lit::parse)?;
            (number(name, &literal)?, Some(literal))
        }
        Takes::Count => {
            let literal = assigned(name, input, "10", LitInt::parse)?;
            let count = literal.base10_parse::<u32>().map_err(|_| {
                Error::new(
                    literal.span(),
                    format!("`{name}` needs a count from 0 to {}", u32::MAX),
                )
            })?;
            (Value::Count(count as usize), Some(Lit::Int(literal)))
        }
        Takes::Pattern => {
            let literal = assigned(name, input, "\"^[A-Z]+$\"", <LitStr as Parse>::parse)?;
            (pattern(&literal)?, Some(Lit::Str(literal)))
        }
        Takes::Format => {
            let literal = assigned(name, input, "\"date\"", <LitStr as Parse>::parse)?;
            (format(&literal)?, Some(Lit::Str(literal)))
        }
        Takes::Nothing
            if input.peek(Token![=]) && !assigned(name, input, "true", LitBool::parse)?.value =>
        {
            return Ok(None);
        }
        Takes::Nothing => (Value::Nothing, None),
    };
    let written = match &literal {
        Some(literal) => format!(
            "{name} = {}",
            // Printing tokens turns `-5` into `- 5`.
            literal.to_token_stream().to_string().replacen(
                "- ",
                "-",
                usize::from(keyword.takes == Takes::Number)
            )
        ),
        None => name.to_string(),
    };
    let meaning = strictly_rules::Constraint { keyword, value };
    Ok(Some(Constraint {
        meaning,
        is_sent,
        span: name.span(),
        tokens: quote!(#name #literal),
        written,
    }))
}

fn number(name: &Ident, literal: &Lit) -> syn::Result<Value> {
    let refuse = |need: &str| Err(Error::new(literal.span(), format!("`{name}` needs {need}")));
    // An integer keeps its own digits, because a float would round a large one.
    let digits = match literal {
        Lit::Int(integer) => integer.base10_digits().to_owned(),
        Lit::Float(float) => float.base10_parse::<f64>()?.to_string(),
        _ => return refuse("a number"),
    };
    let Some(nearest) = digits
        .parse()
        .ok()
        .filter(|nearest: &f64| nearest.is_finite())
    else {
        return refuse("a finite number");
    };
    if name == "multiple_of"
        && (nearest <= 0.0 || digits.replace('.', "").trim_matches('0').len() > 19)
    {
        return refuse("a number above zero, of at most 19 significant digits");
    }
    Ok(Value::Number { digits, nearest })
}

fn pattern(literal: &LitStr) -> syn::Result<Value> {
    let pattern =
        Pattern::new(literal.value()).map_err(|problem| Error::new(literal.span(), problem))?;
    // Also inside `check(..)`, where a pattern meant for the whole string would pass on any part of it.
    if !pattern.is_anchored {
        let message = "a pattern needs `^` at its start, `$` at its end and no anchor between: providers disagree on \
                       what other patterns match, and llama.cpp refuses them\n\
                       help: write `^(…)$` to match the whole string\n\
                       help: to match a part of it, write `check(pattern = \"^.*(…).*$\")`";
        return Err(Error::new(literal.span(), message));
    }
    Ok(Value::Pattern(pattern))
}

fn format(literal: &LitStr) -> syn::Result<Value> {
    let name = literal.value();
    Format::named(&name).map(Value::Format).ok_or_else(|| {
        let help = suggestion(&name, Format::ALL.map(Format::name));
        Error::new(
            literal.span(),
            format!("OpenAI's and Anthropic's strict modes refuse the format `{name}`\n{help}"),
        )
    })
}
