//! Plans a list, a set or a map.

use super::{Outer, lazy_plan, plan_within, tied_plan};
use crate::decode::plan::{List, ListChecks, Tie};
use crate::decode::tree::ListTraits;
use crate::schema::{self, Arena, Requirement};

pub(super) fn list(shape: &schema::List, outer: &Outer) -> List {
    let mut item = lazy_plan(shape.item, outer);
    // Choices on a list are for its strings, and code that reads the list reads them too.
    if let schema::Kind::Scalar(_) = shape.item.without_wrappers_or_options().kind {
        let requirements = outer
            .requirements
            .iter()
            .copied()
            .filter(|requirement| matches!(requirement, Requirement::Choices(_)))
            .collect();
        let around = Outer {
            requirements,
            tie: outer.tie,
            is_opaque: outer.is_opaque,
            ..Outer::new(outer.arena)
        };
        item.plan = outer.arena.keep(plan_within(shape.item, around)).into();
    } else if outer.tie != Tie::None {
        item = tied_plan(shape.item, outer.tie, outer);
    }
    let traits = ListTraits::new(
        shape.is_map,
        shape.is_unordered,
        outer.earlier_variants.is_some(),
    );
    // A type's partial values show a map as its entries. Those of a run-time schema show it as the value will.
    let is_of_type = std::ptr::eq(outer.arena, Arena::of_program());
    let traits = if shape.is_map && !is_of_type {
        ListTraits::JSON_OBJECT
    } else {
        traits
    };
    List {
        item,
        checks: ListChecks::new(shape.length, &outer.requirements),
        traits,
    }
}
