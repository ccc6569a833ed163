//! Compiles and runs every Rust snippet in the README and in `docs/`.

/// Each page becomes a module, so that a failing snippet is reported under its page's name.
macro_rules! pages {
    ($($module:ident: $path:literal,)+) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $module {}
    )+};
}

pages! {
    readme: "README.md",
    architecture: "docs/architecture.md",
    attributes: "docs/attributes.md",
    benchmarks: "docs/benchmarks.md",
    bulk: "docs/bulk.md",
    calls: "docs/calls.md",
    comparison: "docs/comparison.md",
    contributing: "docs/contributing.md",
    documents: "docs/documents.md",
    evaluation: "docs/evaluation.md",
    failures: "docs/failures.md",
    importing: "docs/importing.md",
    matching: "docs/matching.md",
    portability: "docs/portability.md",
    replies: "docs/replies.md",
    runtime_schemas: "docs/runtime-schemas.md",
    servers: "docs/servers.md",
    smoke: "docs/smoke.md",
    sources: "docs/sources.md",
    store: "docs/store.md",
    streaming: "docs/streaming.md",
    testing: "docs/testing.md",
    types: "docs/types.md",
    recipe_free_tests: "docs/recipes/free-tests.md",
    recipe_from_async_openai: "docs/recipes/from-async-openai.md",
    recipe_from_rig: "docs/recipes/from-rig.md",
    recipe_from_schemars: "docs/recipes/from-schemars.md",
    recipe_long_document: "docs/recipes/long-document.md",
    recipe_tenants: "docs/recipes/tenants.md",
}
