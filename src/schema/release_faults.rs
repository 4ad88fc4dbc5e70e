//! Holds an object to the releases that its cluster may run.
//!
//! A bundled schema takes the fields and enum values of every release, so this adds a fault for each
//! that a release lacks. It also has the requirements of every release, so this takes away the
//! faults that none of the cluster's releases would find.

use jsonschema::error::ValidationErrorKind;

use super::dialect::Dialect;
use super::fault::{Fault, Hint, Problem, ReleaseCause, ReleaseScope, joined};
use super::history::History;
use super::shape::{Shape, Shapes};
use super::translate::PATTERN_FORMAT;
use crate::model::{Cluster, Releases, Software, newest_keda};
use crate::yaml::{MapKey, Node, Step, Value};

/// The releases in which the API server holds a custom resource's numbers to their `format`.
const CHECKS_NUMBER_FORMATS: Releases = Releases::since(36);
/// The releases in which it holds a string to `k8s-short-name` and `k8s-long-name`.
const CHECKS_NAME_FORMATS: Releases = Releases::since(35);

/// The releases that an object is validated against.
#[derive(Clone, Copy)]
pub struct Running {
    kubernetes: Releases,
    /// The software whose releases the schema's history counts.
    owner: Software,
    of_owner: Releases,
}

impl Running {
    pub fn new(cluster: &Cluster, dialect: Dialect) -> Running {
        let kubernetes = cluster.kubernetes_releases();
        // KEDA's are the only CRDs whose bundled schemas have a history.
        let (owner, of_owner) = if dialect.is_custom {
            let keda = cluster.keda.unwrap_or_else(newest_keda);
            (Software::Keda, Releases::only(keda.min(newest_keda())))
        } else {
            (Software::Kubernetes, kubernetes)
        };
        Running {
            kubernetes,
            owner,
            of_owner,
        }
    }

    fn scope(self, cause: ReleaseCause, releases: Releases) -> Option<ReleaseScope> {
        Some(ReleaseScope {
            owner: self.owner,
            cause,
            releases,
        })
    }
}

/// Adds a fault for each field of a map that a release lacks or drops. `path` is only worked out
/// for a fault, since most maps have none.
pub fn check_fields(
    map: &Node,
    history: &History,
    running: Running,
    path: impl Fn() -> Vec<Step>,
    faults: &mut Vec<Fault>,
) {
    for entry in map.entries().filter(|entry| !entry.is_masked()) {
        let fault = |problem| Fault::new(&joined(&path(), &entry.key), entry, problem);
        if let Some(lifetime) = history.properties.get(entry.key.as_str())
            && !lifetime.releases().covers(running.of_owner)
        {
            faults.push(Fault {
                scope: running.scope(ReleaseCause::ExistsIn, lifetime.releases()),
                ..fault(Problem::UnknownField(Hint::Among(Vec::new())))
            });
        } else if let Some(gate) = history.gates.get(entry.key.as_str())
            && running.of_owner.last <= gate.off_through
        {
            faults.push(fault(Problem::Dropped {
                gate: gate.name.clone(),
                off_through: gate.off_through,
            }));
        }
    }
}

/// Gives the fault of a scalar that only some releases take.
pub fn check_scalar(
    node: &Node,
    shape: &Shape,
    dialect: Dialect,
    running: Running,
) -> Option<(Problem, Option<ReleaseScope>)> {
    let requirement = match &node.value {
        Value::Str(text) if !dialect.drops_enums => {
            let history = shape.history.as_ref()?;
            let lifetime = history.values.get(text.as_str())?.releases();
            // A release whose CRD has no enum at all takes any value.
            if let Some(with_enum) = history.limits.get("enum") {
                with_enum.releases().shared_with(running.of_owner)?;
            }
            let scope = running.scope(ReleaseCause::ExistsIn, lifetime);
            return (!lifetime.covers(running.of_owner))
                .then(|| (Problem::Enum(Vec::new()), scope));
        }
        Value::Int(number) if shape.format == "int32" && shape.type_name == "integer" => {
            i32::try_from(*number)
                .is_err()
                .then_some("fit in 32 bits")?
        }
        Value::Float(number) if shape.format == "float" && shape.type_name == "number" => (*number
            as f32)
            .is_infinite()
            .then_some("fit in a 32-bit float")?,
        _ => return None,
    };
    // Where the object is decoded into Go types, every release refuses the number.
    if dialect.is_decoded {
        return None;
    }
    running.kubernetes.shared_with(CHECKS_NUMBER_FORMATS)?;
    let scope = ReleaseScope {
        owner: Software::Kubernetes,
        cause: ReleaseCause::HoldsIn,
        releases: CHECKS_NUMBER_FORMATS,
    };
    Some((Problem::Must(requirement.into()), Some(scope)))
}

/// Gives the releases whose CRD has this keyword in the shape, if not all do.
pub fn limit_scope(shape: &Shape, keyword: &str, running: Running) -> Option<ReleaseScope> {
    let lifetime = shape.history.as_ref()?.limits.get(keyword)?;
    running.scope(ReleaseCause::HoldsIn, lifetime.releases())
}

/// Notes on a fault against one of the schema's keywords in which releases it holds. Gives `None` if the
/// cluster's releases do not care.
pub fn limit(
    mut fault: Fault,
    error: &ValidationErrorKind,
    shapes: &Shapes,
    running: Running,
) -> Option<Fault> {
    // A `pattern` is compiled as a format too, and holds in every release.
    let is_named_format = matches!(error, ValidationErrorKind::Format { format } if !format.starts_with(PATTERN_FORMAT));
    let shape = shapes.at(&fault.path);
    let is_name_format =
        |shape: &Shape| matches!(shape.format.as_str(), "k8s-short-name" | "k8s-long-name");
    if is_named_format && shape.is_some_and(is_name_format) {
        running.kubernetes.shared_with(CHECKS_NAME_FORMATS)?;
        fault.scope = Some(ReleaseScope {
            owner: Software::Kubernetes,
            cause: ReleaseCause::HoldsIn,
            releases: CHECKS_NAME_FORMATS,
        });
        return Some(fault);
    }
    let history = shape.and_then(|shape| shape.history.as_deref());
    let mut holds_in = None;
    if let Some(history) = history {
        let lifetime = match &fault.problem {
            Problem::Missing(field) => history.required.get(field),
            _ => history.limits.get(error.keyword()),
        };
        holds_in = lifetime.map(|lifetime| lifetime.releases());
        if let Problem::Enum(options) = &mut fault.problem {
            options.retain(|option| {
                let lifetime = history.values.get(option);
                lifetime.is_none_or(|lifetime| lifetime.releases().covers(running.of_owner))
            });
        }
    }
    // A dropped field is still decoded, so a wrong type in it is a fault in every release.
    if matches!(fault.problem, Problem::Enum(_) | Problem::Missing(_))
        && let Some(kept_in) = releases_that_keep(shapes, &fault.path)
    {
        holds_in = Some(holds_in.unwrap_or(kept_in).shared_with(kept_in)?);
    }
    let Some(holds_in) = holds_in else {
        return Some(fault);
    };
    // A limit that KEDA added later is worth a warning, as the value never made sense to KEDA.
    let is_coming = running.owner == Software::Keda && holds_in.first > running.of_owner.last;
    if !is_coming {
        running.of_owner.shared_with(holds_in)?;
    }
    fault.scope = running.scope(ReleaseCause::HoldsIn, holds_in);
    Some(fault)
}

/// Gives the releases that keep the value at `path`, if others drop it or a field around it.
fn releases_that_keep(shapes: &Shapes, path: &[Step]) -> Option<Releases> {
    let off_through = |depth: usize, key: &MapKey| {
        let history = shapes.at(&path[..depth])?.history.as_ref()?;
        Some(history.gates.get(key.as_str())?.off_through)
    };
    let mut last_to_drop = None;
    for (depth, step) in path.iter().enumerate() {
        if let Step::Key(key) = step {
            last_to_drop = last_to_drop.max(off_through(depth, key));
        }
    }
    Some(Releases::since(last_to_drop?.saturating_add(1)))
}

/// Adds the faults that depend on the release to the others, so that each value keeps one fault. In
/// `by_release`, a field must come before the fields inside it.
pub fn merge(faults: &mut Vec<Fault>, by_release: Vec<Fault>, running: Running) {
    let mut unknown_fields: Vec<Vec<Step>> = Vec::new();
    for fault in by_release {
        if unknown_fields
            .iter()
            .any(|field| fault.path.starts_with(field))
        {
            continue;
        }
        let is_unknown_to_all = matches!(fault.problem, Problem::UnknownField(_))
            && fault
                .scope
                .is_some_and(|scope| scope.releases.shared_with(running.of_owner).is_none());
        if is_unknown_to_all {
            faults.retain(|other| !other.path.starts_with(&fault.path));
            unknown_fields.push(fault.path.clone());
        }
        if faults.iter().all(|other| other.path != fault.path) {
            faults.push(fault);
        }
    }
}
