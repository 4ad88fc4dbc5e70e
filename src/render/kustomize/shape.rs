//! Describes the keys and the types that kustomize takes in its own files.

use Shape::{Any, Fields, Flag, Integer, List, Open, Text, TextMap};

pub type FieldTable = &'static [(&'static str, Shape)];

#[derive(Clone, Copy)]
pub enum Shape {
    Any,
    Text,
    Integer,
    Flag,
    /// A map of strings, whose keys the user chooses.
    TextMap,
    List(&'static Shape),
    /// A map that has only keys of these tables.
    Fields(&'static [FieldTable]),
    /// A map that may have other keys too.
    Open(&'static [FieldTable]),
}

impl Shape {
    pub fn fields(self) -> impl Iterator<Item = (&'static str, Shape)> {
        let tables = match self {
            Fields(tables) | Open(tables) => tables,
            _ => &[],
        };
        tables.iter().copied().flatten().copied()
    }

    /// Finds a field by its key, which kustomize reads in any letter case.
    pub fn field(self, key: &str) -> Option<(&'static str, Shape)> {
        self.fields()
            .find(|(known, _)| known.eq_ignore_ascii_case(key))
    }
}

const TEXTS: Shape = List(&Text);
const KIND: FieldTable = &[("kind", Text), ("group", Text), ("version", Text)];
const NAME: FieldTable = &[("name", Text), ("namespace", Text)];
const METADATA_MAPS: FieldTable = &[("labels", TextMap), ("annotations", TextMap)];
const FIELD_SPECS: Shape = List(&Fields(&[KIND, &[("path", Text), ("create", Flag)]]));
const SELECTOR: Shape = Fields(&[
    KIND,
    NAME,
    &[("labelSelector", Text), ("annotationSelector", Text)],
]);

const PATCH: FieldTable = &[
    ("path", Text),
    ("patch", Text),
    ("target", SELECTOR),
    // Older releases of kustomize take any key here.
    (
        "options",
        Open(&[&[("allowNameChange", Flag), ("allowKindChange", Flag)]]),
    ),
];

const IMAGE: Shape = Fields(&[&[
    ("name", Text),
    ("newName", Text),
    ("newTag", Text),
    ("tagSuffix", Text),
    ("digest", Text),
]]);

const REPLICA: Shape = Fields(&[&[("name", Text), ("count", Integer)]]);

const LABEL: Shape = Fields(&[&[
    ("pairs", TextMap),
    ("includeSelectors", Flag),
    ("includeTemplates", Flag),
    ("includeVolumeClaimTemplates", Flag),
    ("fields", FIELD_SPECS),
]]);

const FIELD_OPTIONS: Shape = Fields(&[&[
    ("delimiter", Text),
    ("index", Integer),
    ("encoding", Text),
    ("create", Flag),
]]);

const TARGET: Shape = Fields(&[&[
    ("select", SELECTOR),
    ("reject", List(&SELECTOR)),
    ("fieldPaths", TEXTS),
    ("options", FIELD_OPTIONS),
]]);

pub const REPLACEMENT: Shape = Fields(&[&[
    (
        "source",
        Fields(&[
            KIND,
            NAME,
            &[("fieldPath", Text), ("options", FIELD_OPTIONS)],
        ]),
    ),
    ("sourceValue", Text),
    ("targets", List(&TARGET)),
    ("path", Text),
]]);

const VAR: Shape = Fields(&[&[
    ("name", Text),
    ("objref", Fields(&[KIND, NAME, &[("apiVersion", Text)]])),
    ("fieldref", Fields(&[&[("fieldPath", Text)]])),
]]);

const GENERATOR_OPTIONS: Shape = Fields(&[
    METADATA_MAPS,
    &[("disableNameSuffixHash", Flag), ("immutable", Flag)],
]);

const GENERATOR: FieldTable = &[
    ("behavior", Text),
    ("literals", TEXTS),
    ("files", TEXTS),
    ("envs", TEXTS),
    ("env", Text),
    ("options", GENERATOR_OPTIONS),
];

/// Most releases of kustomize add a key to this.
const HELM_CHART: Shape = Open(&[
    NAME,
    &[
        ("version", Text),
        ("repo", Text),
        ("releaseName", Text),
        ("valuesFile", Text),
        ("additionalValuesFiles", TEXTS),
        ("valuesInline", Any),
        ("valuesMerge", Text),
        ("includeCRDs", Flag),
    ],
]);

const SORT_OPTIONS: Shape = Fields(&[&[
    ("order", Text),
    (
        "legacySortOptions",
        Fields(&[&[("orderFirst", TEXTS), ("orderLast", TEXTS)]]),
    ),
]]);

pub const KUSTOMIZATION: Shape = Fields(&[&[
    ("apiVersion", Text),
    ("kind", Text),
    ("resources", TEXTS),
    ("namespace", Text),
    ("patches", List(&Fields(&[PATCH]))),
    ("images", List(&IMAGE)),
    ("components", TEXTS),
    ("metadata", Fields(&[NAME, METADATA_MAPS])),
    ("openapi", TextMap),
    ("namePrefix", Text),
    ("nameSuffix", Text),
    ("commonLabels", TextMap),
    ("labels", List(&LABEL)),
    ("commonAnnotations", TextMap),
    ("patchesStrategicMerge", TEXTS),
    ("patchesJson6902", List(&Fields(&[PATCH]))),
    ("imageTags", List(&IMAGE)),
    ("replacements", List(&REPLACEMENT)),
    ("replicas", List(&REPLICA)),
    ("vars", List(&VAR)),
    ("sortOptions", SORT_OPTIONS),
    ("crds", TEXTS),
    ("bases", TEXTS),
    ("configMapGenerator", List(&Fields(&[NAME, GENERATOR]))),
    (
        "secretGenerator",
        List(&Fields(&[NAME, GENERATOR, &[("type", Text)]])),
    ),
    ("helmGlobals", Open(&[&[("chartHome", Text)]])),
    ("helmCharts", List(&HELM_CHART)),
    ("helmChartInflationGenerator", List(&Any)),
    ("generatorOptions", GENERATOR_OPTIONS),
    ("configurations", TEXTS),
    ("generators", TEXTS),
    ("transformers", TEXTS),
    ("validators", TEXTS),
    ("buildMetadata", TEXTS),
]]);

/// The fields of all the built-in transformers that have a key of more than one word, or that hold
/// such keys.
pub const TRANSFORMER: Shape = Open(&[
    PATCH,
    &[
        ("fieldSpecs", FIELD_SPECS),
        ("imageTag", IMAGE),
        ("jsonOp", Text),
        ("replica", REPLICA),
        ("replacements", List(&REPLACEMENT)),
        ("setRoleBindingSubjects", Text),
        ("unsetOnly", Flag),
    ],
]);

pub const CONFIGURATION: Shape = Fields(&[&[
    ("commonAnnotations", FIELD_SPECS),
    ("commonLabels", FIELD_SPECS),
    ("images", FIELD_SPECS),
    ("labels", FIELD_SPECS),
    ("namePrefix", FIELD_SPECS),
    ("nameSuffix", FIELD_SPECS),
    ("namespace", FIELD_SPECS),
    (
        "nameReference",
        List(&Fields(&[KIND, &[("fieldSpecs", FIELD_SPECS)]])),
    ),
    ("replicas", FIELD_SPECS),
    ("templateLabels", FIELD_SPECS),
    ("varReference", FIELD_SPECS),
    ("volumeClaimTemplateLabels", FIELD_SPECS),
]]);
