//! Reads and writes a baseline: the findings that a repository already had when it adopted vpalint,
//! and that later runs leave out.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Error;
use crate::finding::Finding;
use crate::source::{Disk, FileSystem, paths};

const FORMAT_VERSION: u64 = 1;

/// The content of a baseline file.
#[derive(Clone, Debug)]
pub struct Baseline {
    /// The directory that file names are relative to, so that they hold in every clone and from
    /// every working directory.
    root: PathBuf,
    counts: BTreeMap<BaselineKey, usize>,
}

/// Identifies a finding. It holds no line and no message, so an entry survives moved text and new
/// wording.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct BaselineKey {
    file: String,
    rule: String,
    resource: String,
    path: String,
}

/// One row of a baseline file. The type's name appears in the error for a malformed row.
#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    key: BaselineKey,
    count: usize,
}

/// The layout of a baseline file.
#[derive(Serialize, Deserialize)]
struct Stored<Findings> {
    version: u64,
    findings: Findings,
}

impl Baseline {
    /// Reads a file that `--write-baseline` wrote. `path` must be absolute.
    pub fn read(path: &Path) -> Result<Baseline, Error> {
        let invalid =
            |why: &dyn std::fmt::Display| Error::about(format!("baseline {}", path.display()), why);
        let text = Disk::read_given_text(path).map_err(|error| invalid(&error))?;
        let json: serde_json::Value =
            serde_json::from_str(&text).map_err(|error| invalid(&error))?;
        if let Some(version) = json["version"]
            .as_u64()
            .filter(|&version| version != FORMAT_VERSION)
        {
            let why =
                format!("it has format version {version}, and this vpalint reads {FORMAT_VERSION}");
            return Err(invalid(&why));
        }
        let stored = Stored::<Vec<Entry>>::deserialize(json).map_err(|error| {
            invalid(&format!("it is not as --write-baseline writes it: {error}"))
        })?;
        let mut baseline = Baseline::of(path, &[]);
        for Entry { key, count } in stored.findings {
            let total = baseline.counts.entry(key).or_default();
            *total = total.saturating_add(count);
        }
        Ok(baseline)
    }

    /// Builds the baseline that a file at `path` would hold for these findings.
    pub(crate) fn of(path: &Path, findings: &[Finding]) -> Baseline {
        let directory = paths::directory_of(path);
        let root = Disk.checkout_root(directory).unwrap_or(directory).into();
        let mut baseline = Baseline {
            root,
            counts: BTreeMap::new(),
        };
        for finding in findings {
            *baseline.counts.entry(baseline.key(finding)).or_default() += 1;
        }
        baseline
    }

    pub(crate) fn to_json(&self) -> serde_json::Result<String> {
        let findings: Vec<_> = self
            .counts
            .iter()
            .map(|(key, &count)| Entry {
                key: key.clone(),
                count,
            })
            .collect();
        Ok(serde_json::to_string_pretty(&Stored {
            version: FORMAT_VERSION,
            findings,
        })? + "\n")
    }

    /// Uses up an entry for the finding, and tells whether the baseline covers the finding.
    pub(crate) fn take(&mut self, finding: &Finding) -> bool {
        let key = self.key(finding);
        if let Some(count) = self.counts.get_mut(&key)
            && *count > 0
        {
            *count -= 1;
            return true;
        }
        self.holds_for_base(finding) || self.take_for_chart(finding, &key)
    }

    /// Tells whether an entry names the finding's place in a kustomize base. Such an entry stands
    /// for every overlay that makes the base wrong, so it is not used up.
    fn holds_for_base(&self, finding: &Finding) -> bool {
        finding.in_base.clone().is_some_and(|(location, path)| {
            self.counts.contains_key(&self.key(&Finding {
                location,
                path,
                ..finding.clone()
            }))
        })
    }

    /// Uses up an entry that knew less of a chart's release than the finding does. One that was
    /// recorded with `--helm` or from a pipe names the template, and may lack the namespace. Such
    /// an entry, and one for a guessed release, may also call the release `release-name`.
    fn take_for_chart(&mut self, finding: &Finding, key: &BaselineKey) -> bool {
        let Some(template) = &finding.template else {
            return false;
        };
        let template = paths::display(template, &self.root);
        let is_of_unnamed_release = |resource: &str| resource.contains("release-name");
        let name = key.resource.rsplit('/').next();
        let may_be_same =
            |resource: &str| is_of_unnamed_release(resource) || resource.rsplit('/').next() == name;
        self.take_similar(key, &template, may_be_same)
            || self.take_similar(key, &key.file, is_of_unnamed_release)
    }

    /// Uses up an entry in `file` that has the rule, the kind and the field of `key`, and whose
    /// `resource` fits.
    fn take_similar(&mut self, key: &BaselineKey, file: &str, fits: impl Fn(&str) -> bool) -> bool {
        let first = BaselineKey {
            file: file.into(),
            rule: key.rule.clone(),
            resource: String::new(),
            path: String::new(),
        };
        let kind = key.resource.split('/').next();
        for (entry, count) in self.counts.range_mut(first..) {
            if entry.file != file || entry.rule != key.rule {
                break;
            }
            let is_same_field = entry.path == key.path && entry.resource.split('/').next() == kind;
            if *count > 0 && is_same_field && fits(&entry.resource) {
                *count -= 1;
                return true;
            }
        }
        false
    }

    fn key(&self, finding: &Finding) -> BaselineKey {
        let path = &finding.location.source.path;
        let is_inside = path.starts_with(&self.root);
        BaselineKey {
            file: if is_inside {
                paths::display(path, &self.root)
            } else {
                finding.location.file.clone()
            },
            rule: finding.rule.into(),
            resource: finding.source_resource_name.clone(),
            path: finding.stable_path(),
        }
    }
}
