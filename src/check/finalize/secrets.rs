//! Keeps the values of Secrets out of all that vpalint prints.
//!
//! The rules see those values, so that their verdict is right. A finding that points at one then
//! loses its details, its excerpts show asterisks there, and any other text loses the strings that
//! a release takes from a Secret.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::passwords::password_ranges;
use super::secret_values::{secret_layer_files, secret_layers, secret_words};
use crate::deploy::Unit;
use crate::finding::{Finding, Location, ResourceId};
use crate::load::{File, Store, for_each_scalar, secret_text};
use crate::model::{Kind, Object};
use crate::render::helm::ValueOrigin;
use crate::render::kustomize;
use crate::source::{
    FileId, SourceFile, Span, credential_ranges, is_kustomization, paths, without_credentials,
};
use crate::yaml::Node;

const STAND_IN: &str = "<secret>";

pub struct Secrets<'a> {
    store: &'a Store,
    /// The text that rendering has put into a Secret, wherever it is written.
    rendered: FxHashMap<FileId, Vec<Range<usize>>>,
    /// The byte ranges of each file's secret text. They are sorted, and no two of them touch.
    ranges: FxHashMap<FileId, Vec<Range<usize>>>,
    /// Each file with an asterisk for each byte of secret text, or `None` if it has no such text.
    masked: FxHashMap<FileId, Option<Arc<SourceFile>>>,
    /// The strings that each unit takes from Secrets, by the address of the unit.
    words: FxHashMap<usize, Arc<[String]>>,
}

impl<'a> Secrets<'a> {
    /// Starts with only the Secrets that are written as such in a file.
    pub fn new(store: &'a Store) -> Self {
        Secrets {
            store,
            rendered: FxHashMap::default(),
            ranges: FxHashMap::default(),
            masked: FxHashMap::default(),
            words: FxHashMap::default(),
        }
    }

    /// Starts with the written Secrets, and with the text that these units put into Secrets:
    /// patches, a chart's values, and the files of generators.
    pub fn of_units<'u>(store: &'a Store, units: impl Iterator<Item = &'u Unit>) -> Self {
        let mut secrets = Secrets::new(store);
        for unit in units {
            secrets.add_rendered(unit);
        }
        for file in store.files() {
            // "ecret" is in both `secretGenerator` and `Secret`.
            if is_kustomization(&file.source.path) && file.source.text.contains("ecret") {
                secrets.add_files_of(file);
            }
        }
        secrets
    }

    fn add_rendered(&mut self, unit: &Unit) {
        let store = self.store;
        let mut add = |span: Span| {
            // A template action shows how a value is made, and not the value.
            if !span.is_nowhere() && !store.text(span).starts_with("{{") {
                self.rendered
                    .entry(span.file)
                    .or_default()
                    .push(span.range());
            }
        };
        for secret in unit
            .objects()
            .iter()
            .filter(|object| object.kind == Kind::Secret)
        {
            for values in secret_text::values_of(&secret.node) {
                for_each_scalar(values, &mut |scalar| {
                    add(scalar.span);
                    if let Some(input) = made_from(unit, secret, scalar) {
                        add(input);
                    }
                });
            }
        }
    }

    /// Marks as secret the files from which a kustomization makes a Secret, or with which it
    /// patches one.
    fn add_files_of(&mut self, kustomization: &File) {
        let Some(root) = kustomization.root() else {
            return;
        };
        let generated = root
            .items_at("secretGenerator")
            .iter()
            .flat_map(|generator| generator.items_at("files"));
        let generated = generated.filter_map(|entry| Some(kustomize::file_source(entry)?.1));
        let patches = ["patches", "patchesJson6902"]
            .into_iter()
            .flat_map(|key| root.items_at(key));
        let patches = patches.filter(|patch| patch.str_at("target.kind") == Some("Secret"));
        let directory = paths::directory_of(&kustomization.source.path);
        for path in generated.chain(patches.filter_map(|patch| patch.str_at("path"))) {
            if let Some(id) = self.store.find(&paths::resolve(directory, path)) {
                self.rendered
                    .entry(id)
                    .or_default()
                    .push(0..self.store.file(id).source.text.len());
            }
        }
    }

    fn ranges_in(&mut self, id: FileId) -> &[Range<usize>] {
        self.ranges.entry(id).or_insert_with(|| {
            let file = self.store.file(id);
            let mut found = secret_text::ranges_in(file);
            found.extend(self.rendered.remove(&id).unwrap_or_default());
            joined(&file.source.text, found)
        })
    }

    /// Gives the file with its secret text masked, or `None` if it has no such text.
    pub fn masked(&mut self, id: FileId) -> Option<Arc<SourceFile>> {
        if let Some(known) = self.masked.get(&id) {
            return known.clone();
        }
        let source = &self.store.file(id).source;
        // An excerpt hides other passwords too, but a finding at one keeps its details.
        let mut hidden = password_ranges(source);
        hidden.extend_from_slice(self.ranges_in(id));
        let hidden = joined(&source.text, hidden);
        let masked = (!hidden.is_empty()).then(|| Arc::new(with_asterisks(source, &hidden)));
        self.masked.insert(id, masked.clone());
        masked
    }

    /// Tells whether the span overlaps secret text.
    fn touches(&mut self, span: Span) -> bool {
        if span.is_nowhere() {
            return false;
        }
        let ranges = self.ranges_in(span.file);
        let next = ranges.get(ranges.partition_point(|range| range.end <= span.start as usize));
        next.is_some_and(|range| range.start < (span.end as usize).max(span.start as usize + 1))
    }

    /// Gives the result of `secret_words` for the unit, which is computed only once.
    fn words_of(&mut self, unit: &Unit) -> Arc<[String]> {
        if secret_layers(unit).next().is_none() {
            return Arc::default();
        }
        let words = self
            .words
            .entry(std::ptr::from_ref(unit).addr())
            .or_insert_with(|| secret_words(self.store, unit).into());
        words.clone()
    }

    /// Removes the values of Secrets from a finding. `spans` holds the spans of the finding's
    /// labels and then those of its edits, in their order.
    pub fn conceal(
        &mut self,
        finding: &mut Finding,
        spans: &[Span],
        summary: &str,
        unit: Option<&Unit>,
    ) {
        let labels = &spans[..1 + finding.related.len()];
        if labels.iter().any(|&span| self.touches(span)) && !finding.is_not_checked() {
            let (first, rest) = summary.split_at(1);
            finding.message = format!(
                "{}{rest}; the details would show a Secret's value",
                first.to_lowercase()
            );
            finding.help = format!(
                "look at the text here, and at `vpalint explain {}`",
                finding.rule
            );
            finding.label.clear();
            finding.fix = None;
            for related in &mut finding.related {
                related.message.clear();
            }
        }
        if let Some(unit) = unit {
            let words = self.words_of(unit);
            let related = finding
                .related
                .iter_mut()
                .map(|related| &mut related.message);
            for text in [&mut finding.message, &mut finding.help, &mut finding.label]
                .into_iter()
                .chain(related)
            {
                redact(text, &words);
            }
            if let Some(id) = &mut finding.resource {
                self.conceal_id(id, unit);
            }
        }
        let related = finding
            .related
            .iter_mut()
            .map(|related| &mut related.location);
        let edits = finding
            .fix
            .iter_mut()
            .flat_map(|fix| &mut fix.edits)
            .map(|edit| &mut edit.location);
        let locations: Vec<&mut Location> = std::iter::once(&mut finding.location)
            .chain(related)
            .chain(edits)
            .collect();
        for (location, span) in locations.into_iter().zip(spans) {
            location.masked = self.masked(span.file);
        }
    }

    pub fn conceal_id(&mut self, id: &mut ResourceId, unit: &Unit) {
        let words = self.words_of(unit);
        redact(&mut id.name, &words);
        redact(&mut id.namespace, &words);
    }

    /// Gives the object with `<secret>` in place of each value that a Secret holds or has supplied,
    /// and with no login in any URL.
    pub fn hidden<'o>(&mut self, unit: &Unit, object: &'o Object) -> Cow<'o, Object> {
        let mut own = Vec::new();
        for values in secret_text::values_of(&object.node) {
            for_each_scalar(values, &mut |scalar| own.push(scalar.address()));
        }
        own.sort_unstable();
        let words = self.words_of(unit);
        let layer_files = secret_layer_files(unit);
        let hide = &mut |scalar: &Node| {
            let mut sources = std::iter::once(scalar.span).chain(made_from(unit, object, scalar));
            let is_secret = own.binary_search(&scalar.address()).is_ok()
                || sources.any(|span| layer_files.contains(&span.file) || self.touches(span))
                || scalar
                    .scalar_text()
                    .is_some_and(|text| words.iter().any(|word| text.contains(word)));
            if is_secret {
                return Some(Node::string(STAND_IN, scalar.span));
            }
            let with_login = scalar
                .text()
                .filter(|text| text.contains('@') && !credential_ranges(text).is_empty())?;
            Some(Node::string(without_credentials(with_login), scalar.span))
        };
        match object.node.rewrite(hide) {
            Some(node) => Cow::Owned(Object {
                node,
                ..object.clone()
            }),
            None => Cow::Borrowed(object),
        }
    }
}

/// Sorts the ranges of a text, and joins those that touch.
fn joined(text: &str, mut found: Vec<Range<usize>>) -> Vec<Range<usize>> {
    found.retain(|range| !range.is_empty() && text.get(range.clone()).is_some());
    found.sort_by_key(|range| range.start);
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for range in found {
        match ranges.last_mut().filter(|last| last.end >= range.start) {
            Some(last) => last.end = last.end.max(range.end),
            None => ranges.push(range),
        }
    }
    ranges
}

/// Masks the ranges, and keeps every offset and every line where it was.
fn with_asterisks(source: &SourceFile, ranges: &[Range<usize>]) -> SourceFile {
    let mask = |byte: u8| {
        if byte.is_ascii_whitespace() {
            char::from(byte)
        } else {
            '*'
        }
    };
    let mut text = String::with_capacity(source.text.len());
    for range in ranges {
        text += &source.text[text.len()..range.start];
        text.extend(source.text[range.clone()].bytes().map(mask));
    }
    text += &source.text[text.len()..];
    SourceFile::new(source.path.clone(), text, source.origin)
}

/// Gives the span of the value from which a template computed the scalar.
fn made_from(unit: &Unit, object: &Object, scalar: &Node) -> Option<Span> {
    let origins = unit
        .releases()
        .iter()
        .find_map(|rendered| rendered.report.origins.get(&object.origin()))?;
    if let ValueOrigin::MadeFrom(input) = origins.get(&scalar.span)? {
        Some(*input)
    } else {
        None
    }
}

fn redact(text: &mut String, words: &[String]) {
    for word in words {
        if text.contains(word) {
            *text = text.replace(word, STAND_IN);
        }
    }
}
