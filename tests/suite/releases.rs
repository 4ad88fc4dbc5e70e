//! Checks that the stated releases of Kubernetes and KEDA decide the APIs, the fields and the
//! validation, and what holds if none is stated.

use std::fs;

use serde_json::Value;

use crate::support::{NOTHING, Repo, findings, root, text};

/// Gives `severity rule: message; help` for each finding about the manifest, with `rejected` in
/// place of the severity where that is claimed.
fn told(manifest: &str, arguments: &str) -> Vec<String> {
    let repo = Repo::new(&[("a.yaml", manifest)]);
    let report = repo.report(&format!("--schema-location default {arguments} ."));
    let describe = |finding: &Value| {
        let grade = match finding["rejected"].as_bool() {
            Some(true) => "rejected",
            _ => text(&finding["severity"]),
        };
        let [rule, message, help] = ["rule", "message", "help"].map(|key| text(&finding[key]));
        format!("{grade} {rule}: {message}; {help}")
    };
    let is_about_neighbours = |finding: &&Value| text(&finding["rule"]).starts_with("target-");
    findings(&report)
        .iter()
        .filter(|finding| !is_about_neighbours(finding))
        .map(describe)
        .collect()
}

/// Gives the grade and the rule of each finding.
fn graded(manifest: &str, arguments: &str) -> Vec<String> {
    let lines = told(manifest, arguments);
    let head = |line: &String| line.split(':').next().unwrap().to_string();
    lines.iter().map(head).collect()
}

fn on(release: &str) -> String {
    format!("--kubernetes-version {release}")
}

fn object(api_version: &str, kind: &str, rest: &str) -> String {
    format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: a}}, {rest}}}")
}

fn pod(field: &str) -> String {
    let spec = format!("spec: {{containers: [{{name: a, image: a}}], {field}}}");
    object("v1", "Pod", &spec)
}

fn hpa(target: &str, field: &str) -> String {
    let spec = format!("spec: {{scaleTargetRef: {{{target}, name: a}}, maxReplicas: 3, {field}}}");
    object("autoscaling/v2", "HorizontalPodAutoscaler", &spec)
}

fn scaled_object(field: &str) -> String {
    let trigger = "{type: external, metadata: {scalerAddress: a}}";
    let spec = format!("spec: {{scaleTargetRef: {{name: a}}, triggers: [{trigger}], {field}}}");
    object("keda.sh/v1alpha1", "ScaledObject", &spec)
}

const DEPLOYMENT: &str = "apiVersion: apps/v1, kind: Deployment";

#[test]
fn a_field_is_refused_before_its_first_release_and_after_its_last() {
    let policy = pod("securityContext: {seLinuxChangePolicy: Recursive}");
    assert_eq!(
        told(&policy, &on("1.31")),
        [
            "rejected unknown-field: Pod has no field `seLinuxChangePolicy` here (on Kubernetes 1.31); \
          it needs Kubernetes 1.32 or later"
        ]
    );
    assert_eq!(told(&policy, &on("1.32")), NOTHING);
    assert_eq!(told(&policy, ""), NOTHING);

    let claim = pod("resourceClaims: [{name: a, source: {resourceClaimName: a}}]");
    assert_eq!(told(&claim, &on("1.30")), NOTHING);
    assert_eq!(graded(&claim, &on("1.31")), ["rejected unknown-field"]);
    assert!(told(&claim, "")[0].ends_with("Kubernetes 1.30 was the last release to have it"));
}

#[test]
fn a_field_that_only_some_current_releases_have_is_a_warning_that_names_the_others() {
    assert_eq!(
        told(&pod("workloadRef: {name: a, podGroup: a}"), ""),
        [
            "warning unknown-field: Pod has no field `workloadRef` here \
          (on Kubernetes 1.34, 1.36 and 1.37); replace it; only Kubernetes 1.35 has it"
        ]
    );
    let mode = |value| {
        pod(&format!(
            "volumes: [{{name: a, emptyDir: {{mode: {value}}}}}]"
        ))
    };
    assert!(told(&mode("448"), "")[0].contains("(on Kubernetes 1.34 to 1.36)"));
    // No release takes this, whether it knows the field or not.
    assert_eq!(graded(&mode("private"), ""), ["rejected schema"]);
}

#[test]
fn nothing_inside_a_field_that_the_release_lacks_is_reported() {
    let resources = pod("resources: {limit: {cpu: 1}, requests: 5}");
    assert_eq!(graded(&resources, &on("1.31")), ["rejected unknown-field"]);
    assert_eq!(told(&resources, &on("1.34")).len(), 2);
}

#[test]
fn a_dropped_field_is_decoded_and_not_validated() {
    let tolerance = |value| {
        hpa(
            DEPLOYMENT,
            &format!("behavior: {{scaleUp: {{tolerance: {value}}}}}"),
        )
    };
    let negative = tolerance("-50m");
    assert_eq!(graded(&negative, &on("1.32")), ["rejected unknown-field"]);
    assert_eq!(graded(&negative, &on("1.34")), NOTHING);
    assert_eq!(graded(&negative, &on("1.35")), ["rejected hpa-invalid"]);
    assert_eq!(graded(&negative, ""), ["warning hpa-invalid"]);
    assert_eq!(graded(&tolerance("soon"), &on("1.34")), ["rejected schema"]);

    let is_called_dropped = |arguments: &str| {
        let all = told(
            &tolerance("50m"),
            &format!("--min-severity info {arguments}"),
        );
        all.iter()
            .any(|line| line.starts_with("info unknown-field: Kubernetes 1.34 drops"))
    };
    assert!(is_called_dropped(&on("1.34")));
    assert!(!is_called_dropped(&on("1.35")));
    assert!(!is_called_dropped(""));
}

#[test]
fn a_release_outside_the_known_ones_is_held_to_the_nearest() {
    let policy = pod("securityContext: {seLinuxChangePolicy: Recursive}");
    assert_eq!(graded(&policy, &on("1.24")), ["rejected unknown-field"]);
    assert_eq!(graded(&pod("hostname: a"), &on("1.24")), NOTHING);
    assert_eq!(graded(&policy, &on("1.45")), NOTHING);
    assert_eq!(graded(&policy, &on("2.0")), NOTHING);
    assert_eq!(
        graded(&pod("novelty: 1"), &on("1.37")),
        ["rejected unknown-field"]
    );
    assert_eq!(
        graded(&pod("novelty: 1"), &on("1.38")),
        ["warning unknown-field"]
    );
    for mistake in ["hostnmae: a", "workloadRef: {name: a, podGroup: a}"] {
        assert_eq!(
            graded(&pod(mistake), &on("1.45")),
            ["rejected unknown-field"]
        );
    }
}

#[test]
fn a_later_release_may_have_more_kinds_but_no_misspelt_ones() {
    let found = |api_version, kind| graded(&object(api_version, kind, "spec: {}"), &on("1.45"));
    assert_eq!(found("apps/v1", "Novelty"), ["warning missing-schema"]);
    assert_eq!(found("apps/v2", "DaemonSet"), ["warning missing-schema"]);
    assert_eq!(found("v1", "Configmap"), ["rejected missing-schema"]);
}

#[test]
fn an_api_is_served_from_its_first_release_to_its_last() {
    let flow_schema = object(
        "flowcontrol.apiserver.k8s.io/v1beta3",
        "FlowSchema",
        "spec: {priorityLevelConfiguration: {name: a}}",
    );
    assert_eq!(graded(&flow_schema, &on("1.31")), NOTHING);
    let misspelt = flow_schema.replace("spec: {", "spec: {rule: [], ");
    assert_eq!(graded(&misspelt, &on("1.31")), ["rejected unknown-field"]);
    for arguments in [on("1.25"), on("1.32"), String::new()] {
        assert_eq!(
            graded(&flow_schema, &arguments),
            ["rejected api-version-removed"]
        );
    }

    let binding = object(
        "admissionregistration.k8s.io/v1",
        "MutatingAdmissionPolicyBinding",
        "spec: {policyName: a}",
    );
    assert_eq!(
        graded(&binding, &on("1.35")),
        ["rejected api-version-removed"]
    );
    assert_eq!(graded(&binding, &on("1.36")), NOTHING);
    let unstated = told(&binding, "");
    assert!(unstated[0].starts_with("warning") && unstated[0].contains("1.34 and 1.35"));

    let early = told(&hpa(DEPLOYMENT, "minReplicas: 1"), &on("1.22"));
    assert!(
        early[0].contains("until then use `autoscaling/v2beta2`"),
        "{early:?}"
    );
}

#[test]
fn a_version_that_is_off_by_default_names_the_setting() {
    let class = object("resource.k8s.io/v1beta1", "DeviceClass", "spec: {}");
    let skipping = format!("--ignore-missing-schemas {}", on("1.33"));
    assert!(told(&class, &on("1.33"))[0].contains("`--runtime-config`"));
    assert_eq!(
        graded(&class, &on("1.33")),
        ["rejected api-version-removed"]
    );
    assert_eq!(graded(&class, ""), ["error api-version-removed"]);
    assert_eq!(graded(&class, &skipping), ["warning api-version-removed"]);
    assert_eq!(graded(&class, "--ignore-missing-schemas"), NOTHING);

    let schema = ("s/resource.k8s.io/deviceclass_v1beta1.json", "{}");
    let repo = Repo::new(&[("a.yaml", &class), schema]);
    assert_eq!(
        repo.found("--schema-location s --kubernetes-version 1.33 a.yaml"),
        NOTHING
    );
}

/// Gives the `apiVersion`, the kind and the history of each bundled schema of a built-in kind.
fn bundled_kinds() -> Vec<(String, String, Value)> {
    let directories = fs::read_dir(root().join("schemas")).unwrap();
    let files = directories.flat_map(|entry| fs::read_dir(entry.unwrap().path()));
    let mut kinds = Vec::new();
    for file in files.flatten() {
        let json = fs::read_to_string(file.unwrap().path()).unwrap_or("{}".into());
        let schema: Value = serde_json::from_str(&json).unwrap();
        if let Some(id) = schema["x-kubernetes-group-version-kind"].get(0) {
            let api_version = format!("{}/{}", text(&id["group"]), text(&id["version"]));
            let history = schema["x-vpalint-releases"].clone();
            kinds.push((api_version, text(&id["kind"]).to_string(), history));
        }
    }
    kinds
}

/// Gives what a chart prints for the template on a release.
fn printed(template: &str, arguments: &str) -> String {
    let map = object("v1", "ConfigMap", &format!("data: {{a: \"<{template}>\"}}"));
    let repo = Repo::new(&[
        ("Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"),
        ("templates/a.yaml", &map.replace("}}>\"}}", "}}>\" } }")),
    ]);
    let output = repo.run(&format!("render {arguments} .")).stdout;
    output.split(['<', '>']).nth(1).unwrap().into()
}

#[test]
fn charts_see_each_kind_in_the_releases_whose_openapi_has_it() {
    let mut kinds = bundled_kinds();
    kinds.retain(|(_, _, history)| history["served"].is_array());
    assert!(kinds.len() > 15);
    for minor in 29..=37 {
        let release = on(&format!("1.{minor}"));
        let listed = printed("{{ join ` ` .Capabilities.APIVersions }}", &release);
        for (api_version, kind, history) in &kinds {
            let first = history["served"][0].as_u64().unwrap_or(29);
            let last = history["served"][1].as_u64().unwrap_or(37);
            let api = format!("{api_version}/{kind}");
            let is_listed = listed.split(' ').any(|name| name == api);
            assert_eq!(
                is_listed,
                (first..=last).contains(&minor),
                "{api} on 1.{minor}"
            );
        }
    }
}

#[test]
fn charts_see_a_group_version_while_any_of_its_kinds_is_served() {
    for (api, arguments, is_served) in [
        ("resource.k8s.io/v1", on("1.33"), false),
        ("resource.k8s.io/v1", String::new(), true),
        ("resource.k8s.io/v1beta1", on("1.33"), false),
        ("batch/v1", on("1.20"), true),
        ("batch/v1/CronJob", on("1.20"), false),
        ("extensions/v1beta1", on("1.21"), true),
        ("extensions/v1beta1", on("1.22"), false),
        ("keda.sh/v1alpha1", on("1.20"), true),
    ] {
        let template = format!("{{{{ .Capabilities.APIVersions.Has `{api}` }}}}");
        assert_eq!(
            printed(&template, &arguments),
            is_served.to_string(),
            "{api} {arguments}"
        );
    }
}

#[test]
fn a_target_without_a_group_is_refused_from_1_34_and_useless_before() {
    let bare = hpa("kind: Deployment", "minReplicas: 1");
    assert_eq!(graded(&bare, &on("1.33")), ["warning hpa-invalid"]);
    assert_eq!(graded(&bare, &on("1.34")), ["rejected hpa-invalid"]);
    assert_eq!(graded(&bare, ""), ["rejected hpa-invalid"]);
    let controller = hpa("kind: ReplicationController", "minReplicas: 1");
    assert_eq!(graded(&controller, &on("1.33")), NOTHING);
}

#[test]
fn an_hpa_scales_to_zero_by_default_from_1_37() {
    let metric = "{type: External, external: {metric: {name: a}, target: {type: Value, value: 1}}}";
    let zero = hpa(DEPLOYMENT, &format!("minReplicas: 0, metrics: [{metric}]"));
    assert_eq!(graded(&zero, &on("1.36")), ["rejected hpa-invalid"]);
    assert_eq!(graded(&zero, &on("1.37")), NOTHING);
    assert!(told(&zero, "")[0].contains("(on Kubernetes 1.34 to 1.36)"));
    let turned_off = "--kubernetes-version 1.37 --feature-gates HPAScaleToZero=false";
    assert_eq!(graded(&zero, turned_off), ["rejected hpa-invalid"]);
    let on_cpu = hpa(DEPLOYMENT, "minReplicas: 0");
    assert_eq!(graded(&on_cpu, &on("1.37")), ["rejected hpa-invalid"]);
}

#[test]
fn a_service_name_may_start_with_a_digit_from_1_36() {
    let service =
        object("v1", "Service", "spec: {ports: [{port: 80}]}").replace("name: a", "name: 1a");
    assert_eq!(graded(&service, &on("1.35")), ["rejected invalid-metadata"]);
    assert_eq!(graded(&service, &on("1.36")), NOTHING);
    assert_eq!(graded(&service, ""), ["warning invalid-metadata"]);
}

#[test]
fn a_custom_resource_must_fit_its_number_formats_from_1_36() {
    let crd = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tanks.example.com}
spec:
  group: example.com
  names: {kind: Tank, plural: tanks}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            small: {type: integer, format: int32}
            large: {type: integer, format: int64}
            share: {type: number, format: float}
            exact: {type: number, format: double}
            owner: {type: string, format: k8s-short-name, pattern: '^[^_]*$'}
";
    let tank = |fields| format!("{crd}---\n{}", object("example.com/v1", "Tank", fields));
    for fields in ["small: 2147483648", "small: -2147483649", "share: 1.0e+39"] {
        assert_eq!(graded(&tank(fields), &on("1.35")), NOTHING);
        assert_eq!(graded(&tank(fields), &on("1.36")), ["rejected schema"]);
        assert_eq!(graded(&tank(fields), ""), ["warning schema"]);
    }
    assert_eq!(graded(&tank("owner: Shop"), &on("1.34")), NOTHING);
    assert_eq!(
        graded(&tank("owner: Shop"), &on("1.35")),
        ["rejected schema"]
    );
    assert_eq!(
        graded(&tank("owner: a_b"), &on("1.34")),
        ["rejected schema"]
    );
    let fitting = tank("small: 2147483647, large: 2147483648, share: 0.1, exact: 1.0e+39");
    assert_eq!(graded(&fitting, &on("1.36")), NOTHING);
}

#[test]
fn a_keda_field_or_value_that_the_release_lacks_is_refused() {
    let cooldown = scaled_object("initialCooldownPeriod: 5");
    assert_eq!(
        told(&cooldown, "--keda-version 2.13"),
        [
            "rejected unknown-field: ScaledObject has no field `initialCooldownPeriod` here \
          (on KEDA 2.13); it needs KEDA 2.14 or later"
        ]
    );
    assert_eq!(
        graded(&cooldown, "--keda-version 2.9"),
        ["rejected unknown-field"]
    );
    for arguments in [
        "--keda-version 2.14",
        "--keda-version 3.0",
        "--kubernetes-version 1.29",
    ] {
        assert_eq!(told(&cooldown, arguments), NOTHING);
    }

    let provider = |name| {
        let spec = format!("spec: {{podIdentity: {{provider: {name}}}}}");
        object("keda.sh/v1alpha1", "TriggerAuthentication", &spec)
    };
    assert_eq!(graded(&provider("azure"), "--keda-version 2.14"), NOTHING);
    assert_eq!(
        graded(&provider("azure"), "--keda-version 2.15"),
        ["rejected schema"]
    );
    assert_eq!(graded(&provider("azure"), ""), ["rejected schema"]);
    assert_eq!(
        graded(&provider("none"), "--keda-version 2.13"),
        ["rejected schema"]
    );
    // This release's CRD takes any provider.
    assert_eq!(graded(&provider("none"), "--keda-version 2.12"), NOTHING);
    assert!(!told(&provider("kiam"), "")[0].contains("aws-kiam"));

    let source = object(
        "eventing.keda.sh/v1alpha1",
        "ClusterCloudEventSource",
        "spec: {destination: {http: {uri: a}}}",
    );
    assert_eq!(
        graded(&source, "--keda-version 2.15"),
        ["rejected api-version-removed"]
    );
    assert_eq!(graded(&source, "--keda-version 2.16"), NOTHING);
}

#[test]
fn a_keda_newer_than_the_bundle_may_have_more_fields() {
    let newer = "--keda-version 2.99";
    assert_eq!(
        graded(&scaled_object("novelty: 1"), newer),
        ["warning unknown-field"]
    );
    assert_eq!(
        graded(&scaled_object("cooldownPeriode: 1"), newer),
        ["rejected unknown-field"]
    );
}

#[test]
fn a_keda_requirement_holds_in_the_releases_that_have_it() {
    let job = |field: &str, pod_field: &str| {
        let template = format!("{{spec: {{containers: [{{name: a}}], {pod_field}}}}}");
        let trigger = "{type: external, metadata: {scalerAddress: a}}";
        let spec = format!(
            "spec: {{jobTargetRef: {{template: {template}, {field}}}, triggers: [{trigger}]}}"
        );
        object("keda.sh/v1alpha1", "ScaledJob", &spec)
    };
    let policy = "podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: A}]}]}";
    let without_status = job(policy, "restartPolicy: Never");
    assert_eq!(
        graded(&without_status, "--keda-version 2.19"),
        ["rejected schema"]
    );
    assert_eq!(graded(&without_status, "--keda-version 2.20"), NOTHING);

    let repeated = job("parallelism: 1", "imagePullSecrets: [{name: a}, {name: a}]");
    assert_eq!(graded(&repeated, "--keda-version 2.15"), ["warning schema"]);
    assert_eq!(
        graded(&repeated, "--keda-version 2.16"),
        ["rejected schema"]
    );
}

#[test]
fn each_keda_release_refuses_what_its_own_webhooks_do() {
    let on_each = |manifest: &str, releases: [&str; 3]| {
        releases.map(|release| graded(manifest, &format!("--keda-version {release}")).join(", "))
    };
    let out_of_order = scaled_object("minReplicaCount: 5, maxReplicaCount: 2");
    assert_eq!(
        on_each(&out_of_order, ["2.12", "2.19", "2.20"]),
        [
            "error keda-invalid",
            "error keda-invalid",
            "rejected keda-invalid"
        ]
    );
    let negative = scaled_object("fallback: {failureThreshold: 1, replicas: -1}");
    assert_eq!(
        on_each(&negative, ["2.16", "2.17", "2.20"]),
        ["warning schema", "rejected keda-invalid", "rejected schema"]
    );
    let spec = "spec: {scaleTargetRef: {name: a}, triggers: []}";
    assert_eq!(
        on_each(
            &object("keda.sh/v1alpha1", "ScaledObject", spec),
            ["2.13", "2.14", "2.20"]
        ),
        ["warning schema", "rejected keda-invalid", "rejected schema"]
    );
    let modifiers = "advanced: {scalingModifiers: {formula: '1', target: '1', metricType: Value}}";
    let fallback = "fallback: {failureThreshold: 1, replicas: 1}";
    assert_eq!(
        on_each(
            &scaled_object(&format!("{modifiers}, {fallback}")),
            ["2.16", "2.17", "2.18"]
        ),
        ["", "rejected keda-invalid", ""]
    );
}
