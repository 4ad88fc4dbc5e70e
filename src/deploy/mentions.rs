//! What a file may hold, told from its words. Most files need no parse.

use std::sync::LazyLock;

use memchr::memmem::Finder;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Mentions: u16 {
        const MANIFEST = 1;
        const AUTOSCALER = 1 << 1;
        const CRD = 1 << 2;
        const WORKLOAD = 1 << 3;
        /// What acts on another unit's workload: a disruption budget, a LimitRange or a Rollout.
        const CONSTRAINT = 1 << 4;
        /// Flux or Argo CD.
        const GITOPS = 1 << 5;
        const INSTALL = 1 << 6;
        /// Karpenter or kro.
        const STACK = 1 << 7;
        /// It is checked whatever it holds: a stream, a named file, or input past a limit.
        const DEMANDED = 1 << 8;

        /// What some rule reports on.
        const SUBJECT = Self::AUTOSCALER.bits() | Self::CRD.bits() | Self::STACK.bits() | Self::DEMANDED.bits();
    }
}

/// Short enough to survive a typo in the rest of the word.
const WORDS: [(&str, Mentions); 19] = [
    ("autosca", Mentions::AUTOSCALER),
    ("keda", Mentions::AUTOSCALER),
    ("scaledobject", Mentions::AUTOSCALER),
    ("scaledjob", Mentions::AUTOSCALER),
    ("triggerauth", Mentions::AUTOSCALER),
    ("apiextension", Mentions::CRD),
    ("customresourcedef", Mentions::CRD),
    ("containers", Mentions::WORKLOAD),
    ("replicas", Mentions::WORKLOAD),
    ("workloadref", Mentions::WORKLOAD.union(Mentions::CONSTRAINT)),
    // A template may render a workload without any of those words.
    ("{{", Mentions::WORKLOAD),
    ("poddisruptionbudget", Mentions::CONSTRAINT),
    ("limitrange", Mentions::CONSTRAINT),
    ("toolkit.fluxcd.io", Mentions::GITOPS),
    ("argoproj.io/v1", Mentions::GITOPS),
    ("/vpa-", Mentions::INSTALL),
    ("image: vpa-", Mentions::INSTALL),
    ("karpenter.", Mentions::STACK),
    ("kro.run", Mentions::STACK),
];

static MANIFEST_KEYS: LazyLock<[Finder; 2]> = LazyLock::new(|| ["kind", "apiversion"].map(Finder::new));
static FINDERS: LazyLock<[Finder; WORDS.len()]> = LazyLock::new(|| WORDS.map(|(word, _)| Finder::new(word)));

impl Mentions {
    pub fn of(text: &str) -> Mentions {
        let lowered = text.as_bytes().to_ascii_lowercase();
        let holds = |finder: &Finder| finder.find(&lowered).is_some();
        if !MANIFEST_KEYS.iter().any(holds) {
            return Mentions::empty();
        }
        FINDERS.iter().zip(WORDS).fold(Mentions::MANIFEST, |found, (finder, (_, mention))| {
            if !found.contains(mention) && holds(finder) { found | mention } else { found }
        })
    }
}
