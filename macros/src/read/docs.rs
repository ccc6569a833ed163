//! Turns doc comments into a description, without what is there only for rustdoc.

use syn::{Attribute, Meta};

use super::doc_source;

/// In an included file, only these headings begin a section that is left out.
const RUSTDOC_SECTIONS: [&str; 6] = [
    "example", "examples", "errors", "panics", "safety", "see also",
];

pub fn description(attributes: &[Attribute]) -> syn::Result<String> {
    let (mut comment, mut has_file) = (Vec::new(), false);
    for attribute in attributes {
        if let Meta::NameValue(doc) = &attribute.meta
            && doc.path.is_ident("doc")
        {
            let source = doc_source::evaluate(&doc.value)?;
            has_file |= source.is_from_file;
            comment.push(source);
        }
    }
    let mut lines = Vec::new();
    for source in &comment {
        // A `/** .. */` comment comes as one text, often with a star at the start of each line.
        let is_starred = !source.is_from_file
            && source.text.contains('\n')
            && source
                .text
                .lines()
                .skip(1)
                .all(|line| line.trim().is_empty() || line.trim_start().starts_with('*'));
        for (index, line) in source.text.split('\n').enumerate() {
            let line = if is_starred && index > 0 {
                line.trim_start().trim_start_matches('*')
            } else {
                line
            };
            // `///` leaves the space that follows it.
            lines.push(
                if source.is_from_file {
                    line
                } else {
                    line.strip_prefix(' ').unwrap_or(line)
                }
                .trim_end(),
            );
        }
    }
    // Most comments are one line with no link or heading, which needs no further work.
    Ok(match lines[..] {
        [only] if !only.contains(['[', '#']) => only.trim_start().to_owned(),
        _ => prose(&lines, has_file),
    })
}

/// The text of `lines` without Rust examples, link targets and rustdoc's sections. Other sections
/// are kept only with `keeps_own_sections`.
fn prose(lines: &[&str], keeps_own_sections: bool) -> String {
    let link_names: Vec<&str> = lines
        .iter()
        .filter_map(|line| link_definition(line))
        .collect();
    let mut kept: Vec<String> = Vec::new();
    // The open code block's fence, and whether its text is kept.
    let mut block: Option<(&str, bool)> = None;
    // The level of the heading whose section is being left out.
    let mut dropped_level = None;
    for &line in lines {
        let content = line.trim_start();
        let fence = ["```", "~~~"]
            .into_iter()
            .find(|fence| content.starts_with(fence));
        let text = match (block, fence) {
            // Within a code block, only its own kind of fence means anything.
            (Some((open, is_kept)), _) => {
                block = block.filter(|_| fence != Some(open));
                is_kept.then(|| line.to_owned())
            }
            (None, Some(fence)) => {
                // A Rust example is for programmers. A block of JSON or text may well be for the
                // model.
                let is_kept = !is_rust(content.trim_start_matches(['`', '~']));
                block = Some((fence, is_kept));
                is_kept.then(|| line.to_owned())
            }
            (None, None) => {
                // A section that is left out takes its subsections with it.
                if let Some((level, title)) = heading(content)
                    && dropped_level.is_none_or(|dropped| level <= dropped)
                {
                    let is_title = kept.iter().all(String::is_empty);
                    let is_kept = (keeps_own_sections || is_title)
                        && !RUSTDOC_SECTIONS.contains(&&*title.to_lowercase());
                    dropped_level = (!is_kept).then_some(level);
                }
                link_definition(line)
                    .is_none()
                    .then(|| without_links(line, &link_names))
            }
        };
        kept.extend(text.filter(|_| dropped_level.is_none()));
    }
    kept.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
    kept.join("\n").trim().to_owned()
}

fn is_rust(info: &str) -> bool {
    let is_marker = |word: &str| {
        [
            "",
            "rust",
            "ignore",
            "no_run",
            "should_panic",
            "compile_fail",
        ]
        .contains(&word)
            || word.starts_with("edition")
    };
    info.split([',', ' ']).next().is_none_or(is_marker)
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches('#');
    // "# of days" is a count, not a heading.
    let is_heading =
        title.len() < line.len() && title.starts_with(' ') && !title.starts_with(" of ");
    is_heading.then(|| (line.len() - title.len(), title.trim().trim_end_matches(':')))
}

/// The name in a line such as `[name]: target`.
fn link_definition(line: &str) -> Option<&str> {
    let (name, target) = line.trim_start().strip_prefix('[')?.split_once("]: ")?;
    (!target.contains(' ') && (is_item_path(target) || target.contains('/'))).then_some(name)
}

/// Takes the brackets off links, and leaves those of `[0, 100]`, `[kg]` and `[A-Z][0-9]`.
fn without_links(line: &str, link_names: &[&str]) -> String {
    let is_link = |name: &str| link_names.contains(&name) || is_item_path(name);
    let (mut plain, mut rest) = (String::new(), line);
    while let Some(start) = rest.find(['[', '`']) {
        plain.push_str(&rest[..start]);
        let (opener, inside) = rest[start..].split_at(1);
        // The brackets of `items[0]` and `\[` begin no link.
        let is_index =
            plain.ends_with(|last: char| last.is_alphanumeric() || last == ']' || last == '\\');
        let link = inside
            .split_once(']')
            .filter(|_| opener == "[" && !is_index)
            .and_then(|(text, after)| {
                let target = |open, close| {
                    after
                        .strip_prefix(open)
                        .and_then(|target: &str| target.split_once(close))
                };
                match (target('(', ')'), target('[', ']')) {
                    // In `[text](parse())`, the first closing bracket belongs to the target.
                    (Some((target, after)), _) if target.ends_with('(') => {
                        Some((text, after.strip_prefix(')').unwrap_or(after)))
                    }
                    // `[text](url)` is a link, but the pattern `[a-z](x|y)` is not.
                    (Some((target, after)), _) if !target.contains([' ', '|', '[', '\\']) => {
                        Some((text, after))
                    }
                    (_, Some((target, after)))
                        if is_link(if target.is_empty() { text } else { target }) =>
                    {
                        Some((text, after))
                    }
                    _ => is_link(text).then_some((text, after)),
                }
            });
        let (text, after) = match (link, inside.find('`')) {
            (Some(link), _) => link,
            // Inline code is copied whole, with any brackets in it.
            (None, Some(end)) if opener == "`" => rest[start..].split_at(end + 2),
            (None, _) => (opener, inside),
        };
        plain.push_str(text);
        rest = after;
    }
    plain + rest
}

/// Whether rustdoc would likely read `[text]` as a link to an item.
fn is_item_path(text: &str) -> bool {
    let is_code = text.len() > 2 && text.starts_with('`') && text.ends_with('`');
    let is_camel_case = text.starts_with(char::is_uppercase) && text.contains(char::is_lowercase);
    let is_path = text
        .chars()
        .all(|character| character.is_alphanumeric() || "_:@!()<>".contains(character));
    is_code
        || (is_path
            && (is_camel_case
                || text.contains("::")
                || text.contains(['_', '@'])
                || text.ends_with("()")))
}
