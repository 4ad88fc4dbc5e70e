//! Adds labels and annotations to objects, and to their pod templates and selectors where a step
//! asks for that.

use std::sync::LazyLock;

use super::accumulation::Accumulation;
use super::field_spec::{self, FieldSpec};
use crate::yaml::Node;

/// The fields to which a step adds its labels or annotations.
#[derive(Clone, Copy)]
pub enum Reach {
    /// The step changes only the fields that it lists.
    Listed,
    Metadata,
    Templates,
    /// The step changes selectors as well as templates.
    Selectors,
    Annotations,
}

fn template_specs(field: &str) -> Vec<FieldSpec> {
    let kinds = [
        "Deployment",
        "ReplicaSet",
        "DaemonSet",
        "StatefulSet",
        "ReplicationController",
        "Job",
    ];
    let templates = kinds.map(|kind| (kind, "spec/template/")).into_iter();
    let others = [
        ("", ""),
        ("CronJob", "spec/jobTemplate/"),
        ("CronJob", "spec/jobTemplate/spec/template/"),
    ];
    templates
        .chain(others)
        .map(|(kind, parent)| FieldSpec::new(kind, format!("{parent}metadata/{field}"), true))
        .collect()
}

static ANNOTATIONS: LazyLock<Vec<FieldSpec>> = LazyLock::new(|| template_specs("annotations"));

static TEMPLATES: LazyLock<Vec<FieldSpec>> = LazyLock::new(|| {
    let claims = FieldSpec::new(
        "StatefulSet",
        "spec/volumeClaimTemplates[]/metadata/labels",
        true,
    );
    template_specs("labels")
        .into_iter()
        .chain([claims])
        .collect()
});

static SELECTORS: LazyLock<Vec<FieldSpec>> = LazyLock::new(|| {
    let mut specs = TEMPLATES.clone();
    specs.extend(
        ["Service", "ReplicationController"]
            .map(|kind| FieldSpec::new(kind, "spec/selector", true)),
    );
    specs.extend(
        ["Deployment", "ReplicaSet", "DaemonSet", "StatefulSet"]
            .map(|kind| FieldSpec::new(kind, "spec/selector/matchLabels", true)),
    );
    specs.extend(
        ["Job", "PodDisruptionBudget"]
            .map(|kind| FieldSpec::new(kind, "spec/selector/matchLabels", false)),
    );
    specs.push(FieldSpec::new(
        "CronJob",
        "spec/jobTemplate/spec/selector/matchLabels",
        false,
    ));
    let terms = ["podAffinity", "podAntiAffinity"]
        .into_iter()
        .flat_map(|affinity| {
            [
                "preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
                "requiredDuringSchedulingIgnoredDuringExecution",
            ]
            .map(|term| format!("affinity/{affinity}/{term}"))
        });
    for term in terms.chain(["topologySpreadConstraints".into()]) {
        let path = format!("spec/template/spec/{term}/labelSelector/matchLabels");
        specs.extend(["Deployment", "StatefulSet"].map(|kind| FieldSpec::new(kind, &path, false)));
    }
    specs
});

pub fn apply(all: &mut Accumulation, pairs: &Node, reach: Reach, listed: &[FieldSpec]) {
    let metadata = [FieldSpec::new("", "metadata/labels", true)];
    let (built_in, configuration_key): (&[FieldSpec], _) = match reach {
        Reach::Listed => (&[], ""),
        Reach::Metadata => (&metadata, "labels"),
        Reach::Templates => (&TEMPLATES, "templateLabels"),
        Reach::Selectors => (&SELECTORS, "commonLabels"),
        Reach::Annotations => (&ANNOTATIONS, "commonAnnotations"),
    };
    let as_string = |pair: &Node| match pair.scalar_text().filter(|_| pair.text().is_none()) {
        Some(text) => Node {
            key_span: pair.key_span,
            ..Node::string(text, pair.span).under(&pair.key)
        },
        None => pair.clone(),
    };
    let entries: Vec<Node> = pairs.entries().map(as_string).collect();
    let add = &mut |map: &mut Node| {
        if map.is_null() {
            map.assign(Node::empty_map(pairs.head()));
        }
        map.set_all(&entries);
    };
    let configured = field_spec::configured(&all.configurations, configuration_key);
    if entries.is_empty() {
        return;
    }
    for object in &mut all.objects {
        for spec in built_in.iter().chain(&configured).chain(listed) {
            spec.edit(object, pairs.head(), add);
        }
    }
}
