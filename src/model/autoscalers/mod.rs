//! Reads the fields of VPAs, HPAs and KEDA's objects.

mod authentication;
mod http_scaler;
mod keda_scalers;
mod scaler;
mod target;
mod trigger;
mod vpa;
mod vpa_status;

pub use authentication::{Authentication, Supplier};
pub use http_scaler::HttpScaler;
pub use keda_scalers::{Parameter, ParameterSource, ScalerType, ValueType, newest_keda};
pub use scaler::{Metric, Scaler, is_resource_trigger};
pub use target::Target;
pub use trigger::Trigger;
pub use vpa::{Bound, ContainerPolicy, Resource, UpdateMode, Vpa};
pub use vpa_status::{Recommendation, VpaCondition, VpaStatus};
