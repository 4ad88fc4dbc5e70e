//! Tests that the way a file is saved, such as its line ends or its encoding, does not change its
//! findings.

use crate::support::{HPA, Repo, Save, places, vpa};

#[test]
fn line_ends_marks_encodings_and_names_change_nothing() {
    let utf16 = |text: &str| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    let forms: [Save; 6] = [
        &|text| text.replace('\n', "\r\n").into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| utf16(text),
        &|text| utf16(&text.replace('\n', "\r\n")),
        &|text| text.replace('\n', "  \n").into(),
        &|text| text.trim_end().into(),
    ];
    for save in forms {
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
