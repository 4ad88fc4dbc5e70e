//! Tests that a named file and an edit render only what they feed, and that the findings are the
//! same as if everything were rendered.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::checker::Checker;
use crate::check::setup::TextOverrides;
use crate::config::{Config, Input};
use crate::finding::Finding;
use crate::render::helm::RenderedRelease;
use crate::source::MemoryFiles;

type Files = BTreeMap<PathBuf, String>;

const NAMES: [&str; 4] = ["shop", "cart", "till", "queue"];

const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: 2
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}, team: {{ .Values.team }}}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 100m}}}]}
";

const HPA: &str = "{{- with .Values.hpa }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $.Release.Name }}
  {{- with $.Values.place }}
  namespace: {{ . }}
  {{- end }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ . }}}
  maxReplicas: {{ $.Files.Get \"maximum.txt\" }}
{{- end }}
";

/// A Service's template writes the VPA, so only its `include` tells that it may have one.
const SERVICE: &str = "apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
{{ include \"vpa\" . }}
";

const HELPERS: &str = "{{- define \"vpa\" }}
{{- with .Values.vpa }}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: {{ $.Release.Name }}}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ . }}}
  updatePolicy: {updateMode: Recreate}
{{- end }}
{{- end }}
";

const BUDGET: &str = "{{- with .Values.selects }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: {{ $.Release.Name }}}
spec:
  minAvailable: 2
  selector: {matchLabels: {{ toJson . }}}
{{- end }}
";

/// The values of one release. They aim at its own workload, or at that of `shop`.
const VALUES: [&str; 10] = [
    "team: red",
    "team: blue",
    "hpa: OWN",
    "hpa: shop",
    "hpa: shop\nplace: east",
    "vpa: OWN",
    "vpa: shop",
    "vpa: OWN\nteam: red\nselects: {team: red}",
    "vpa: OWN\nselects: {app: OWN}",
    "selects: {app: shop}",
];

/// Makes a helmfile that deploys a chart of its own for each name. Each release has its
/// namespace, which may be empty, and its values.
fn helmfile_repository(releases: [(&str, &str); 4]) -> Files {
    let mut files = Files::new();
    let mut helmfile = String::from("releases:\n");
    for (name, (namespace, values)) in NAMES.into_iter().zip(releases) {
        helmfile += &format!(
            "  - {{name: {name}, namespace: '{namespace}', chart: ./{name}, values: [{name}.yaml]}}\n"
        );
        files.insert(path(&format!("{name}.yaml")), values.replace("OWN", name));
        // Only one chart reads its other files, since such a chart may spell any name.
        let hpa = match name {
            "shop" => HPA.into(),
            _ => HPA.replace("{{ $.Files.Get \"maximum.txt\" }}", "5"),
        };
        for (file, text) in [
            ("Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n"),
            ("values.yaml", "team: none\n"),
            ("maximum.txt", "5"),
            ("templates/deployment.yaml", DEPLOYMENT),
            ("templates/hpa.yaml", hpa.as_str()),
            ("templates/service.yaml", SERVICE),
            ("templates/budget.yaml", BUDGET),
            ("templates/_helpers.tpl", HELPERS),
        ] {
            files.insert(path(&format!("{name}/{file}")), text.into());
        }
    }
    files.insert(path("helmfile.yaml"), helmfile);
    files.insert(path(".git/HEAD"), String::new());
    files
}

fn path(name: &str) -> PathBuf {
    Path::new("/repo").join(name).components().collect()
}

fn load(files: &Files, named: &[PathBuf]) -> Checker {
    let contents = files
        .iter()
        .map(|(path, text)| (path.clone(), text.clone().into()));
    let system = Arc::new(MemoryFiles(contents.collect()));
    let inputs: Vec<Input> = named.iter().cloned().map(Input::Path).collect();
    Checker::load_from(system, &Config::default(), &inputs, &TextOverrides::new()).unwrap()
}

/// Runs the rules, and gives each release that is rendered by then.
fn rendered_releases(checker: &Checker) -> Vec<Arc<RenderedRelease>> {
    checker.report();
    let units = checker.inputs[0].workspace.units.iter();
    units.flat_map(|unit| unit.releases()).cloned().collect()
}

fn rendered_by_naming(files: &Files, name: &str) -> Vec<String> {
    let releases = rendered_releases(&load(files, &[path(name)]));
    let names = releases
        .iter()
        .map(|rendered| rendered.release.name.clone());
    names.collect()
}

/// Opens all of `open`, edits the first, and gives the releases that are rendered again.
fn rendered_by_editing(files: &Files, open: &[&str], text: &str) -> Vec<String> {
    let paths: Vec<PathBuf> = open.iter().map(|name| path(name)).collect();
    let mut checker = load(files, &paths);
    let before = rendered_releases(&checker);
    checker.edit(&paths[0], text);
    let mut after = rendered_releases(&checker);
    after.retain(|rendered| !before.iter().any(|old| Arc::ptr_eq(old, rendered)));
    let names = after.iter().map(|rendered| rendered.release.name.clone());
    names.collect()
}

fn describe(finding: &Finding) -> String {
    format!("{} {} {}", finding.location, finding.rule, finding.message)
}

fn labelled_in(findings: &[Finding], file: &Path) -> BTreeSet<String> {
    let has_label = |finding: &&Finding| {
        let related = finding.related.iter().map(|related| &related.location);
        let mut labels = related.chain([&finding.location]);
        labels.any(|label| label.source.path == file)
    };
    // A named template that is off in every release is switched on, which a whole run does not do.
    let is_deployed = |finding: &&Finding| !finding.help.contains("switches it on");
    let labelled = findings.iter().filter(has_label).filter(is_deployed);
    labelled.map(describe).collect()
}

#[test]
fn a_named_file_renders_no_release_that_has_nothing_near_it() {
    let own = ("east", "vpa: OWN\nselects: {app: OWN}");
    let elsewhere = ("west", "hpa: OWN");
    let other_budget = ("east", "selects: {app: OWN}");
    let files = helmfile_repository([own, elsewhere, other_budget, ("", "hpa: OWN")]);
    for name in ["shop.yaml", "shop/templates/deployment.yaml"] {
        assert_eq!(rendered_by_naming(&files, name), ["shop"]);
    }
    assert_eq!(rendered_by_naming(&files, "").len(), 4);
}

#[test]
fn a_named_file_renders_the_releases_that_act_on_its_workload() {
    let files = helmfile_repository([
        ("east", "vpa: OWN"),
        ("west", "hpa: shop\nplace: east"),
        ("east", "selects: {app: shop}"),
        ("west", "vpa: shop"),
    ]);
    let rendered = rendered_by_naming(&files, "shop.yaml");
    assert!(
        ["cart", "till"].map(|name| rendered.contains(&name.into())) == [true; 2],
        "{rendered:?}"
    );
    let findings = load(&files, &[path("shop.yaml")]).report().findings;
    let rules: Vec<&str> = findings.iter().map(|finding| finding.rule).collect();
    assert!(rules.contains(&"hpa-conflict"), "{rules:?}");
}

#[test]
fn inline_values_do_not_make_a_release_a_part_of_planning() {
    let mut files = helmfile_repository([("", ""); 4]);
    files.remove(&path("helmfile.yaml"));
    let application = |name: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\n\
             spec:\n  destination: {{namespace: {name}-space, name: in-cluster}}\n  \
             source: {{path: {name}, helm: {{valuesObject: {{hpa: {name}}}}}}}\n"
        )
    };
    files.insert(path("apps/all.yaml"), NAMES.map(application).join("---\n"));
    assert_eq!(rendered_by_naming(&files, "cart/values.yaml"), ["cart"]);
}

#[test]
fn an_edit_renders_again_only_the_releases_that_it_feeds() {
    let files = helmfile_repository([("east", "hpa: OWN"); 4]);
    for (name, text, expected) in [
        ("cart.yaml", "hpa: cart\nteam: red", &["cart"][..]),
        ("cart/values.yaml", "team: red", &["cart"]),
        ("till/templates/budget.yaml", "", &["till"]),
        ("shop/maximum.txt", "7", &["shop"]),
        ("cart/maximum.txt", "7", &[]),
    ] {
        let open = [name, "helmfile.yaml"];
        assert_eq!(rendered_by_editing(&files, &open, text), expected, "{name}");
    }
    let moved = files[&path("helmfile.yaml")].replace("till, namespace: 'east'", "till");
    assert_eq!(
        rendered_by_editing(&files, &["helmfile.yaml"], &moved),
        ["till"]
    );
}

const NAMED: [&str; 6] = [
    "shop.yaml",
    "shop/templates/deployment.yaml",
    "cart.yaml",
    "till/templates/hpa.yaml",
    "till/templates/budget.yaml",
    "queue/templates/_helpers.tpl",
];

fn repositories() -> impl Strategy<Value = Files> {
    let release = (
        select(vec!["", "east", "east", "west"]),
        select(VALUES.to_vec()),
    );
    prop::array::uniform4(release).prop_map(helmfile_repository)
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn naming_a_file_gives_the_findings_that_a_whole_run_has_in_it(files in repositories()) {
        let whole = load(&files, &[path("")]).report().findings;
        for file in &NAMED.map(path) {
            let named = load(&files, std::slice::from_ref(file)).report().findings;
            prop_assert_eq!(labelled_in(&named, file), labelled_in(&whole, file), "{:?}", file);
        }
    }

    #[test]
    fn edits_give_the_findings_of_a_fresh_check(
        mut files in repositories(),
        edits in prop::collection::vec((any::<Index>(), select(VALUES.to_vec())), 5),
    ) {
        let open = ["shop.yaml", "cart.yaml", "till/values.yaml", "shop/maximum.txt", "queue/templates/_helpers.tpl"].map(path);
        let mut checker = load(&files, &open);
        checker.report();
        for (index, values) in edits {
            let file = index.get(&open);
            let text = match file.extension().and_then(|end| end.to_str()) {
                Some("yaml") => values.replace("OWN", "cart"),
                Some("txt") => (values.len() % 2).to_string(),
                _ => "\n".repeat(values.len()) + HELPERS,
            };
            checker.edit(file, &text);
            files.insert(file.clone(), text);
            let [edited, fresh] = [&checker, &load(&files, &open)]
                .map(|checker| checker.report().findings.iter().map(describe).collect::<Vec<_>>());
            prop_assert_eq!(edited, fresh);
        }
    }
}
