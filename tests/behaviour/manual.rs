//! No page is left out of the README, or out of the tests of its snippets.

#[test]
fn every_page_is_listed_and_compiled() {
    let checkout = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for folder in ["docs", "docs/recipes"] {
        for entry in std::fs::read_dir(checkout.join(folder)).unwrap() {
            let page = format!("{folder}/{}", entry.unwrap().file_name().display());
            if page == "docs/recipes" {
                continue;
            }
            let is_listed = include_str!("../../README.md").contains(&format!("({page})"));
            let is_compiled = include_str!("../src/manual.rs").contains(&format!("{page:?}"));
            assert!(is_listed && is_compiled, "{page}");
        }
    }
}
