//! Reads the files that belong to one chart: its metadata, its values and its templates.

use std::path::Path;
use std::sync::OnceLock;

use super::chart::{Chart, ChartTraits, Template};
use super::chart_files::ChartFiles;
use super::layer::why_no_map;
use super::report::{ChartFault, FaultKind};
use crate::load::Store;
use crate::render::{Cause, Unrendered};
use crate::source::{LoadError, Span};
use crate::yaml::Node;

/// Why a folder or an archive gives no chart.
#[derive(Clone)]
pub enum Unusable {
    NoChart,
    Faulty(FaultKind, String),
}

/// Gives the chart without its subcharts.
pub fn read_own_files(store: &Store, mut files: ChartFiles) -> Result<Chart, Unusable> {
    let mut unread = None;
    let mut read_map = |name: &str| {
        if !files.may_read(store, &files.directory.join(name)) {
            return Err(LoadError::Outside);
        }
        let file = store.file(files.load(store, name)?);
        let empty = Node::empty_map(Span::new(file.id, 0..0));
        let root = file.root().unwrap_or(&empty);
        let why = Unrendered::of_file(file)
            .or_else(|| why_no_map(root))
            .map(Unrendered::into_change);
        let root = if why.is_some() { &empty } else { root };
        unread = unread.take().or(why);
        Ok(root.clone())
    };
    let metadata = read_map("Chart.yaml").map_err(|error| match error {
        LoadError::Missing => Unusable::NoChart,
        LoadError::Outside => Unusable::Faulty(
            FaultKind::Outside,
            "its Chart.yaml leaves the repository".into(),
        ),
        LoadError::Unreadable(why) => Unusable::Faulty(FaultKind::Unreadable, why),
    })?;
    // Older charts list their dependencies in `requirements.yaml`, which Helm reads last.
    let older_list = if files.ignored.leaves_out("requirements.yaml", false) {
        None
    } else {
        read_map("requirements.yaml").ok()
    };
    let requirements = older_list
        .as_ref()
        .filter(|list| list.entry("dependencies").is_some())
        .unwrap_or(&metadata)
        .items_at("dependencies")
        .iter()
        .map(with_text_names)
        .collect();
    let at = metadata.get("name").unwrap_or(&metadata).head();
    let listing = files.list(store, "templates", |_| true);
    if listing.is_cut {
        let why = "the chart has more than 50,000 templates, or 32 levels of folders";
        unread.get_or_insert(Unrendered::new(Cause::PastLimit, at).because(why));
    }
    if let Some(why) = listing.failure {
        unread.get_or_insert(Unrendered::new(Cause::Unreadable, at).because(why));
    }
    let mut outside = listing.outside;
    let leaving = ["values.yaml", "templates"]
        .into_iter()
        .filter(|name| !files.may_read(store, &files.directory.join(name)));
    outside.extend(leaving.map(String::from));
    if outside.iter().any(|name| name == "values.yaml") {
        unread.get_or_insert(Unrendered::new(Cause::Outside, at).into_change());
    }
    let mut load = |name: &str| match files.load(store, name) {
        Ok(id) if store.file(id).is_too_large() => {
            unread = Unrendered::of_file(store.file(id));
            None
        }
        Ok(id) => Some(id),
        Err(LoadError::Unreadable(why)) => {
            unread.get_or_insert(
                Unrendered::new(Cause::Unreadable, at).because(format!("`{name}`: {why}")),
            );
            None
        }
        // A chart needs no values, and each link that leaves the repository has a fault of its
        // own.
        Err(LoadError::Missing | LoadError::Outside) => None,
    };
    let is_inside = |name: &str| !outside.iter().any(|link| Path::new(name).starts_with(link));
    let values = if is_inside("values.yaml") && !files.ignored.leaves_out("values.yaml", false) {
        load("values.yaml")
    } else {
        None
    };
    let template = |name: String| load(&name).map(|file| Template::new(name, file));
    let templates = listing
        .names
        .into_iter()
        .filter(|name| is_inside(name))
        .filter_map(template)
        .collect();
    let link = |name| {
        ChartFault::new(
            FaultKind::Outside,
            at,
            format!("`{name}` is a link that leaves the repository, and is not read"),
        )
    };
    let faults: Vec<_> = outside.iter().map(link).collect();

    files.shows_requirements = matches!(metadata.str_at("apiVersion"), None | Some("v1"));
    Ok(Chart {
        files,
        metadata,
        values,
        templates,
        requirements,
        dependencies: Vec::new(),
        faults,
        unread,
        schema: OnceLock::new(),
        traits: ChartTraits::default(),
    })
}

/// Helm reads a name or an alias such as `2048` or `y` as the text of that number or boolean.
fn with_text_names(requirement: &Node) -> Node {
    let mut requirement = requirement.clone();
    for key in ["name", "alias"] {
        if let Some(name) = requirement.entry_mut(key)
            && (name.as_bool().is_some() || name.as_int().is_some())
        {
            name.assign(Node::string(name.to_json().to_string(), name.span));
        }
    }
    requirement
}
