//! Tests the language server's completion, hover, definitions and references.
//!
//! In the text of a document, `‸` marks the cursor.

use serde_json::json;

use crate::lsp_client::Editor;
use crate::support::{HPA, NOTHING, Repo, VPA, text};

const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  template:
    spec:
      initContainers: [{name: setup}, {name: proxy, restartPolicy: Always}]
      containers:
        - name: app
        - name: logs
";
const SCALED_OBJECT: &str = "apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {name: web}
  triggers:
";
const POLICY: &str = "  resourcePolicy:\n    containerPolicies:\n      - containerName: ";
/// A document does not parse once this text is appended to it.
const BROKEN: &str = "\n  oops: [\"\n bad";

fn authentication(kind: &str, name: &str, namespace: &str) -> String {
    format!(
        "apiVersion: keda.sh/v1alpha1\nkind: {kind}\nmetadata: {{name: {name}, namespace: {namespace}}}\nspec: {{}}\n"
    )
}

#[test]
fn keys_come_from_the_schema_and_leave_out_those_that_are_there() {
    let mut editor = Editor::new(&[]);
    for rest in ["", BROKEN] {
        let offered = editor.offered("a.yaml", &format!("{VPA}    ‸{rest}"));
        assert_eq!(
            offered,
            [
                "evictAfterOOMSeconds: ",
                "evictionRequirements:",
                "minReplicas: "
            ]
        );
        assert_eq!(
            editor.offered("a.yaml", &format!("{HPA}  mi‸{rest}")),
            ["behavior:", "minReplicas: "]
        );
    }
    assert_eq!(
        editor.offered("a.yaml", &format!("{HPA}    - ‸"))[0],
        "type: "
    );
    assert_eq!(
        editor.offered("a.yaml", &format!("{HPA}    ‸"))[0],
        "- type: "
    );
    assert_eq!(
        editor.offered("a.yaml", &HPA.replace("name: cpu", "na‸: cpu")),
        ["name"]
    );
    assert_eq!(
        editor.offered(
            "a.yaml",
            &format!("{VPA}{POLICY}app\n        maxAllowed: {{‸")
        ),
        ["cpu: ", "memory: "]
    );
    assert_eq!(
        editor.offered("a.yaml", &format!("{VPA}---\n‸\n---\n{HPA}")),
        ["apiVersion: ", "kind: "]
    );
    for silent in [
        "name: ci\n‸",
        &format!("{VPA}# ‸"),
        &format!("{DEPLOYMENT}  ‸"),
        &format!("{VPA}note: |\n  ‸"),
    ] {
        assert_eq!(editor.offered("a.yaml", silent), NOTHING, "{silent}");
    }
}

#[test]
fn every_validated_kind_has_keys() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: as.b.io}\nspec:
  group: b.io\n  names: {kind: A, plural: as}\n  versions:\n    - name: v1
      schema: {openAPIV3Schema: {properties: {spec: {properties: {size: {enum: [small, 2]}}}}}}";
    let mut editor = Editor::new(&[("crd.yaml", crd)]);
    let kinds = editor.offered("a.yaml", "kind: ‸");
    assert_eq!(kinds.len(), 11);
    for kind in kinds {
        let version = editor
            .offered("a.yaml", &format!("apiVersion: ‸\nkind: {kind}"))
            .remove(0);
        let offered = editor.offered(
            "a.yaml",
            &format!("apiVersion: {version}\nkind: {kind}\nspec:\n  ‸"),
        );
        assert!(offered.len() > 1, "{kind}");
    }
    assert_eq!(
        editor.offered("a.yaml", "apiVersion: b.io/v1\nkind: A\nspec:\n  size: ‸"),
        ["small", "2"]
    );
    let mut widened = Editor::new(&[(".vpalint.yaml", "schema-locations: [default]")]);
    assert!(
        widened
            .offered("a.yaml", &format!("{DEPLOYMENT}  ‸"))
            .contains(&"replicas: ".into())
    );
}

#[test]
fn values_are_quoted_where_they_must_be_and_follow_the_stated_release() {
    let mut editor = Editor::new(&[(".vpalint.yaml", "vpa-version: \"1.2\"")]);
    let mut modes = |typed| editor.offered("a.yaml", &VPA.replace(" Recreate", typed));
    assert_eq!(modes(" ‸"), ["\"Off\"", "Initial", "Recreate", "Auto"]);
    assert_eq!(modes("‸")[0], " \"Off\"");
    assert_eq!(modes(" 'O‸")[..2], ["'Off'", "'Initial'"]);
    let item = &editor.ask_at(
        "completion",
        "a.yaml",
        &VPA.replace("\n    updateMode: Recreate", " {𝄞: 1, updateMode: \"O‸\"}"),
    )[0];
    let range = json!({"start": {"line": 7, "character": 36}, "end": {"line": 7, "character": 39}});
    assert_eq!(
        (&item["textEdit"]["range"], text(&item["filterText"])),
        (&range, "\"Off\"")
    );
    assert_eq!(
        editor.offered("a.yaml", &HPA.replace("type: Utilization", "type: ‸")),
        ["Utilization", "AverageValue"]
    );
    assert_eq!(
        editor.offered(
            "a.yaml",
            &format!("{VPA}{POLICY}app\n        controlledResources: [cpu, ‸]")
        ),
        ["cpu", "memory"]
    );
}

#[test]
fn json_and_other_line_ends_are_completed_alike() {
    let mut editor = Editor::new(&[("web.yaml", DEPLOYMENT)]);
    let start = "{\n\"kind\": \"HorizontalPodAutoscaler\", \"metadata\": {\"namespace\": \"shop\"},\n\"spec\": {\n";
    assert_eq!(
        editor.offered("a.json", &format!("{start}\"m‸"))[0],
        "\"maxReplicas\": "
    );
    assert_eq!(
        editor.offered(
            "a.json",
            &format!("{start}\"scaleTargetRef\": {{\"name\": ‸}}}}}}")
        ),
        ["\"web\""]
    );
    let saved = format!("\u{feff}{VPA}{POLICY}‸\n").replace('\n', "\r\n");
    assert_eq!(editor.offered("A.YML", &saved), ["app", "logs", "\"*\""]);
}

#[test]
fn triggers_have_their_types_keys_and_values() {
    let mut editor = Editor::new(&[(".vpalint.yaml", "keda-version: \"2.11\"")]);
    let mut offered = |trigger: &str| {
        editor.offered(
            "a.yaml",
            &format!("{SCALED_OBJECT}    - type: cron\n    - {trigger}"),
        )
    };
    let types = offered("type: ‸");
    assert!(types.contains(&"kafka".into()) && !types.contains(&"apache-kafka".into()));
    let keys = offered("metadata:\n        host: a\n        ‸\n      type: redis");
    assert!(
        keys[0] == "listName: "
            && keys.contains(&"addressFromEnv: ".into())
            && !keys.contains(&"host: ".into())
    );
    assert_eq!(
        offered("{type: kafka, metadata: {offsetResetPolicy: ‸"),
        ["latest", "earliest"]
    );
    assert_eq!(
        offered("{type: kafka, metadata: {allowIdleConsumers: ‸"),
        ["\"true\"", "\"false\""]
    );
    assert_eq!(
        offered("{type: cpu, metricType: ‸}"),
        ["Utilization", "AverageValue"]
    );
}

#[test]
fn names_come_from_what_is_deployed_together() {
    let other = |kind: &str, name: &str| {
        DEPLOYMENT
            .replace("Deployment", kind)
            .replace("name: web", name)
    };
    let mut editor = Editor::new(&[
        ("web/web.yaml", DEPLOYMENT),
        ("db/db.yaml", &other("StatefulSet", "name: db")),
        ("db/agent.yaml", &other("DaemonSet", "name: agent")),
        (
            "far/far.yaml",
            &other("Deployment", "name: far").replace("shop", "bank"),
        ),
        (
            "auth/a.yaml",
            &authentication("TriggerAuthentication", "queue", "shop"),
        ),
        (
            "auth/b.yaml",
            &authentication("TriggerAuthentication", "vault", "bank"),
        ),
        (
            "auth/c.yaml",
            &authentication("ClusterTriggerAuthentication", "cloud", "\"\""),
        ),
    ]);
    for rest in ["", BROKEN] {
        let mut offered = |marked: String| editor.offered("new/a.yaml", &(marked + rest));
        assert_eq!(offered(VPA.replace("name: web}", "name: ‸}")), ["web"]);
        assert_eq!(
            offered(VPA.replace("kind: Deployment, name: web}", "name: ‸}")),
            ["agent", "db", "web"]
        );
        assert_eq!(
            offered(HPA.replace("Deployment, name: web", "‸, name: web")),
            [
                "Deployment",
                "StatefulSet",
                "ReplicaSet",
                "ReplicationController"
            ]
        );
        assert_eq!(
            offered(format!("{VPA}{POLICY}logs\n      - containerName: ‸")),
            ["app", "\"*\""]
        );
        assert_eq!(
            offered(format!("{HPA}    - containerResource: {{container: ‸}}")),
            ["app", "logs", "proxy"]
        );
        assert_eq!(
            offered(format!(
                "{SCALED_OBJECT}    - authenticationRef:\n        name: ‸"
            )),
            ["queue"]
        );
        let cluster_wide = "    - authenticationRef: {kind: ClusterTriggerAuthentication, name: ‸}";
        assert_eq!(offered(format!("{SCALED_OBJECT}{cluster_wide}")), ["cloud"]);
    }
}

#[test]
fn custom_workloads_rollouts_and_jobs_have_names_too() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: as.b.io}\nspec:
  {group: b.io, names: {kind: Cache}, versions: [{name: v1, served: true, subresources: {scale: {specReplicasPath: .spec.n}}}]}";
    let rollout =
        "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: web, namespace: shop}
spec: {workloadRef: {kind: Deployment, name: web}}";
    let mut editor = Editor::new(&[
        ("crds/crd.yaml", crd),
        (
            "cache/cache.yaml",
            "apiVersion: b.io/v1\nkind: Cache\nmetadata: {name: hot, namespace: shop}",
        ),
        ("web/all.yaml", &format!("{DEPLOYMENT}---\n{rollout}")),
    ]);
    assert_eq!(
        editor.offered(
            "a.yaml",
            &HPA.replace("Deployment, name: web", "‸, name: hot")
        )[0],
        "Cache"
    );
    assert_eq!(
        editor.offered(
            "a.yaml",
            &HPA.replace("Deployment, name: web", "Cache, name: ‸")
        ),
        ["hot"]
    );
    assert_eq!(
        editor.offered(
            "a.yaml",
            &format!("{}{POLICY}‸", VPA.replace("Deployment", "Rollout"))
        )[0],
        "app"
    );
    let job = "kind: ScaledJob\nspec:\n  jobTargetRef: {template: {spec: {containers: [{name: work}]}}}\n  envSourceContainerName: ‸";
    assert_eq!(editor.offered("a.yaml", job), ["work"]);
}

#[test]
fn a_patch_and_an_unlisted_file_see_their_overlay() {
    let repo = Repo::of_testdata("example");
    let overlay = repo.read("apps/web/prod/kustomization.yaml");
    repo.write(
        "apps/web/prod/kustomization.yaml",
        format!("{overlay}  - path: sidecar.yaml\n"),
    );
    let sidecar = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  template:\n    spec:\n      containers:\n        - name: mesh\n";
    repo.write("apps/web/prod/sidecar.yaml", sidecar);
    let patch = repo.read("apps/web/prod/resize.yaml");
    let mut editor = Editor::of(repo);
    for rest in ["", BROKEN] {
        assert_eq!(
            editor.offered(
                "apps/web/prod/resize.yaml",
                &format!("{patch}{POLICY}‸{rest}")
            ),
            ["mesh", "app", "\"*\""]
        );
        let to = |name: &str| format!("{patch}{POLICY}‸{name}{rest}");
        assert_eq!(
            editor.places("definition", "apps/web/prod/resize.yaml", &to("mesh")),
            ["apps/web/prod/sidecar.yaml:8:17"]
        );
        assert_eq!(
            editor.places("definition", "apps/web/prod/resize.yaml", &to("app")),
            ["apps/web/base/deployment.yaml:15:17"]
        );
    }
    let unlisted = VPA.replace("  namespace: shop\n", "");
    assert_eq!(
        editor.offered("apps/web/staging/new.yaml", &format!("{unlisted}{POLICY}‸")),
        ["app", "\"*\""]
    );
    let inline = format!(
        "{overlay}  - patch: |\n      {}‸",
        format!("{patch}{POLICY}").replace('\n', "\n      ")
    );
    assert_eq!(
        editor.offered("apps/web/prod/kustomization.yaml", &inline),
        ["app", "\"*\""]
    );
}

#[test]
fn targets_and_autoscalers_lead_to_each_other_through_a_prefix() {
    let repo = Repo::of_testdata("example");
    repo.write(
        "apps/web/staging/kustomization.yaml",
        "resources: [../base]\nnamePrefix: staging-",
    );
    let mut editor = Editor::of(repo);
    let [hpa, deployment] = ["hpa", "deployment"].map(|stem| format!("apps/web/base/{stem}.yaml"));
    for rest in ["", BROKEN] {
        let on_target = editor.marked(&hpa, "    name: w") + rest;
        assert_eq!(
            editor.places("definition", &hpa, &on_target),
            [format!("{deployment}:4:9")]
        );
    }
    editor.open(&hpa, &editor.repo.read(&hpa));
    let on_name = editor.marked(&deployment, "name: w");
    assert_eq!(
        editor.places("references", &deployment, &on_name),
        ["apps/web/base/hpa.yaml:9:11", "apps/web/base/vpa.yaml:9:11"]
    );
    assert_eq!(
        editor.hovered(&deployment, &on_name),
        "**Scaled by**\n
- HPA `staging-web` (`apps/web/base/hpa.yaml`): 2 to 10 replicas on `cpu`, in `apps/web/staging`
- HPA `web` (`apps/web/base/hpa.yaml`): 2 to 10 replicas on `cpu`, in `apps/web/prod`
- VPA `web` (`apps/web/base/vpa.yaml`): mode `Recreate` for cpu and memory, in `apps/web/prod`"
    );
    let on_target = editor.marked(&hpa, "    name: w");
    let shown = editor.hovered(&hpa, &on_target);
    assert!(
        shown.contains("exact name") && shown.contains("VPA `web`"),
        "{shown}"
    );
    assert_eq!(
        editor.hovered(
            "alone.yaml",
            &DEPLOYMENT.replace("name: web", "name: ‸alone")
        ),
        "No autoscaler in this repository scales it."
    );
}

#[test]
fn what_a_test_expects_has_no_findings_and_is_not_deployed() {
    let expected = VPA.replace("Recreate", "Never");
    let mut editor = Editor::new(&[
        ("web.yaml", DEPLOYMENT),
        (
            "kuttl-test.yaml",
            "{apiVersion: kuttl.dev/v1beta1, kind: TestSuite, testDirs: [.]}",
        ),
        ("check/01-assert.yaml", &expected),
        (
            "check/02-assert.yaml",
            &DEPLOYMENT.replace("name: web", "name: expected"),
        ),
    ]);
    editor.open("check/01-assert.yaml", &expected);
    assert_eq!(editor.rules("check/01-assert.yaml"), "");
    assert_eq!(
        editor.places("references", "web.yaml", &DEPLOYMENT.replace("web", "‸web")),
        NOTHING
    );
    assert_eq!(
        editor.offered("vpa.yaml", &VPA.replace("name: web}", "name: ‸}")),
        ["web"]
    );
}

#[test]
fn variants_stay_apart() {
    let mut editor = Editor::new(&[
        ("prod/web/web.yaml", DEPLOYMENT),
        ("staging/web/web.yaml", DEPLOYMENT),
    ]);
    assert_eq!(
        editor.places(
            "definition",
            "prod/vpa/vpa.yaml",
            &VPA.replace("web}", "‸web}")
        ),
        ["prod/web/web.yaml:4:9"]
    );
}

#[test]
fn an_authentication_and_its_triggers_lead_to_each_other() {
    let queue = authentication("TriggerAuthentication", "queue", "shop");
    let mut editor = Editor::new(&[
        ("auth/a.yaml", &queue),
        ("auth/b.yaml", &queue.replace("shop", "bank")),
    ]);
    let scaler =
        format!("{SCALED_OBJECT}    - type: redis\n      authenticationRef: {{name: qu‸eue}}\n");
    assert_eq!(
        editor.places("definition", "web/a.yaml", &scaler),
        ["auth/a.yaml:3:18"]
    );
    assert_eq!(
        editor.places(
            "references",
            "auth/a.yaml",
            &queue.replace("queue", "‸queue")
        ),
        ["web/a.yaml:8:33"]
    );
    assert_eq!(
        editor.places("definition", "web/a.yaml", &scaler.replace("eue", "")),
        NOTHING
    );
}

#[test]
fn a_chart_is_seen_as_rendered() {
    let name = "{{ include \"web.name\" . }}";
    let in_chart = |manifest: &str| {
        manifest
            .replace("  namespace: shop\n", "")
            .replace("name: web", &format!("name: {name} "))
    };
    let template = format!(
        "{{{{- if .Values.vpa.enabled }}}}\n{}{POLICY}{{{{ .Values.vpa.container }}}}\n{{{{- end }}}}\n",
        in_chart(VPA)
    );
    for is_enabled in [true, false] {
        let values = format!("vpa:\n  enabled: {is_enabled}\n  container: logs\n");
        let mut editor = Editor::new(&[
            ("web/Chart.yaml", "name: web\nversion: 1.0.0"),
            ("web/values.yaml", &values),
            (
                "web/templates/_helpers.tpl",
                "{{ define \"web.name\" }}{{ .Release.Name }}-web{{ end }}",
            ),
            ("web/templates/deployment.yaml", &in_chart(DEPLOYMENT)),
            ("web/templates/vpa.yaml", &template),
        ]);
        let vpa = "web/templates/vpa.yaml";
        let deployment = "web/templates/deployment.yaml";
        let on_container = editor.marked(vpa, "containerName: {{");
        assert_eq!(
            editor.places("definition", vpa, &on_container),
            [format!("{deployment}:11:17")]
        );
        if is_enabled {
            assert_eq!(
                editor.places(
                    "definition",
                    "web/values.yaml",
                    &values.replace("logs", "‸logs")
                ),
                [format!("{deployment}:11:17")]
            );
            let on_kind = editor.marked(deployment, "kind: D");
            assert_eq!(
                editor.places("references", deployment, &on_kind),
                [format!("{vpa}:7:60")]
            );
        }
        for rest in ["", "{{ if"] {
            let on_target =
                template.replace("Deployment, name: {{", "Deployment, name: {{‸") + rest;
            assert_eq!(
                editor.places("definition", vpa, &on_target),
                [format!("{deployment}:4:9")]
            );
            assert_eq!(
                editor.offered(
                    vpa,
                    &(template.replace("{{ .Values.vpa.container }}", "‸") + rest)
                ),
                ["app", "logs", "\"*\""]
            );
            assert_eq!(
                editor.offered(vpa, &(template.replace(&format!("{name} }}"), "‸}") + rest)),
                [name]
            );
        }
    }
}

#[test]
fn hover_knows_keda_in_a_document_that_does_not_parse() {
    let mut editor = Editor::new(&[]);
    let mut hovered =
        |rest: &str| editor.hovered("a.yaml", &format!("{SCALED_OBJECT}{rest}{BROKEN}"));
    assert!(hovered("  cool‸downPeriod: 5").contains("goes to zero"));
    assert!(hovered("    - type: re‸dis").contains("It needs `listName`."));
    assert!(
        hovered("    - {type: kafka, metadata: {lag‸Threshold: a}}")
            .contains("a whole number, in quotes")
    );
    assert!(
        hovered("  advanced: {horizontalPodAutoscalerConfig: {behavior: {scale‸Down: {}}}}")
            .contains("5 minutes")
    );
}

#[test]
fn every_request_is_answered_at_every_keystroke() {
    let mut editor = Editor::new(&[("web.yaml", DEPLOYMENT)]);
    let typed = format!(
        "{SCALED_OBJECT}    - {{type: \"cpu\", metadata: {{containerName: é}}}} # c\n---\n"
    );
    for (end, _) in typed.char_indices() {
        for request in ["completion", "hover", "definition", "references"] {
            let answer = editor.ask_at(request, "a.yaml", &format!("{}‸", &typed[..end]));
            assert!(
                !answer.is_number(),
                "{request} failed after {}",
                &typed[..end]
            );
        }
    }
    assert_eq!(editor.complaints, NOTHING);
}
