//! Parses the value of `--upgrade-to`, and knows where each product's release is set.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::config::{Config, Error, Version};
use crate::model::{Cluster, NEWEST_VPA, OLDEST_VPA, Releases, newest_keda};
use crate::suggest::suggest_or_list;

const OLDEST_KEDA: Version = Version::new(2, 12);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Product {
    Kubernetes,
    Keda,
    Vpa,
}

impl Product {
    const ALL: [Product; 3] = [Product::Kubernetes, Product::Keda, Product::Vpa];

    /// Gives the word that names the product in the option.
    pub fn key(self) -> &'static str {
        match self {
            Product::Kubernetes => "kubernetes",
            Product::Keda => "keda",
            Product::Vpa => "vpa",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Product::Kubernetes => "Kubernetes",
            Product::Keda => "KEDA",
            Product::Vpa => "VPA",
        }
    }

    /// Gives the oldest release that vpalint knows in full.
    pub fn oldest(self) -> Version {
        match self {
            Product::Kubernetes => Version::new(1, Releases::KNOWN.first),
            Product::Keda => OLDEST_KEDA,
            Product::Vpa => OLDEST_VPA,
        }
    }

    fn newest(self) -> Version {
        match self {
            Product::Kubernetes => Version::new(1, Releases::KNOWN.last),
            Product::Keda => newest_keda(),
            Product::Vpa => NEWEST_VPA,
        }
    }

    pub fn release_in(self, cluster: &Cluster) -> Option<Version> {
        match self {
            Product::Kubernetes => cluster.kubernetes,
            Product::Keda => cluster.keda,
            Product::Vpa => cluster.vpa,
        }
    }

    /// Makes a check take the product to be of this release.
    pub fn assume(self, release: Version, settings: &mut Config) {
        let setting = match self {
            Product::Kubernetes => &mut settings.kubernetes_version,
            Product::Keda => &mut settings.keda_version,
            Product::Vpa => &mut settings.assumed_vpa,
        };
        *setting = Some(release);
    }

    /// A release that vpalint does not know is refused, since a pass would say nothing about it.
    /// The APIs that Kubernetes removed are known for its older releases too.
    fn parse_release(self, text: &str) -> Result<Version, Error> {
        let release: Version = text.parse()?;
        let oldest = self.oldest();
        let newest = self.newest();
        let is_too_old = release < oldest && (self != Product::Kubernetes || release.major != 1);
        if is_too_old || release.without_patch() > newest {
            return Err(Error(format!(
                "this vpalint knows {} {oldest} to {newest}, and not {release}",
                self.title()
            )));
        }
        Ok(release)
    }
}

/// The releases to upgrade to. There is at least one.
#[derive(Clone)]
pub struct Targets(pub BTreeMap<Product, Version>);

impl Targets {
    /// Tells whether the repository may install one of the products, and so state its release.
    pub fn may_be_installed(&self) -> bool {
        self.0.keys().any(|product| *product != Product::Kubernetes)
    }

    /// Joins the values of the option, which may be repeated.
    pub fn joined(all: &[Targets]) -> Option<Targets> {
        let releases = all.iter().flat_map(|targets| targets.0.clone());
        (!all.is_empty()).then(|| Targets(releases.collect()))
    }
}

impl FromStr for Targets {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut targets = BTreeMap::new();
        for piece in text.split(',').map(str::trim) {
            let Some((key, release)) = piece.split_once('=') else {
                return Err(Error(format!(
                    "`{piece}` is not a product with its release, such as kubernetes=1.35"
                )));
            };
            let is_named = |product: &Product| product.key().eq_ignore_ascii_case(key);
            let Some(product) = Product::ALL.into_iter().find(is_named) else {
                let help = suggest_or_list(key, &Product::ALL.map(Product::key));
                return Err(Error(format!("there is no product `{key}`; {help}")));
            };
            if targets
                .insert(product, product.parse_release(release)?)
                .is_some()
            {
                return Err(Error(format!("`{key}` is given twice")));
            }
        }
        Ok(Targets(targets))
    }
}
