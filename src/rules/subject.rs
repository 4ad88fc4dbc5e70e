//! Defines what a rule is given to check: one file ([`Text`]), one unit ([`UnitView`]) or one
//! object ([`Subject`]).

use crate::config::Config;
use crate::deploy::{Unit, Workspace};
use crate::load::{CheckScope, File, Placement, Store, ValidationLevel};
use crate::model::{Cluster, Crd, Kind, Object};
use crate::render::helm::{ChartFault, RenderedRelease};
use crate::source::Origin;

pub struct Text<'a> {
    pub file: &'a File,
    pub scope: &'a CheckScope,
    /// The CRDs of the units that read the file.
    pub crds: &'a [Crd<'a>],
}

impl Text<'_> {
    /// Tells whether the text was piped in. All of such a text is meant for a cluster.
    pub fn is_stream(&self) -> bool {
        self.file.source.origin != Origin::Repository
    }

    /// Tells whether a syntax error in the file is reported.
    pub fn is_checked(&self) -> bool {
        self.scope.checks_text(self.file, self.crds)
    }

    /// Tells whether an object of the file is validated against a schema.
    pub fn validates(&self, object: &Object) -> bool {
        let has_crd = self
            .crds
            .iter()
            .any(|crd| crd.group() == object.group() && crd.kind() == object.kind_name());
        let placement = Placement {
            has_crd,
            ..Placement::default()
        };
        self.scope.level(object, placement) == ValidationLevel::Schema
    }
}

pub struct UnitView<'a> {
    pub unit: &'a Unit,
    pub workspace: &'a Workspace,
    pub scope: &'a CheckScope,
    pub store: &'a Store,
}

impl UnitView<'_> {
    /// Gives those of the unit's releases that are checked, and not only read as context.
    pub fn checked_releases(&self) -> impl Iterator<Item = &RenderedRelease> {
        let releases = self.unit.releases().iter().map(|rendered| &**rendered);
        releases.filter(|rendered| self.scope.checks_chart(rendered.report.names_autoscaler))
    }

    /// Gives what went wrong while rendering those of the unit's charts that are checked.
    pub fn chart_faults(&self) -> impl Iterator<Item = &ChartFault> {
        self.unit.releases().iter().flat_map(|rendered| {
            let is_checked = self.scope.checks_chart(rendered.report.names_autoscaler);
            // A subchart that could not be read may hold anything, so faults about files are
            // reported even if the chart is not otherwise checked.
            let is_unread = rendered
                .release
                .chart
                .tree()
                .iter()
                .any(|chart| !chart.faults.is_empty());
            rendered
                .report
                .faults
                .iter()
                .filter(move |fault| is_checked || (is_unread && fault.is_about_files()))
        })
    }

    /// Gives the index of `object` among the unit's objects.
    pub fn position_of(&self, object: &Object) -> usize {
        self.unit
            .objects()
            .element_offset(object)
            .unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub object: &'a Object,
    pub unit: &'a Unit,
    pub cluster: &'a Cluster,
    pub config: &'a Config,
    pub scope: &'a CheckScope,
    pub level: ValidationLevel,
    pub store: &'a Store,
    /// Set if a CRD in the object's unit, or under `--crds`, defines the object's kind.
    pub has_crd: bool,
}

impl<'a> Subject<'a> {
    pub fn is_in_stream(&self) -> bool {
        self.unit.is_stream()
    }

    /// Tells whether the object is validated against a schema.
    pub fn is_validated(&self) -> bool {
        self.level == ValidationLevel::Schema
    }

    /// Gives the API version whose schema and admission rules apply to the object.
    ///
    /// If the object has a wrong `apiVersion`, this is the version that it should have. Gives
    /// `None` if the object is written in an older shape, which that version does not describe.
    pub fn schema_version(&self) -> Option<&'a str> {
        let object = self.object;
        let Some(validated) = object
            .kind
            .known()
            .filter(|known| known.role.is_validated())
        else {
            return Some(object.api_version());
        };
        let is_served_beta = || {
            self.cluster
                .still_serves("autoscaling.k8s.io/v1beta2", "VerticalPodAutoscaler")
        };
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
}
