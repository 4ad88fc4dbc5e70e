//! Reads the CustomResourceDefinitions that are given with `--crds`.

use std::path::Path;
use std::sync::Arc;

use crate::config::{Config, Error};
use crate::load::{CheckScope, FileTree};
use crate::model::{Crd, Object};
use crate::source::{Disk, FileSystem, Origin, paths};

pub fn read(
    files: &Arc<dyn FileSystem>,
    config: &Config,
    base: &Path,
) -> Result<Vec<Object>, Error> {
    let mut crds = Vec::new();
    for given in &config.crds {
        let failed =
            |why: &dyn std::fmt::Display| Error::about(format!("--crds {}", given.display()), why);
        let path = files.locate(base, given);
        let store = CheckScope::new(config, &[]).new_store(files.clone());
        let ids = if files.has_directory(&path) {
            let tree = FileTree::walk(
                &store,
                &path,
                false,
                &|_, _| false,
                |_, _| false,
                &|_, _| {},
            );
            if let Some((path, why)) = tree.failures.first_key_value() {
                return Err(failed(&Error::about(path.display(), why)));
            }
            tree.folders
                .into_iter()
                .flat_map(|folder| folder.files)
                .collect()
        } else {
            let text = if paths::is_stream(given) {
                Disk::read_given_text(given)
            } else {
                files.read_text(&path)
            };
            vec![store.add_stream(
                path,
                Some(text.map_err(|error| failed(&error))?),
                Origin::Stream,
            )]
        };
        let count_before = crds.len();
        for file in ids.into_iter().map(|id| store.file(id)) {
            if let Some(error) = file.content().errors.first() {
                let line = file.source.line_index(error.span.start as usize) + 1;
                let name = paths::display(&file.source.path, base);
                return Err(failed(&format!("{name}:{line}: {}", error.problem)));
            }
            crds.extend(
                file.content()
                    .objects
                    .iter()
                    .filter(|object| Crd::of(object).is_some())
                    .cloned(),
            );
        }
        if crds.len() == count_before {
            return Err(failed(
                &"it holds no apiextensions.k8s.io/v1 CustomResourceDefinition",
            ));
        }
    }
    Ok(crds)
}
