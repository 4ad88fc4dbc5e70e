//! Defines [`Draft`], a finding as a rule states it.
//!
//! A draft points at nodes and spans. Its line numbers and its resource are filled in later.

use super::repair::Repair;
use crate::finding::{Refuser, Severity};
use crate::model::{Cluster, Object, Releases};
use crate::source::Span;
use crate::yaml::{Node, Step};

#[derive(Default)]
pub struct Draft {
    pub span: Span,
    pub message: String,
    pub label: String,
    pub help: String,
    pub severity: Option<Severity>,
    pub refuser: Option<Refuser>,
    pub related: Vec<(Span, String)>,
    pub repair: Option<Repair>,
    /// Why the rule's fix cannot be made in this text.
    pub fix_obstacle: Option<&'static str>,
    /// Where the other object is written, if the finding is about a pair of objects. Each pair has
    /// a finding of its own.
    pub partner: Option<Span>,
    /// Where the other object is written, if a related label is in it and the finding is not one
    /// for each pair.
    pub other_object: Option<Span>,
    /// The address of the node at `span`. It is used to find that node's path within the object.
    pub node: Option<usize>,
    /// The path from `node` to the field that the finding is about. If there is no `node`, the path
    /// starts at the object's root.
    pub steps: Vec<Step>,
    pub masking: Masking,
    /// Set if quoting the value would fix it. If a template prints the value bare, the quotes
    /// belong in the template.
    pub lacks_quotes: bool,
    /// The template action that rendered the value, if `span` is in a values file.
    pub rendered_at: Option<Span>,
    /// The index of the object that the finding is about. A check of a whole unit sets this,
    /// because it is given no single object.
    pub unit_object: Option<usize>,
    /// The one change that resolves this finding and all others like it.
    pub common_remedy: Option<String>,
    /// The span and the path of the field in a kustomize base. It is set if the finding points at
    /// the overlay that made that field wrong. Likewise, it holds a chart's value if the finding
    /// points at the template that repeats it.
    pub in_base: Option<(Span, Vec<Step>)>,
}

/// Says when later stages treat the reported field as unknown, so that one mistake gives one
/// finding.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Masking {
    #[default]
    OnError,
    Always,
    Never,
}

impl Draft {
    pub fn in_text(span: Span, message: impl Into<String>) -> Draft {
        Draft {
            span,
            message: message.into(),
            ..Draft::default()
        }
    }

    pub fn at(node: &Node, message: impl Into<String>) -> Draft {
        Draft {
            node: Some(node.address()),
            ..Draft::in_text(node.head(), message)
        }
    }

    pub fn at_key(node: &Node, message: impl Into<String>) -> Draft {
        Draft {
            span: node.key_span,
            ..Draft::at(node, message)
        }
    }

    /// Starts a finding about a field that `parent` lacks or leaves empty.
    pub fn lacking(parent: &Node, key: &str, message: impl Into<String>) -> Draft {
        match parent.entry(key) {
            Some(blank) => Draft::at(blank, message),
            None => Draft {
                steps: vec![Step::Key(key.into())],
                ..Draft::at(parent, message)
            },
        }
    }

    pub fn label(self, label: impl Into<String>) -> Draft {
        Draft {
            label: label.into(),
            ..self
        }
    }

    pub fn help(self, help: impl Into<String>) -> Draft {
        Draft {
            help: help.into(),
            ..self
        }
    }

    /// Points at a related node as well, with a label of its own.
    pub fn related_to(mut self, node: &Node, message: impl Into<String>) -> Draft {
        self.related
            .reserve_exact(usize::from(self.related.is_empty()));
        self.related.push((node.head(), message.into()));
        self
    }

    pub fn severity(self, severity: Severity) -> Draft {
        Draft {
            severity: Some(severity),
            ..self
        }
    }

    pub fn severity_if(self, condition: bool, severity: Severity) -> Draft {
        if condition {
            self.severity(severity)
        } else {
            self
        }
    }

    /// Records what refuses the object. This applies only while the finding is an error.
    pub fn refused_by(self, refuser: Refuser) -> Draft {
        Draft {
            refuser: Some(refuser),
            ..self
        }
    }

    /// Limits the finding to some Kubernetes releases. Gives `None` if the cluster runs none of
    /// them, and a warning that names them if it may run another.
    pub fn only_in(self, releases: Releases, cluster: &Cluster) -> Option<Draft> {
        let affected = cluster.kubernetes_releases().shared_with(releases)?;
        self.only_in_ranges(&[affected], cluster)
    }

    /// Limits the finding to the Kubernetes releases other than these, as [`Draft::only_in`] does.
    pub fn only_outside(self, releases: Releases, cluster: &Cluster) -> Option<Draft> {
        self.only_in_ranges(&cluster.kubernetes_releases().without(releases), cluster)
    }

    fn only_in_ranges(self, affected: &[Releases], cluster: &Cluster) -> Option<Draft> {
        if *affected.first()? == cluster.kubernetes_releases() {
            return Some(self);
        }
        let names: Vec<String> = affected.iter().map(Releases::to_string).collect();
        let message = format!("{} (on Kubernetes {})", self.message, names.join(", "));
        let draft = Draft { message, ..self }.severity(Severity::Warning);
        Some(draft.with_common_remedy("state the cluster's release with `--kubernetes-version`"))
    }

    pub fn lacking_quotes_if(self, lacks_quotes: bool) -> Draft {
        Draft {
            lacks_quotes,
            ..self
        }
    }

    pub fn with_common_remedy(self, remedy: impl Into<String>) -> Draft {
        Draft {
            common_remedy: Some(remedy.into()),
            ..self
        }
    }

    pub fn paired_with(self, partner: &Object) -> Draft {
        Draft {
            partner: Some(partner.origin()),
            ..self
        }
    }

    /// Lets other rules go on reading the value, because it still means what it says.
    pub fn keeps_value(self) -> Draft {
        Draft {
            masking: Masking::Never,
            ..self
        }
    }

    /// Hides the value from other rules, because it is a mistake from which nothing may be
    /// concluded.
    pub fn discards_value(self) -> Draft {
        Draft {
            masking: Masking::Always,
            ..self
        }
    }

    pub fn repair(self, repair: impl Into<Option<Repair>>) -> Draft {
        let repair = repair.into();
        Draft {
            fix_obstacle: repair.as_ref().and_then(|repair| repair.obstacle),
            repair: repair.filter(Repair::is_possible),
            ..self
        }
    }
}
