//! What of a doc comment reaches the model.

#![allow(dead_code)]

use serde::Deserialize;
use strictly::structured_output;

use crate::support::schema;

macro_rules! description {
    ($(#[$attribute:meta])*) => {{
        #[structured_output]
        #[derive(Deserialize)]
        struct Holder {
            $(#[$attribute])*
            field: String,
        }
        schema::<Holder>()["properties"]["field"]["description"].as_str().unwrap().to_owned()
    }};
}

#[test]
fn lines_quotes_and_other_scripts_arrive_intact() {
    let text = description! {
        /// The "name", as in C:\dir — 名前 🧾.
        ///
        /// - one
        ///   and a half
    };
    assert_eq!(
        text,
        "The \"name\", as in C:\\dir — 名前 🧾.\n\n- one\n  and a half"
    );
    assert_eq!(
        description!(#[doc = "\n * A block\n * comment.\n "]),
        "A block\ncomment."
    );
}

#[test]
fn links_lose_their_brackets_and_other_brackets_stay() {
    let text = description! {
        /// Like [`String`], [Vec], [the guide](https://example.com/a), [it][Option] and [a ref].
        /// In [0, 100] or [kg], as [A-Z][0-9], [a-z](x|y), items[Index] and `[Code]`.
        ///
        /// [a ref]: https://example.com/b
    };
    let kept = "In [0, 100] or [kg], as [A-Z][0-9], [a-z](x|y), items[Index] and `[Code]`.";
    assert_eq!(
        text,
        format!("Like `String`, Vec, the guide, it and a ref.\n{kept}")
    );
}

#[test]
fn examples_and_sections_stay_behind() {
    let text = description! {
        /// Kept.
        ///
        /// ```
        /// let dropped = 1;
        /// ```
        ///
        /// ```text
        /// # kept
        /// ```
        ///
        /// # Notes for maintainers
        ///
        /// Dropped.
    };
    assert_eq!(text, "Kept.\n\n```text\n# kept\n```");
    assert_eq!(description!(#[doc = " # of days."]), "# of days.");
}

#[test]
fn an_included_file_reads_the_same_with_a_byte_order_mark_and_windows_line_ends() {
    let text = description!(#[doc = include_str!("saved_on_windows.md")]);
    assert_eq!(
        text,
        "# Totals\n\nThe \"gross\" amount, in €.\n\n## Rules\n\n- Never net."
    );
    let path = description!(#[doc = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/behaviour/schema/saved_on_windows.md"))]);
    assert_eq!(path, text);
}

#[test]
fn attributes_replace_and_add_to_the_comment() {
    let text = description! {
        /// For maintainers only.
        #[strictly(description = "A code.", example = "AB-1", example = [1, -2.5], check(min_length = 1, format = "date"))]
    };
    let expected = "A code.\nAt least 1 character.\nIn the format date, like 2030-12-31.\nExample: \"AB-1\"\nExample: [1, -2.5]";
    assert_eq!(text, expected);
    assert_eq!(
        description!(#[doc = concat!("Version ", 2, " of ", stringify!(it))]),
        "Version 2 of it"
    );
}

#[test]
fn a_fields_text_and_its_types_are_both_kept() {
    /// An article number.
    #[structured_output]
    #[derive(Deserialize)]
    struct Sku(
        /// Upper case.
        String,
    );
    let field = &schema::<strictly_tests::One<Option<Sku>>>()["properties"]["n"];
    assert_eq!(
        field["description"],
        "The value.\nAn article number.\nUpper case."
    );
}
