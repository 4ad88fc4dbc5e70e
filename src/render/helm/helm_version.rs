//! Names the major versions of Helm, which render a few things differently.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HelmVersion {
    Three,
    /// This is the reference. Helm 3 is only asked whether a finding holds there too.
    Four,
}

impl HelmVersion {
    /// Gives the version that templates see in `.Capabilities.HelmVersion`.
    pub fn text(self) -> &'static str {
        match self {
            HelmVersion::Three => "v3.19.0",
            HelmVersion::Four => "v4.2.0",
        }
    }
}
