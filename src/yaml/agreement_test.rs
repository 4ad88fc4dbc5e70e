//! Checks that the fast scanner either agrees with libyaml or gives up.

use proptest::prelude::*;
use proptest::sample::select;

use crate::yaml::compare_parsers as agrees;

/// Set `YAML_CORPUS=DIR` to compare the parsers on another directory.
#[test]
fn it_agrees_with_libyaml_on_the_test_data() {
    let root = std::env::var("YAML_CORPUS")
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/testdata").into());
    let files = ignore::WalkBuilder::new(root)
        .standard_filters(false)
        .build()
        .flatten();
    let is_yaml = |entry: &ignore::DirEntry| {
        entry
            .path()
            .extension()
            .is_some_and(|extension| extension == "yaml" || extension == "yml")
    };
    let texts = files
        .filter(is_yaml)
        .filter_map(|entry| std::fs::read_to_string(entry.path()).ok());
    let mut taken = 0;
    let mut all = 0;
    for text in texts {
        let documents = || text.trim_start_matches("---\n").split("\n---\n");
        let is_fast = documents().filter(|document| !agrees(document)).count() == 0;
        for document in documents() {
            agrees(&document.replace('\n', "\r\n"));
        }
        let is_template = text.contains("{{");
        taken += usize::from(is_fast && !is_template);
        all += usize::from(!is_template);
    }
    println!("{taken} of {all} files without `{{{{` take the fast path");
    assert!(taken * 2 > all);
}

fn documents() -> impl Strategy<Value = String> {
    let starts = [
        "a:", "b: ", "a: ", "- ", "- ", "-", "- c: ", "- c:", "", "'q': ", "<<: ", "é: ", "1: ",
        "# c", "k : ",
    ];
    let values = [
        "",
        "",
        "",
        "",
        "x",
        "1",
        "Off",
        "~",
        "x y ",
        "\"s\"",
        "'s'",
        "''",
        "|",
        "|-",
        "|+",
        ">",
        "[a, b]",
        "{a: 1, b: [c]}",
        "[]",
        "{}",
        "[a,]",
        "[",
        "]",
        "{a}",
        "a:b",
        "a#b",
        " # c",
        "#",
        ":",
        ": ",
        ",",
        "-",
        "-1",
        "- x",
        "?",
        "&a",
        "*a",
        "!t",
        "\"",
        "'",
        "\\",
        "\r",
        "\t",
        " ",
        "...",
        ".5",
        "%",
        "é",
        "\u{85}",
    ];
    let line = (
        select(vec![0, 0, 0, 1, 2, 2, 2, 4]),
        select(starts.to_vec()),
        prop::collection::vec(select(values.to_vec()), 0..3),
    );
    let text = |lines: Vec<(usize, &str, Vec<&str>)>| {
        lines
            .iter()
            .map(|(indent, start, rest)| " ".repeat(*indent) + start + &rest.concat())
            .collect::<Vec<_>>()
            .join("\n")
    };
    prop::collection::vec(line, 1..6).prop_map(text)
}

/// Gives documents with one value that spans lines, which random lines seldom make.
fn long_values() -> impl Strategy<Value = String> {
    let starts = ["a: ", "- ", "a:\n  ", "a:\n  b: ", "a:\n- ", "- a: "];
    let marks = [
        ("", ""),
        ("x", ""),
        ("1", ""),
        ("\"", "\""),
        ("'", "'"),
        ("|\n", ""),
        ("|+\n", ""),
        (">\n", ""),
        (">- # c\n", ""),
        (">+", ""),
        ("[", "]"),
        ("{k: ", "}"),
    ];
    let parts = [
        "x", "x", "y z", " ", "  ", "\n", "\n", "\n ", "\n  ", "\n   ", "\n   ", "\n     ", "\r\n",
        "\r\n   ", "#", " # c", ":", ": ", ",", ", l: ", "- ", "''", "'", "\"", "\\", "\\n",
        "\\\"", "\\/", "...", "---", "[]", "?", "&", "%", "é", "${A}",
    ];
    let value = (
        select(starts.to_vec()),
        select(marks.to_vec()),
        prop::collection::vec(select(parts.to_vec()), 0..8),
        select(vec!["", "\n", "\nz: 1", "\n  z: 1\n", "\n- z"]),
    );
    value.prop_map(|(start, (opener, closer), parts, end)| {
        [start, opener, &parts.concat(), closer, end].concat()
    })
}

#[test]
fn it_takes_the_long_values_that_people_and_tools_write() {
    for text in [
        "description: one\n  two\n\n  three\nkind: A\n",
        "a:\n  starts below\n  its key\n",
        "a: 'it''s\n  long'\n",
        "a: \"one\\n\\\n  \\ \\\"two\\\"\"\n",
        "a: >-\n  one\n  two\n\n    three\n",
        "a: |+\n\n  one\n\nb: |\n",
        "a: [\n  http://one, # c\n  {b: 'two'},\n]\n",
    ] {
        assert!(agrees(text), "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(std::env::var("YAML_CASES").map_or(40_000, |cases| cases.parse().unwrap())))]
    #[test]
    fn it_agrees_with_libyaml_or_gives_up(text in prop_oneof![documents(), long_values()]) {
        agrees(&text);
    }
}
