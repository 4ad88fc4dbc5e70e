//! Tests the releases of Terraform's `helm_release`.

use crate::command_lines::{add_vpa, assert_bounds, bounds, marked, repo_with};
use crate::support::NOTHING;

fn resource(body: &str) -> String {
    format!(
        "resource \"helm_release\" \"web\" {{
  name  = \"web\"
  chart = \"${{path.module}}/../charts/web\"
{body}
}}
"
    )
}

fn assert_bodies(cases: &[(&str, &str)]) {
    let texts: Vec<String> = cases.iter().map(|(body, _)| resource(body)).collect();
    let whole = texts
        .iter()
        .zip(cases)
        .map(|(text, (_, wanted))| (text.as_str(), *wanted));
    assert_bounds("infra/main.tf", &whole.collect::<Vec<_>>());
}

#[test]
fn values_and_settings_apply_in_the_order_of_the_provider() {
    assert_bodies(&[
        (
            r#"values = [file("../stages/live.yaml"), "", file("${path.module}/../stages/dev.yaml")]"#,
            "web 2-30",
        ),
        (
            "values = [yamlencode({ hpa = { min = 1 + 2, \"max\" : var.max } })]",
            "web 3-?",
        ),
        (
            "values = [jsonencode(merge({ a = 1 }, { hpa = { max = max(6, 7) } }))]",
            "web 1-7",
        ),
        (
            "values = [<<-EOT\n    hpa:\n      min: ${var.min}\n      max: ${2 * 4}\n  EOT\n]",
            "web ?-8",
        ),
        (
            "set {\n name = \"hpa.min\"\n value = 4\n}\nvalues = [file(\"../stages/live.yaml\")]",
            "web 4-30",
        ),
        (
            r#"set = [{ name = "hpa.min", value = "2,hpa.max=3" }]"#,
            "web 2-3",
        ),
        (
            r#"set = [for k, v in { min = 2, max = 9 } : { name = "hpa.${k}", value = v }]"#,
            "web 2-9",
        ),
        (
            "set_sensitive = [{ name = \"hpa.max\", value = 7 }]\nset = [{ name = \"hpa.max\", value = 8 }]",
            "web 1-?",
        ),
        (
            "dynamic \"set\" {\n for_each = { min = 2, max = 9 }\n content {\n name = \"hpa.${set.key}\"\n value = set.value\n}\n}",
            "web 2-9",
        ),
        (
            "dynamic \"set\" {\n for_each = var.big ? [1] : []\n content {\n name = \"hpa.max\"\n value = 9\n}\n}",
            "web 1-?",
        ),
        ("count = 0", ""),
        ("count = var.on ? 1 : 0", "web 1-5"),
        (
            "count = 2\nset = [{ name = \"hpa.max\", value = count.index + 6 }]",
            "web 1-6, web 1-7",
        ),
        (
            "for_each = toset([\"dev\", \"live\"])\nvalues = [file(format(\"../stages/%s.yaml\", each.key))]",
            "web 2-5, web 3-30",
        ),
        (
            "for_each = { a = { max = 7 }, b = {} }\nset = [{ name = \"hpa.max\", value = try(each.value.max, 6) }]",
            "web 1-6, web 1-7",
        ),
        (
            "values = [yamlencode(yamldecode(file(\"../stages/live.yaml\")))]",
            "web 3-30",
        ),
    ]);
}

#[test]
fn a_template_file_gets_the_locals_of_the_whole_module() {
    let template = "labels:
%{ if extra ~}
  - ${extra}
%{ endif ~}
%{ if extra ~}
more:
  c: d
%{ endif ~}
hpa:
%{ for key, value in bounds ~}
  ${key}: ${value}
%{ endfor ~}
mode: of
";
    let body =
        "values = [templatefile(\"web.tftpl\", { bounds = local.bounds, extra = var.extra })]";
    let repo = repo_with(&[
        ("infra/main.tf", &resource(body)),
        (
            "infra/locals.tf",
            "locals {\n  top = 9\n  bounds = { min = 2, max = local.top }\n}\n",
        ),
        ("infra/web.tftpl", template),
    ]);
    assert_eq!(bounds(&repo), ["web 2-9"]);
    add_vpa(&repo);
    assert_eq!(marked(&repo, "schema"), "infra/web.tftpl:13 of");
    for name in ["infra/main.tf", "infra/locals.tf", "infra/web.tftpl"] {
        assert_eq!(repo.found(name), repo.found("."), "{name}");
    }
}

#[test]
fn what_may_change_any_value_is_not_checked_and_raises_no_alarm() {
    for rest in [
        "var.more]",
        "file(var.path)]",
        "file(\"absent.yaml\")]",
        "]\nset = var.settings",
        "]\nreuse_values = true",
    ] {
        let body = format!("values = [\"hpa: {{min: 9}}\", {rest}");
        let repo = repo_with(&[("infra/main.tf", &resource(&body))]);
        assert_eq!(repo.found("."), NOTHING, "{rest}");
        assert!(
            repo.not_checked(".")
                .iter()
                .any(|place| place.contains("main.tf")),
            "{rest}"
        );
    }
}

#[test]
fn a_sensitive_value_is_never_printed() {
    let body = "set_sensitive = [{ name = \"mode\", value = \"hunter2\" }]";
    let repo = repo_with(&[("infra/main.tf", &resource(body))]);
    add_vpa(&repo);
    for arguments in ["--min-severity info .", "render .", "inventory ."] {
        assert!(
            !repo.run(arguments).stdout.contains("hunter2"),
            "{arguments}"
        );
    }
}

#[test]
fn a_fix_leaves_the_module_valid() {
    for (before, after) in [
        (
            "values = [yamlencode({ mode = \"off\" })]",
            "values = [yamlencode({ mode = \"Off\" })]",
        ),
        (
            "set = [{ name = \"mode\", value = \"off\" }]",
            "set = [{ name = \"mode\", value = \"off\" }]",
        ),
    ] {
        let repo = repo_with(&[("infra/main.tf", &resource(before))]);
        add_vpa(&repo);
        repo.run("--fix .");
        assert_eq!(repo.read("infra/main.tf"), resource(after));
    }
}

#[test]
fn a_resource_that_cannot_be_resolved_is_not_checked() {
    let deep = format!("\"./{}1{}\"", "${\"".repeat(5000), "\"}".repeat(5000));
    let long = "1 + ".repeat(5000) + "1";
    for chart in [
        "var.chart",
        "\"./absent\"",
        "local.circle",
        "\"web\"\nrepository = \"https://charts.example\"",
        "(",
        &deep,
        &long,
    ] {
        let text = format!(
            "locals {{ circle = local.circle }}\nresource \"helm_release\" \"a\" {{\nchart = {chart}\n}}\n"
        );
        let repo = repo_with(&[("infra/main.tf", &text)]);
        assert!(!repo.not_checked(".").is_empty(), "{text:.100}");
    }
}

#[test]
fn a_local_chart_stays_local_beside_a_repository() {
    assert_bodies(&[(r#"repository = "https://charts.example.com""#, "web 1-5")]);
}

#[test]
fn the_charts_of_a_remote_module_are_not_checked() {
    let module = |source: &str| {
        format!("module \"addons\" {{\n  source = \"{source}\"\n  helm_releases = {{}}\n}}\n")
    };
    let repo = repo_with(&[("main.tf", &module("shop/addons/aws"))]);
    assert_eq!(repo.not_checked("."), ["main.tf:3"]);
    repo.write("main.tf", module("./addons"));
    assert_eq!(repo.not_checked("."), NOTHING);
}

#[test]
fn no_excerpt_shows_a_sensitive_value() {
    let body = r#"set = [{ name = "hpa.min", value = 9 }]
set_sensitive = [{ name = "password", value = "hunter2" }]
values = ["hpa: {max: 3}"]"#;
    let shown = repo_with(&[("infra/main.tf", &resource(body))])
        .run(".")
        .stdout;
    assert!(
        shown.contains("set_sensitive") && !shown.contains("hunter2"),
        "{shown}"
    );
}

#[test]
fn a_release_that_an_override_file_changes_is_not_checked() {
    let repo = repo_with(&[("infra/main.tf", &resource(r#"values = ["hpa: {max: 0}"]"#))]);
    assert_ne!(repo.found("."), NOTHING);
    repo.write("infra/override.tf", resource("values = []"));
    assert_eq!(repo.found("."), NOTHING);
    assert_eq!(repo.not_checked(".").len(), 2);
}
