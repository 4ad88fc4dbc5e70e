//! Tests the stages that a script's options pick, and the calls of Helm outside shell scripts.

use crate::command_lines::{assert_bounds, bounds, repo_with};
use crate::support::NOTHING;

fn with_options(start: &str, arms: &str, end: &str) -> String {
    format!("{start}\nwhile [ $# -gt 0 ]; do\ncase $1 in\n{arms}\nesac\nshift\ndone\n{end}")
}

#[test]
fn an_option_that_sets_fixed_values_is_a_stage() {
    let scripts = [
        with_options(
            "F=stages/dev.yaml",
            "--live) F=stages/live.yaml;;",
            "INSTALL -f $F",
        ),
        with_options(
            "L=1; H=2",
            "--big) L=6; H=9;;\n--huge) L=20; H=90;;",
            "INSTALL --set hpa.min=$L,hpa.max=$H",
        ),
        // The usual maximum is below the other stage's minimum, and its caller may replace it.
        with_options(
            "F=stages/dev.yaml; H=2",
            "--live) F=stages/live.yaml;;\n--max) H=$2;;",
            "INSTALL -f $F --set hpa.max=$H",
        ),
        // The script needs two options at once.
        with_options(
            "S=''; A=''; D=''",
            "dev|live) S=$1;;\ninstall) A=$1;;\n--debug) D=--debug;;\n*) exit 1;;",
            "if [ -z \"$S\" ] || [ -z \"$A\" ]; then exit 1; fi\nINSTALL -f stages/$S.yaml $D",
        ),
    ];
    let wanted = [
        "web 2-5, web 3-30",
        "web 1-2, web 20-90, web 6-9",
        "web 2-2, web 3-?",
        "web 2-5, web 3-30",
    ];
    let cases = Vec::from_iter(scripts.iter().map(String::as_str).zip(wanted));
    assert_bounds("deploy.sh", &cases);
}

#[test]
fn a_test_for_the_values_file_has_an_outcome_for_each_stage() {
    let choice =
        "F=stages/$S.yaml\n[ -f $F ] || F=charts/web/values.yaml\nhelm install $S charts/web -f $F";
    let allowed = "case $S in live|qa) ;; *) exit 1;; esac";
    assert_bounds(
        "deploy.sh",
        &[
            (
                &format!("S=${{1:-qa}}\n{choice}"),
                "dev 2-5, live 3-30, qa 1-5",
            ),
            (
                &format!("S=${{1:-qa}}\n{allowed}\n{choice}"),
                "live 3-30, qa 1-5",
            ),
            (&format!("S=$1\n{allowed}\n{choice}"), "live 3-30, qa 1-5"),
            (
                "F=stages/${1:-dev}.yaml\n[ -f $F ] || exit 1\nINSTALL -f $F --set hpa.max=${2:-2}",
                "web 2-2, web 3-?",
            ),
            // Every known stage has a file, so the fallback runs for none.
            (
                "F=stages/${1:-dev}.yaml\nif [ -f $F ]; then INSTALL -f $F; else INSTALL; fi",
                "web 2-5, web 3-30",
            ),
            (
                "F=stages/${1:-dev}.yaml\nif [ -f $F ]; then INSTALL -f $F; exit; fi\nINSTALL",
                "web 2-5, web 3-30",
            ),
            (
                "F=stages/${1:-qa}.yaml\nif [ -f $F ]; then INSTALL -f $F; else INSTALL; fi",
                "web 1-5, web 2-5, web 3-30",
            ),
        ],
    );
}

#[test]
fn a_default_among_the_values_files_of_the_chart_stands_for_the_others() {
    let repo = repo_with(&[
        ("charts/web/values-dev.yaml", "hpa: {max: 2}\n"),
        ("charts/web/values-live.yaml", "hpa: {max: 20}\n"),
        ("deploy.sh", "INSTALL -f ${1:-charts/web/values-dev.yaml}\n"),
    ]);
    assert_eq!(bounds(&repo), ["web 1-2", "web 1-20"]);
    // A file in another folder may be meant for another chart.
    repo.write(
        "deploy.sh",
        "helm install web charts/web -f ${1:-stages/dev.yaml}\n",
    );
    assert_eq!(bounds(&repo), ["web 2-5"]);
}

#[test]
fn the_scripts_of_a_package_are_followed() {
    let package = r#"{"description": "helm install other ../charts/web", "scripts": {
  "deploy": "helm upgrade web ../charts/web -f \"../stages/$STAGE.yaml\""}}"#;
    let repo = repo_with(&[("app/package.json", package)]);
    assert_eq!(bounds(&repo), ["web 2-5", "web 3-30"]);
    assert_eq!(repo.not_checked("."), NOTHING);
}

#[test]
fn a_call_in_another_language_is_read_alone_and_not_checked() {
    for (name, content, wanted) in [
        (
            "deploy.ps1",
            "helm.exe upgrade web .\\charts\\web `\r\n  -f .\\stages\\live.yaml --set hpa.min=$Min\r\n",
            "web ?-30",
        ),
        ("deploy.cmd", "INSTALL ^\n --set hpa.max=7\n", "web 1-7"),
        (
            "Jenkinsfile.live",
            "sh \"INSTALL -f stages/${params.STAGE}.yaml\"\n",
            "web 2-5, web 3-30",
        ),
        (
            "vars/deploy.groovy",
            "sh '''\n  INSTALL \\\\\n  --set hpa.max=7\n'''\n",
            "web 1-7",
        ),
        (
            "justfile",
            "up max:\n  @helm -n shop upgrade web charts/web --set hpa.max={{ max }}\n",
            "web 1-?",
        ),
        (
            "azure-pipelines.yml",
            "steps:\n- script: >\n    INSTALL\n    --set hpa.max=$(max)\n",
            "web 1-?",
        ),
        (
            "ci/pipeline.yaml",
            "steps:\n- commands:\n  - INSTALL --set hpa.max=7\n",
            "web 1-7",
        ),
        // The program may add flags to these.
        (
            "Jenkinsfile",
            "sh \"INSTALL --set hpa.min=9 \" + more\n",
            "",
        ),
        ("deploy.ps1", "$command = \"INSTALL --set hpa.min=9\"\n", ""),
        (
            "main.tf",
            "provisioner \"local-exec\" {\n  command = \"INSTALL\"\n}\n",
            "",
        ),
        ("ci/release.yml", "steps:\n- task: HelmDeploy@0\n", ""),
    ] {
        let repo = repo_with(&[(name, content)]);
        assert_eq!(bounds(&repo).join(", "), wanted, "{content}");
        // An unknown bound is `not-checked` at the template too.
        let places = repo.not_checked(".");
        let own = places.iter().filter(|place| place.starts_with(name));
        assert_eq!(own.count(), 1, "{content}: {places:?}");
        assert_eq!(
            places.len() > 1,
            wanted.contains('?'),
            "{content}: {places:?}"
        );
    }
}

#[test]
fn a_text_that_only_shows_a_command_gets_no_mention() {
    let repo = repo_with(&[
        (
            "help.ps1",
            "<#\n  INSTALL\n#>\n# INSTALL\nWrite-Host \"INSTALL\"\n",
        ),
        ("help.bat", "REM INSTALL\n"),
        ("site.yaml", "usage: INSTALL\nsteps:\n- name: INSTALL\n"),
        (
            "outputs.tf",
            "output \"next\" {\n  value = \"INSTALL\"\n}\n",
        ),
        ("e2e/step.yaml", "script: INSTALL\n"),
    ]);
    assert_eq!(repo.not_checked("."), NOTHING);
    assert_eq!(bounds(&repo), NOTHING);
}

#[test]
fn a_folder_of_values_is_checked_with_the_script_above_it() {
    let repo = repo_with(&[
        (
            "deploy.sh",
            "INSTALL -f stages/$1.yaml\nhelm install other charts/web --set hpa.max=0\n",
        ),
        ("stages/bad.yaml", "hpa: {max: 0}\n"),
    ]);
    assert_eq!(repo.found("stages"), ["hpa-invalid@stages/bad.yaml:1"]);
    assert_eq!(repo.found("--no-context stages"), NOTHING);
}

#[test]
fn a_script_without_an_extension_is_told_by_its_first_line() {
    for (name, first_line, wanted) in [
        ("bin/release", "#!/usr/bin/env bash", "web 1-7"),
        ("up", "#!/bin/sh -e", "web 1-7"),
        ("bin/release", "#!/usr/bin/env ssh", ""),
        ("bin/NOTES", "To install it, run:", ""),
    ] {
        let script = format!("{first_line}\nINSTALL --set hpa.max=7\n");
        let repo = repo_with(&[(name, &script)]);
        assert_eq!(bounds(&repo).join(", "), wanted, "{name}");
    }
    let repo = repo_with(&[("bin/release", "#!/bin/sh\nINSTALL --set hpa.max=0\n")]);
    assert_eq!(repo.found("bin/release"), ["hpa-invalid@bin/release:2"]);
}
