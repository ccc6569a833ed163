//! No page is left out of the README, or out of the tests of its snippets.

#[test]
fn every_page_is_listed_and_compiled() {
    let compiled: Vec<&str> = include_str!("../src/manual.rs")
        .split(|c: char| !c.is_alphanumeric() && c != '-')
        .collect();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        assert!(
            include_str!("../../README.md").contains(&format!("(docs/{file})")),
            "{file}"
        );
        assert!(compiled.contains(&file.trim_end_matches(".md")), "{file}");
    }
}
