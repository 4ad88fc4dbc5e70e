//! What is deployed, and what is deployed together.

mod argo;
mod delivery;
mod flux;
mod gap;
mod helm;
mod index;
mod installs;
pub mod kro;
mod kustomize;
mod mentions;
mod placed;
mod plan;
mod scene;
mod store;
mod stream;
mod substitute;
mod survey;
mod unit;
mod variants;
mod world;

pub use gap::{Cause, Gap};
pub use mentions::Mentions;
pub use placed::Placed;
pub use scene::Scene;
pub use store::{File, Store};
pub use survey::Survey;
pub use unit::{Unit, UnitKind};
pub use world::World;
