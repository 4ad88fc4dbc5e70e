//! Declares the releases that kustomizations list under `helmCharts`.
//!
//! kustomize patches a chart's output together with its other resources, so these releases are
//! rendered as a part of their kustomization. They are declared so that their charts get no guessed
//! release as well.

use super::declarations::Declarations;
use super::source::{Round, Source};

pub struct HelmCharts;

impl Source for HelmCharts {
    fn declare_from_objects(&self, round: &Round, declarations: &mut Declarations) {
        declarations
            .embedded_releases
            .extend(round.kustomizations.releases().cloned());
    }
}
