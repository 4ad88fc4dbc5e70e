//! Reads a chart's `values.schema.json` for the editor, with the other files that it refers to.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::load::Store;
use crate::render::helm::Chart;
use crate::schema::load_with_references;

const FILE_NAME: &str = "values.schema.json";

/// Gives the schema as one document. A reference that leads out of the chart allows any value.
pub fn of_chart(store: &Store, chart: &Chart) -> Option<Json> {
    let own = chart.schema(store)?.as_ref().ok()?;
    let tree = chart.tree();
    let read = |named: &Path| {
        let text = tree.iter().find_map(|member| {
            let path = path_in(store, member, named)?;
            let files = member.files.system(store);
            let may_read = member.files.may_read(store, &path);
            may_read.then(|| files.read_text(&path).ok())?
        });
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    };
    let whole = load_with_references(&chart.files.directory.join(FILE_NAME), "", read);
    Some(whole.unwrap_or_else(|_| own.root.to_json()))
}

/// Gives the file of the chart that a reference means. A chart may name its library's schema by the
/// URL that this has for an `$id`, and the files beside it by URLs beside that one.
fn path_in(store: &Store, chart: &Chart, named: &Path) -> Option<PathBuf> {
    let directory = &chart.files.directory;
    if named.starts_with(directory) {
        return Some(named.into());
    }
    let id = chart.schema(store)?.as_ref().ok()?.root.str_at("$id")?;
    let below = named.to_str()?.strip_prefix(id.strip_suffix(FILE_NAME)?)?;
    let is_inside = !below.starts_with('/') && !below.contains("..");
    is_inside.then(|| directory.join(below))
}
