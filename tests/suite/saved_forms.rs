//! Tests that the way a file is saved, such as its line ends or its encoding, does not change its
//! findings, and that a command which edits the file keeps that form.

use std::collections::BTreeMap;
use std::fs;

use crate::support::{HPA, Repo, Save, places, vpa};

const FORMS: [(&str, Save); 6] = [
    ("CRLF", &|text| text.replace('\n', "\r\n").into()),
    ("a byte order mark", &|text| {
        format!("\u{feff}{text}").into()
    }),
    ("big-endian UTF-16", &|text| utf16(text, u16::to_be_bytes)),
    ("UTF-16 with CRLF", &|text| {
        utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes)
    }),
    ("no final newline", &|text| text.trim_end().into()),
    ("blank last lines", &|text| format!("{text}\n\n").into()),
];

/// These are the findings in `testdata/every-input`. Each kind of input file has a part in at least
/// one, or keeps one away.
const OF_EVERY_INPUT: [&str; 27] = [
    "update-mode-auto@.circleci/config.yml:5",
    "update-mode-auto@.github/workflows/deploy.yml:8",
    "update-mode-auto@.gitlab-ci.yml:4",
    "update-mode-auto@Jenkinsfile:4",
    "update-mode-auto@Makefile:1",
    "update-mode-auto@Taskfile.yml:5",
    "hpa-invalid@app/minimum.json:2",
    "hpa-missing-request@app/sizes.env:1",
    "update-mode-auto@argo/values.yaml:1",
    "update-mode-auto@bin/release:3",
    "update-mode-auto@deploy.cmd:3",
    "update-mode-auto@deploy.ps1:3",
    "update-mode-auto@deploy.sh:5",
    "chart-render-failed@flux/release.yaml:8",
    "update-mode-auto@flux/release.yaml:15",
    "update-mode-auto@helmfile/live.yaml:1",
    "update-mode-auto@justfile:3",
    "schema@loose/custom.yaml:5",
    "schema@loose/custom.yaml:10",
    "cel@loose/custom.yaml:15",
    "admission-policy@loose/custom.yaml:20",
    "update-mode-auto@package.json:2",
    "update-mode-auto@terraform/envs/live.tfvars.json:2",
    "update-mode-auto@terraform/main.tf:5",
    "update-mode-auto@terraform/terraform.tfvars:1",
    "update-mode-auto@terraform/values.tftpl:4",
    "update-mode-auto@terragrunt/live/terragrunt.hcl:6",
];

fn utf16(text: &str, unit_to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(unit_to_bytes).collect()
}

fn every_input(save: Save) -> Repo {
    let repo = Repo::of_testdata("every-input");
    for name in repo.files() {
        repo.write(&name, save(&repo.read(&name)));
    }
    repo
}

/// Runs each command that edits files, and gives the files that were changed or created.
fn edited(repo: &Repo) -> BTreeMap<String, Vec<u8>> {
    let contents = || {
        let mut contents = BTreeMap::new();
        for name in repo.files() {
            let bytes = fs::read(repo.path.join(&name)).unwrap();
            contents.insert(name, bytes);
        }
        contents
    };
    let before = contents();
    repo.run("--fix .");
    repo.run("vpa rightsize --from given/dump.yaml --write .");
    repo.run("vpa generate --write app");
    let mut after = contents();
    after.retain(|name, bytes| before.get(name) != Some(bytes));
    after
}

#[test]
fn every_kind_of_input_gives_its_findings_in_each_form() {
    let plain = Repo::of_testdata("every-input").report(".");
    assert_eq!(places(&plain), OF_EVERY_INPUT);
    for (form, save) in FORMS {
        assert_eq!(every_input(save).report("."), plain, "{form}");
    }
}

#[test]
fn an_edit_keeps_the_form_of_each_kind_of_file() {
    let plain = Repo::of_testdata("every-input");
    let names = Vec::from_iter(edited(&plain).into_keys());
    assert_eq!(
        names,
        [
            "app/api-vpa.yaml",
            "app/api.yaml",
            "app/kustomization.yaml",
            "argo/values.yaml",
            "deploy.sh",
            "helmfile/live.yaml",
            "terraform/main.tf",
            "terraform/values.tftpl",
        ]
    );
    let (created, changed) = names.split_first().unwrap();
    for (form, save) in FORMS {
        let repo = every_input(save);
        let files = edited(&repo);
        assert!(files.keys().eq(&names), "{form}: {:?}", files.keys());
        for name in changed {
            assert_eq!(files[name], save(&plain.read(name)), "{form}: {name}");
        }
        // A new file is UTF-8, and takes its line ends from the workload's file.
        let line_end = if form.contains("CRLF") { "\r\n" } else { "\n" };
        let wanted = plain.read(created).replace('\n', line_end);
        assert_eq!(repo.read(created), wanted, "{form}");
    }
}

#[test]
fn a_file_may_have_any_name_that_its_tool_takes() {
    let repo = Repo::of_testdata("every-input");
    let mut wanted = OF_EVERY_INPUT.map(String::from);
    for (old, new) in [
        ("deploy.sh", "Déploy it.SH"),
        ("deploy.ps1", "Deploy.PS1"),
        ("deploy.cmd", "DEPLOY.CMD"),
        ("minimum.json", "MINIMUM.JSON"),
        ("hpa.json", "HPA.Json"),
        ("live.yaml", "Live é.YAML"),
        ("values.tftpl", "my values.YAML.TFTPL"),
        ("main.tf", "main [1].tf"),
        ("release.yaml", "Release.Yml"),
        ("application.yaml", "APP.YAML"),
        ("policy.yaml", "POLICY.YAML"),
        ("crd.yaml", "my crd.YML"),
        ("baseline.json", "BASELINE.JSON"),
    ] {
        for name in repo.files() {
            let text = repo.read(&name).replace(old, new);
            fs::remove_file(repo.path.join(&name)).unwrap();
            repo.write(name.replace(old, new), text);
        }
        wanted = wanted.map(|place| place.replace(old, new));
    }
    let mut found = repo.found(".");
    found.sort();
    wanted.sort();
    assert_eq!(found, wanted);
}

#[test]
fn line_ends_marks_encodings_and_names_change_nothing() {
    let with_trailing_spaces: Save = &|text| text.replace('\n', "  \n").into();
    let forms = FORMS.map(|(_, save)| save);
    for save in forms.into_iter().chain([with_trailing_spaces]) {
        let repo = Repo::new(&[]);
        repo.write(".vpalint.yaml", save("rules:\n  update-mode-auto: off\n"));
        repo.write(
            "my café [1]/kustomization.yaml",
            save("resources:\n  - VPA.YML\n  - hpa.yaml\n"),
        );
        repo.write("my café [1]/VPA.YML", save(&vpa("Auto")));
        repo.write("my café [1]/hpa.yaml", save(HPA));
        let report = repo.report(".");
        assert_eq!(places(&report), ["hpa-conflict@my café [1]/VPA.YML:9"]);
        assert_eq!(report["findings"][0]["column"], 17);
        repo.write("web/Chart.yaml", save("name: web\nversion: 1.0.0\n"));
        repo.write("web/values.yaml", save("vpa:\n  mode: Initail\n"));
        repo.write(
            "web/templates/vpa.yaml",
            save(&vpa("{{ .Values.vpa.mode }}")),
        );
        assert_eq!(repo.found("web"), ["schema@web/values.yaml:2"]);
        assert_eq!(
            places(&repo.pipe("-o json", save(&vpa("Off"))).json()),
            ["yaml-boolean-mode@stdin:9"]
        );
    }
}

#[test]
fn only_an_unescaped_backslash_escapes_a_slash() {
    let found = |note: &str| {
        Repo::new(&[(
            "a.yaml",
            &HPA.replace(
                "metadata:",
                &format!("metadata:\n  annotations: {{a: {note}}}"),
            ),
        )])
        .found(".")
    };
    assert_eq!(
        [r#""\/""#, r#""\\/""#, r#""\\\/""#, r"'\/'"].map(|note| found(note).len()),
        [1, 0, 1, 0]
    );
}

#[test]
fn json_with_a_comment_is_refused_and_not_passed_over() {
    let json: serde_json::Value = serde_yaml::from_str(HPA).unwrap();
    let found = Repo::new(&[("a.json", &format!("// the web tier\n{json:#}"))]).found(".");
    assert!(
        matches!(&found[..], [only] if only.starts_with("yaml-syntax")),
        "{found:?}"
    );
}
