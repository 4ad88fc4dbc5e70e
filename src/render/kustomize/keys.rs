//! The keys of a kustomization, which kustomize reads in any letter case.

use crate::suggest::nearest;
use crate::yaml::Node;

const TOP: &str = "apiVersion kind metadata openapi namePrefix nameSuffix namespace commonLabels labels
    commonAnnotations patchesStrategicMerge patchesJson6902 patches images imageTags replacements replicas vars
    sortOptions resources components crds bases configMapGenerator secretGenerator helmGlobals helmCharts
    helmChartInflationGenerator generatorOptions configurations generators transformers validators buildMetadata";

const INNER: &str = "additionalValuesFiles allowKindChange allowNameChange annotationSelector behavior chartHome
    count create delimiter digest env envs fieldPath fieldPaths fields files group includeCRDs includeSelectors
    includeTemplates index kind labelSelector literals name namespace newName newTag options pairs patch path
    reject releaseName repo select source sourceValue target targets valuesFile valuesInline valuesMerge version";

/// The keys below these are the user's own.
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
    normalize_among(kustomization, TOP);
}

fn normalize_among(node: &mut Node, keys: &'static str) {
    for index in 0..node.children().len() {
        let child = &node.children()[index];
        let known = keys.split_whitespace().find(|it| it.eq_ignore_ascii_case(&child.key));
        let key = known.unwrap_or(&child.key);
        let is_free_form = FREE_FORM.contains(&key) && !(key == "labels" && child.is_list());
        let has_keys =
            !is_free_form && child.children().iter().any(|it| it.is_collection() || child.is_map());
        if let Some(known) = known.filter(|it| child.key != *it) {
            node.children_mut()[index].key = known.into();
        }
        if has_keys {
            normalize_among(&mut node.children_mut()[index], INNER);
        }
    }
}

/// The key that a top-level one is a slip for. Any other unknown key may be that of a later kustomize.
pub fn misspelt(key: &str) -> Option<&'static str> {
    nearest(key, TOP.split_whitespace()).filter(|meant| *meant != key)
}
