//! Keeps the values of Secrets out of all that vpalint prints.
//!
//! The rules see those values, so that their verdict is right. A finding that points at one then loses its details,
//! its excerpts show asterisks there, and any other text loses the strings that a release takes from a Secret.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::deploy::Unit;
use crate::finding::{Finding, Location, ResourceId};
use crate::load::{File, Store, for_each_scalar, secret_text};
use crate::model::{Kind, Object};
use crate::render::helm::{Layer, Release, ValueOrigin};
use crate::render::{Renderer, kustomize};
use crate::source::{FileId, SourceFile, Span, is_kustomization, paths};
use crate::yaml::Node;

const STAND_IN: &str = "<secret>";
/// A shorter value is also found in text that does not quote it, as `1` or `cpu` is.
const SHORTEST_WORD: usize = 4;

pub struct Secrets<'a> {
    store: &'a Store,
    /// The text that rendering has put into a Secret, wherever it is written.
    rendered: FxHashMap<FileId, Vec<Range<usize>>>,
    files: FxHashMap<FileId, SecretFile>,
    /// For each unit by its address, the strings that it takes from Secrets.
    words: FxHashMap<usize, Arc<[String]>>,
}

#[derive(Default)]
struct SecretFile {
    /// Sorted, and apart from each other.
    ranges: Vec<Range<usize>>,
    /// The file with an asterisk for each of their bytes. `None` if there are none.
    masked: Option<Arc<SourceFile>>,
}

impl<'a> Secrets<'a> {
    /// Knows only the Secrets that are written as such.
    pub fn new(store: &'a Store) -> Self {
        Secrets {
            store,
            rendered: FxHashMap::default(),
            files: FxHashMap::default(),
            words: FxHashMap::default(),
        }
    }

    /// Also knows the text that these units put into Secrets: patches, a chart's values, and generators' files.
    pub fn of_units<'u>(store: &'a Store, units: impl Iterator<Item = &'u Unit>) -> Self {
        let mut secrets = Secrets::new(store);
        for unit in units {
            secrets.add_rendered(unit);
        }
        for file in store.files().filter(|file| {
            is_kustomization(&file.source.path) && file.source.text.contains("ecret")
        }) {
            secrets.add_files_of(file);
        }
        secrets
    }

    fn add_rendered(&mut self, unit: &Unit) {
        let store = self.store;
        let mut add = |span: Span| {
            // An action shows how a value is made, and not the value.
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
                    made_from(unit, secret, scalar)
                        .into_iter()
                        .for_each(&mut add);
                });
            }
        }
    }

    /// The files that a kustomization makes a Secret of, or patches one with.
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

    fn file(&mut self, id: FileId) -> &SecretFile {
        self.files.entry(id).or_insert_with(|| {
            let file = self.store.file(id);
            let mut found = secret_text::ranges_in(file);
            found.extend(self.rendered.remove(&id).unwrap_or_default());
            SecretFile::new(&file.source, found)
        })
    }

    fn touches(&mut self, span: Span) -> bool {
        if span.is_nowhere() {
            return false;
        }
        let ranges = &self.file(span.file).ranges;
        let next = ranges.get(ranges.partition_point(|range| range.end <= span.start as usize));
        next.is_some_and(|range| range.start < (span.end as usize).max(span.start as usize + 1))
    }

    /// The strings that a unit's releases take from Secrets, and those that their templates make of them.
    fn words_of(&mut self, unit: &Unit) -> Arc<[String]> {
        if secret_layers(unit).next().is_none() {
            return Arc::default();
        }
        let words = self
            .words
            .entry(std::ptr::from_ref(unit).addr())
            .or_insert_with(|| {
                let mut words = Vec::new();
                for_each_secret_value(self.store, unit, &mut |scalar| {
                    let text = scalar
                        .scalar_text()
                        .filter(|text| text.len() >= SHORTEST_WORD && scalar.as_bool().is_none());
                    let Some(text) = text else { return };
                    words.extend(
                        text.lines()
                            .map(str::trim)
                            .filter(|line| line.len() >= SHORTEST_WORD)
                            .map(String::from),
                    );
                });
                words.extend(
                    unit.releases()
                        .iter()
                        .flat_map(|rendered| derived_strings(self.store, &rendered.release)),
                );
                words.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
                words.dedup();
                words.into()
            });
        words.clone()
    }

    /// `spans` are those of its labels and then of its edits, in their order.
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
            location.masked = self.file(span.file).masked.clone();
        }
    }

    pub fn conceal_id(&mut self, id: &mut ResourceId, unit: &Unit) {
        let words = self.words_of(unit);
        redact(&mut id.name, &words);
        redact(&mut id.namespace, &words);
    }

    /// The object with `<secret>` for each value that a Secret holds or has supplied.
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
            is_secret.then(|| Node::string(STAND_IN, scalar.span))
        };
        object
            .node
            .rewrite(hide)
            .map_or(Cow::Borrowed(object), |node| {
                Cow::Owned(Object {
                    node,
                    ..object.clone()
                })
            })
    }
}

impl SecretFile {
    fn new(source: &SourceFile, mut found: Vec<Range<usize>>) -> SecretFile {
        found.retain(|range| !range.is_empty() && source.text.get(range.clone()).is_some());
        if found.is_empty() {
            return SecretFile::default();
        }
        found.sort_by_key(|range| range.start);
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for range in found {
            match ranges.last_mut().filter(|last| last.end >= range.start) {
                Some(last) => last.end = last.end.max(range.end),
                None => ranges.push(range),
            }
        }
        // Every offset and every line stays where it was.
        let mut text = String::with_capacity(source.text.len());
        for range in &ranges {
            text += &source.text[text.len()..range.start];
            let mask = |byte: u8| {
                if byte.is_ascii_whitespace() {
                    char::from(byte)
                } else {
                    '*'
                }
            };
            text.extend(source.text[range.clone()].bytes().map(mask));
        }
        text += &source.text[text.len()..];
        SecretFile {
            ranges,
            masked: Some(Arc::new(SourceFile::new(
                source.path.clone(),
                text,
                source.origin,
            ))),
        }
    }
}

/// The value that a template computed the scalar from.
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

fn secret_layers(unit: &Unit) -> impl Iterator<Item = &Layer> {
    let releases = unit.releases().iter().map(|rendered| &rendered.release);
    releases.flat_map(|release| {
        release
            .secret_layers
            .iter()
            .map(|&position| &release.layers[position])
    })
}

/// The files that are a Secret's value as a whole.
fn secret_layer_files(unit: &Unit) -> Vec<FileId> {
    secret_layers(unit)
        .filter(|layer| matches!(layer, Layer::File(_)))
        .map(Layer::file)
        .collect()
}

fn for_each_secret_value(store: &Store, unit: &Unit, visit: &mut impl FnMut(&Node)) {
    for layer in secret_layers(unit) {
        let single = if let Layer::Set(_, value) = layer {
            Some(value)
        } else {
            None
        };
        for values in layer.maps(store).into_iter().chain(single) {
            for_each_scalar(values, visit);
        }
    }
}

/// The strings in a release's output that depend on a Secret, however a template has cut or encoded it. They are the
/// ones that are gone when it is rendered with other text in the Secret.
fn derived_strings(store: &Store, release: &Release) -> Vec<String> {
    let scramble = |node: &Node| {
        let other_letter = |letter: char| if letter == 'x' { 'y' } else { 'x' };
        let scrambled = &mut |scalar: &Node| {
            let text: String = scalar.as_str()?.chars().map(other_letter).collect();
            Some(Node::string(text, scalar.span))
        };
        node.rewrite(scrambled).unwrap_or_else(|| node.clone())
    };
    let mut other = Release {
        layers: Vec::new(),
        ..release.clone()
    };
    for (position, layer) in release.layers.iter().enumerate() {
        match layer {
            Layer::Set(path, value) if release.secret_layers.contains(&position) => {
                other.layers.push(Layer::Set(path.clone(), scramble(value)));
            }
            Layer::File(_) | Layer::Values(_) if release.secret_layers.contains(&position) => {
                other.layers.extend(
                    layer
                        .maps(store)
                        .into_iter()
                        .map(|values| Layer::Values(scramble(values))),
                );
            }
            _ => other.layers.push(layer.clone()),
        }
    }
    let strings_of = |release: &Release| {
        let rendered = release.render(store);
        let mut strings = FxHashSet::default();
        for object in &rendered.objects {
            for_each_scalar(&object.node, &mut |scalar| {
                strings.extend(scalar.as_str().map(String::from))
            });
        }
        strings.extend(
            rendered
                .releases
                .iter()
                .flat_map(|it| &it.report.faults)
                .map(|fault| fault.message.clone()),
        );
        strings
    };
    let unaffected = strings_of(&other);
    strings_of(release)
        .into_iter()
        .filter(|text| text.len() >= SHORTEST_WORD && !unaffected.contains(text))
        .collect()
}

fn redact(text: &mut String, words: &[String]) {
    for word in words {
        if text.contains(word) {
            *text = text.replace(word, STAND_IN);
        }
    }
}
