//! Compiler messages are product. Update the snapshots with `TRYBUILD=overwrite`, and read them.

mod pass;

/// With nothing to run, trybuild uses `cargo check`, so these show there.
#[test]
fn mistakes_show_in_cargo_check() {
    trybuild::TestCases::new().compile_fail("fail/*.rs");
}

#[test]
fn generic_and_wrapped_roots_fail_in_cargo_build() {
    let cases = trybuild::TestCases::new();
    cases.pass("late/pass.rs");
    cases.compile_fail("late/fail_*.rs");
}
