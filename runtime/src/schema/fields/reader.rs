//! Checks a program's fields, and turns them into a sketch.

use std::collections::HashSet;

use strictly_rules::{Constraint, Format, KEYWORDS, Pattern, Value, label};

use super::{Argument, Content, SchemaField};
use crate::schema::sketch::{Form, Property, Sketch};
use crate::schema::{OutputSchema, SchemaError, SchemaProblem, Target};

const MOST_DEPTH: usize = 64;

impl OutputSchema {
    /// The schema of an object with these fields, for all four targets.
    ///
    /// # Errors
    ///
    /// With every problem, such as a blank description, a name that comes twice or a constraint that does not suit
    /// its field. Fields may nest at most 64 deep.
    pub fn from_fields(
        name: &str,
        fields: impl IntoIterator<Item = SchemaField>,
    ) -> Result<Self, SchemaError> {
        Self::from_fields_for(name, fields, Target::ALL)
    }

    /// Like [`Self::from_fields`], for only these targets.
    ///
    /// # Errors
    ///
    /// As there.
    pub fn from_fields_for(
        name: &str,
        fields: impl IntoIterator<Item = SchemaField>,
        targets: impl IntoIterator<Item = Target>,
    ) -> Result<Self, SchemaError> {
        let mut reader = Reader {
            path: Vec::new(),
            problems: Vec::new(),
        };
        let sketch = Sketch::new(reader.object(fields.into_iter().collect()));
        if reader.problems.is_empty() {
            Self::from_sketch(name, &sketch, targets.into_iter().collect())
        } else {
            Err(SchemaError::new(reader.problems))
        }
    }
}

struct Reader {
    /// The names that lead to the field that is being read.
    path: Vec<String>,
    problems: Vec<SchemaProblem>,
}

impl Reader {
    fn refuse_if(&mut self, is_wrong: bool, cause: &str, remedy: &str) {
        if is_wrong {
            self.problems
                .push(SchemaProblem::new(&self.path.join("."), cause, remedy));
        }
    }

    fn object(&mut self, mut fields: Vec<SchemaField>) -> Form {
        self.refuse_if(fields.is_empty(), "there are no fields", "add at least one");
        if self.path.len() == MOST_DEPTH {
            self.refuse_if(
                true,
                &format!("fields may nest at most {MOST_DEPTH} deep"),
                "remove a level",
            );
            // Deeper fields are not read, which bounds the recursion.
            fields.clear();
        }
        let (mut names, mut properties) = (HashSet::new(), Vec::new());
        for field in fields {
            self.path.push(field.name.clone());
            self.refuse_if(
                !names.insert(field.name.clone()),
                "this name comes twice",
                "rename one of the fields",
            );
            self.refuse_if(
                field.name.trim().is_empty(),
                "a field's name is blank",
                "give it a name",
            );
            let cause = "OpenAI's strict mode refuses a quote, a backslash or a control character in a name";
            self.refuse_if(
                label::is_refused_key(&field.name),
                cause,
                "rename the field",
            );
            let remedy = "write one that tells the model what belongs in the field";
            self.refuse_if(
                field.description.trim().is_empty(),
                "the description is blank",
                remedy,
            );
            properties.push(self.property(field));
            self.path.pop();
        }
        Form::Object(properties)
    }

    fn property(&mut self, field: SchemaField) -> Property {
        let is_copied = matches!(
            field.content,
            Content::String | Content::Integer | Content::Number
        );
        let remedy = "use `cited` for a value that is derived from the source's words";
        self.refuse_if(
            field.is_verbatim && !is_copied,
            "`verbatim` applies to strings and numbers",
            remedy,
        );

        // On a list of numbers, `minimum` is about each item, and `min_items` is about the list.
        let (mut of_value, mut of_list) = (Vec::new(), Vec::new());
        for (name, argument) in &field.constraints {
            let (fits, wanted, constraints) = match argument {
                Argument::Number(_) => (
                    matches!(field.content, Content::Integer | Content::Number),
                    "numbers",
                    &mut of_value,
                ),
                Argument::Items(_) | Argument::Unique => (field.is_list, "lists", &mut of_list),
                _ => (
                    matches!(field.content, Content::String),
                    "strings",
                    &mut of_value,
                ),
            };
            self.refuse_if(
                !fits,
                &format!("`{name}` applies to {wanted}"),
                "remove it, or change the field's type",
            );
            match constraint(name, argument) {
                Ok(constraint) => constraints.push(constraint),
                Err(cause) => self.refuse_if(true, &cause, &format!("change `{name}`")),
            }
        }
        for constraints in [&of_value, &of_list] {
            let is_void = constraints
                .iter()
                .any(|lower| constraints.iter().any(|upper| lower.contradicts(upper)));
            self.refuse_if(
                is_void,
                "no value meets both the lower and the upper bound",
                "change one of them",
            );
        }

        let mut sketch = Sketch {
            constraints: of_value,
            ..Sketch::new(self.form(field.content))
        };
        // The layers go from the inside out, so that `.cited().list()` and `.list().cited()` both
        // give a list of cited values.
        if field.is_cited {
            sketch = Sketch::new(Form::Cited(Box::new(sketch)));
        }
        if field.is_list {
            sketch = Sketch {
                constraints: of_list,
                ..Sketch::new(Form::List(Box::new(sketch)))
            };
        }
        let sketch = Sketch {
            text: field.description,
            is_verbatim: field.is_verbatim,
            ..sketch
        };
        Property {
            key: field.name,
            sketch,
            is_optional: field.is_optional,
        }
    }

    fn form(&mut self, content: Content) -> Form {
        match content {
            Content::String => Form::String,
            Content::Integer => Form::Integer,
            Content::Number => Form::Number,
            Content::Boolean => Form::Boolean,
            Content::Object(fields) => self.object(fields),
            Content::Labels(names) => {
                self.refuse_if(names.is_empty(), "there are no labels", "add at least one");
                let is_repeated = names.iter().collect::<HashSet<_>>().len() < names.len();
                self.refuse_if(is_repeated, "a label comes twice", "give each once");
                // A list that was read from a file often has these by mistake.
                let is_odd = |name: &String| {
                    name.is_empty() || name.trim() != name || name.contains('\u{feff}')
                };
                let cause = "a label is blank, or has space or a byte-order mark around it";
                self.refuse_if(
                    names.iter().any(is_odd),
                    cause,
                    "trim the labels, and leave out blank ones",
                );
                Form::Labels(names)
            }
        }
    }
}

fn constraint(name: &str, argument: &Argument) -> Result<Constraint, String> {
    let value = match argument {
        Argument::Number(number) if !number.is_finite() => {
            return Err(format!("`{name}` must be a finite number"));
        }
        Argument::Number(..=0.0) if name == "multiple_of" => {
            return Err("`multiple_of` must be more than 0".into());
        }
        Argument::Number(number) => Value::Number {
            digits: number.to_string(),
            nearest: *number,
        },
        Argument::Length(count) | Argument::Items(count) => Value::Count(*count),
        Argument::Pattern(pattern) => match Pattern::new(pattern.clone()) {
            Ok(pattern) if pattern.is_anchored => Value::Pattern(pattern),
            Ok(_) => {
                return Err("a pattern must begin with `^` and end with `$`, because providers differ otherwise".into());
            }
            // The rest of the message is help about attributes.
            Err(message) => return Err(message.lines().next().unwrap_or_default().into()),
        },
        Argument::Format(wanted) => {
            let format = Format::named(wanted);
            let known = || Format::ALL.map(Format::name).join(", ");
            Value::Format(
                format.ok_or_else(|| format!("there is no format {wanted:?}, only {}", known()))?,
            )
        }
        Argument::Unique => Value::Nothing,
    };
    let keyword = KEYWORDS
        .iter()
        .find(|keyword| keyword.name == name)
        .expect("each setter is named after a keyword");
    Ok(Constraint { keyword, value })
}
