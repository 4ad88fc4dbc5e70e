//! Tests the Markdown report, which is posted as a pull request comment or a job summary.

use crate::support::{Repo, Run, vpa};

#[test]
fn the_format_is_pinned() {
    insta::assert_snapshot!(
        "markdown",
        Repo::of_testdata("example")
            .run("--output markdown .")
            .stdout
    );
}

#[test]
fn files_are_named_from_the_top_of_the_repository() {
    let repo = Repo::of_testdata("example");
    let output = repo
        .command("-o markdown .")
        .current_dir(repo.path.join("apps/web"))
        .output()
        .unwrap();
    let shown = Run::of(output).stdout;
    assert!(shown.contains("### `apps/web/prod/resize.yaml`"), "{shown}");
    assert!(
        shown.contains("- `apps/web/base/hpa.yaml:15:15`"),
        "{shown}"
    );
}

#[test]
fn a_long_report_keeps_its_errors_and_counts_the_rest() {
    let repo = Repo::new(&[("z.yaml", &vpa("Off"))]);
    for number in 0..600 {
        repo.write(
            format!("{number}.yaml"),
            vpa("Auto").replace("web", &format!("web-{number}")),
        );
    }
    let shown = repo.run("-o markdown . absent.yaml").stdout;
    assert!((60_000..65_536).contains(&shown.len()), "{}", shown.len());
    assert!(
        shown.contains("1 error, 600 warnings") && shown.contains("### `z.yaml`\n\n- **error**")
    );
    assert!(shown.contains("### Not checked\n\n- `absent.yaml`"));
    let left_out = 600 - shown.matches("- **warning**").count();
    assert!(
        shown
            .lines()
            .last()
            .unwrap()
            .contains(&format!("leaves out {left_out} more findings"))
    );
}

#[cfg(unix)]
#[test]
fn text_from_manifests_stays_in_code_spans() {
    use pulldown_cmark::{Event, Options, Parser};
    let active = "EVIL @team #1 <img src=x> [a](http://b) **c** | :+1: ##[error]";
    for ticks in ["", "`", "``", &"`".repeat(100)] {
        let value = format!("\"{ticks} {active}\\n\\n# {active}\\e{ticks}\"");
        let name = format!("{ticks}EVIL\n::error::<b>.yaml");
        let shown = Repo::new(&[(&name, &vpa(&value))])
            .run("-o markdown .")
            .stdout;
        let (code, rest): (Vec<_>, Vec<_>) = Parser::new_ext(&shown, Options::all())
            .partition(|event| matches!(event, Event::Code(_)));
        assert!(format!("{code:?}").matches("EVIL").count() >= 2, "{shown}");
        assert!(
            !["EVIL", "Html", "Link", "@"]
                .iter()
                .any(|marker| format!("{rest:?}").contains(marker)),
            "{shown}"
        );
        assert!(
            !shown.contains('\u{1b}') && !shown.contains("##[") && !shown.contains("\n::"),
            "{shown}"
        );
    }
}
