//! Tests the variables of Terraform: the calls of local modules, `.tfvars` files and Terragrunt.

use crate::command_lines::{add_vpa, bounds, marked, repo_with};
use crate::support::{NOTHING, Repo};

const MODULE: &str = r#"variable "name" { default = "web" }
variable "min" {
  type     = number
  default  = 2
  nullable = false
}
variable "max" { type = number }
resource "helm_release" "web" {
  name   = var.name
  chart  = "${path.module}/../../charts/web"
  values = [yamlencode({ hpa = { min = var.min, max = var.max } })]
}
"#;

fn call(arguments: &str) -> String {
    format!("module \"web\" {{\n  source = \"../../modules/web\"\n  {arguments}\n}}\n")
}

fn with_module(files: &[(&str, &str)]) -> Repo {
    repo_with(&[&[("modules/web/main.tf", MODULE)], files].concat())
}

#[test]
fn each_call_gives_its_own_inputs() {
    for (arguments, wanted) in [
        ("max = 9", "web 2-9"),
        ("max = \"9\"\nmin = null", "web 2-9"),
        ("max = data.size.max\nmin = 4", "web 4-?"),
        ("max = 9\nmin = var.min", "web ?-9"),
        ("count = 2\nmax = 6 + count.index", "web 2-6, web 2-7"),
        (
            "for_each = { a = 6, b = 7 }\nname = each.key\nmax = each.value",
            "a 2-6, b 2-7",
        ),
        // Another repository may call a module that every caller in sight switches off.
        ("count = 0\nmax = 9", "? ?-?"),
    ] {
        let repo = with_module(&[("envs/live/main.tf", &call(arguments))]);
        assert_eq!(bounds(&repo).join(", "), wanted, "{arguments}");
    }
}

#[test]
fn a_finding_points_at_the_argument_of_the_one_caller_that_is_wrong() {
    let repo = with_module(&[
        ("envs/dev/main.tf", &call("max = 3")),
        ("envs/live/main.tf", &call("min = 8\n  max = 3")),
    ]);
    assert_eq!(marked(&repo, "hpa-invalid"), "envs/live/main.tf:4 3");
    // The module lies outside the named directory, as a kustomization's base may.
    for named in ["envs/live", "envs/live/main.tf", "modules/web/main.tf"] {
        assert_eq!(repo.found(named), repo.found("."), "{named}");
    }
    assert_eq!(repo.found("envs/dev"), NOTHING);
}

#[test]
fn inputs_pass_through_modules_and_paths_count_from_the_root() {
    let inner = r#"variable "file" {}
resource "helm_release" "web" {
  name   = "web"
  chart  = "${path.module}/../../charts/web"
  values = [file(var.file)]
}
"#;
    let outer = "variable \"stage\" {}
module \"inner\" {\n  source = \"../inner\"\n  file = \"stages/${var.stage}.yaml\"\n}\n";
    let root = "module \"outer\" {\n  source = \"./modules/outer\"\n  stage = \"live\"\n}\n";
    let repo = repo_with(&[
        ("modules/inner/main.tf", inner),
        ("modules/outer/main.tf", outer),
        ("main.tf", root),
    ]);
    assert_eq!(bounds(&repo), ["web 3-30"]);
    assert_eq!(repo.not_checked("."), NOTHING);
}

#[test]
fn a_variable_takes_its_declared_type() {
    let module = r#"variable "names" { type = set(string) }
variable "scale" {
  type = object({ min = optional(number, 3), max = optional(number) })
}
resource "helm_release" "web" {
  for_each = var.names
  name     = each.key
  chart    = "${path.module}/../../charts/web"
  values   = [yamlencode({ hpa = { min = var.scale.min, max = try(var.scale.top, coalesce(var.scale.max, 8)) } })]
}
"#;
    let repo = repo_with(&[
        ("modules/web/main.tf", module),
        (
            "envs/live/main.tf",
            &call("names = [\"b\", \"a\"]\nscale = { top = 1 }"),
        ),
    ]);
    assert_eq!(bounds(&repo), ["a 3-8", "b 3-8"]);
}

#[test]
fn each_file_of_variables_is_an_environment() {
    let repo = with_module(&[]);
    assert_eq!(bounds(&repo), ["? ?-?"]);
    for (name, content, wanted) in [
        ("example.tfvars", "max = 0", "? ?-?"),
        ("regions.tfvars", "region = \"eu\"", "? ?-?"),
        ("envs/dev.tfvars", "name = \"dev\"\nmax = 4", "dev ?-4"),
        (
            "live.tfvars.json",
            r#"{"name": "live", "max": 40}"#,
            "dev ?-4, live ?-40",
        ),
        (
            "terraform.tfvars",
            "name = \"web\"\nmin = 1\nmax = 2",
            "dev 1-4, live 1-40, web 1-2",
        ),
        ("a.auto.tfvars", "min = 2", "dev 2-4, live 2-40, web 2-2"),
    ] {
        repo.write(format!("modules/web/{name}"), content);
        assert_eq!(bounds(&repo).join(", "), wanted, "{name}");
    }
    repo.write("modules/web/envs/dev.tfvars", "max = 1");
    assert_eq!(
        marked(&repo, "hpa-invalid"),
        "modules/web/envs/dev.tfvars:1 1"
    );
    assert_eq!(repo.found("modules/web/envs/dev.tfvars"), repo.found("."));
}

#[test]
fn terragrunt_runs_a_module_with_its_inputs() {
    let stack = |source: &str, max: u32| {
        format!(
            "locals {{ max = {max} }}\nterraform {{\n  source = \"{source}\"\n}}
inputs = {{ name = \"web\", max = local.max, min = dependency.sizes.outputs.min }}\n"
        )
    };
    let repo = with_module(&[
        (
            "dev/web/terragrunt.hcl",
            &stack("../../modules/${basename(get_terragrunt_dir())}", 4),
        ),
        (
            "live/web/terragrunt.hcl",
            &stack("${get_repo_root()}/modules//web", 0),
        ),
        (
            "far/web/terragrunt.hcl",
            &stack("git::https://example.com/modules//web", 9),
        ),
    ]);
    assert_eq!(bounds(&repo), ["web ?-0", "web ?-4"]);
    assert_eq!(
        repo.found("live"),
        ["hpa-invalid@live/web/terragrunt.hcl:1"]
    );
}

#[test]
fn the_releases_of_two_environments_never_meet() {
    let module = r#"variable "name" {}
variable "values" {}
resource "helm_release" "web" {
  name   = var.name
  chart  = "${path.module}/../../charts/web"
  values = [yamlencode(var.values)]
}
"#;
    let sized =
        call("name = \"sized\"\nvalues = { mode = \"Recreate\", hpa = { enabled = false } }");
    let scaled = call("name = \"other\"\nvalues = {}");
    let repo = repo_with(&[("modules/web/main.tf", module)]);
    add_vpa(&repo);
    let vpa = repo.read("charts/web/templates/vpa.yaml");
    let only_with_mode = format!("{{{{- if .Values.mode }}}}\n{vpa}{{{{- end }}}}\n");
    repo.write("charts/web/templates/vpa.yaml", only_with_mode);
    repo.write("envs/dev/main.tf", &sized);
    repo.write("envs/live/main.tf", &scaled);
    assert_eq!(repo.found("."), NOTHING);
    repo.write("envs/dev/other.tf", scaled.replace("\"web\"", "\"other\""));
    assert!(repo.found(".")[0].starts_with("hpa-conflict@"));
}

#[test]
fn a_call_that_cannot_be_followed_is_not_checked() {
    for (name, content) in [
        ("envs/live/main.tf", call("max = (")),
        (
            "envs/live/override.tf",
            "module \"web\" {\n  max = 0\n}\n".into(),
        ),
        ("envs/live/terraform.tfvars", "max = (".into()),
        ("envs/live/main.tf", call("count = 2001\nmax = 9")),
        (
            "far/terragrunt.hcl",
            "terraform {\n  source = \"tfr:///shop/release/helm\"\n}\ninputs = { chart = \"web\" }\n".into(),
        ),
        (
            "envs/live/more.tf",
            "module \"a\" {\n  source = \"shop/release/helm\"\n}\n".into(),
        ),
    ] {
        let repo = with_module(&[("envs/live/main.tf", &call("max = var.max"))]);
        assert_eq!(repo.not_checked("."), ["charts/web/templates/hpa.yaml:9"]);
        repo.write(name, content);
        // An override is reported at the block that it changes.
        let file = name.replace("override", "main");
        let places = repo.not_checked(".");
        assert!(places.iter().any(|place| place.starts_with(&file)), "{name}: {places:?}");
    }
}

#[test]
fn modules_that_call_each_other_end_with_an_answer() {
    let calls =
        "module \"a\" {\n  source = \"../web\"\n}\nmodule \"b\" {\n  source = \"../web\"\n}\n";
    let repo = with_module(&[
        ("envs/live/main.tf", &call("max = 9")),
        ("modules/web/calls.tf", calls),
    ]);
    assert!(
        repo.not_checked(".")
            .iter()
            .any(|place| place.contains("calls.tf"))
    );
}

#[test]
fn no_output_shows_a_secret_variable() {
    let module = MODULE.replace("default = \"web\"", "sensitive = true");
    let values = "min = 8\ndb_password = \"hunter2\"\nmax = 3\n\n\n\nname = \"hunter3\"\n";
    let repo = repo_with(&[
        ("modules/web/main.tf", &module),
        ("modules/web/live.tfvars", values),
    ]);
    assert_eq!(repo.found("."), ["hpa-invalid@modules/web/live.tfvars:3"]);
    for arguments in [".", "render .", "inventory ."] {
        assert!(
            !repo.run(arguments).stdout.contains("hunter"),
            "{arguments}"
        );
    }
}
