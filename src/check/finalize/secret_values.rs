//! Finds the values that a unit's Helm releases take from Secrets, and the strings that templates
//! make of them.

use rustc_hash::FxHashSet;

use crate::deploy::Unit;
use crate::load::{Store, for_each_scalar};
use crate::render::Renderer;
use crate::render::helm::{Layer, Release};
use crate::source::FileId;
use crate::yaml::Node;

/// The length of the shortest secret value that is searched for in other text. A shorter value,
/// such as `1` or `cpu`, also occurs in text that does not quote it.
const SHORTEST_WORD: usize = 4;

/// Lists the strings that a unit's releases take from Secrets, and those that their templates make
/// of them. The longest come first.
pub fn secret_words(store: &Store, unit: &Unit) -> Vec<String> {
    let mut words = Vec::new();
    for_each_secret_value(store, unit, &mut |scalar| {
        let Some(text) = scalar.scalar_text() else {
            return;
        };
        if text.len() < SHORTEST_WORD || scalar.as_bool().is_some() {
            return;
        }
        for line in text.lines().map(str::trim) {
            if line.len() >= SHORTEST_WORD {
                words.push(line.to_string());
            }
        }
    });
    for rendered in unit.releases() {
        words.extend(derived_strings(store, &rendered.release));
    }
    words.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
    words.dedup();
    words
}

/// Lists the layers of values that the unit's releases take from Secrets.
pub fn secret_layers(unit: &Unit) -> impl Iterator<Item = &Layer> {
    let releases = unit.releases().iter().map(|rendered| &rendered.release);
    releases.flat_map(|release| {
        release
            .secret_layers
            .iter()
            .map(|&position| &release.layers[position])
    })
}

/// Lists the files whose whole text is a value of a Secret.
pub fn secret_layer_files(unit: &Unit) -> Vec<FileId> {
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

/// Finds the strings in a release's output that depend on a Secret, however a template has cut or
/// encoded its value. They are the strings that disappear when the release is rendered with other
/// text in the Secret.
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
                if let Some(text) = scalar.as_str() {
                    strings.insert(text.to_string());
                }
            });
        }
        strings.extend(
            rendered
                .releases
                .iter()
                .flat_map(|release| &release.report.faults)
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
