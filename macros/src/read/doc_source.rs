//! Gets the text of `#[doc = ..]`, which a derive sees before any macro in it has run.

use proc_macro2::Span;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprLit, Lit, Token};

#[derive(Default)]
pub struct Source {
    pub text: String,
    pub is_from_file: bool,
    /// A file or a variable of the environment has a part in it.
    pub is_from_outside: bool,
}

impl From<String> for Source {
    fn from(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }
}

pub fn evaluate(expression: &Expr) -> syn::Result<Source> {
    let unreadable = || {
        let message = "this text cannot be read at compile time\n\
                       help: use a string, `include_str!`, `concat!`, `stringify!` or `env!`";
        Error::new_spanned(expression, message)
    };
    let call = match expression {
        // A `macro_rules!` macro wraps the expressions that it passes on in an invisible group.
        Expr::Group(group) => return evaluate(&group.expr),
        Expr::Lit(ExprLit { lit, .. }) => {
            return Ok(Source::from(match lit {
                Lit::Str(text) => text.value(),
                Lit::Char(character) => character.value().into(),
                Lit::Int(integer) => integer.base10_digits().into(),
                Lit::Float(float) => float.base10_digits().into(),
                Lit::Bool(flag) => flag.value.to_string(),
                _ => return Err(unreadable()),
            }));
        }
        Expr::Macro(call) => &call.mac,
        _ => return Err(unreadable()),
    };
    let arguments = || {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
        arguments
            .iter()
            .map(evaluate)
            .collect::<syn::Result<Vec<Source>>>()
    };
    let first_argument =
        || Ok::<_, Error>(arguments()?.into_iter().next().ok_or_else(unreadable)?.text);
    match call
        .path
        .segments
        .last()
        .map(|segment| segment.ident.to_string())
        .as_deref()
    {
        Some("stringify") => Ok(call.tokens.to_string().into()),
        Some("env") => {
            let text = std::env::var(first_argument()?).map_err(|_| unreadable())?;
            Ok(Source {
                is_from_outside: true,
                ..text.into()
            })
        }
        Some("include_str") => include(&first_argument()?, call.path.span()),
        Some("concat") => Ok(arguments()?
            .into_iter()
            .fold(Source::default(), |all, part| Source {
                text: all.text + &part.text,
                is_from_file: all.is_from_file || part.is_from_file,
                is_from_outside: all.is_from_outside || part.is_from_outside,
            })),
        _ => Err(unreadable()),
    }
}

fn include(path: &str, span: Span) -> syn::Result<Source> {
    // An editor may not say which file this is. The compiler always does.
    let Some(source_file) = span
        .unwrap()
        .local_file()
        .or_else(|| proc_macro::Span::call_site().local_file())
    else {
        return Ok(path.to_owned().into());
    };
    // Like `include_str!`, this reads the path relative to the file that has the call.
    match std::fs::read_to_string(source_file.with_file_name("").join(path)) {
        Ok(text) => Ok(Source {
            text: text
                .trim_start_matches('\u{feff}')
                .replace("\r\n", "\n")
                .replace('\r', "\n"),
            is_from_file: true,
            is_from_outside: true,
        }),
        Err(error) => Err(Error::new(
            span,
            format!("cannot read {path:?} as UTF-8 text: {error}"),
        )),
    }
}
