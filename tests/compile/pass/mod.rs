//! Each file is its namesake in `fail`, mended as the errors advise.

#![allow(dead_code, clippy::type_complexity)]

mod colliding_keys;
mod contradictory_bounds;
mod fewer_targets;
mod flatten;
mod grammar_engines;
mod hidden_labels;
mod huge_schema;
mod keywords_by_target;
mod labels;
mod large_invoice;
mod long_enum;
mod malformed;
mod maximum;
mod missing_doc;
mod nested_flatten;
mod one_build;
mod openai_limits;
mod partial_and_validator;
mod patterns;
mod recursion;
mod root_map;
mod serde_attributes;
mod too_many_unions;
mod typos;
mod unavailable_keywords;
mod unfillable_fields;
mod unsupported_types;
mod untagged;
mod verbatim;
mod wrong_kind_of_type;
