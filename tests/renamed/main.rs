//! Generated code works when the dependency has another name, and among hostile names.

#![allow(dead_code, non_camel_case_types)]

use serde::Deserialize;

struct Option;
struct Some;
struct None;
struct Ok;
mod core {}

#[typed::structured_output(crate = typed)]
#[derive(Debug, PartialEq, Deserialize)]
#[serde(tag = "kind")]
enum Inner {
    Counted {
        /// A count.
        #[strictly(check(maximum = 9), validate = is_odd)]
        count: u8,
    },
}

#[typed::structured_output]
#[derive(Deserialize)]
#[strictly(crate = "::typed")]
struct Outer(Vec<Inner>);

#[derive(Deserialize, typed::StructuredOutput)]
#[strictly(crate = typed)]
struct Derived(Outer);

fn is_odd(count: &u8) -> Result<(), &'static str> {
    (count % 2 == 1).then_some(()).ok_or("even")
}

#[test]
fn a_renamed_dependency_works() {
    let parsed = typed::parse::<Derived>(r#"{"value":[{"kind":"Counted","count":7}]}"#).unwrap();
    assert_eq!(parsed.0.0, [Inner::Counted { count: 7 }]);
}
