//! Labels that are known only at run time.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;

use strictly_rules::label;

use super::constant::{each, is_same_text};
use super::shape::{Noted, Shape};
use super::totals::EnumSize;
use super::{limits, render};

/// The labels for fields that have `#[strictly(choices = "name")]`. Cheap to clone.
///
/// ```
/// use strictly::{Choices, DecodeOptions, structured_output};
///
/// #[structured_output]
/// #[derive(serde::Deserialize)]
/// struct Ticket {
///     /// The team that should answer.
///     #[strictly(choices = "teams")]
///     team: String,
/// }
///
/// let choices = Choices::new().with("teams", [("billing", "Invoices and refunds"), ("it", "Logins")])?;
/// let options = DecodeOptions::new().choices(&choices);
/// assert!(strictly::parse_with::<Ticket>(r#"{"team":"billing"}"#, &options).is_ok());
/// assert!(strictly::parse_with::<Ticket>(r#"{"team":"sales"}"#, &options).is_err());
/// # Ok::<(), strictly::ChoicesError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Choices {
    lists: BTreeMap<String, Arc<ChoiceList>>,
}

/// One of the [`Choices`]: made from a name, or from a name and what it means.
#[derive(Clone, Debug)]
pub struct Label {
    name: String,
    meaning: String,
}

/// Why [`Choices`] cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChoicesError(String);

#[derive(Debug)]
pub(crate) struct ChoiceList {
    pub names: Vec<String>,
    /// The index of each label, by its lower-case form.
    by_lower_case: HashMap<String, usize>,
    is_sent_as_enum: bool,
    /// The `enum` keyword with a comma before it, or nothing if only the description has the
    /// labels.
    keywords: String,
    /// What the description adds, already escaped for JSON.
    text: String,
}

/// A list of choices in the form that the `const` renderer can read.
pub(super) struct Supplied<'a> {
    name: &'a str,
    pub keywords: &'a str,
    pub text: &'a str,
    pub sent_labels: usize,
    pub size: EnumSize,
    pub sent_characters: usize,
}

impl Choices {
    /// Makes a set that has no lists yet.
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lists.is_empty()
    }

    /// Adds the list `name`, which goes into the schema as an enum.
    ///
    /// # Errors
    ///
    /// If there are no labels, if one is blank, has space around it or holds a quote or a control
    /// character, or if two are the same but for letter case.
    pub fn with(
        self,
        name: &str,
        labels: impl IntoIterator<Item = impl Into<Label>>,
    ) -> Result<Self, ChoicesError> {
        self.add(name, labels.into_iter().map(Into::into).collect(), true)
    }

    /// Adds a list that is too long for a provider's enum. It goes into the field's description,
    /// and is enforced on the reply like any other.
    ///
    /// # Errors
    ///
    /// As for [`Self::with`], except that a label may hold a quote.
    pub fn with_in_description(
        self,
        name: &str,
        labels: impl IntoIterator<Item = impl Into<Label>>,
    ) -> Result<Self, ChoicesError> {
        self.add(name, labels.into_iter().map(Into::into).collect(), false)
    }

    /// The schema of `root` with these labels in it, if it is within its targets' limits.
    pub(super) fn render(&self, root: &'static Shape) -> Result<String, ChoicesError> {
        let supplied = choice_names(root).into_iter().map(|name| self.supply(name));
        let supplied = supplied.collect::<Result<Vec<_>, _>>()?;
        if let Some(problem) = limits::choices_problem(root, &supplied) {
            return Err(ChoicesError(format!(
                "the choices are too many: {}",
                problem.as_str()
            )));
        }
        Ok(render::to_string(root, &supplied))
    }

    /// Adds the lists of `newer`, each in place of one with its name.
    pub(crate) fn extend(&mut self, newer: &Self) {
        self.lists.extend(newer.lists.clone());
    }

    pub(crate) fn list(&self, name: &str) -> Result<&Arc<ChoiceList>, ChoicesError> {
        self.lists.get(name).ok_or_else(|| {
            ChoicesError(format!(
                "the type needs the choices {name:?}: give them with `Choices::new().with({name:?}, labels)`"
            ))
        })
    }

    fn supply<'a>(&'a self, name: &'a str) -> Result<Supplied<'a>, ChoicesError> {
        let list = self.list(name)?;
        let sent = if list.is_sent_as_enum {
            &list.names[..]
        } else {
            &[]
        };
        let sent_characters = sent.iter().map(|label| label.chars().count()).sum();
        let size = EnumSize::of(
            &sent.iter().map(String::as_str).collect::<Vec<_>>(),
            sent_characters,
        );
        Ok(Supplied {
            name,
            keywords: &list.keywords,
            text: &list.text,
            sent_labels: sent.len(),
            size,
            sent_characters,
        })
    }

    fn add(
        mut self,
        name: &str,
        labels: Vec<Label>,
        is_sent_as_enum: bool,
    ) -> Result<Self, ChoicesError> {
        let refuse = |problem: String| Err(ChoicesError(format!("the choices {name:?} {problem}")));
        if labels.is_empty() {
            return refuse("have no labels".into());
        }
        let mut by_lower_case = HashMap::new();
        for (index, Label { name: label, .. }) in labels.iter().enumerate() {
            if label.is_empty() || label.trim() != label {
                return refuse(format!(
                    "have the label {label:?}, which is blank or has space around it"
                ));
            }
            // A list that was read from a file often has these by mistake.
            if label.contains(|c: char| c == '\u{feff}' || c.is_control()) {
                return refuse(format!(
                    "have the label {label:?}, with an invisible character"
                ));
            }
            if is_sent_as_enum && label::has_refused_characters(label) {
                return refuse(format!(
                    "have the label {label:?}, with a quote that OpenAI refuses in an enum: \
                     give them with `Choices::with_in_description`"
                ));
            }
            if let Some(earlier) = by_lower_case.insert(label::without_case(label), index) {
                return refuse(format!(
                    "have both {:?} and {label:?}, which a model cannot tell apart",
                    labels[earlier].name
                ));
            }
        }

        let mut lines = Vec::new();
        if !is_sent_as_enum {
            lines.push("Use only these labels, spelled exactly:".to_owned());
        }
        for Label { name, meaning } in &labels {
            match meaning.trim() {
                // The enum already shows the label, so only one with a meaning needs a line.
                "" if is_sent_as_enum => {}
                "" => lines.push(format!("- {name}")),
                meaning => lines.push(format!("- {name}: {meaning}")),
            }
        }
        let quoted = serde_json::Value::from(lines.join("\n")).to_string();
        let names: Vec<String> = labels.into_iter().map(|label| label.name).collect();
        let keywords = if is_sent_as_enum {
            format!(r#","enum":{}"#, serde_json::Value::from(names.clone()))
        } else {
            String::new()
        };
        // The renderer wants the inside of a JSON string, without its quotation marks.
        let text = quoted[1..quoted.len() - 1].to_owned();
        self.lists.insert(
            name.to_owned(),
            Arc::new(ChoiceList {
                names,
                by_lower_case,
                is_sent_as_enum,
                keywords,
                text,
            }),
        );
        Ok(self)
    }
}

impl ChoiceList {
    /// The label that `text` is, in any letter case.
    pub fn find(&self, text: &str) -> Option<&str> {
        self.by_lower_case
            .get(&label::without_case(text))
            .map(|&index| &*self.names[index])
    }
}

impl<'a> Supplied<'a> {
    pub const fn find(all: &'a [Self], noted: &Noted) -> Option<&'a Self> {
        each!(supplied in all => {
            if let Some(name) = noted.choices()
                && is_same_text(name, supplied.name)
            {
                return Some(supplied);
            }
        });
        None
    }
}

/// The lists that `root` needs.
pub(crate) fn choice_names(root: &'static Shape) -> BTreeSet<&'static str> {
    root.notes().filter_map(Noted::choices).collect()
}

impl From<&str> for Label {
    fn from(name: &str) -> Self {
        (name, "").into()
    }
}

impl From<String> for Label {
    fn from(name: String) -> Self {
        (name, "").into()
    }
}

impl From<&String> for Label {
    fn from(name: &String) -> Self {
        (name, "").into()
    }
}

impl<N: Into<String>, M: Into<String>> From<(N, M)> for Label {
    fn from((name, meaning): (N, M)) -> Self {
        Self {
            name: name.into(),
            meaning: meaning.into(),
        }
    }
}

impl fmt::Display for ChoicesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ChoicesError {}
