//! Tests the editor on charts that are packed, or in the cache.

use super::site::{Site, application, packed_chart};
use crate::lsp_client::Editor;
use crate::support::{Repo, VPA, text};

fn release(values: &str) -> String {
    application("https://charts.example", "1.0.0", values)
}

#[test]
fn a_packed_chart_describes_its_values() {
    let site = Site::with_chart("{}", &[]);
    site.fetch("");
    let with_copy = Repo::new(&[(".vpalint.yaml", "chart-dirs: [copies]")]);
    with_copy.write("copies/web-1.0.0.tgz", packed_chart("1.0.0", 5, &[]));
    for repo in [site.repo, with_copy] {
        let mut editor = Editor::of(repo);
        assert_eq!(
            editor.offered("app.yaml", &release("{hpa: {max: 7, ‸}}")),
            ["enabled: ", "min: "]
        );
        let hover = editor.hovered("app.yaml", &release("{hpa: {m‸ax: 7}}"));
        assert!(hover.contains("The default is `5`."), "{hover}");
        assert!(hover.contains("`spec.maxReplicas: 7`"), "{hover}");
    }
}

#[test]
fn a_mistake_of_a_fetched_chart_is_silenced_and_never_mended() {
    let misspelt = VPA.replace("updateMode", "updateMood");
    let site = Site::with_chart("{}", &[("templates/vpa.yaml", &misspelt)]);
    site.fetch("");
    let mut editor = Editor::of(site.repo);
    let actions = editor.actions("app.yaml", &release("{}"));
    assert!(editor.rules("app.yaml").contains("unknown-field"));
    for title in actions.iter().map(|action| text(&action["title"])) {
        assert!(
            title.starts_with("Silence") || title.starts_with("Turn"),
            "{title}"
        );
    }
    editor
        .applied("app.yaml", &release("{}"), "Silence `unknown-field`")
        .unwrap();
    assert!(!editor.rules("app.yaml").contains("unknown-field"));
}

#[test]
fn a_finding_in_a_packed_chart_is_turned_off_for_its_archive() {
    let chart = "apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies: [{name: web}]\n";
    let values = "web: {start: Aut}\n";
    let config = "version: 1\n";
    let repo = Repo::new(&[
        (".vpalint.yaml", config),
        ("Chart.yaml", chart),
        ("values.yaml", values),
    ]);
    let template = VPA.replace("Recreate", "{{ .Values.start }}o");
    let archive = packed_chart("1.0.0", 5, &[("templates/vpa.yaml", &template)]);
    repo.write("charts/web-1.0.0.tgz", archive);
    let has_finding = |repo: &Repo| repo.found(".").concat().contains("update-mode-auto");
    assert!(has_finding(&repo));
    let mut editor = Editor::of(repo);
    let actions = editor.actions("values.yaml", values);
    let title = "Turn `update-mode-auto` off for `web-1.0.0.tgz`, in .vpalint.yaml";
    let action = actions.iter().find(|action| action["title"] == title);
    let edited = editor.edited(action.expect(title), ".vpalint.yaml", config);
    editor.repo.write(".vpalint.yaml", edited);
    assert!(!has_finding(&editor.repo));
}
