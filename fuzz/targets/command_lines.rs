//! Fuzzes each kind of file that holds command lines. The first byte picks the kind.
#![no_main]

/// Each file starts with a call of Helm, since a file without one is not parsed.
const FILES: [(&str, &str); 6] = [
    ("deploy.sh", "helm install web shop "),
    ("Makefile", "all:\n\thelm install web shop "),
    (
        "Taskfile.yml",
        "tasks:\n  all:\n    cmds:\n    - helm install web shop ",
    ),
    (
        ".gitlab-ci.yml",
        "all:\n  script:\n  - helm install web shop ",
    ),
    (
        ".circleci/config.yml",
        "jobs:\n  all:\n    steps:\n    - run: helm install web shop ",
    ),
    (
        ".github/workflows/all.yml",
        "jobs:\n  all:\n    steps:\n    - run: helm install web shop ",
    ),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((kind, rest)) = bytes.split_first() {
        let (name, start) = FILES[usize::from(*kind) % FILES.len()];
        let text = [start.as_bytes(), rest].concat();
        vpalint_fuzz::check_file(&format!("testdata/charts/{name}"), text, true);
    }
});
