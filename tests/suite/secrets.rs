//! Tests that no output shows a Secret's value, or the content of a file outside the repository.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::support::{HPA, NOTHING, Repo, helm_release, vpa, write_chart};

const PASSWORD: &str = "hunter2";
const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: values, namespace: shop}\n";

#[track_caller]
fn assert_no_leak(repo: &Repo, options: &str) {
    let formats = [
        "pretty", "text", "json", "sarif", "junit", "tap", "github", "gitlab", "markdown",
    ];
    let mut calls =
        Vec::from(formats.map(|format| format!("--verbose --min-severity info --output {format}")));
    calls.extend(["--diff", "render", "inventory", "inventory --output json"].map(String::from));
    for call in calls {
        let run = repo.run(&format!("{call} {options} ."));
        let printed = format!("{}{}", run.stdout, run.stderr);
        assert!(
            !printed.to_lowercase().contains(PASSWORD)
                && !printed.contains(&STANDARD.encode(PASSWORD)),
            "{call}: {printed}"
        );
    }
}

fn release_with_secret(secret_body: &str) -> Repo {
    let repo = Repo::new(&[
        ("apps/web.yaml", &helm_release("Secret")),
        ("apps/secret.yaml", &format!("{SECRET}{secret_body}")),
    ]);
    write_chart(&repo, "charts/web", 2);
    repo
}

#[test]
fn a_value_from_a_secret_is_checked_and_not_shown() {
    let encoded = |values: &str| format!("data:\n  values.yaml: {}\n", STANDARD.encode(values));
    for body in [
        encoded("hpa: {min: hunter2}"),
        encoded("hpa: {min: *hunter2}"),
        // The `base64` program wraps its output.
        "data:\n  values.yaml: |\n    aHBhOiB7bWluOiBo\n    dW50ZXIyfQ==\n".into(),
        "stringData:\n  values.yaml: |\n    hpa:\n      min: 9\n      password: hunter2\n      max: 3\n"
            .into(),
        "stringData: {values.yaml: 'hpa: {max: hunter2}'}\n".into(),
    ] {
        let repo = release_with_secret(&body);
        assert_eq!(repo.run(".").status, 1, "{body}");
        assert_no_leak(&repo, "");
    }
}

#[test]
fn a_secret_with_a_wrong_kind_or_a_repeated_key_is_not_shown() {
    let repeated = "metadata: {name: a}\ndata: {key: hunter2, key: hunter2}\n";
    for text in [
        format!("{HPA}\nstringData: {{password: hunter2}}\n"),
        format!("{HPA}\nstringData:\n  password: hunter2: x\n"),
        format!("{HPA}\n---\n{SECRET}data:\n  key: hunter2\n  key: hunter2\n"),
        format!("{HPA}\n---\napiVersion: v1\nkind: SECRET\n{repeated}"),
        format!("{HPA}\n---\napiVersion: v1\nkind: secret\ndata:\n  key: hunter2: x\n"),
    ] {
        let repo = Repo::new(&[("web.yaml", &text)]);
        assert_eq!(repo.run("--schema-location default .").status, 1, "{text}");
        assert_no_leak(&repo, "--schema-location default");
    }
}

#[test]
fn a_template_does_not_pass_a_secret_on() {
    for template in [
        format!("{SECRET}stringData:\n  password: {{{{ .Values.password }}}}: x\n"),
        "{{ fail (printf \"no good: %s\" .Values.password) }}".into(),
        format!("{SECRET}data:\n  password: {{{{ .Values.password | b64enc }}}}\n"),
        vpa("{{ .Values.password | upper }}"),
        vpa("{{ printf \"%s%s\" .Values.hpa.max (.Values.password | title) | quote }}"),
        vpa("Never").replacen("name: web", "name: web-{{ .Values.password }}", 1),
    ] {
        let repo = release_with_secret("stringData: {values.yaml: 'password: hunter2'}\n");
        repo.write("charts/web/templates/other.yaml", &template);
        assert_no_leak(&repo, "");
    }
}

#[test]
fn a_generated_secret_is_one_too() {
    for generator in [
        "files: [values.yaml]",
        "literals: ['values.yaml=hpa: {min: hunter2}']",
    ] {
        let repo = Repo::new(&[
            ("apps/web.yaml", &helm_release("Secret")),
            ("apps/values.yaml", "hpa: {min: hunter2}"),
            (
                "apps/kustomization.yaml",
                &format!("resources: [web.yaml]\nsecretGenerator: [{{name: values, {generator}}}]"),
            ),
        ]);
        write_chart(&repo, "charts/web", 2);
        assert_eq!(repo.run(".").status, 1);
        assert_no_leak(&repo, "");
    }
}

#[test]
fn a_finding_on_or_beside_a_secret_shows_no_value() {
    for text in [
        format!("{SECRET}data: {{password: hunter2!}}\n"),
        format!("{SECRET}stringData:\n  a: 1\n  password: hunter2\n  a: 2\n"),
        format!("{SECRET}stringData:\n  password: hunter2: x\n"),
        format!("{SECRET}stringData:\n  note: |\n    text\n password: hunter2\n"),
        format!("{}---\nstringData: {{password: hunter2}}\n{SECRET}", vpa("Off")),
        r#"{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "A"}, "stringData": {"a": "hunter2"}}"#.into(),
    ] {
        let repo = Repo::new(&[("all.yaml", &text)]);
        assert_eq!(repo.run("--schema-location default .").status, 1, "{text}");
        assert_no_leak(&repo, "--schema-location default");
        assert!(!repo.pipe("--schema-location default -", &text).stdout.contains(PASSWORD), "{text}");
    }
}

#[test]
fn a_replacement_does_not_bring_a_secret_to_light() {
    let kustomization = "resources: [all.yaml]
replacements:
- source: {kind: Secret, fieldPath: stringData.password}
  targets: [{select: {kind: VerticalPodAutoscaler}, fieldPaths: [spec.updatePolicy.updateMode]}]";
    let all = format!(
        "{SECRET}stringData: {{password: hunter2}}\n---\n{}",
        vpa("Initial")
    );
    let repo = Repo::new(&[("kustomization.yaml", kustomization), ("all.yaml", &all)]);
    assert_eq!(repo.run(".").status, 1);
    assert_no_leak(&repo, "");
}

#[test]
fn a_file_outside_the_repository_is_read_only_if_the_user_names_it() {
    let outside = Repo::new(&[
        ("env", "TOKEN=hunter2"),
        ("values.yaml", "hpa: {min: hunter2}"),
        ("base/vpa.yaml", &vpa(PASSWORD)),
        ("base/kustomization.yaml", "resources: [vpa.yaml]"),
    ]);
    write_chart(&outside, "charts/web", 9);
    let top = format!("../{}", outside.path.file_name().unwrap().to_str().unwrap());
    for entry in [
        format!("bases: [{top}/base]"),
        format!("bases: [{top}/base/vpa.yaml]"),
        format!(
            "patches: [{{path: {top}/values.yaml, target: {{kind: HorizontalPodAutoscaler}}}}]"
        ),
        format!("configMapGenerator: [{{name: a, envs: [{top}/env]}}]"),
        format!("helmCharts: [{{name: web, valuesFile: {top}/values.yaml}}]"),
        format!("helmCharts: [{{name: web}}]\nhelmGlobals: {{chartHome: {top}/charts}}"),
        "configMapGenerator: [{name: a, envs: [.git/config]}]".into(),
    ] {
        let kustomization = format!("resources: [hpa.yaml]\n{entry}");
        let repo = Repo::new(&[
            ("hpa.yaml", HPA),
            ("kustomization.yaml", &kustomization),
            (".git/config", "a=hunter2"),
        ]);
        write_chart(&repo, "charts/web", 2);
        repo.write(
            "charts/web/templates/hpa.yaml",
            repo.read("charts/web/templates/hpa.yaml")
                .replace("name: {{ .Release.Name }}}", "name: other}"),
        );
        assert_eq!(
            (repo.not_checked("."), repo.found(".")),
            (vec!["kustomization.yaml:2".into()], vec![]),
            "{entry}"
        );
        assert_no_leak(&repo, "");
    }
    let repo = Repo::new(&[("kustomization.yaml", &format!("resources: [{top}/base]"))]);
    assert_eq!(repo.not_checked(&format!(". {top}/base")), NOTHING);
}

#[cfg(unix)]
#[test]
fn no_link_leads_out_of_the_repository() {
    let outside = Repo::new(&[("vpa.yaml", &vpa(PASSWORD))]);
    for (link, target) in [("vpa.yaml", "vpa.yaml"), ("apps", "")] {
        let repo = Repo::new(&[]);
        std::os::unix::fs::symlink(outside.path.join(target), repo.path.join(link)).unwrap();
        assert_eq!(repo.not_checked("."), [format!("{link}:1")]);
        assert_no_leak(&repo, "");
        assert_eq!(repo.run(link).status, 1);
    }
    let repo = Repo::new(&[]);
    std::os::unix::fs::symlink(
        outside.path.join("vpa.yaml"),
        repo.path.join(".vpalint.yaml"),
    )
    .unwrap();
    repo.run(".").assert_exits_with_2("leaves the repository");
}

#[test]
fn a_slip_in_a_secret_or_its_patch_shows_no_value() {
    for body in [
        "stringdata: {password: hunter2}",
        "stringData:\npassword: hunter2",
        &format!("stringData: {{a: hunter2}}\n{HPA}"),
    ] {
        assert_no_leak(
            &Repo::new(&[("all.yaml", &format!("{SECRET}{body}\n"))]),
            "--schema-location default",
        );
    }
    for patch in [
        "- {op: replace, path: /data/password, value: hunter2}",
        "- {op: add, value: hunter2: x}",
    ] {
        let repo = Repo::new(&[
            ("all.yaml", &format!("{SECRET}---\n{HPA}")),
            ("patch.yaml", patch),
            (
                "kustomization.yaml",
                "resources: [all.yaml]\npatches: [{path: patch.yaml, target: {kind: Secret}}]",
            ),
        ]);
        assert_eq!(repo.found(".").len(), 1);
        assert_no_leak(&repo, "");
    }
}

#[cfg(unix)]
#[test]
fn the_real_helm_is_not_given_a_chart_with_a_link_out() {
    let outside = Repo::new(&[("notes.txt", PASSWORD)]);
    let repo = Repo::new(&[]);
    write_chart(&repo, "web", 2);
    std::os::unix::fs::symlink(
        outside.path.join("notes.txt"),
        repo.path.join("web/notes.txt"),
    )
    .unwrap();
    repo.run("--helm .")
        .assert_exits_with_2("leaves the repository");
}

#[test]
fn an_address_without_a_scheme_keeps_its_password() {
    let scaler = "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: web}\nspec:
  scaleTargetRef: {name: web}
  triggers: [{type: rabbitmq, metadata: {queueName: a, host: 'guest:hunter2@rabbit:5672'}}]";
    let run = Repo::new(&[("scaler.yaml", scaler)]).run(".");
    assert!(
        run.stdout.contains("keda-trigger-invalid") && !run.stdout.contains("hunter2"),
        "{run:?}"
    );
}
