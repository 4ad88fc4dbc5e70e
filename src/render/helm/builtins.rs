//! Builds the objects that Helm gives to every template: `.Release`, `.Capabilities` and `.Chart`.

use super::capabilities::ASSUMED_KUBERNETES;
use super::helm_version::HelmVersion;
use super::instance::Instance;
use super::release::Release;
use super::subcharts::import_paths;
use super::template::{Data, Heap, Map, MapType, Object, Outcome, Value};
use crate::yaml::{Node, is_placeholder};

/// The text fields of `.Chart`, each with its key in `Chart.yaml`.
const CHART_TEXTS: [(&str, &str); 9] = [
    ("AppVersion", "appVersion"),
    ("Condition", "condition"),
    ("Description", "description"),
    ("Home", "home"),
    ("Icon", "icon"),
    ("KubeVersion", "kubeVersion"),
    ("Tags", "tags"),
    ("Type", "type"),
    ("Version", "version"),
];
const MAINTAINER_TEXTS: [(&str, &str); 3] = [("Email", "email"), ("Name", "name"), ("URL", "url")];
const DEPENDENCY_TEXTS: [(&str, &str); 4] = [
    ("Alias", "alias"),
    ("Condition", "condition"),
    ("Repository", "repository"),
    ("Version", "version"),
];

pub fn release_object<'a>(heap: &'a Heap, release: &'a Release) -> Outcome<Value<'a>> {
    let text = |text: &'a str| {
        if is_placeholder(text) {
            Data::Unknown(text).into()
        } else {
            text.into()
        }
    };
    let entries = [
        ("Name", text(&release.name)),
        (
            "Namespace",
            text(release.namespace.as_deref().unwrap_or("default")),
        ),
        ("Service", "Helm".into()),
        ("IsInstall", true.into()),
        ("IsUpgrade", false.into()),
        ("Revision", 1.into()),
    ];
    Ok(Map::of(heap, entries)?.into())
}

pub fn capabilities<'a>(
    heap: &'a Heap,
    release: &Release,
    helm: HelmVersion,
) -> Outcome<Value<'a>> {
    let stated = release.stated_kube_version.or(release.kubernetes);
    let version = stated.unwrap_or(ASSUMED_KUBERNETES);
    let text = |text: String| heap.str(&text).map(Value::from);
    let full = text(format!("v{version}.{}", version.patch))?;
    let numbers = [
        ("Major", text(version.major.to_string())?),
        ("Minor", text(version.minor.to_string())?),
    ];
    let kubernetes = Map::of(
        heap,
        numbers
            .into_iter()
            .chain([("Version", full), ("GitVersion", full), ("String", full)]),
    )?;
    kubernetes.printed.set(full.as_str());
    let helm_version = helm.text();
    let build = Map::of(heap, [("Version", helm_version.into())])?;
    // The commit and the version of Go depend on who built the program.
    build.is_open.set(true);
    build.printed.set(Some(helm_version));
    let all = Map::of(
        heap,
        [
            ("KubeVersion", kubernetes.into()),
            ("APIVersions", Object::ApiVersions.into()),
            ("HelmVersion", build.into()),
        ],
    )?;
    // Charts search this text to tell Helm 3 from Helm 2.
    all.printed.set(Some(
        heap.str(&format!("{{v{version} [] {{{helm_version}  clean go1}}}}"))?,
    ));
    Ok(all.into())
}

/// Builds `.Chart` from `Chart.yaml`. Its fields have Go's names, such as `AppVersion`.
pub fn chart_object<'a>(
    heap: &'a Heap,
    instance: &Instance<'a>,
    is_root: bool,
    helm: HelmVersion,
) -> Outcome<Value<'a>> {
    let written = &instance.chart.metadata;
    let mut maintainers = Vec::new();
    for maintainer in written.items_at("maintainers") {
        maintainers.push(text_fields(heap, maintainer, &MAINTAINER_TEXTS)?.into());
    }
    let annotations = Map::new(heap)?.typed(heap, MapType::Strings);
    for annotation in written.get("annotations").map_or(&[][..], Node::children) {
        let text = heap.str(&field_text(annotation))?;
        annotations.set(heap, annotation.key.as_str(), text.into())?;
    }
    let fields = text_fields(heap, written, &CHART_TEXTS)?;
    for (name, value) in [
        ("APIVersion", instance.chart.api_version().into()),
        ("Annotations", annotations.into()),
        ("Dependencies", dependencies(heap, instance)?),
        ("Deprecated", written.is_true_at("deprecated").into()),
        ("IsRoot", is_root.into()),
        ("Keywords", text_list(heap, written.items_at("keywords"))?),
        ("Maintainers", heap.slice::<Value>(&maintainers)?.into()),
        ("Name", instance.name.into()),
        ("Sources", text_list(heap, written.items_at("sources"))?),
    ] {
        fields.set(heap, name, value)?;
    }
    // Helm 3 holds a struct, which `toYaml` and `toJson` write with the keys of `Chart.yaml`.
    if helm == HelmVersion::Three {
        for (name, key) in CHART_TEXTS.into_iter().chain([("Name", "name")]) {
            fields.set(heap, key, fields.get(name).unwrap_or_default())?;
        }
    }
    Ok(fields.into())
}

/// Lists the dependencies that are switched on.
fn dependencies<'a>(heap: &'a Heap, instance: &Instance<'a>) -> Outcome<Value<'a>> {
    if instance
        .subcharts
        .iter()
        .any(|subchart| subchart.is_uncertain)
    {
        return Ok(Value::unknown(heap, ("dependencies", instance.name)));
    }
    let mut all = Vec::new();
    for &requirement in &instance.requirements {
        let mut imports = Vec::new();
        for (child, parent) in requirement
            .items_at("import-values")
            .iter()
            .filter_map(import_paths)
        {
            let paths = [
                ("child", heap.str(&child)?.into()),
                ("parent", parent.into()),
            ];
            imports.push(Map::of(heap, paths)?.typed(heap, MapType::Strings).into());
        }
        let fields = text_fields(heap, requirement, &DEPENDENCY_TEXTS)?;
        let is_enabled = instance.is_processed || requirement.is_true_at("enabled");
        fields.set(heap, "Enabled", is_enabled.into())?;
        fields.set(heap, "ImportValues", heap.slice::<Value>(&imports)?.into())?;
        fields.set(heap, "Name", instance.name_of(requirement).into())?;
        fields.set(heap, "Tags", text_list(heap, requirement.items_at("tags"))?)?;
        all.push(fields.into());
    }
    Ok(heap.slice::<Value>(&all)?.into())
}

fn text_fields<'a>(
    heap: &'a Heap,
    written: &Node,
    names: &[(&'a str, &str)],
) -> Outcome<&'a Map<'a>> {
    let fields = Map::new(heap)?;
    for (name, key) in names {
        let text = written.get(key).map(one_line).unwrap_or_default();
        fields.set(heap, name, heap.str(&text)?.into())?;
    }
    Ok(fields)
}

fn text_list<'a>(heap: &'a Heap, items: &[Node]) -> Outcome<Value<'a>> {
    let mut texts = Vec::new();
    for item in items {
        texts.push(heap.str(&one_line(item))?.into());
    }
    Ok(heap.slice::<Value>(&texts)?.into())
}

/// Gives a scalar as Go reads it into a string field, in which `yes` becomes `true`.
fn field_text(node: &Node) -> String {
    match node.as_bool() {
        Some(truth) => truth.to_string(),
        None => node.scalar_text().unwrap_or_default().into(),
    }
}

/// Helm turns each line break and tab of the metadata into a space.
fn one_line(node: &Node) -> String {
    field_text(node)
        .replace(char::is_whitespace, " ")
        .replace(char::is_control, "")
}
