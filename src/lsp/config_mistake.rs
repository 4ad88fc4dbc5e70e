//! Shows an error of the config file at its place, with a quick fix for its "did you mean".

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use gen_lsp_types as lsp;
use regex::Regex;
use serde_json::{Value, json};

use super::convert::{self, Replacement, UriOf};
use crate::config::{Config, Error};
use crate::source::{Disk, FileSystem, Origin, SourceFile};

static PLACED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(?<file>.+?):(?<line>[1-9]\d*):\d+: (?<message>.+)";
    Regex::new(pattern).expect("the pattern is valid")
});

static SUGGESTION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"`(?<written>[^`]+)`[^`]*; did you mean `(?<meant>[^`]+)`";
    Regex::new(pattern).expect("the pattern is valid")
});

pub struct ConfigMistake {
    pub source: Arc<SourceFile>,
    range: Range<usize>,
    message: String,
    /// What to write in the place of `range`.
    meant: Option<String>,
}

impl ConfigMistake {
    /// Gives `None` for an error that names no line. `unsaved` gives the text of an open file.
    pub fn of<'a>(error: &Error, unsaved: impl Fn(&Path) -> Option<&'a str>) -> Option<Self> {
        let error = error.to_string();
        let placed = PLACED.captures(&error)?;
        let path = Disk.locate(&Config::default().base().ok()?, placed["file"].as_ref());
        let text = unsaved(&path).map(String::from);
        let text = text.or_else(|| Disk.read_text(&path).ok())?;
        let source = SourceFile::new(path, text, Origin::Repository);
        let line = source.line_range(placed["line"].parse::<usize>().ok()? - 1);
        // An error may point at the start of the map that has the misspelt word.
        let misspelt = SUGGESTION.captures(&error).and_then(|suggestion| {
            let written = regex::escape(&suggestion["written"]);
            let word = Regex::new(&format!(
                r#"(?m)^(?:[^#\n]*?[\s,\[{{"'])?({written})(?:[^\w-]|$)"#
            ));
            let found = word.ok()?.captures_at(&source.text, line.start)?.get(1)?;
            Some((found.range(), suggestion["meant"].to_string()))
        });
        let (range, meant) = misspelt.unzip();
        Some(ConfigMistake {
            source: source.into(),
            range: range.unwrap_or(line),
            message: placed["message"].into(),
            meant,
        })
    }

    pub fn diagnostic(&self) -> lsp::Diagnostic {
        lsp::Diagnostic {
            range: convert::range(&self.source, &self.range),
            severity: Some(lsp::DiagnosticSeverity::Error),
            source: Some("vpalint".into()),
            message: lsp::Message::String(self.message.clone()),
            ..Default::default()
        }
    }

    pub fn action(&self, uri_of: UriOf) -> Option<Value> {
        let meant = self.meant.as_ref()?;
        let written = &self.source.text[self.range.clone()];
        let edit = Replacement {
            source: Arc::clone(&self.source),
            range: self.range.clone(),
            text: meant.clone(),
        };
        Some(json!({
            "title": format!("Change `{written}` to `{meant}`"),
            "kind": "quickfix",
            "diagnostics": [self.diagnostic()],
            "edit": convert::workspace_edit(&[edit], false, uri_of)?,
        }))
    }
}
