//! Finds out whether the repository installs Karpenter without the feature gate that a static
//! NodePool needs.
//!
//! A rendered controller states its gates. A chart that is out of sight is judged by its values.

use rustc_hash::FxHashMap;

use crate::config::{Config, Version};
use crate::deploy::lookup::{References, Variants};
use crate::deploy::sources::{ChartFinder, argo_value_layers, flux_value_layers};
use crate::deploy::units::{Unit, Workspace};
use crate::load::{Mentions, Store};
use crate::model::{Kind, Object, Workload, argo_application, parse_gates};
use crate::render::helm::{ChartLibrary, Layer};
use crate::source::Span;
use crate::yaml::{Node, path_text};

const GATE: &str = "StaticCapacity";
const GATE_VALUE: &str = "settings.featureGates.staticCapacity";
/// This value can give the controller a second `FEATURE_GATES`, which wins over the chart's own.
const ENV_VALUE: &str = "controller.env";
/// The newest release that is known to leave the gate off by default.
const NEWEST_KNOWN: Version = Version::new(1, 14);

/// What one install does with the gate.
#[derive(Clone, Copy)]
enum StaticCapacity {
    /// The span is that of the text which switches it off, or else that of the install.
    Off(Span),
    OnOrUnknown,
}

/// Gives, by the position of each unit with a static pool, the text that leaves the gate off in its
/// cluster. A unit has no entry unless an install is in sight, and every such install agrees.
pub fn static_capacity_off(
    store: &Store,
    workspace: &Workspace,
    config: &Config,
    checked: &[&Unit],
) -> FxHashMap<usize, Span> {
    let is_static_pool = |object: &Object| {
        object.kind == Kind::NodePool && object.node.at("spec.replicas").is_some()
    };
    let has_static_pool = |unit: &&Unit| {
        unit.mentions.contains(Mentions::STACK)
            && (unit.is_deployed() || unit.is_stream())
            && unit.objects().iter().any(is_static_pool)
    };
    let units: Vec<&Unit> = checked.iter().copied().filter(has_static_pool).collect();
    let mut found = FxHashMap::default();
    if units.is_empty() {
        return found;
    }
    let installs = installs(store, workspace, config);
    let variants = Variants::new(store, workspace, config);
    for unit in units {
        let is_together =
            |other: &Unit| other.position == unit.position || variants.share_cluster(unit, other);
        let in_cluster = installs.iter().filter(|(other, _)| is_together(other));
        let spans: Option<Vec<Span>> = in_cluster
            .map(|(_, gate)| match gate {
                StaticCapacity::Off(span) => Some(*span),
                StaticCapacity::OnOrUnknown => None,
            })
            .collect();
        if let Some(&span) = spans.unwrap_or_default().first() {
            found.insert(unit.position, span);
        }
    }
    found
}

fn installs<'a>(
    store: &Store,
    workspace: &'a Workspace,
    config: &Config,
) -> Vec<(&'a Unit, StaticCapacity)> {
    let units = workspace.render_where(store, |unit| {
        unit.mentions
            .intersects(Mentions::GITOPS | Mentions::WORKLOAD)
            && (unit.is_deployed() || unit.is_stream())
    });
    let references = References::new(store, workspace, &units, config);
    let finder = ChartFinder {
        store,
        library: &ChartLibrary::new(Vec::new()),
        kubernetes: None,
    };
    let mut found = Vec::new();
    for &unit in &units {
        for object in unit.objects() {
            let gates = match object.kind {
                Kind::Workload => of_controller(store.whole(object)),
                Kind::HelmRelease => Vec::from_iter(of_flux(finder, &references, unit, object)),
                Kind::ArgoApplication => of_argo(finder, unit, object),
                _ => continue,
            };
            for gate in gates {
                let known = if object.uncertain {
                    StaticCapacity::OnOrUnknown
                } else {
                    gate
                };
                found.push((unit, known));
            }
        }
    }
    found
}

fn of_controller(workload: &Object) -> Vec<StaticCapacity> {
    let mut gates = Vec::new();
    for container in Workload::new(workload).containers() {
        let Some(image) = container.0.get("image") else {
            continue;
        };
        let Some((_, tag)) = image
            .as_str()
            .and_then(|text| text.split_once("karpenter/controller"))
        else {
            continue;
        };
        let mut variables = container.0.items_at("env").iter();
        let variable = variables.rfind(|variable| variable.str_at("name") == Some("FEATURE_GATES"));
        let value = variable.and_then(|variable| variable.get("value"));
        let stated = value
            .and_then(Node::as_str)
            .and_then(|text| parse_gates(text).ok());
        // A flag wins over the variable.
        let has_flags = ["args", "command"]
            .iter()
            .any(|key| container.0.get(key).is_some());
        gates.push(match value.zip(stated).filter(|_| !has_flags) {
            Some((value, stated)) => match stated.get(GATE) {
                Some(true) => StaticCapacity::OnOrUnknown,
                Some(false) => StaticCapacity::Off(value.head()),
                None => by_default(tag.strip_prefix(':'), value.head()),
            },
            None => StaticCapacity::OnOrUnknown,
        });
    }
    gates
}

/// Gives `None` if the HelmRelease installs another chart.
fn of_flux(
    finder: ChartFinder,
    references: &References,
    unit: &Unit,
    release: &Object,
) -> Option<StaticCapacity> {
    let (named_at, version) = match release.node.at("spec.chartRef") {
        Some(reference) => {
            let namespace = reference.str_at("namespace").or(release.namespace());
            let name = reference.get("name")?;
            let source =
                references.find(unit, namespace, reference.str_at("kind")?, name.as_str()?)?;
            let spec = source.node.get("spec")?;
            spec.get("url")
                .or(spec.get("chart"))
                .filter(|chart| is_karpenter(chart))?;
            let version = spec.str_at("ref.tag").or(spec.str_at("version"));
            (name.head(), version.map(String::from))
        }
        None => {
            let spec = release.node.at("spec.chart.spec")?;
            let chart = spec.get("chart").filter(|chart| is_karpenter(chart))?;
            (chart.head(), spec.str_at("version").map(String::from))
        }
    };
    let changes_more = ["spec.postRenderers", "spec.chart.spec.valuesFiles"];
    let is_in_git = release.node.str_at("spec.chart.spec.sourceRef.kind") == Some("GitRepository");
    // A chart in git may be a wrapper or a copy, with values and defaults of its own.
    if is_in_git
        || changes_more
            .iter()
            .any(|path| !release.node.items_at(path).is_empty())
    {
        return Some(StaticCapacity::OnOrUnknown);
    }
    let layers = flux_value_layers(finder, references, unit, release);
    Some(of_values(finder.store, &layers).unwrap_or(by_default(version.as_deref(), named_at)))
}

fn of_argo(finder: ChartFinder, unit: &Unit, application: &Object) -> Vec<StaticCapacity> {
    let mut gates = Vec::new();
    for source in argo_application::sources(application) {
        let Some(chart) = source.get("chart").filter(|chart| is_karpenter(chart)) else {
            continue;
        };
        let layers = argo_value_layers(finder, unit, application, source);
        let default = by_default(source.str_at("targetRevision"), chart.head());
        // The Application may send the chart to another cluster than that of its own unit.
        let is_here = unit.deploys_to_own_cluster(application);
        gates.push(if is_here {
            of_values(finder.store, &layers).unwrap_or(default)
        } else {
            StaticCapacity::OnOrUnknown
        });
    }
    gates
}

fn is_karpenter(chart: &Node) -> bool {
    chart.as_str().and_then(|name| name.rsplit('/').next()) == Some("karpenter")
}

/// A range of versions, or a release that is newer than vpalint, may switch the gate on by default.
fn by_default(tag: Option<&str>, named_at: Span) -> StaticCapacity {
    let release = tag.and_then(|tag| tag.split('@').next()?.rsplit_once('.'));
    match release.and_then(|(minor, _)| minor.parse::<Version>().ok()) {
        Some(version) if version <= NEWEST_KNOWN => StaticCapacity::Off(named_at),
        _ => StaticCapacity::OnOrUnknown,
    }
}

/// Gives `None` if the values leave the gate to the chart's default.
fn of_values(store: &Store, layers: &[Layer]) -> Option<StaticCapacity> {
    let mut value: Option<&Node> = None;
    for layer in layers {
        match layer {
            Layer::Hidden(_) => return Some(StaticCapacity::OnOrUnknown),
            Layer::Set(steps, set) => {
                let path = path_text(steps);
                if path == GATE_VALUE {
                    value = Some(set);
                } else if GATE_VALUE.starts_with(&format!("{path}.")) || path.starts_with(ENV_VALUE)
                {
                    return Some(StaticCapacity::OnOrUnknown);
                }
            }
            Layer::File(_) | Layer::Values(_) => {}
        }
        for values in layer.maps(store) {
            let may_set_gates = |variable: &Node| {
                variable
                    .str_at("name")
                    .is_none_or(|name| name == "FEATURE_GATES")
            };
            if values.items_at(ENV_VALUE).iter().any(may_set_gates) {
                return Some(StaticCapacity::OnOrUnknown);
            }
            value = values.at(GATE_VALUE).or(value);
        }
    }
    let value = value?;
    let is_off = value.as_bool() == Some(false) || value.as_str() == Some("false");
    Some(if is_off {
        StaticCapacity::Off(value.head())
    } else {
        StaticCapacity::OnOrUnknown
    })
}
