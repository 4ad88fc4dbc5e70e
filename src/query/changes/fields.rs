//! Lists the settings that decide how a workload scales, each under a name, so that two revisions
//! can be compared field by field.
//!
//! A field has one spelling for each meaning: a default is written out, and `1000m` is `1`. So a
//! change that only rewrites a manifest changes no field.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::check::Context;
use crate::model::{Kind, Object, Quantity, Resource, Scaler, Trigger, Vpa};
use crate::query::inventory::{vertical, written};
use crate::query::scaling::{Scaling, exact_quantity, replica_range};
use crate::render::helm::without_marks;
use crate::yaml::{Node, path_text};

/// The settings of a horizontal scaler that shape how fast and how far it scales.
const SCALER_SETTINGS: [&str; 8] = [
    "behavior",
    "advanced.horizontalPodAutoscalerConfig.behavior",
    "advanced.scalingModifiers",
    "idleReplicaCount",
    "pollingInterval",
    "cooldownPeriod",
    "fallback",
    "scalingStrategy",
];
/// A key of a trigger's `metadata` that has one of these words and a number sets a target.
const TARGET_WORDS: [&str; 8] = [
    "target",
    "threshold",
    "value",
    "length",
    "count",
    "size",
    "replicas",
    "backlog",
];
/// The keys of a trigger's `metadata` that say what is measured, or when. The others are left out,
/// since they hold addresses and logins.
const MEASURE_KEYS: [&str; 5] = ["query", "mode", "start", "end", "timezone"];

#[derive(Default)]
pub struct Fields {
    pub values: IndexMap<String, Value>,
    /// How often each name has been asked for.
    uses: FxHashMap<String, usize>,
}

impl Fields {
    /// Adds a field, and gives its name. If a workload has two of one name, such as two cron
    /// triggers, the second gets a number.
    fn add(&mut self, name: &str, value: impl Into<Value>) -> String {
        let uses = self.uses.entry(name.into()).or_default();
        *uses += 1;
        let name = match uses {
            1 => name.to_string(),
            _ => format!("{name} #{uses}"),
        };
        self.values.insert(name.clone(), value.into());
        name
    }

    /// Adds each scalar below `node`, under its path.
    fn add_tree(&mut self, name: &str, node: &Node) {
        node.visit(&mut Vec::new(), &mut |child, path| {
            if child.is_collection() || child.is_null() {
                return;
            }
            let dot = if path.is_empty() { "" } else { "." };
            self.add(&format!("{name}{dot}{}", path_text(path)), scalar(child));
        });
    }
}

/// Gives the fields that the manifests state.
pub fn stated(context: &Context, scaling: &Scaling) -> Fields {
    let mut fields = Fields::default();
    for scaler in scaling.horizontal() {
        add_scaler(scaler, &mut fields);
    }
    if scaling.horizontal().next().is_none()
        && let Some(replicas) = scaling.stated_replicas()
    {
        fields.add("replicas", replicas);
    }
    for vpa in scaling.vpas() {
        add_vpa(context, &vpa, scaling, &mut fields);
    }
    let Some(workload) = scaling.workload() else {
        return fields;
    };
    for resource in Resource::ALL {
        if let Some(request) = workload.pod_field(&format!("resources.requests.{resource}")) {
            fields.add(
                &format!("pod {resource} request"),
                amount(resource, request),
            );
        }
        for container in workload.running_containers() {
            if let Some(request) = container.request(resource) {
                let name = format!("{resource} request of {}", written(container.name_node()));
                fields.add(&name, amount(resource, request));
            }
        }
    }
    fields
}

/// The cpu and memory that all replicas request, at the fewest replicas and at the most.
pub type Totals = [Option<i128>; 4];

/// The name and the resource of each entry of [`Totals`].
pub const TOTALS: [(&str, Resource); 4] = [
    ("cpu at minimum", Resource::Cpu),
    ("cpu at maximum", Resource::Cpu),
    ("memory at minimum", Resource::Memory),
    ("memory at maximum", Resource::Memory),
];

pub fn totals(scaling: &Scaling) -> Totals {
    let range = scaling.replica_range();
    std::array::from_fn(|index| {
        let (_, resource) = TOTALS[index];
        scaling
            .pod_request(resource)?
            .checked_mul(range[index % 2]?.into())
    })
}

fn scalar(node: &Node) -> Value {
    node.as_int()
        .map_or_else(|| written(node).trim().into(), Value::from)
}

fn amount(resource: Resource, node: &Node) -> String {
    let millis = Quantity::of(node).and_then(|quantity| quantity.millis());
    millis.map_or_else(|| written(node), |millis| exact_quantity(resource, millis))
}

/// Gives the end of a field's name that says which container it is for, such as ` of proxy`.
fn container_suffix(container: Option<&Node>) -> String {
    match container.map(written).as_deref() {
        Some("*") | None => String::new(),
        Some(name) => format!(" of {name}"),
    }
}

fn add_scaler(object: &Object, fields: &mut Fields) {
    fields.add("scaler", object.short_kind_name());
    let keys = match object.kind {
        Kind::Hpa => ["minReplicas", "maxReplicas"],
        _ => ["minReplicaCount", "maxReplicaCount"],
    };
    let names = ["minReplicas", "maxReplicas"];
    for (index, count) in replica_range(object).into_iter().enumerate() {
        let placeholder = object.node.at(&format!("spec.{}", keys[index])).map(scalar);
        fields.add(names[index], count.map(Value::from).or(placeholder));
    }
    if let Some(pause) = Scaler::of(object).and_then(|scaler| scaler.pause()) {
        fields.add(
            pause.key.rsplit('/').next().unwrap_or_default(),
            scalar(pause),
        );
    }
    if object.kind == Kind::Hpa {
        add_metrics(object, fields);
    }
    for trigger in Trigger::all_in(object) {
        add_trigger(trigger, fields);
    }
    for path in SCALER_SETTINGS {
        if let Some(setting) = object.node.at(&format!("spec.{path}")) {
            fields.add_tree(path.rsplit('.').next().unwrap_or(path), setting);
        }
    }
}

fn add_metrics(hpa: &Object, fields: &mut Fields) {
    let metrics = hpa.node.items_at("spec.metrics");
    if metrics.is_empty() {
        // The API server gives an HPA without metrics a target of 80% of the requested cpu.
        let target = hpa.node.at("spec.targetCPUUtilizationPercentage");
        fields.add(
            "cpu target",
            format!("{}%", target.map_or("80".into(), written)),
        );
    }
    let names = Scaler::of(hpa)
        .into_iter()
        .flat_map(|scaler| scaler.metric_names());
    for (metric, name) in metrics.iter().zip(names) {
        let Some(source) = metric.entries().find(|entry| entry.is_map()) else {
            continue;
        };
        let name = without_marks(name.unwrap_or("?"));
        let either = |path, older| source.at(path).or(source.get(older));
        let quantity = |node| amount(Resource::named(&name).unwrap_or(Resource::Cpu), node);
        // The controller goes by the field that is set, and not by `target.type`.
        let target = if let Some(average) = either("target.averageValue", "targetAverageValue") {
            format!("{} per pod", quantity(average))
        } else if let Some(percent) =
            either("target.averageUtilization", "targetAverageUtilization")
        {
            format!("{}%", written(percent))
        } else {
            either("target.value", "targetValue").map_or("?".into(), quantity)
        };
        let suffix = container_suffix(source.get("container"));
        fields.add(&format!("{name} target{suffix}"), target);
    }
}

fn add_trigger(trigger: Trigger, fields: &mut Fields) {
    let type_name = trigger.0.get("type").map_or("?".into(), written);
    let metric_type = trigger.0.get("metricType").or(trigger
        .setting("type")
        .filter(|_| trigger.resource().is_some()));
    let metric_type = metric_type.map_or("AverageValue".into(), written);
    if let Some(resource) = trigger.resource()
        && let Some(value) = trigger.setting("value")
    {
        let target = match metric_type.as_str() {
            "Utilization" => format!("{}%", written(value)),
            _ => format!("{} per pod", amount(resource, value)),
        };
        let suffix = container_suffix(trigger.setting("containerName"));
        fields.add(&format!("{resource} target{suffix}"), target);
        return;
    }
    let name = fields.add(&format!("{type_name} trigger"), metric_type);
    for setting in trigger.entries() {
        let key = setting.key.to_lowercase();
        let text = written(setting);
        let is_target = TARGET_WORDS.iter().any(|word| key.contains(word))
            && (setting.unknown || Quantity::parse(text.trim()).is_some());
        if is_target || MEASURE_KEYS.contains(&key.as_str()) {
            let words: Vec<&str> = text.split_whitespace().collect();
            fields.add(&format!("{name} {}", setting.key.as_str()), words.join(" "));
        }
    }
}

fn add_vpa(context: &Context, vpa: &Vpa, scaling: &Scaling, fields: &mut Fields) {
    let summary = vertical(context, vpa, scaling);
    fields.add("VPA mode", summary.mode);
    fields.add("VPA controls", summary.controlled_resources.join(","));
    if let Some(count) = vpa.update_setting("minReplicas") {
        fields.add("VPA minReplicas", scalar(count));
    }
    for policy in vpa.policies() {
        let suffix = container_suffix(policy.name_node());
        for (bound, node) in policy.bounds() {
            let Some(resource) = Resource::named(&node.key) else {
                continue;
            };
            let name = format!("VPA {} {resource}{suffix}", bound.field());
            fields.add(&name, amount(resource, node));
        }
        if policy.is_requests_only() {
            fields.add(&format!("VPA controlledValues{suffix}"), "RequestsOnly");
        }
        let controlled: Vec<&str> = policy.controlled().map(Resource::name).collect();
        if !suffix.is_empty() && controlled != summary.controlled_resources {
            fields.add(&format!("VPA controls{suffix}"), controlled.join(","));
        }
    }
    for boost in vpa.boosts() {
        fields.add_tree("VPA startupBoost", boost);
    }
}
