//! Reads `#[strictly(..)]`, going on after each mistake.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use strictly_rules::{KEYWORDS, Target, Targets, UNAVAILABLE, rule_names};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Error, Expr, Ident, LitStr, Path, Token, Type};

use super::{doc_source, docs, values};
use crate::errors::{Errors, suggestion};
use crate::model::Notes;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Type,
    Variant,
    Field,
}

const ANYWHERE: &[Place] = &[Place::Type, Place::Variant, Place::Field];
const ON_VALUES: &[Place] = &[Place::Type, Place::Field];

const OPTIONS: &[(&str, &[Place])] = &[
    ("check", ON_VALUES),
    ("description", ANYWHERE),
    ("example", ANYWHERE),
    ("validate", ON_VALUES),
    ("skip", &[Place::Variant, Place::Field]),
    ("schema_of", ON_VALUES),
    ("schema_of_own_types", &[Place::Type]),
    ("entries", ON_VALUES),
    ("choices", ON_VALUES),
    ("verbatim", ON_VALUES),
    ("options_as_lists", ON_VALUES),
    ("shared", &[Place::Type]),
    ("recursive", ON_VALUES),
    ("targets", &[Place::Type]),
    ("allow", &[Place::Type]),
    ("crate", &[Place::Type]),
];

#[derive(Default)]
pub struct Attributes {
    pub notes: Notes,
    /// It has a description, or one that has been reported as unreadable.
    pub is_described: bool,
    pub skip: Option<Ident>,
    pub schema_of: Option<Type>,
    pub schema_of_own_types: Option<Ident>,
    pub entries: Option<Ident>,
    pub options_as_lists: Option<Ident>,
    pub shared: Option<Ident>,
    pub recursive: Option<Ident>,
    pub targets: Option<Targets>,
    pub allowed: Vec<String>,
    pub runtime: Option<Path>,
    /// The `description`, if it reads a file or a variable.
    pub outside_text: Option<Expr>,
    description: Option<syn::Result<String>>,
    examples: Vec<String>,
}

impl Attributes {
    /// `owner` is the type that `Self` stands for.
    pub fn read(
        attributes: &[Attribute],
        place: Place,
        owner: &Ident,
        errors: &mut Errors,
    ) -> Self {
        let mut read = Self::default();
        for attribute in attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("strictly"))
        {
            if let Some(list) = errors.keep(attribute.meta.require_list()) {
                each_entry(list.tokens.clone(), errors, &mut |name, input, errors| {
                    read.entry(name, input, place, owner, errors)
                });
            }
        }

        let description = errors.keep(
            read.description
                .take()
                .unwrap_or_else(|| docs::description(attributes)),
        );
        read.is_described = description
            .as_ref()
            .is_none_or(|text| !text.trim().is_empty());
        let checks = read
            .notes
            .constraints
            .iter()
            .filter(|constraint| !constraint.is_sent)
            .map(|constraint| constraint.meaning.words());
        let examples = read
            .examples
            .iter()
            .map(|example| format!("Example: {example}"));
        let verbatim = read
            .notes
            .verbatim
            .as_ref()
            .map(|_| strictly_rules::VERBATIM.to_owned());
        // A description is the user's text, followed by what the attributes add in words.
        let lines = description
            .into_iter()
            .chain(verbatim)
            .chain(checks)
            .chain(examples);
        let lines: Vec<String> = lines.filter(|line| !line.is_empty()).collect();
        read.notes.text = lines.join("\n");
        read
    }

    fn entry(
        &mut self,
        name: &Ident,
        input: ParseStream,
        place: Place,
        owner: &Ident,
        errors: &mut Errors,
    ) -> syn::Result<()> {
        let word = name.unraw().to_string();
        let places = OPTIONS
            .iter()
            .find(|(option, _)| *option == word)
            .map(|(_, places)| *places);
        if let Some(places) = places.or(KEYWORDS
            .iter()
            .any(|keyword| keyword.name == word)
            .then_some(ON_VALUES))
            && !places.contains(&place)
        {
            let names: Vec<_> = places
                .iter()
                .map(|&place| ["a type", "a variant", "a field"][place as usize])
                .collect();
            return Err(Error::new(
                name.span(),
                format!("`{word}` belongs on {}", names.join(" or ")),
            ));
        }

        match &*word {
            // Constraints inside `check(..)` are stated in words and enforced, but not sent as
            // keywords.
            "check" => each_entry(
                values::group(name, input)?,
                errors,
                &mut |name, input, _| self.constraint(name, input, false),
            ),
            "description" => {
                let expression = values::assigned(name, input, "\"text\"", Parse::parse)?;
                let text = doc_source::evaluate(&expression);
                self.outside_text = text
                    .as_ref()
                    .is_ok_and(|source| source.is_from_outside)
                    .then_some(expression);
                once(
                    &mut self.description,
                    name,
                    text.map(|source| source.text.trim().to_owned()),
                )?;
            }
            "example" => {
                self.examples
                    .push(values::assigned(name, input, "\"text\"", values::example)?)
            }
            "validate" => {
                let function = values::assigned(name, input, "path::to::function", values::path)?;
                self.notes.validators.push(with_owner(function, owner));
            }
            "schema_of" => once(
                &mut self.schema_of,
                name,
                values::assigned(name, input, "String", values::ty)?,
            )?,
            "choices" => once(
                &mut self.notes.choices,
                name,
                values::assigned(name, input, "\"name\"", <LitStr as Parse>::parse)?,
            )?,
            "crate" => once(
                &mut self.runtime,
                name,
                values::assigned(name, input, "path::to::strictly", values::path)?,
            )?,
            "skip" => once(&mut self.skip, name, name.clone())?,
            "schema_of_own_types" => once(&mut self.schema_of_own_types, name, name.clone())?,
            "verbatim" => once(&mut self.notes.verbatim, name, name.clone())?,
            "entries" => once(&mut self.entries, name, name.clone())?,
            "options_as_lists" => once(&mut self.options_as_lists, name, name.clone())?,
            "shared" => once(&mut self.shared, name, name.clone())?,
            "recursive" => once(&mut self.recursive, name, name.clone())?,
            "targets" => {
                let known = Target::ALL.map(|target| target.name().to_owned());
                let named = names(name, input, "target", &known, errors)?;
                let targets = Target::ALL
                    .into_iter()
                    .filter(|target| named.iter().any(|name| name == target.name()));
                once(&mut self.targets, name, targets.collect())?;
            }
            "allow" => {
                let known: Vec<String> = rule_names().collect();
                self.allowed
                    .extend(names(name, input, "rule", &known, errors)?);
            }
            _ => self.constraint(name, input, true)?,
        }
        Ok(())
    }

    fn constraint(&mut self, name: &Ident, input: ParseStream, is_sent: bool) -> syn::Result<()> {
        let word = name.unraw().to_string();
        let Some(keyword) = KEYWORDS.iter().find(|keyword| keyword.name == word) else {
            return Err(Error::new(name.span(), unknown(&word, is_sent)));
        };
        let constraint = values::constraint(keyword, name, input, is_sent)?;
        if self
            .notes
            .constraints
            .iter()
            .any(|earlier| earlier.name() == word && earlier.is_sent == is_sent)
        {
            return Err(twice(name));
        }
        self.notes.constraints.extend(constraint);
        Ok(())
    }
}

fn unknown(word: &str, takes_options: bool) -> String {
    // `oneOf` and `one_of` get the same explanation.
    let is_word = |name: &&str| {
        name.replace('_', "")
            .eq_ignore_ascii_case(&word.replace('_', ""))
    };
    if let Some((_, reason, remedy)) = UNAVAILABLE
        .iter()
        .find(|(names, ..)| names.iter().any(is_word))
    {
        return format!("there is no `{word}`: {reason}\nhelp: {remedy}");
    }
    let options = OPTIONS
        .iter()
        .map(|(name, _)| *name)
        .filter(|_| takes_options);
    format!(
        "unknown keyword `{word}`\n{}",
        suggestion(
            word,
            KEYWORDS.iter().map(|keyword| keyword.name).chain(options)
        )
    )
}

/// Reads `(a, b)`, where each has to be one of `known`.
fn names(
    list: &Ident,
    input: ParseStream,
    noun: &str,
    known: &[String],
    errors: &mut Errors,
) -> syn::Result<Vec<String>> {
    let tokens = values::group(list, input)?;
    if tokens.is_empty() {
        return Err(Error::new(
            list.span(),
            format!("`{list}` needs at least one {noun}, such as `{}`", known[0]),
        ));
    }
    let mut names = Vec::new();
    each_entry(tokens, errors, &mut |name, _, _| {
        let word = name.to_string();
        if !known.contains(&word) {
            let help = suggestion(&word, known.iter().map(String::as_str));
            return Err(Error::new(
                name.span(),
                format!("unknown {noun} `{word}`\n{help}"),
            ));
        }
        names.push(word);
        Ok(())
    });
    Ok(names)
}

fn once<T>(place: &mut Option<T>, name: &Ident, value: T) -> syn::Result<()> {
    place.replace(value).map_or(Ok(()), |_| Err(twice(name)))
}

fn twice(name: &Ident) -> Error {
    Error::new(name.span(), format!("`{name}` is given twice"))
}

/// Replaces a leading `Self` by the type's name, because the function may be called where there is
/// no `Self`.
fn with_owner(function: Path, owner: &Ident) -> TokenStream {
    let mut tokens = function.to_token_stream().into_iter().peekable();
    let owner = tokens
        .next_if(|first| matches!(first, TokenTree::Ident(first) if first == "Self"))
        .map(|_| owner);
    quote!(#owner #(#tokens)*)
}

type ReadEntry<'a> = &'a mut dyn FnMut(&Ident, ParseStream, &mut Errors) -> syn::Result<()>;

/// Calls `read` after the name of each entry, and skips to the next comma if it fails.
fn each_entry(tokens: TokenStream, errors: &mut Errors, read: ReadEntry<'_>) {
    let entries = |input: ParseStream| {
        while !input.is_empty() {
            let is_at_end = || input.is_empty() || input.peek(Token![,]);
            let entry = Ident::parse_any(input)
                .and_then(|name| read(&name, input, errors))
                .and_then(|()| {
                    if is_at_end() {
                        Ok(())
                    } else {
                        Err(input.error("expected `,`"))
                    }
                });
            errors.keep(entry);
            // After a mistake, the rest of the entry is skipped, so that the next one is still
            // read.
            while !is_at_end() {
                input.parse::<TokenTree>()?;
            }
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(())
    };
    let result = entries.parse2(tokens);
    errors.keep(result);
}
