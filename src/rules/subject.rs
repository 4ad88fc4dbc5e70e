//! What a rule is shown of one file or one object.

use crate::config::Config;
use crate::deploy::{File, Store, Unit, UnitKind};
use crate::model::{Cluster, Kind, Object, VALIDATED};
use crate::source::Origin;

pub struct Text<'a> {
    pub file: &'a File,
    pub config: &'a Config,
}

impl Text<'_> {
    /// All of it is meant for a cluster.
    pub fn is_stream(&self) -> bool {
        self.file.source.origin != Origin::Repository
    }
}

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub object: &'a Object,
    pub unit: &'a Unit,
    pub cluster: &'a Cluster,
    pub config: &'a Config,
    pub store: &'a Store,
    /// A CRD in its unit or under `--crds` defines its kind.
    pub has_crd: bool,
}

impl<'a> Subject<'a> {
    pub fn is_in_stream(&self) -> bool {
        matches!(self.unit.kind, UnitKind::Stream | UnitKind::Chart(_))
    }

    /// Whether its shape is judged, and it is not only read as context.
    pub fn is_validated(&self) -> bool {
        self.object.kind.is_validated() || self.has_crd || self.config.checks_every_kind()
    }

    /// The version whose schema and admission rules describe it. Under a wrong `apiVersion` that is
    /// the right one, unless the object is written in an older shape.
    pub fn schema_version(&self) -> Option<&'a str> {
        let object = self.object;
        let Some(validated) = VALIDATED.iter().find(|it| it.kind == object.kind) else {
            return Some(object.api_version());
        };
        let is_served_beta = || self.cluster.serves_vpa_beta();
        match (object.kind, object.version()) {
            (_, "v1beta1" | "v2beta1" | "v2beta2") => None,
            _ if matches!(object.group(), "keda.k8s.io" | "poc.autoscaling.k8s.io") => None,
            (Kind::Hpa, "v1") if object.group() == "autoscaling" => Some("autoscaling/v1"),
            (Kind::Hpa, _) if object.api_version() != validated.api_version => None,
            (Kind::Vpa | Kind::VpaCheckpoint, "v1beta2") if is_served_beta() => {
                Some("autoscaling.k8s.io/v1beta2")
            }
            _ => Some(validated.api_version),
        }
    }

    /// The bundle may lack what the stated Kubernetes release added.
    pub fn outruns_bundle(&self) -> bool {
        self.cluster.kubernetes.is_some_and(|version| version > crate::schema::KUBERNETES)
    }
}
