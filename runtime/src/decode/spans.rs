//! Where the values of a reply lie in the source.

use std::ops::Range;

use serde::Serialize;

use super::Cursor;
use super::plan::{self, Plan, Role};
use super::tied;
use super::tree::{Node, Packing, Status, Tree};
use crate::schema::{Field, Kind, Object, Shape, StructuredOutput};
use crate::source::{Place, Source};

/// Where a `verbatim` value, or the quote of a [`Cited`](crate::Cited), lies in the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SourceSpan {
    /// The value's place in the reply, such as `lines[2].price`.
    pub path: String,
    /// The bytes of the source that hold it.
    pub span: Range<usize>,
    /// The source has it more than once, and this place was chosen by its neighbours in the reply.
    pub is_ambiguous: bool,
}

// A valid `Cited` is followed in the tree by nodes that the model did not write. These are their places,
// counted from its first field.
const SPAN: usize = 2;
const START: usize = 3;
const IS_SETTLED: usize = 5;

const RANGE: &Shape = &Shape::new(Kind::Object(Object::with_keys(
    &[
        Field::bare("start", usize::SHAPE),
        Field::bare("end", usize::SHAPE),
    ],
    r#""start","end""#,
)));

/// Where a reply's tied values lie in the source. The places are found while the tree is borrowed,
/// and written to it afterwards.
pub(super) struct Placement {
    pub spans: Vec<SourceSpan>,
    /// Each `Cited`, with the index of its span.
    cited: Vec<(Node, usize)>,
}

impl Placement {
    /// `offset` is where the source begins in the user's document.
    pub fn of(plan: &'static Plan, value: Cursor<'_>, source: &Source, offset: usize) -> Self {
        let (claims, grouping) = tied::claims(plan, value);
        let places = grouping
            .map(|grouping| source.place(&grouping.outline(&claims)))
            .unwrap_or_default();
        let mut placement = Self {
            spans: Vec::with_capacity(claims.len()),
            cited: Vec::new(),
        };
        for (claim, place) in claims.into_iter().zip(places) {
            let Some(Place { span, is_choice }) = place else {
                continue;
            };
            placement
                .cited
                .extend(claim.cited.map(|cited| (cited, placement.spans.len())));
            let span = span.start + offset..span.end + offset;
            placement.spans.push(SourceSpan {
                path: claim.path,
                span,
                is_ambiguous: is_choice,
            });
        }
        placement
    }

    /// Gives each `Cited` its final span.
    pub fn settle(self, tree: &mut Tree) -> Vec<SourceSpan> {
        for (cited, index) in self.cited {
            if let Node::Object { first, .. } = cited {
                let nodes = &mut tree.finished[first as usize..];
                nodes[START..=IS_SETTLED].copy_from_slice(&span_nodes(
                    &self.spans[index].span,
                    0,
                    true,
                ));
            }
        }
        tree.has_unsettled_spans = false;
        self.spans
    }
}

fn span_nodes(span: &Range<usize>, offset: usize, is_settled: bool) -> [Node; 3] {
    [
        Node::U64((offset + span.start) as u64),
        Node::U64((offset + span.end) as u64),
        Node::Boolean(is_settled),
    ]
}

impl Tree {
    /// Gives a first span to the `Cited` whose fields are the last finished nodes.
    pub(super) fn add_span(&mut self, place: &Place, offset: usize) {
        let plan::Expect::Object(object) = &Plan::of(RANGE).expects else {
            return;
        };
        // The span is stored as an object, so that serde reads it like any other field. Its `start`
        // and `end` come directly after it.
        let first = self.finished.len() as u32 + 1;
        self.finished.push(Node::Object {
            object,
            first,
            status: Status::Valid,
            packing: Packing::NONE,
        });
        self.finished
            .extend(span_nodes(&place.span, offset, !place.is_choice));
        self.has_unsettled_spans |= place.is_choice;
        self.last_quote = Some(place.span.start);
    }
}

impl Cursor<'_> {
    /// The span, if this is a valid `Cited` whose place can no longer change.
    pub(super) fn settled_span(self) -> Option<Self> {
        (self.is_valid_cited() && matches!(self.child(IS_SETTLED).node, Node::Boolean(true)))
            .then(|| self.child(SPAN))
    }

    /// Whether a valid value holds a quote that later values may yet move to another place.
    #[inline]
    pub(super) fn has_unsettled_span(self) -> bool {
        self.tree.has_unsettled_spans && self.finds_unsettled_span()
    }

    fn finds_unsettled_span(self) -> bool {
        (self.is_valid_cited() && self.settled_span().is_none())
            || self
                .fields()
                .map(|(_, field)| field)
                .chain(self.items())
                .any(Self::finds_unsettled_span)
    }

    fn is_valid_cited(self) -> bool {
        matches!(self.node, Node::Object { object, status: Status::Valid, .. } if object.role == Role::Cited)
    }
}
