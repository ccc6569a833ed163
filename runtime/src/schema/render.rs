//! Writes a shape as JSON Schema: during compilation, or at run time once choices are known.

use std::marker::PhantomData;

use super::choices::Supplied;
use super::constant::each;
use super::definitions::Definitions;
use super::shape::{Field, Kind, Named, Object, ROOT_KEY, Scalar, Shape, Union};
use super::totals::Totals;
use super::{Class, Message, StructuredOutput, root_problem};

/// Room enough for the schema of `root`, or none for one that is too large and so has a compile error.
pub const fn capacity(root: &'static Shape) -> usize {
    if super::limits::is_too_large(root) {
        0
    } else if root.totals.flags & Totals::HAS_REFERENCES == 0 {
        // With room for the object around a root of another kind.
        root.totals.bytes + 128
    } else {
        write(root, &[], &mut [])
    }
}

/// The schema of `T`, given its [`capacity`].
///
/// It is a function because a lint evaluates every constant that another one names, which would
/// render types that are never a root.
pub const fn rendered<T: StructuredOutput, const N: usize>() -> &'static str {
    Rendered::<T, N>::TEXT
}

/// The schema of `T`, if it needs more than `ABOVE` bytes and at most `N`.
struct Rendered<T, const N: usize, const ABOVE: usize = 0>(PhantomData<T>);

#[allow(
    long_running_const_eval,
    reason = "the work is linear in the schema's size"
)]
impl<T: StructuredOutput, const N: usize, const ABOVE: usize> Rendered<T, N, ABOVE> {
    const BUFFER: &'static ([u8; N], usize) = &{
        let (mut buffer, needed) = ([0; N], capacity(T::SHAPE));
        let len = if ABOVE < needed && needed <= N {
            write(T::SHAPE, &[], &mut buffer)
        } else {
            0
        };
        (buffer, len)
    };

    /// Empty if the size is not in the range.
    #[expect(
        unsafe_code,
        reason = "checking UTF-8 in a constant costs more than all the rendering"
    )]
    // SAFETY: `Writer::put` is all that writes to the buffer, and it copies whole `str`s end to end.
    // If one did not fit, the length exceeds `N`, and `split_at` stops the build.
    const TEXT: &'static str =
        unsafe { str::from_utf8_unchecked(Self::BUFFER.0.split_at(Self::BUFFER.1).0) };
}

/// An array's length cannot depend on a type parameter, so this picks one of a few fixed sizes.
pub(super) const fn generic_schema<T: StructuredOutput>() -> &'static str {
    if let Some(problem) = root_problem(T::SHAPE) {
        panic!("{}", problem.as_str());
    }
    if super::limits::is_too_large(T::SHAPE) {
        // A type inside has reported it.
        return "";
    }
    // Only the one whose range holds the schema's size renders anything. The others are empty.
    let size_classes = [
        Rendered::<T, { 1 << 12 }>::TEXT,
        Rendered::<T, { 1 << 15 }, { 1 << 12 }>::TEXT,
        Rendered::<T, { 1 << 18 }, { 1 << 15 }>::TEXT,
        Rendered::<T, { 1 << 21 }, { 1 << 18 }>::TEXT,
    ];
    each!(text in &size_classes => {
        if !text.is_empty() {
            return text;
        }
    });
    panic!(
        "the schema of this root may take at most 2 MiB\nhelp: put it in a struct that is not generic"
    )
}

pub(super) fn to_string(root: &'static Shape, choices: &[Supplied<'_>]) -> String {
    // The first pass only measures.
    let mut schema = vec![0; write(root, choices, &mut [])];
    write(root, choices, &mut schema);
    String::from_utf8(schema).expect("a schema is written from whole strings")
}

/// Writes as much of the schema as fits in `out`, and gives its whole length.
const fn write(root: &'static Shape, choices: &[Supplied<'_>], out: &mut [u8]) -> usize {
    let mut writer = Writer {
        out,
        len: 0,
        definitions: Definitions::new(),
        choices,
        pending_choices: "",
        is_describing: false,
    };
    writer.root(root);
    writer.len
}

struct Writer<'a> {
    out: &'a mut [u8],
    len: usize,
    definitions: Definitions,
    choices: &'a [Supplied<'a>],
    /// The `enum` for the next string, which may be a list's item.
    pending_choices: &'a str,
    /// A description is open.
    is_describing: bool,
}

impl Writer<'_> {
    const fn put(&mut self, text: &str) {
        let bytes = text.as_bytes();
        let end = self.len + bytes.len();
        // The length grows even when nothing fits, which is how an empty buffer measures a schema.
        if end <= self.out.len() {
            self.out
                .split_at_mut(end)
                .0
                .split_at_mut(self.len)
                .1
                .copy_from_slice(bytes);
        }
        self.len = end;
    }

    const fn root(&mut self, root: &'static Shape) {
        self.put("{");
        if let Some(object) = root.as_object() {
            self.describe_merged(root);
            self.describe_fields(object);
            self.end_description();
            self.object(object);
        } else {
            // Strict modes want an object at the root, so any other value travels as
            // `{"value": ..}`.
            let field = Field::bare(ROOT_KEY, root);
            self.describe_reference(&field);
            self.end_description();
            self.put(r#""type":"object","properties":{"#);
            self.field(&field);
            self.put(r#"},"required":["value"],"additionalProperties":false"#);
        }

        let mut index = 0;
        // Writing one definition may add others, which this loop then reaches too.
        while let Some(named) = self.definitions.get(index) {
            self.put(if index == 0 {
                r#","$defs":{""#
            } else {
                r#",""#
            });
            self.definition_name(named);
            self.put(r#"":"#);
            self.schema(named.text, named.inner);
            index += 1;
        }
        self.put(if index == 0 { "}" } else { "}}" });
    }

    const fn definition_name(&mut self, named: &'static Named) {
        self.put(named.schema_name);
        if let Some(index) = self.definitions.place(named)
            && self.definitions.is_name_taken(named, index)
        {
            // No type's name has a hyphen.
            self.put(Message::of(&["-"]).number(index).as_str());
        }
    }

    const fn schema(&mut self, text: &str, shape: &'static Shape) {
        self.put("{");
        if !is_reference(shape) {
            self.paragraph(text);
            self.describe(shape);
            self.end_description();
        }
        self.keywords(shape, shape);
        self.put("}");
    }

    /// Writes all of `shape` but its description, with the keywords that `noted` and its insides add.
    const fn keywords(&mut self, shape: &'static Shape, noted: &'static Shape) {
        let (core, is_nullable) = shape.as_rendered();
        // `Option<()>` allows null already, and needs no second branch for it.
        let adds_null = is_nullable && !Class::sent_by(core).meets(Class::NULL);
        if let (Some(only), false) = (only_variant(core), adds_null) {
            return self.keywords(only, only);
        }
        // Null joins the union's own branches, so that no `anyOf` is nested in another.
        if let Kind::Union(union) = &core.kind {
            let mut before = r#""anyOf":["#;
            each!(branch in union.branches => {
                self.put(before);
                self.schema("", branch);
                before = ",";
            });
            return self.put(if adds_null {
                r#",{"type":"null"}]"#
            } else {
                "]"
            });
        }

        if adds_null {
            self.put(r#""anyOf":[{"#);
        }
        if let Kind::OptionalAsList(item) = core.kind {
            self.put(r#""type":"array","items":{"#);
            self.keywords(item, noted);
            self.put("}");
        } else {
            self.core(core, noted);
        }
        if adds_null {
            self.put(r#"},{"type":"null"}]"#);
        }
    }

    const fn core(&mut self, core: &'static Shape, noted: &'static Shape) {
        match &core.kind {
            Kind::Scalar(scalar) => self.put(scalar.keywords),
            Kind::Labels(labels) if labels.json.is_empty() => self.put(r#""type":"string""#),
            Kind::Labels(labels) => {
                self.put(r#""type":"string","enum":["#);
                self.put(labels.json);
                self.put("]");
            }
            Kind::List(_) => self.put(r#""type":"array""#),
            Kind::Object(object) => return self.object(object),
            Kind::Named(named) => {
                self.put(r##""$ref":"#/$defs/"##);
                self.definition_name(named);
                return self.put("\"");
            }
            _ => unreachable!(),
        }

        // The field, a newtype and the type inside it may each add keywords to the same JSON
        // object.
        let mut next = Some(noted);
        while let Some(shape) = next {
            if let Kind::Noted(noted) = &shape.kind {
                self.put(noted.keywords);
                if let Some(supplied) = Supplied::find(self.choices, noted) {
                    self.pending_choices = supplied.keywords;
                }
            }
            next = shape.inside_wrapper_or_option();
        }
        if let Kind::List(list) = &core.kind {
            self.put(r#","items":"#);
            self.schema("", list.item);
        } else if let [_, ..] = self.choices {
            self.put(self.pending_choices);
            self.pending_choices = "";
        }
    }

    const fn object(&mut self, object: &'static Object) {
        self.put(r#""type":"object","properties":{"#);
        self.members(object, false, self.len);
        self.put(r#"},"required":["#);
        match object.required {
            Some(keys) => self.put(keys),
            None => self.members(object, true, self.len),
        }
        self.put(r#"],"additionalProperties":false"#);
    }

    /// Writes the fields, or only their keys, into a JSON object or list that began at `start`.
    const fn members(&mut self, object: &'static Object, keys_only: bool, start: usize) {
        each!(field in object.fields => {
            if let Some(_) = field.serde
                && let Some(flattened) = field.flattened()
            {
                self.members(flattened, keys_only, start);
                continue;
            }
            if self.len > start {
                self.put(",");
            }
            if keys_only {
                self.quoted(field.key);
            } else {
                self.field(field);
            }
        });
    }

    const fn field(&mut self, field: &Field) {
        // Nothing may stand beside a `$ref`, so such a field's text is in its object's description.
        if field.head.is_empty()
            || (field.shape.totals.flags & Totals::HAS_REFERENCES != 0 && is_reference(field.shape))
        {
            self.quoted(field.key);
            self.put(":");
            return self.schema("", field.shape);
        }
        self.put(field.head);
        // Most fields are plain scalars, whose rest is one ready-made string. That keeps builds
        // fast.
        if let Kind::Scalar(Scalar {
            field_tail: Some(tail),
            ..
        }) = field.shape.kind
        {
            return self.put(tail);
        }
        self.is_describing = true;
        self.describe(field.shape);
        self.end_description();
        self.keywords(field.shape, field.shape);
        self.put("}");
    }

    const fn quoted(&mut self, key: &str) {
        self.put("\"");
        self.put(key);
        self.put("\"");
    }

    const fn paragraph(&mut self, text: &str) {
        if !text.is_empty() {
            self.put(if self.is_describing {
                r"\n"
            } else {
                r#""description":""#
            });
            self.put(text);
            self.is_describing = true;
        }
    }

    const fn end_description(&mut self) {
        if self.is_describing {
            self.put(r#"","#);
            self.is_describing = false;
        }
    }

    /// Adds the text of everything that `shape` writes in its own place.
    const fn describe(&mut self, shape: &'static Shape) {
        match &shape.kind {
            Kind::Union(_) if let Some(only) = only_variant(shape) => return self.describe(only),
            // A definition and the branches of a union have descriptions in their own places.
            Kind::Named(Named {
                definition: Some(_),
                ..
            })
            | Kind::Union(_) => return,
            Kind::Scalar(scalar) => return self.paragraph(scalar.text),
            Kind::Labels(labels) => return self.paragraph(labels.text),
            Kind::Object(object) => return self.describe_fields(object),
            Kind::List(list) => {
                if let Some(length) = list.length {
                    self.paragraph(
                        Message::of(&["Exactly "])
                            .number(length)
                            .and(&[" items."])
                            .as_str(),
                    );
                }
                return;
            }
            Kind::OptionalAsList(_) => {
                self.paragraph("A list of one item, or an empty list if there is none.")
            }
            Kind::Named(named) => self.paragraph(named.text),
            Kind::Noted(noted) => {
                self.paragraph(noted.text);
                if let Some(supplied) = Supplied::find(self.choices, noted) {
                    self.paragraph(supplied.text);
                }
            }
            Kind::Optional(_) | Kind::Deferred(_) => {}
        }
        if let Some(inner) = shape.inside_wrapper_or_option() {
            self.describe(inner);
        }
    }

    /// Adds the text of the wrappers around an object that is written out whatever `shared` says.
    const fn describe_merged(&mut self, mut shape: &'static Shape) {
        while let Some(inner) = shape.inside_wrapper() {
            if let Kind::Named(Named { text, .. }) | Kind::Noted(super::Noted { text, .. }) =
                shape.kind
            {
                self.paragraph(text);
            }
            shape = inner;
        }
    }

    /// Adds the text of the fields that have no place of their own for it.
    const fn describe_fields(&mut self, object: &'static Object) {
        each!(field in object.fields => {
            if let Some(_) = field.serde
                && let Some(flattened) = field.flattened()
            {
                self.paragraph(field.text());
                self.describe_merged(field.shape);
                self.describe_fields(flattened);
            } else if field.shape.totals.flags & Totals::HAS_REFERENCES != 0 {
                self.describe_reference(field);
            }
        });
    }

    const fn describe_reference(&mut self, field: &Field) {
        if is_reference(field.shape) {
            if !field.head.is_empty() {
                self.paragraph(field.key);
                self.put(": ");
                self.put(field.text());
            }
            self.describe(field.shape);
        }
    }
}

/// The object that is an enum's one variant. It needs no `anyOf` around it.
const fn only_variant(shape: &'static Shape) -> Option<&'static Shape> {
    match shape.kind {
        Kind::Union(Union {
            branches: [only], ..
        }) if matches!(
            only.as_rendered(),
            (
                Shape {
                    kind: Kind::Object(_),
                    ..
                },
                false
            )
        ) =>
        {
            Some(only)
        }
        _ => None,
    }
}

/// Whether the schema is a bare `$ref`, beside which nothing may stand.
const fn is_reference(shape: &'static Shape) -> bool {
    matches!(
        shape.as_rendered(),
        (
            Shape {
                kind: Kind::Named(_),
                ..
            },
            false
        )
    )
}
