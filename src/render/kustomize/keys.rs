//! Checks the keys of a kustomization, and normalizes their spelling, since kustomize reads them in
//! any letter case.

use std::sync::LazyLock;

use crate::suggest::nearest;
use crate::yaml::Node;

const TOP_LEVEL_WORDS: &str = "apiVersion kind metadata openapi namePrefix nameSuffix namespace commonLabels labels
    commonAnnotations patchesStrategicMerge patchesJson6902 patches images imageTags replacements replicas vars
    sortOptions resources components crds bases configMapGenerator secretGenerator helmGlobals helmCharts
    helmChartInflationGenerator generatorOptions configurations generators transformers validators buildMetadata";

const NESTED_WORDS: &str = "additionalValuesFiles allowKindChange allowNameChange annotationSelector behavior chartHome
    count create delimiter digest env envs fieldPath fieldPaths fields files group includeCRDs includeSelectors
    includeTemplates index kind labelSelector literals name namespace newName newTag options pairs patch path
    reject releaseName repo select source sourceValue target targets valuesFile valuesInline valuesMerge version";

static TOP_LEVEL_KEYS: LazyLock<Vec<&str>> =
    LazyLock::new(|| TOP_LEVEL_WORDS.split_whitespace().collect());
static NESTED_KEYS: LazyLock<Vec<&str>> =
    LazyLock::new(|| NESTED_WORDS.split_whitespace().collect());

/// The user chooses the keys below these fields, so their spelling is left alone.
const FREE_FORM: [&str; 9] = [
    "commonLabels",
    "commonAnnotations",
    "metadata",
    "generatorOptions",
    "patchesStrategicMerge",
    "pairs",
    "patch",
    "labels",
    "valuesInline",
];

/// Gives each key its documented spelling.
pub fn normalize(kustomization: &mut Node) {
    normalize_among(kustomization, &TOP_LEVEL_KEYS);
}

fn normalize_among(node: &mut Node, keys: &[&'static str]) {
    for index in 0..node.children().len() {
        let child = &node.children()[index];
        let written = child.key.as_str();
        let known = keys
            .iter()
            .copied()
            .find(|key| key.eq_ignore_ascii_case(written));
        let key = known.unwrap_or(written);
        let is_free_form = FREE_FORM.contains(&key) && !(key == "labels" && child.is_list());
        let has_keys = !is_free_form
            && child
                .children()
                .iter()
                .any(|grandchild| grandchild.is_collection() || child.is_map());
        if let Some(known) = known.filter(|known| child.key != *known) {
            node.children_mut()[index].key = known.into();
        }
        if has_keys {
            normalize_among(&mut node.children_mut()[index], &NESTED_KEYS);
        }
    }
}

/// Gives the top-level key that `key` is a misspelling of. Any other unknown key is accepted, since
/// it may belong to a later version of kustomize.
pub fn misspelt(key: &str) -> Option<&'static str> {
    if TOP_LEVEL_KEYS.contains(&key) {
        None
    } else {
        nearest(key, TOP_LEVEL_KEYS.iter().copied())
    }
}

const LIST_FIELDS: [&str; 16] = [
    "resources",
    "bases",
    "components",
    "crds",
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "images",
    "replicas",
    "replacements",
    "labels",
    "configMapGenerator",
    "secretGenerator",
    "helmCharts",
    "generators",
    "transformers",
];

/// Finds a value that kustomize refuses because of its type, and gives it with a message.
pub fn wrong_type(kustomization: &Node) -> Option<(&Node, String)> {
    if !kustomization.is_map() && !kustomization.unknown {
        return Some((
            kustomization,
            format!(
                "a kustomization is a map, and this is {}",
                kustomization.type_name()
            ),
        ));
    }
    let needs_list = |field: &&Node| {
        LIST_FIELDS
            .iter()
            .any(|key| key.eq_ignore_ascii_case(&field.key))
    };
    let field = kustomization
        .entries()
        .filter(needs_list)
        .find(|field| !field.is_list() && !field.unknown)?;
    Some((
        field,
        format!(
            "`{}` takes a list, and this is {}",
            field.key,
            field.type_name()
        ),
    ))
}
