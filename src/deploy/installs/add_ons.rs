//! Gives the rules what is known about the cluster's other software, such as Linkerd and Argo CD.
//!
//! Each fact takes a search of the whole input, and few runs need one. So each is worked out when
//! first asked for.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::argo_settings::argo_ignores_replicas_everywhere;
use super::karpenter::static_capacity_off;
use super::linkerd::Linkerd;
use super::replica_drift::ReplicaDrift;
use crate::config::Config;
use crate::deploy::units::{Applier, Unit, Workspace};
use crate::load::Store;
use crate::model::Object;
use crate::source::Span;

pub struct AddOns<'a> {
    store: &'a Store,
    workspace: &'a Workspace,
    linkerd: OnceLock<Option<Linkerd>>,
    argo_ignores_replicas: OnceLock<bool>,
    has_charts: OnceLock<bool>,
    /// This may render further units, which cannot be done while rules run in parallel. So it is
    /// worked out beforehand, if a checked unit needs it.
    static_capacity_off: FxHashMap<usize, Span>,
}

impl<'a> AddOns<'a> {
    pub fn new(
        store: &'a Store,
        workspace: &'a Workspace,
        config: &Config,
        checked: &[&Unit],
    ) -> Self {
        AddOns {
            store,
            workspace,
            linkerd: OnceLock::new(),
            argo_ignores_replicas: OnceLock::new(),
            has_charts: OnceLock::new(),
            static_capacity_off: static_capacity_off(store, workspace, config, checked),
        }
    }

    /// Gives the text that leaves Karpenter's `StaticCapacity` gate off in the cluster of a unit
    /// with a static NodePool.
    pub fn static_capacity_off(&self, unit: &Unit) -> Option<Span> {
        self.static_capacity_off.get(&unit.position).copied()
    }

    /// Gives Linkerd if it is installed so that its proxy has no resource requests.
    pub fn linkerd(&self) -> Option<&Linkerd> {
        self.linkerd
            .get_or_init(|| Linkerd::with_default_proxy(self.store, self.workspace))
            .as_ref()
    }

    /// Tells what the applier does when a scaler has changed the workload's replica count.
    pub fn replica_drift(&self, applier: Applier, workload: &Object) -> ReplicaDrift {
        ReplicaDrift::of(applier, workload, || {
            *self
                .argo_ignores_replicas
                .get_or_init(|| argo_ignores_replicas_everywhere(self.store))
        })
    }

    /// Tells whether the input may install a chart, whose workloads may be out of sight.
    pub fn has_charts(&self) -> bool {
        *self
            .has_charts
            .get_or_init(|| self.workspace.may_install_charts())
    }
}
