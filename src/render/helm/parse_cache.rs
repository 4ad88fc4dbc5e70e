//! Parses each template text once, however many charts hold a copy of it.
//!
//! In a collection, every chart vendors the same library, as a folder or as an archive. A syntax
//! tree has offsets and names no file, so all copies can share one. So can the charts that are
//! loaded again to try a fix, or after an edit.

use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock, OnceLock, Weak};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use super::template::{FunctionSet, Parsed, SyntaxError};
use crate::source::SourceFile;

/// The texts that some chart still holds, by their hashes. The references are weak, so that an
/// editor does not keep every version of a template.
static IN_USE: LazyLock<DashMap<u64, Weak<SharedText>, FxBuildHasher>> =
    LazyLock::new(|| DashMap::with_hasher_and_shard_amount(FxBuildHasher, 4));

/// The text of a template, with the syntax tree that all its copies share.
pub struct SharedText {
    source: Arc<SourceFile>,
    hash: u64,
    parsed: OnceLock<Result<Parsed, SyntaxError>>,
}

impl SharedText {
    pub fn of(source: &Arc<SourceFile>) -> Arc<SharedText> {
        let hash = FxBuildHasher.hash_one(&source.text);
        let known = IN_USE.get(&hash).and_then(|weak| weak.upgrade());
        if let Some(known) = known.filter(|known| known.source.text == source.text) {
            return known;
        }
        let shared = Arc::new(SharedText {
            source: source.clone(),
            hash,
            parsed: OnceLock::new(),
        });
        IN_USE.insert(hash, Arc::downgrade(&shared));
        shared
    }

    pub fn parsed(&self) -> &Result<Parsed, SyntaxError> {
        self.parsed
            .get_or_init(|| FunctionSet::helm().parse(&self.source.text))
    }
}

impl Drop for SharedText {
    fn drop(&mut self) {
        IN_USE.remove_if(&self.hash, |_, weak| weak.strong_count() == 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Origin;

    fn shared(path: &str, text: &str) -> Arc<SharedText> {
        let source = SourceFile::new(path.into(), text.into(), Origin::Repository);
        SharedText::of(&Arc::new(source))
    }

    #[test]
    fn copies_share_a_tree_until_the_last_is_dropped() {
        let text = "{{ print \"only in this test\" }}";
        let first = shared("web/_names.tpl", text);
        assert!(Arc::ptr_eq(&first, &shared("db/_names.tpl", text)));
        let edited = shared("web/_names.tpl", &text.replace("print", "prnit"));
        assert!(first.parsed().is_ok() && edited.parsed().is_err());
        let hash = first.hash;
        drop(first);
        assert!(!IN_USE.contains_key(&hash));
    }
}
