//! Finds the files of a chart's `crds` folder, which Helm installs as they are, before it renders
//! any template.

use super::chart::Chart;
use super::release::RenderedRelease;
use crate::load::Store;
use crate::source::FileId;

const FOLDER: &str = "crds";
const EXTENSIONS: [&str; 3] = [".yaml", ".yml", ".json"];

impl Chart {
    /// Tells whether the chart or one of its subcharts has a `crds` folder.
    pub fn has_crd_folder(&self, store: &Store) -> bool {
        self.tree().iter().any(|chart| {
            let files = &chart.files;
            files
                .system(store)
                .has_directory(&files.directory.join(FOLDER))
        })
    }

    /// Loads the files of the chart's own `crds` folder. One that cannot be read defines no kind,
    /// so the resources of its kinds are reported as lacking a schema.
    pub fn crd_files(&self, store: &Store) -> Vec<FileId> {
        let files = &self.files;
        if !files.may_read(store, &files.directory.join(FOLDER)) {
            return Vec::new();
        }
        let mut ids = Vec::new();
        for name in files.list(store, FOLDER, |_| true).names {
            let lowered = name.to_ascii_lowercase();
            if EXTENSIONS.iter().any(|end| lowered.ends_with(end)) {
                ids.extend(files.load(store, &name));
            }
        }
        ids
    }
}

impl RenderedRelease {
    /// Gives the charts whose `crds` folders the release installs. A subchart that is switched off
    /// installs nothing.
    pub fn charts_installing_crds(&self) -> Vec<&Chart> {
        if self.release.skips_crds {
            return Vec::new();
        }
        let mut charts = self.release.chart.tree();
        charts.retain(|chart| {
            self.report
                .enabled_charts
                .contains(&chart.metadata.span.file)
        });
        charts
    }
}
