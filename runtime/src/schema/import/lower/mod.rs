//! Makes the sketch for a graph.
//!
//! A sketch may allow less than the schema does, as when it closes an open object. Wherever it allows more, a
//! check holds the value to the schema's own nodes, and the description says what the check asks.

mod case;
mod constraints;
mod list;
mod map;
mod object;
mod scalar;
mod text;

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;
use strictly_rules::Targets;

use super::graph::{Assertion, Graph, Id, JsonTypes, ROOT};
use super::validate::{self, Nodes};
use super::{with_stack, words};
use crate::schema::SchemaProblem;
use crate::schema::sketch::{Form, Sketch};
use case::{Case, shared};

/// The work that one import may do. A byte of description costs one unit, and so does checking an
/// assertion.
const MOST_WORK: usize = 5_000_000;
/// This leaves room for about 20,000 values once references are inlined.
const WORK_PER_VALUE: usize = 200;
const MOST_DEPTH: usize = 32;

struct Lowering<'a> {
    graph: &'a Arc<Graph>,
    targets: Targets,
    work_left: usize,
    /// The structure of each value that encloses the current one.
    enclosing: Vec<Vec<Id>>,
    problems: Vec<SchemaProblem>,
}

/// Why there is no ordinary sketch for a value.
enum Obstacle {
    /// No value can meet these nodes.
    Impossible(Vec<Id>),
    /// No form fits, so the value travels as JSON text.
    NoForm,
}

/// What the form and the constraints of one value's sketch do not express.
#[derive(Default)]
struct Leftovers<'a> {
    /// The assertions to tell the model in words, and to check.
    assertions: Vec<&'a Assertion>,
    /// A check is needed even if there are no such assertions.
    needs_check: bool,
    /// Cases were merged into one form, so the unions that they came from have to be told.
    has_merged: bool,
}

pub fn sketch(graph: &Arc<Graph>, targets: Targets) -> Result<Sketch, Vec<SchemaProblem>> {
    let mut lowering = Lowering {
        graph,
        targets,
        work_left: MOST_WORK,
        enclosing: Vec::new(),
        problems: Vec::new(),
    };
    let sketch = lowering.value(&[vec![ROOT]]);
    if lowering.work_left == 0 {
        let cause = "the schema is too large once its references and unions are written out";
        return Err(vec![SchemaProblem::new(
            "",
            cause,
            "use fewer levels of `$ref`, `allOf`, `anyOf` and `oneOf`",
        )]);
    }
    for id in sketch.as_ref().err().into_iter().flatten() {
        lowering.problem(
            *id,
            "no value can meet this schema",
            "remove one of the rules that contradict each other",
        );
    }
    let mut problems = lowering.problems;
    // A definition is lowered once for each use.
    let mut seen = HashSet::new();
    problems.retain(|problem| seen.insert(problem.to_string()));
    sketch.ok().filter(|_| problems.is_empty()).ok_or(problems)
}

impl<'a> Lowering<'a> {
    /// Takes `work` from the budget, and says whether any of it is left.
    fn spend(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work);
        self.work_left > 0
    }

    fn problem(&mut self, id: Id, cause: &str, remedy: &str) {
        self.problems.push(SchemaProblem::new(
            &self.graph.nodes[id].path,
            cause,
            remedy,
        ));
    }

    fn holds(&mut self, ids: &[Id], value: &Value) -> bool {
        self.spend(1) && validate::holds(self.graph, ids, value, &mut self.work_left)
    }

    /// The sketch of a value that meets all the nodes of any one option, or the nodes that nothing can meet.
    ///
    /// With several options it may allow more than they do, so the caller must have a check of its own.
    fn value(&mut self, options: &[Vec<Id>]) -> Result<Sketch, Vec<Id>> {
        let first = options.iter().flatten().next().copied().unwrap_or(ROOT);
        if self.enclosing.len() > MOST_DEPTH {
            self.problem(
                first,
                &format!("values are nested more than {MOST_DEPTH} levels deep"),
                "remove some levels",
            );
            return Ok(Sketch::new(Form::Any));
        } else if !self.spend(WORK_PER_VALUE) {
            return Ok(Sketch::new(Form::Any));
        }
        let Some(cases) = self.cases(options) else {
            return Ok(self.json_text(options));
        };
        let mut structure: Vec<Id> = cases.iter().flat_map(Case::structure).collect();
        structure.sort_unstable();
        structure.dedup();
        // The value contains itself. A sketch cannot, so from here on it travels as JSON text.
        if !structure.is_empty() && self.enclosing.contains(&structure) {
            return Ok(self.json_text(options));
        }

        self.enclosing.push(structure);
        let mut leftovers = Leftovers::default();
        let sketch = with_stack(|| self.by_type(&cases, &mut leftovers));
        self.enclosing.pop();
        match sketch {
            Ok(sketch) => Ok(self.finished(sketch, options, &cases, leftovers)),
            Err(Obstacle::NoForm) => Ok(self.json_text(options)),
            Err(Obstacle::Impossible(ids)) => Err(if ids.is_empty() { vec![first] } else { ids }),
        }
    }

    /// Makes a branch for each JSON type that some case allows, and joins them.
    fn by_type(
        &mut self,
        cases: &[Case<'a>],
        leftovers: &mut Leftovers<'a>,
    ) -> Result<Sketch, Obstacle> {
        let mut allowed_by_case = Vec::new();
        for case in cases {
            allowed_by_case.push(self.allowed(case)?);
        }
        let everywhere = shared(&cases.iter().collect::<Vec<_>>());
        let mut branches = Vec::new();
        let mut tag = None;
        let mut impossible = Vec::new();
        for json_type in [
            JsonTypes::OBJECT,
            JsonTypes::LIST,
            JsonTypes::STRING,
            JsonTypes::NUMBER,
            JsonTypes::BOOLEAN,
        ] {
            let allowed_by_case: Vec<_> = allowed_by_case
                .iter()
                .filter(|allowed| allowed.types.intersects(json_type))
                .collect();
            let group: Vec<&Case> = allowed_by_case.iter().map(|allowed| allowed.case).collect();
            let made = match json_type {
                _ if group.is_empty() => continue,
                JsonTypes::OBJECT => self.objects(&group, &everywhere, &mut tag, leftovers),
                JsonTypes::LIST => self
                    .list(&group, &everywhere, leftovers)
                    .map(|list| vec![list]),
                _ => self
                    .scalar(json_type, &allowed_by_case, &everywhere, leftovers)
                    .map(|scalar| vec![scalar]),
            };
            match made {
                Ok(made) => branches.extend(made),
                // A branch that nothing can meet is dropped. It is an error only if no other is
                // left.
                Err(Obstacle::Impossible(ids)) => impossible.extend(ids),
                Err(Obstacle::NoForm) => return Err(Obstacle::NoForm),
            }
        }
        // A map travels as a list, so the parser could not tell the two apart.
        if branches
            .iter()
            .filter(|branch| matches!(branch.form, Form::List(_) | Form::Map(..)))
            .count()
            > 1
        {
            return Err(Obstacle::NoForm);
        }

        // Listed values and null have been tried against every assertion already, so only the other
        // cases can have logic left to check.
        for allowed in allowed_by_case
            .iter()
            .filter(|allowed| allowed.values.is_none() && allowed.types != JsonTypes::NULL)
        {
            leftovers.note_logic(allowed.case);
        }
        let is_nullable = allowed_by_case
            .iter()
            .any(|allowed| allowed.types.intersects(JsonTypes::NULL));
        let sketch = match branches.len() {
            0 if is_nullable => return Ok(Sketch::new(Form::Null)),
            0 => return Err(Obstacle::Impossible(impossible)),
            1 => branches.remove(0),
            _ => Sketch::new(Form::Union { branches, tag }),
        };
        Ok(if is_nullable {
            nullable(sketch)
        } else {
            sketch
        })
    }

    /// Adds the description and the check.
    fn finished(
        &mut self,
        mut sketch: Sketch,
        options: &[Vec<Id>],
        cases: &[Case<'a>],
        leftovers: Leftovers<'a>,
    ) -> Sketch {
        let Leftovers {
            mut assertions,
            needs_check,
            has_merged,
        } = leftovers;
        let everywhere = shared(&cases.iter().collect::<Vec<_>>());
        if has_merged {
            let all = everywhere.iter().flat_map(|id| self.graph.assertions(*id));
            assertions.extend(
                all.filter(|assertion| matches!(assertion, Assertion::Any(_) | Assertion::One(_))),
            );
        }
        let mut seen = HashSet::new();
        assertions.retain(|assertion| seen.insert(std::ptr::from_ref(*assertion)));

        let mut sentences = vec![
            self.notes(&everywhere, &[]),
            std::mem::take(&mut sketch.text),
        ];
        for assertion in &assertions {
            let phrase = if self.work_left > 0 {
                words::of_assertion(self.graph, assertion)
            } else {
                String::new()
            };
            self.spend(phrase.len());
            sentences.extend((!phrase.is_empty()).then(|| format!("Must be {phrase}.")));
        }
        sketch.text = text::paragraph(sentences);
        // With several options, no one set of nodes describes the value, and the caller's check
        // does.
        if let [ids] = options
            && (needs_check || has_merged || !assertions.is_empty())
        {
            sketch.check = Some(Arc::new(Nodes {
                graph: self.graph.clone(),
                ids: ids.clone(),
            }));
        }
        sketch
    }

    fn json_text(&mut self, options: &[Vec<Id>]) -> Sketch {
        let mut sketch = Sketch::new(Form::Any);
        let [ids] = options else { return sketch };
        let flat = self.flat(ids);
        sketch.text = self.notes(&flat.nodes, &[]);
        if flat
            .assertions()
            .any(|assertion| !matches!(assertion, Assertion::All(_)))
        {
            let phrase = words::of_nodes(self.graph, ids);
            self.spend(phrase.len());
            sketch.text = text::paragraph([sketch.text, format!("The JSON must be {phrase}.")]);
            sketch.check = Some(Arc::new(Nodes {
                graph: self.graph.clone(),
                ids: ids.clone(),
            }));
        }
        sketch
    }
}

impl<'a> Leftovers<'a> {
    /// Notes the assertions of `case` that no form or constraint can say.
    fn note_logic(&mut self, case: &Case<'a>) {
        for assertion in case.assertions() {
            match assertion {
                Assertion::Not(_) | Assertion::If { .. } => self.assertions.push(assertion),
                Assertion::One(_) => {
                    self.needs_check = true;
                    // A branch without a `type` also matches the other branches' values.
                    self.has_merged |=
                        case.declared().is_none() && case.types() != Some(JsonTypes::OBJECT);
                }
                _ => {}
            }
        }
    }
}

/// Lets `inner` be null too. Its description and constraints move to the outside, where the
/// property has them.
fn nullable(mut inner: Sketch) -> Sketch {
    let text = std::mem::take(&mut inner.text);
    let constraints = std::mem::take(&mut inner.constraints);
    Sketch {
        text,
        constraints,
        ..Sketch::new(Form::Nullable(Box::new(inner)))
    }
}
