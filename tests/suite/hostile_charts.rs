//! Tests charts that try to run forever, exhaust memory or read other files.
//!
//! A chart is someone else's program. Each of these charts must end in a finding, and the other
//! files must still be checked.

use std::io::Read;

use crate::support::{HPA, Repo, findings, text, vpa};

fn with_template(action: &str) -> Repo {
    Repo::new(&[
        (
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        ),
        (
            "web/templates/hpa.yaml",
            &format!("{HPA}  minReplicas: {action}\n"),
        ),
        ("other/vpa.yaml", &vpa("Off").replace("shop", "other")),
    ])
}

fn rules(repo: &Repo) -> Vec<String> {
    findings(&repo.report("."))
        .iter()
        .map(|finding| text(&finding["rule"]).into())
        .collect()
}

#[test]
fn a_template_without_an_end_meets_a_limit() {
    for action in [
        r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#,
        r#"{{ define "a" }}{{ template "a" . }}{{ template "a" . }}{{ end }}{{ template "a" . }}"#,
        r#"{{ $a := "{{ tpl .a . }}" }}{{ tpl $a (dict "a" $a) }}"#,
        "{{ until 2000000000 | len }}",
        "{{ range 2000000000 }}{{ end }}",
        "{{ range until 9999 }}{{ range until 9999 }}{{ end }}{{ end }}",
        r#"{{ repeat 2000000000 "ab" | len }}"#,
        r#"{{ indent 2000000000 "a" | len }}"#,
        r#"{{ $a := "ab" }}{{ range until 99 }}{{ $a = print $a $a }}{{ end }}"#,
        r#"{{ $a := list 1 }}{{ range until 99 }}{{ $a = list $a $a }}{{ end }}{{ toJson $a }}"#,
        r#"{{ $a := dict }}{{ $_ := set $a "a" $a }}{{ toYaml $a }}"#,
    ] {
        assert_eq!(
            rules(&with_template(action)),
            ["yaml-boolean-mode", "input-limit"],
            "{action}"
        );
    }
}

#[test]
fn nothing_outside_the_chart_is_read() {
    let repo = with_template(r#"{{ .Files.Get "../secret.txt" | default 1 }}"#);
    repo.write("secret.txt", "777");
    let output = repo.command("render web").output().unwrap();
    let rendered = String::from_utf8(output.stdout).unwrap();
    assert!(
        !rendered.contains("777") && !repo.run("--min-severity info web").stdout.contains("777"),
        "{rendered}"
    );
    assert!(
        rules(&repo)
            .iter()
            .any(|rule| rule == "chart-render-failed"),
        "{:?}",
        rules(&repo)
    );
}

fn archive(name: &str, size: u64) -> Vec<u8> {
    let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::fast(),
    ));
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_size(size);
    header.set_cksum();
    // vpalint refuses an oversized entry by its header, so the content can be cut short.
    builder
        .append(&header, std::io::repeat(b' ').take(size.min(1 << 20)))
        .unwrap();
    builder.into_inner().unwrap().finish().unwrap()
}

#[test]
fn an_archive_that_is_too_large_or_leaves_its_folder_is_refused() {
    for (bytes, rule) in [
        (archive("big/values.yaml", 4 << 30), "input-limit"),
        (archive("../../escaped.yaml", 4), "chart-render-failed"),
        (b"no archive".to_vec(), "chart-render-failed"),
    ] {
        let repo = with_template("1");
        repo.write("web/charts/big-1.0.0.tgz", bytes);
        assert_eq!(rules(&repo), ["yaml-boolean-mode", rule]);
    }
}
