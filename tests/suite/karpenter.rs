//! Tests Karpenter's rules: its CRDs' CEL, its controller's validation, its gates and its labels.

use crate::support::{NOTHING, Repo, findings, text};

const CLASS: &str = "apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: general}
spec:
  role: node
  amiFamily: AL2023
  amiSelectorTerms: [{id: ami-1}]
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
";
const POOL: &str = "apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: general}
      requirements: []
";

/// Gives the outcome for a manifest in which `field` replaces the line with its key, or is added.
fn outcome(manifest: &str, indent: &str, field: &str) -> String {
    let (key, _) = field.split_once(':').unwrap();
    let kept = manifest
        .lines()
        .filter(|line| !line.starts_with(&format!("{indent}{key}:")));
    let manifest = format!("{}\n{indent}{field}\n", kept.collect::<Vec<_>>().join("\n"));
    let report = Repo::new(&[("a.yaml", &manifest)]).report(".");
    match findings(&report) {
        [] => "quiet".into(),
        [only] if only["rule"] == "karpenter-invalid" && only["rejected"] == true => {
            "refused".into()
        }
        [only] if only["rule"] == "karpenter-invalid" => text(&only["severity"]).into(),
        _ => panic!("{field}: {report}"),
    }
}

/// The expected verdicts are those of kube-apiserver 1.34 with the CRDs of Karpenter 1.14.
#[test]
fn a_node_class_is_held_to_the_rules_of_its_crd() {
    let primary = "{networkCardIndex: 0, deviceIndex: 0, interfaceType: interface}";
    let efa =
        |device| format!("{{networkCardIndex: 1, deviceIndex: {device}, interfaceType: efa-only}}");
    let accepted_and_refused = [
        ("role: a", "role: ''"),
        ("tags: {a: ''}", "tags: {'': a}"),
        (
            "amiSelectorTerms: [{name: a, owner: self}]",
            "amiSelectorTerms: [{owner: self}]",
        ),
        (
            "amiSelectorTerms: [{id: ami-1}, {name: a}]",
            "amiSelectorTerms: [{id: ami-1, name: a}, {name: b}]",
        ),
        (
            "subnetSelectorTerms: [{id: subnet-1, tags: {a: b}}, {id: subnet-2}]",
            "subnetSelectorTerms: [{id: subnet-1, tags: {a: b}}]",
        ),
        (
            "subnetSelectorTerms: [{tags: {a: '*'}}]",
            "subnetSelectorTerms: [{tags: {a: ''}}]",
        ),
        (
            "securityGroupSelectorTerms: [{name: a}]",
            "securityGroupSelectorTerms: [{name: a, tags: {a: b}}]",
        ),
        (
            "capacityReservationSelectorTerms: [{id: cr-1}]",
            "capacityReservationSelectorTerms: []",
        ),
        (
            "placementGroupSelector: {name: a}",
            "placementGroupSelector: {name: a, id: pg-1}",
        ),
        (
            "connectionTracking: {udpTimeout: 30}",
            "connectionTracking: {}",
        ),
        (
            "blockDeviceMappings: [{ebs: {snapshotID: a}}]",
            "blockDeviceMappings: [{ebs: {encrypted: true}}]",
        ),
        (
            "blockDeviceMappings: [{rootVolume: true}, {rootVolume: false}]",
            "blockDeviceMappings: [{rootVolume: true}, {rootVolume: true}]",
        ),
        (
            "blockDeviceMappings: [{ebs: {snapshotID: a, volumeInitializationRate: 100}}]",
            "blockDeviceMappings: [{ebs: {volumeSize: 9Gi, volumeInitializationRate: 100}}]",
        ),
        (
            "kubelet: {evictionSoft: {}}",
            "kubelet: {evictionSoftGracePeriod: {pid.available: 1m}}",
        ),
        (
            "kubelet: {evictionHard: {nodefs.inodesFree: 5%}}",
            "kubelet: {evictionHard: {nodefs.inodesfree: 5%}}",
        ),
        (
            "kubelet: {kubeReserved: {pid: '1'}}",
            "kubelet: {kubeReserved: {gpu: '1'}}",
        ),
        (
            "kubelet: {systemReserved: {cpu: '${CPU}'}}",
            "kubelet: {systemReserved: {cpu: '-1'}}",
        ),
        (
            "kubelet: {imageGCHighThresholdPercent: 1}",
            "kubelet: {imageGCHighThresholdPercent: 50, imageGCLowThresholdPercent: 50}",
        ),
        (
            "networkInterfaces: []",
            &format!("networkInterfaces: [{}]", efa(0)),
        ),
        (
            &format!("networkInterfaces: [{primary}]"),
            &format!("networkInterfaces: [{primary}, {primary}]"),
        ),
        (
            &format!("networkInterfaces: [{primary}, {}]", efa(0)),
            &format!("networkInterfaces: [{primary}, {}, {}]", efa(0), efa(1)),
        ),
    ];
    for (accepted, refused) in accepted_and_refused {
        assert_eq!(outcome(CLASS, "  ", accepted), "quiet", "{accepted}");
        assert_eq!(outcome(CLASS, "  ", refused), "refused", "{refused}");
    }
}

#[test]
fn a_pool_that_the_server_accepts_may_never_become_ready() {
    let requirement =
        |key: &str, rest: &str| format!("requirements: [{{key: {key}, operator: {rest}}}]");
    let capacity = |rest: &str| requirement("karpenter.sh/capacity-type", rest);
    let taints = |effect: &str| {
        format!(
            "taints: [{{key: a, effect: NoSchedule}}]\n      startupTaints: [{{key: a, effect: {effect}}}]"
        )
    };
    let outcomes = [
        (capacity("In, values: [ondemand]"), "error"),
        (capacity("In, values: [ondemand, spot]"), "warning"),
        (
            capacity("In, values: [ondemand, spot], minValues: 2"),
            "error",
        ),
        (capacity("In, values: ['${TYPE}']"), "quiet"),
        (capacity("NotIn, values: [ondemand]"), "quiet"),
        (requirement("team", "In, values: ['a, b']"), "error"),
        (
            requirement("karpenter.k8s.aws/instance-cpu", "Exists"),
            "quiet",
        ),
        (
            requirement("karpenter.k8s.aws/instance-cpus", "Exists"),
            "refused",
        ),
        (taints("NoSchedule"), "error"),
        (taints("NoExecute"), "quiet"),
    ];
    for (field, expected) in outcomes {
        assert_eq!(outcome(POOL, "      ", &field), expected, "{field}");
    }
    let other_provider = POOL.replace("karpenter.k8s.aws", "cloud.example");
    assert_eq!(
        outcome(
            &other_provider,
            "      ",
            &capacity("In, values: [preemptible]")
        ),
        "quiet"
    );
    assert_eq!(outcome(POOL, "  ", "replicas: 2147483648"), "refused");
}

#[test]
fn a_static_pool_needs_the_gate_of_the_install_in_its_cluster() {
    let release = |version: &str, more: &str| {
        format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: nodes, namespace: a}}\n\
             spec:\n  chart: {{spec: {{chart: karpenter, version: '{version}'}}}}\n  {more}\n"
        )
    };
    let values = |gate: &str| format!("{{settings: {{featureGates: {{staticCapacity: {gate}}}}}}}");
    let from_map = |gate: &str| {
        let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: gates, namespace: a}";
        let release = release("1.14.1", "valuesFrom: [{kind: ConfigMap, name: gates}]");
        format!(
            "{release}---\n{map}\ndata: {{values.yaml: '{}'}}",
            values(gate)
        )
    };
    let application = |gate: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: nodes}}\nspec:\n  \
             destination: {{name: in-cluster}}\n  source: {{chart: karpenter, targetRevision: 1.9.0, helm: \
             {{parameters: [{{name: settings.featureGates.staticCapacity, value: '{gate}'}}]}}}}"
        )
    };
    let controller = |gate: &str| {
        format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: karpenter}}\nspec:\n  selector: {{}}\n  \
             template: {{spec: {{containers: [{{name: a, image: 'public.ecr.aws/karpenter/controller:1.9.0', \
             env: [{{name: FEATURE_GATES, value: 'NodeRepair=true,StaticCapacity={gate}'}}]}}]}}}}"
        )
    };
    let found = |install: &str| {
        let pool = format!("{POOL}  replicas: 2\n");
        Repo::new(&[("nodes/pool.yaml", &pool), ("infra/install.yaml", install)]).found(".")
    };
    let off = [
        release("1.14.1", ""),
        from_map("false"),
        application("false"),
        controller("false"),
    ];
    for install in off {
        assert_eq!(
            found(&install),
            ["feature-unavailable@nodes/pool.yaml:9"],
            "{install}"
        );
    }
    let on_or_unknown = [
        String::new(),
        release("1.14.1", &format!("values: {}", values("true"))),
        release("1.14.1", &format!("values: {}", values("'${STATIC}'"))),
        release("1.14.1", "valuesFrom: [{kind: Secret, name: hidden}]"),
        release(
            "1.14.1",
            "values: {controller: {env: [{name: FEATURE_GATES, value: a}]}}",
        ),
        release("1.x", ""),
        release("1.99.0", ""),
        from_map("true"),
        application("true"),
        controller("true"),
    ];
    for install in on_or_unknown {
        assert_eq!(found(&install), NOTHING, "{install}");
    }
}
