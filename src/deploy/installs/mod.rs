//! Finds the software that the repository installs in the cluster, and reads its settings.

mod add_ons;
mod api_server;
mod argo_settings;
mod karpenter;
mod keda;
mod linkerd;
mod replica_drift;
mod vpa;
mod vpa_release;

pub use add_ons::AddOns;
pub use api_server::files_enabling_scale_to_zero;
pub use keda::keda_installs;
pub use replica_drift::ReplicaDrift;
pub use vpa::vpa_installs;
