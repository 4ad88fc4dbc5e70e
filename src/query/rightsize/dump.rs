//! Reads what `kubectl get vpa -o yaml` or `-o json` printed, and refuses a dump that is not whole.
//!
//! YAML that is cut short often still parses, and half of a number is a smaller number. So the end
//! of the text is examined too.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::Error;
use crate::model::{Object, Target, Vpa};
use crate::source::{FileId, Origin, SourceFile};
use crate::suggest::listed;
use crate::yaml::{self, Node, ParseProblem, Style};

const COMMAND: &str = "`kubectl get vpa -A -o yaml`";
/// The most kinds that an error names.
const MOST_KINDS: usize = 5;

/// The live objects of one cluster. At least one of them is a VPA.
pub struct Dump {
    pub(super) objects: Vec<Object>,
}

/// A workload of the cluster, with the VPAs that target it.
pub struct LiveTarget<'a> {
    pub namespace: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
    pub vpas: Vec<Vpa<'a>>,
}

impl Dump {
    /// `name` is what an error calls the text.
    pub fn parse(name: &str, text: String) -> Result<Dump, Error> {
        let source = SourceFile::new(name.into(), text, Origin::Stream);
        let objects = objects_in(&source).map_err(|why| Error::about(name, why))?;
        Ok(Dump { objects })
    }

    /// Lists the workloads that the VPAs target, sorted by namespace and name.
    pub(super) fn targets(&self) -> Vec<LiveTarget<'_>> {
        let mut by_target: BTreeMap<_, Vec<Vpa>> = BTreeMap::new();
        for vpa in self.objects.iter().filter_map(Vpa::of) {
            // A VPA without a target stands for itself, so that it still gets a row.
            let (kind, name) = match Target::of(vpa.object) {
                Some(target) => (target.kind, target.name),
                None => (vpa.object.kind_name(), vpa.object.name()),
            };
            let key = (live_namespace(vpa.object), name, kind);
            by_target.entry(key).or_default().push(vpa);
        }
        let mut targets = Vec::new();
        for ((namespace, name, kind), vpas) in by_target {
            targets.push(LiveTarget {
                namespace,
                kind,
                name,
                vpas,
            });
        }
        targets
    }
}

pub fn live_namespace(object: &Object) -> &str {
    object.namespace().unwrap_or("default")
}

fn objects_in(source: &SourceFile) -> Result<Vec<Object>, String> {
    let parsed = yaml::parse(FileId::default(), &source.text, false);
    if let Some(error) = parsed.errors.first() {
        let (line, _) = source.position(error.span.start as usize);
        return Err(match &error.problem {
            ParseProblem::Limit(why) => format!("line {line}: {why}"),
            problem => format!("the dump is cut short or does not parse: line {line}: {problem}"),
        });
    }
    let Some(last) = parsed.documents.last() else {
        return Err(format!("the dump is empty; give the output of {COMMAND}"));
    };
    let mut objects = Vec::new();
    for document in &parsed.documents {
        if document.root.entry("items").is_some() && !is_list(&document.root) {
            return Err(
                "the dump is cut short: its `items` are not followed by `kind: List`".into(),
            );
        }
        Object::expand(&document.root, &mut objects);
    }
    if objects.iter().any(|object| !object.is_manifest()) {
        return Err(format!(
            "the dump is cut short, or is not the output of {COMMAND}: a part of it has no \
             `apiVersion` or no `kind`"
        ));
    }
    if !objects.iter().any(|object| Vpa::of(object).is_some()) {
        return Err(without_vpa(&objects));
    }
    if !has_closing_text(&last.root)
        && let Some(sign) = sign_of_cut(&source.text, &last.root, &objects)
    {
        return Err(format!("the dump is cut short: {sign}"));
    }
    Ok(objects)
}

fn is_list(root: &Node) -> bool {
    root.str_at("kind")
        .is_some_and(|kind| kind.ends_with("List"))
}

/// Tells whether the document ends in a way that proves its objects whole. JSON has its closing
/// brace, and kubectl writes the `kind` of a list after the items.
fn has_closing_text(root: &Node) -> bool {
    let start_of = |key| root.entry(key).map(|entry| entry.key_span.start);
    root.style == Style::Delimited || (is_list(root) && start_of("kind") > start_of("items"))
}

/// Looks for what kubectl and the recommender would not have left at the end of the last object.
fn sign_of_cut(text: &str, root: &Node, objects: &[Object]) -> Option<&'static str> {
    let mut last = root;
    while last.style != Style::Delimited
        && let Some(child) = last.children().last()
    {
        last = child;
    }
    if last.style != Style::Delimited && last.span.end as usize >= text.len() {
        return Some("it ends in the middle of a line");
    }
    if last.is_null() && last.span.range().is_empty() {
        return Some("its last key has no value");
    }
    let vpa = Vpa::of(objects.last()?)?;
    if Target::of(vpa.object).is_none() {
        return Some("its last VPA has no `targetRef`");
    }
    let recommendation = vpa.status()?.recommendations().last()?.0;
    let count = |field| recommendation.entries_at(field).count();
    (count("target") < count("lowerBound").max(1))
        .then_some("its last recommendation has no whole `target`")
}

fn without_vpa(objects: &[Object]) -> String {
    let kinds: BTreeSet<&str> = objects.iter().map(Object::kind_name).collect();
    let holds = if kinds.is_empty() {
        "is an empty list, with".into()
    } else {
        let named = listed(kinds.into_iter().take(MOST_KINDS), "and");
        format!("holds {named}, but")
    };
    format!("the dump {holds} no VerticalPodAutoscaler; give the output of {COMMAND}")
}
