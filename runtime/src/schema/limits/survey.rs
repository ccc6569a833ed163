//! Walks a schema to count exactly what it holds, and to find where it first passes each limit.

use strictly_rules::Target;
use strictly_rules::limit::LIMITS;

use super::name;
use crate::schema::choices::Supplied;
use crate::schema::constant::{each, is_same_text};
use crate::schema::definitions::Definitions;
use crate::schema::totals::{EnumSize, Totals};
use crate::schema::{Kind, List, Message, Named, Object, Shape, Targets};

/// What each of `LIMITS` counts, in the order of that table.
#[derive(Clone, Copy)]
enum Count {
    Unions,
    Depth,
    Properties,
    EnumValues,
    Characters,
    LongEnum,
    GeminiLabels,
}

/// The keys that lead to a place, innermost first.
struct Path<'a> {
    key: &'a str,
    parent: Option<&'a Path<'a>>,
}

impl Path<'_> {
    const fn spelled(&self) -> Message {
        match self.parent {
            Some(parent) => parent.spelled().and(&[".", self.key]),
            None => Message::of(&[self.key]),
        }
    }
}

/// An exact count of what the rendered schema holds.
pub(super) struct Survey<'a> {
    name: &'static str,
    targets: Targets,
    choices: &'a [Supplied<'a>],
    counts: [usize; LIMITS.len()],
    /// Where each limit was first passed.
    passed_at: [Option<Message>; LIMITS.len()],
    /// One bit for each of `LIMITS`.
    waived: u8,
    is_recursion_waived: bool,
    definitions: Definitions,
    /// The identity of the root, if it has a definition too.
    root_definition: Option<&'static str>,
    /// For each definition that is being walked, the depth at which it began.
    entered_at: [Option<usize>; Definitions::MOST],
    /// A problem that is not a count.
    other: Option<Message>,
}

impl<'a> Survey<'a> {
    /// What is wrong with `root`, if anything. With `is_wrapped`, the object around it counts too.
    pub const fn run(
        root: &'static Shape,
        is_wrapped: bool,
        choices: &'a [Supplied<'a>],
    ) -> Option<Message> {
        let name = name(root);
        let mut survey = Self {
            name,
            targets: root.totals.targets,
            choices,
            counts: [0; LIMITS.len()],
            passed_at: [None; LIMITS.len()],
            waived: root.totals.waived,
            is_recursion_waived: false,
            definitions: Definitions::new(),
            root_definition: None,
            entered_at: [None; Definitions::MOST],
            other: None,
        };
        let path = Path {
            key: name,
            parent: None,
        };
        if is_wrapped {
            survey.property(root, 1, &path);
        } else if let Kind::Named(named) = &root.kind {
            // The root is written out in place even if it is shared, so it is not visited as a
            // definition.
            survey.root_definition = named.definition;
            survey.note_type(named, &path);
            survey.visit(named.inner, 0, &path);
        } else {
            survey.visit(root, 0, &path);
        }
        survey.verdict(is_wrapped)
    }

    const fn verdict(&self, is_wrapped: bool) -> Option<Message> {
        // Every limit that is passed gets its own paragraph, so that one build shows them all.
        let mut verdict = self.other;
        let mut index = 0;
        while index < LIMITS.len() {
            let limit = &LIMITS[index];
            if let Some(place) = &self.passed_at[index]
                && self.targets.has(limit.target)
                && self.waived & (1 << index) == 0
            {
                let earlier = match verdict {
                    Some(earlier) => earlier.and(&["\n"]),
                    None => Message::new(),
                };
                let provider = limit.target.title();
                let message = earlier
                    .and(&[provider, "'s strict mode takes at most "])
                    .number(limit.most)
                    .and(&[
                        " ",
                        limit.what,
                        ", and ",
                        if is_wrapped {
                            "this root around `"
                        } else {
                            "`"
                        },
                    ])
                    .and(&[self.name, "` has "])
                    .number(self.counts[index])
                    .and(&[
                        "; the limit is passed at `",
                        place.as_str(),
                        "`\nhelp: ",
                        limit.help,
                    ]);
                verdict = Some(self.or_leave_out(message, limit.target));
            }
            index += 1;
        }
        verdict
    }

    const fn or_leave_out(&self, message: Message, target: Target) -> Message {
        let rest = self.targets.without(Targets::only(target));
        if rest.0 == 0 {
            return message;
        }
        message.and(&[
            "\nhelp: or leave ",
            target.title(),
            " out: `#[structured_output(targets(",
            Message::targets(rest).as_str(),
            "))]`",
        ])
    }

    const fn raise_to(&mut self, count: Count, value: usize, path: &Path<'_>) {
        let index = count as usize;
        if value > self.counts[index] {
            self.counts[index] = value;
            // Counting goes on for the total, but the message names the first place past the limit.
            if value > LIMITS[index].most && self.passed_at[index].is_none() {
                self.passed_at[index] = Some(path.spelled());
            }
        }
    }

    const fn add(&mut self, count: Count, amount: usize, path: &Path<'_>) {
        self.raise_to(count, self.counts[count as usize] + amount, path);
    }

    const fn visit(&mut self, shape: &'static Shape, depth: usize, path: &Path<'_>) {
        match &shape.kind {
            Kind::Scalar(_) => {}
            Kind::Labels(_) => {
                self.labels(
                    shape.totals.enum_values,
                    shape.totals.characters,
                    shape.totals.longest_enum,
                    path,
                );
            }
            Kind::OptionalAsList(item) | Kind::List(List { item, .. }) => {
                self.raise_to(Count::Depth, depth + 1, path);
                self.visit(item, depth + 1, path);
            }
            Kind::Object(object) => {
                self.raise_to(Count::Depth, depth + 1, path);
                self.fields(object, depth + 1, path);
            }
            Kind::Union(union) => {
                each!(branch in union.branches => { self.visit(branch, depth, path) });
            }
            // Constants are interpreted slowly, so a type is walked only if its totals are not
            // enough.
            Kind::Named(_) if self.counts_from_totals(&shape.totals, depth) => {}
            Kind::Named(named) => {
                self.note_type(named, path);
                if named.definition.is_some() {
                    self.definition(named, depth, path);
                } else {
                    self.visit(named.inner, depth, path);
                }
            }
            Kind::Noted(noted) => {
                if let Some(supplied) = Supplied::find(self.choices, noted) {
                    self.labels(
                        supplied.sent_labels,
                        supplied.sent_characters,
                        supplied.size,
                        path,
                    );
                }
                self.visit(noted.inner, depth, path);
            }
            Kind::Optional(inner) => self.visit(inner, depth, path),
            Kind::Deferred(deferred) => {
                self.waived |= deferred.target().totals.waived;
                self.visit(deferred.target(), depth, path);
            }
        }
    }

    const fn labels(&mut self, count: usize, characters: usize, size: EnumSize, path: &Path<'_>) {
        self.add(Count::EnumValues, count, path);
        self.add(Count::Characters, characters, path);
        self.raise_to(Count::LongEnum, size.openai_characters, path);
        self.raise_to(Count::GeminiLabels, size.gemini_labels, path);
    }

    /// Counts a whole part from its totals, and says whether that could be done. It cannot where an
    /// error would need a path into the part.
    const fn counts_from_totals(&mut self, totals: &Totals, depth: usize) -> bool {
        if totals.flags & Totals::HAS_REFERENCES != 0 || !self.choices.is_empty() {
            return false;
        }
        let lacks_targets =
            totals.has(Totals::HAS_NARROWER_PART) || !totals.targets.includes(self.targets);
        if lacks_targets && self.other.is_none() {
            return false;
        }
        let [unions, _, properties, enum_values, characters, ..] = self.counts;
        let mut counts = [
            unions + totals.unions,
            depth + totals.depth,
            properties + totals.properties,
            enum_values + totals.enum_values,
            characters + totals.characters,
            totals.longest_enum.openai_characters,
            totals.longest_enum.gemini_labels,
        ];
        let mut index = 0;
        while index < counts.len() {
            if counts[index] <= self.counts[index] {
                counts[index] = self.counts[index];
            } else if counts[index] > LIMITS[index].most && self.passed_at[index].is_none() {
                // The limit is first passed inside this part, so it has to be walked to find where.
                return false;
            }
            index += 1;
        }
        self.counts = counts;
        true
    }

    const fn fields(&mut self, object: &'static Object, depth: usize, path: &Path<'_>) {
        self.add(Count::Characters, object.characters, path);
        each!(field in object.fields => {
            if let Some(flattened) = field.flattened() {
                if let Some(named) = field.shape.subject() {
                    self.note_type(named, path);
                }
                self.fields(flattened, depth, path);
            } else {
                self.property(field.shape, depth, &Path { key: field.key, parent: Some(path) });
            }
        });
    }

    const fn property(&mut self, shape: &'static Shape, depth: usize, path: &Path<'_>) {
        self.add(Count::Properties, 1, path);
        let (core, is_nullable) = shape.as_rendered();
        if is_nullable || matches!(core.kind, Kind::Union(_)) {
            self.add(Count::Unions, 1, path);
        }
        self.visit(shape, depth, path);
    }

    const fn note_type(&mut self, named: &Named, path: &Path<'_>) {
        each!(rule in named.waived => { self.is_recursion_waived |= is_same_text(rule, "anthropic_recursion") });
        if !named.targets.includes(self.targets) && self.other.is_none() {
            let (missing, common) = (
                self.targets.without(named.targets),
                Targets(self.targets.0 & named.targets.0),
            );
            let mut message = Message::of(&[
                "`",
                self.name,
                "` is built for ",
                Message::targets(missing).as_str(),
            ])
            .and(&[
                ", but `",
                named.name,
                "` at `",
                path.spelled().as_str(),
                "` is not\n",
            ])
            .and(&["help: add to the targets of `", named.name, "`"]);
            if common.0 != 0 {
                message = message
                    .and(&["\nhelp: or narrow those of `", self.name, "`: "])
                    .and(&[
                        "`#[structured_output(targets(",
                        Message::targets(common).as_str(),
                        "))]`",
                    ]);
            }
            self.other = Some(message);
        }
    }

    const fn definition(&mut self, named: &'static Named, depth: usize, path: &Path<'_>) {
        let known = self.definitions.len();
        let Some(index) = self.definitions.place(named) else {
            let most = Message::of(&["a schema may have at most "]).number(Definitions::MOST);
            self.other =
                Some(most.and(&[" shared and recursive types\nhelp: take `shared` off some"]));
            return;
        };
        if let (Some(root), Some(own)) = (self.root_definition, named.definition)
            && is_same_text(root, own)
        {
            self.recursion(named, depth == 0, path);
        }
        // The type is being walked already, so it contains itself. If the depth has not grown, no
        // object or list lies between.
        if let Some(entered_at) = self.entered_at[index] {
            return self.recursion(named, entered_at == depth, path);
        }
        // A shared type adds its depth at every use, and all its other counts only at the first.
        if !named.inner.totals.has(Totals::HAS_DEFERRED) {
            self.raise_to(Count::Depth, depth + named.inner.totals.depth, path);
        }
        if index == known {
            self.add(Count::Characters, named.schema_name.len(), path);
            self.entered_at[index] = Some(depth);
            self.visit(named.inner, depth, path);
            self.entered_at[index] = None;
        }
    }

    const fn recursion(&mut self, named: &Named, is_immediate: bool, path: &Path<'_>) {
        if is_immediate {
            self.other = Some(Message::of(&[
                "`",
                named.name,
                "` contains itself with no object or list between, so no JSON can describe it\n",
                "help: put the inner value in a named field or a `Vec`",
            ]));
        } else if self.targets.has(Target::Anthropic)
            && !self.is_recursion_waived
            && self.other.is_none()
        {
            let message = Message::of(&[
                "Anthropic's strict mode refuses recursion, and `",
                named.name,
            ])
            .and(&["` contains itself at `", path.spelled().as_str(), "`\n"])
            .and(&["help: use a flat list, with each item naming its parent"]);
            self.other = Some(self.or_leave_out(message, Target::Anthropic));
        }
    }
}
