//! Tests that vpalint passes over text that is not meant for a cluster, such as a patch or a test
//! assertion, and still reports the mistakes that look like such text.

use crate::support::{HPA, NOTHING, Repo, VPA, vpa};

const EVERY_KIND: &str = "--schema-location default --ignore-missing-schemas .";
const NO_TARGET: &str = "apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec: {minReplicas: 2}
";

fn test_of(api_version: &str, body: &str) -> String {
    format!("apiVersion: {api_version}\nkind: Test\nmetadata: {{name: a_test}}\n{body}\n")
}

#[test]
fn a_partial_object_is_a_mistake_unless_something_shows_otherwise() {
    let is_reported = |files: &[(&str, &str)]| !Repo::new(files).found(".").is_empty();
    assert!(is_reported(&[("prod/hpa.yaml", NO_TARGET)]));
    assert!(!is_reported(&[
        ("prod/hpa.yaml", NO_TARGET),
        ("base/hpa.yaml", HPA)
    ]));
    assert!(!is_reported(&[("patches/hpa.yaml", NO_TARGET)]));
    assert!(!is_reported(&[("prod/ssa-hpa.yaml", NO_TARGET)]));
    assert!(!is_reported(&[("test/unit/hpa.yaml", NO_TARGET)]));
    assert!(is_reported(&[
        ("tests/hpa.yaml", NO_TARGET),
        ("tests/kustomization.yaml", "resources: [hpa.yaml]")
    ]));
    // A copy of an object that lacks only one line is a mistake, and is not taken for a patch.
    let copy = HPA.replace("  maxReplicas: 10\n", "");
    assert!(is_reported(&[
        ("prod/hpa.yaml", &copy),
        ("base/hpa.yaml", HPA)
    ]));
}

#[test]
fn a_fragment_of_any_kind_is_skipped_and_said() {
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {type: NodePort}\n";
    assert_eq!(
        Repo::new(&[("web.yaml", service)]).found(EVERY_KIND).len(),
        1
    );
    let repo = Repo::new(&[("web-patch.yaml", service), ("hpa-patch.yaml", NO_TARGET)]);
    assert_eq!(repo.found(EVERY_KIND), NOTHING);
    assert_eq!(repo.report(EVERY_KIND)["summary"]["skipped"], 1);
    assert!(
        repo.run("--verbose .")
            .stderr
            .contains("passed over hpa-patch.yaml:1:1: it is a part of an object")
    );
}

#[test]
fn what_a_test_expects_is_neither_checked_nor_fixed() {
    let chainsaw = |step: &str| {
        test_of(
            "chainsaw.kyverno.io/v1alpha1",
            &format!("spec: {{steps: [{{try: [{step}]}}]}}"),
        )
    };
    let broken = vpa("Off") + "  updatePolicy: {updateMode: Off}\n";
    for (definition, is_checked) in [
        (chainsaw("{assert: {file: vpa.yaml}}"), false),
        (
            chainsaw("{apply: {file: vpa.yaml, expect: [{check: {($error != null): true}}]}}"),
            false,
        ),
        (
            test_of("cli.kyverno.io/v1alpha1", "resources: [vpa.yaml]"),
            false,
        ),
        (chainsaw("{apply: {file: vpa.yaml}}"), true),
        (
            chainsaw("{apply: {file: vpa.yaml}}, {assert: {file: vpa.yaml}}"),
            true,
        ),
    ] {
        let repo = Repo::new(&[("a/definition.yaml", &definition), ("a/vpa.yaml", &broken)]);
        assert_eq!(
            repo.found(EVERY_KIND).len(),
            if is_checked { 2 } else { 0 },
            "{definition}"
        );
        repo.run("--fix .");
        assert_eq!(repo.read("a/vpa.yaml") != broken, is_checked);
    }
}

#[test]
fn a_name_makes_an_assertion_only_within_a_test() {
    let repo = Repo::new(&[
        ("checks/web/01-assert.yaml", &vpa("Off")),
        ("checks/web/02-errors.yaml", &format!("{VPA}\t")),
        (
            "checks/web/20-nginx-errors.yaml",
            &vpa("Off").replace("web", "nginx"),
        ),
        (
            "checks/web/saml-assertion.yaml",
            &vpa("Off").replace("web", "saml"),
        ),
    ]);
    assert_eq!(repo.found(".").len(), 4);
    let applied = [
        "yaml-boolean-mode@checks/web/20-nginx-errors.yaml:9",
        "yaml-boolean-mode@checks/web/saml-assertion.yaml:9",
    ];
    repo.write(
        "kuttl-test.yaml",
        "apiVersion: kuttl.dev/v1beta1\nkind: TestSuite\ntestDirs: [./checks]\n",
    );
    assert_eq!(repo.found("."), applied);
    repo.write("kuttl-test.yaml", "");
    repo.write(
        "checks/web/00-step.yaml",
        "apiVersion: kuttl.dev/v1beta1\nkind: TestStep\n",
    );
    assert_eq!(repo.found("."), applied);
}

#[test]
fn a_part_that_only_its_path_suggests_is_not_checked_and_said() {
    let at_info =
        |name: &str, text: &str| Repo::new(&[(name, text)]).found("--min-severity info .");
    assert_eq!(
        at_info("hpa-patch.yaml", NO_TARGET),
        ["not-checked@hpa-patch.yaml:2"]
    );
    let no_maximum = HPA.replace("  maxReplicas: 10\n", "");
    assert_eq!(
        at_info("patches/hpa.yaml", &no_maximum),
        ["not-checked@patches/hpa.yaml:2"]
    );
    for name in [
        "envs/test/hpa.yaml",
        "patch-service/hpa.yaml",
        "load-tests/hpa.yaml",
        "apps/tests/hpa.yaml",
    ] {
        assert_eq!(
            Repo::new(&[(name, &no_maximum)]).found("."),
            [format!("hpa-invalid@{name}:6")]
        );
    }
    let misspelt = HPA.replace("maxReplicas", "maxReplica");
    assert_eq!(
        Repo::new(&[("hpa-patch.yaml", &misspelt)]).found("."),
        ["unknown-field@hpa-patch.yaml:8"]
    );
}

#[test]
fn the_fixtures_of_tests_are_not_deployed_together() {
    for (folder, conflicts) in [
        ("pkg/testdata", 0),
        ("environments/test", 1),
        ("envs/e2e", 1),
        ("load-tests", 1),
    ] {
        let repo = Repo::new(&[
            (&format!("{folder}/a.yaml"), VPA),
            (&format!("{folder}/b.yaml"), HPA),
        ]);
        assert_eq!(repo.found(".").len(), conflicts, "{folder}");
        assert_eq!(repo.found(folder).len(), 1);
    }
}

#[test]
fn a_tool_config_needs_no_schema_until_something_deploys_it() {
    let repo = Repo::new(&[(
        "kind.yaml",
        "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\nnodes: []\n",
    )]);
    assert_eq!(repo.found("--schema-location default ."), NOTHING);
    repo.write("kustomization.yaml", "resources: [kind.yaml]");
    // kustomize also refuses an object without a name.
    assert_eq!(
        repo.found("--schema-location default ."),
        ["kustomize-broken@kind.yaml:1", "missing-schema@kind.yaml:2"]
    );
}

#[test]
fn quoted_braces_do_not_hide_a_syntax_error() {
    let repo = Repo::new(&[(
        "a.yaml",
        &format!("{VPA}---\nnote: \"{{{{ x }}}}\"\n---\na:\n  b: 1\n c: 2\n"),
    )]);
    assert_eq!(repo.found("."), ["yaml-syntax@a.yaml:15"]);
}

#[test]
fn a_generic_word_in_capitals_is_a_placeholder_where_it_names_the_object() {
    let is_reported = |name: &str| {
        !Repo::of_text(&VPA.replace("web", name))
            .found(".")
            .is_empty()
    };
    assert_eq!(
        ["SERVICE_NAME", "RELEASE-NAME-web", "WEB_APP", "Name"].map(is_reported),
        [false, false, true, true]
    );
    assert_eq!(
        Repo::new(&[])
            .pipe("-", VPA.replace("web", "SERVICE_NAME"))
            .status,
        1
    );
}

#[test]
fn a_starter_for_new_charts_is_not_installed() {
    let is_reported = |name: &str| {
        let chart = format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n");
        !Repo::new(&[
            ("a/Chart.yaml", &chart),
            ("a/templates/vpa.yaml", &vpa("Never")),
        ])
        .found(".")
        .is_empty()
    };
    assert_eq!(["<CHARTNAME>", "web"].map(is_reported), [false, true]);
}

#[test]
fn a_binding_that_kustomize_would_complete_may_be_left_out() {
    let binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: a}, \
                   roleRef: {kind: ClusterRole, name: a}, subjects: [{kind: ServiceAccount, name: a}]}";
    assert_eq!(Repo::new(&[("a.yaml", binding)]).found(EVERY_KIND).len(), 1);
    assert_eq!(
        Repo::new(&[("a.yaml", binding), ("kustomization.yaml", "resources: []")])
            .found(EVERY_KIND),
        NOTHING
    );
}
