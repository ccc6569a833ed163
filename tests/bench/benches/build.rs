//! What the macro adds to a debug build, beside schemars: 200 structs of ten documented fields.

mod common;

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use common::process::cpu_seconds;
use nix::sys::resource::UsageWho::RUSAGE_CHILDREN;

const TYPES: [&str; 10] = [
    "String",
    "u32",
    "bool",
    "Option<String>",
    "f64",
    "Vec<String>",
    "i64",
    "String",
    "Option<u32>",
    "String",
];

/// The crate's name, its dependency, its attribute, and a root's use with `T` for the type.
const CONTENDERS: [(&str, &str, &str, &str); 3] = [
    (
        "plain",
        "",
        "",
        "serde_json::from_str::<T>(text).is_ok() as usize",
    ),
    (
        "with_schemars",
        r#"schemars = "1""#,
        "#[derive(schemars::JsonSchema)]",
        "serde_json::from_str::<T>(text).is_ok() as usize + schemars::schema_for!(T).as_value().to_string().len()",
    ),
    (
        "with_strictly",
        concat!(
            "strictly = { path = '",
            env!("CARGO_MANIFEST_DIR"),
            "/../../runtime', default-features = false }"
        ),
        "#[strictly::structured_output]",
        "strictly::parse::<T>(text).is_ok() as usize + <T as strictly::StructuredOutput>::SCHEMA.len()",
    ),
];

fn main() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("build-cost");
    println!(
        "| Roots | serde alone | schemars adds | strictly adds | Ratio |\n|---|---|---|---|---|"
    );
    for roots in [0, 20, 200] {
        let mut times = CONTENDERS.map(|_| Vec::new());
        // The first round builds the dependencies.
        for round in 0..4 {
            for (contender, times) in CONTENDERS.iter().zip(&mut times) {
                let seconds = build(&folder, contender, roots);
                times.extend((round > 0).then_some(seconds));
            }
        }
        let [plain, schemars, strictly] = times.map(common::median);
        let (theirs, ours) = (schemars - plain, strictly - plain);
        println!(
            "| {roots} | {plain:.2} s | {theirs:+.2} s | {ours:+.2} s | {:.2} |",
            ours / theirs
        );
    }
}

/// CPU seconds.
fn build(
    folder: &Path,
    (name, dependency, attribute, usage): &(&str, &str, &str, &str),
    roots: usize,
) -> f64 {
    let mut source = String::new();
    for index in 0..200 {
        writeln!(
            source,
            "/// Record number {index}.\n{attribute}\n#[derive(serde::Deserialize)]\npub struct R{index} {{"
        )
        .unwrap();
        for (field, ty) in TYPES.iter().enumerate() {
            writeln!(
                source,
                "/// What field {field} of record {index} holds, in a sentence.\npub field_{field}: {ty},"
            )
            .unwrap();
        }
        source += "}\n";
        if index < roots {
            writeln!(
                source,
                "pub fn use_{index}(text: &str) -> usize {{ type T = R{index}; {usage} }}"
            )
            .unwrap();
        }
    }
    let package = folder.join(name);
    let manifest = format!(
        "[workspace]\n[package]\nname = '{name}'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n\
         [dependencies]\nserde = {{ version = '1', features = ['derive'] }}\nserde_json = '1'\n{dependency}\n"
    );
    std::fs::create_dir_all(&package).unwrap();
    std::fs::write(package.join("Cargo.toml"), manifest).unwrap();
    std::fs::write(package.join("lib.rs"), source).unwrap();

    let before = cpu_seconds(RUSAGE_CHILDREN);
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--quiet"])
        .current_dir(package)
        .env("CARGO_INCREMENTAL", "0")
        .env("CARGO_TARGET_DIR", folder.join("target"));
    assert!(cargo.status().unwrap().success());
    cpu_seconds(RUSAGE_CHILDREN) - before
}
