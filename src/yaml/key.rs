//! Interns the keys of map entries.
//!
//! Manifests repeat a few hundred keys, so each text is kept once for the life of the process, and
//! a node holds only its number. With a string in each node, 100,000 files take a seventh more
//! memory, which is past the memory target.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxBuildHasher;

/// An interned key. It takes six bytes and needs no alignment, so that it shares a word with a
/// node's flags.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct MapKey {
    number: [u8; 4],
    digest: Digest,
}

/// A summary of a key's text, which tells most keys apart without a look at the text itself.
pub type Digest = [u8; 2];

type KeysByText = HashMap<&'static str, MapKey, FxBuildHasher>;

/// These keys have the first numbers, which are fixed, so that finding them takes no look at their
/// text.
const FIXED: [&str; 6] = ["", "apiVersion", "kind", "metadata", "name", "namespace"];

/// The text of each interned key that is not fixed, in the order of their numbers.
static TEXTS: boxcar::Vec<Box<str>> = boxcar::Vec::new();
static KEYS_BY_TEXT: Mutex<KeysByText> = Mutex::new(HashMap::with_hasher(FxBuildHasher));

thread_local! {
    /// The keys that this thread has already looked up, so that it seldom has to take the lock.
    static SEEN: RefCell<KeysByText> = const { RefCell::new(HashMap::with_hasher(FxBuildHasher)) };
}

impl MapKey {
    pub const API_VERSION: MapKey = MapKey::fixed(1);
    pub const KIND: MapKey = MapKey::fixed(2);
    pub const METADATA: MapKey = MapKey::fixed(3);
    pub const NAME: MapKey = MapKey::fixed(4);
    pub const NAMESPACE: MapKey = MapKey::fixed(5);

    const fn fixed(number: usize) -> MapKey {
        MapKey {
            number: (number as u32).to_ne_bytes(),
            digest: MapKey::digest(FIXED[number]),
        }
    }

    #[inline(always)]
    pub const fn digest(text: &str) -> Digest {
        match text.as_bytes() {
            [first, .., last] => [text.len() as u8, *first ^ last.rotate_left(4)],
            _ => [text.len() as u8, 0],
        }
    }

    /// Tells whether this key has the given text. `digest` must be the digest of that text.
    #[inline(always)]
    pub fn is(self, text: &str, digest: Digest) -> bool {
        self.digest == digest && self.as_str() == text
    }

    #[inline]
    pub fn as_str(&self) -> &'static str {
        let number = u32::from_ne_bytes(self.number) as usize;
        FIXED
            .get(number)
            .copied()
            .unwrap_or_else(|| &TEXTS[number - FIXED.len()])
    }

    #[cold]
    fn register(text: &str) -> MapKey {
        let mut keys = KEYS_BY_TEXT.lock().unwrap_or_else(PoisonError::into_inner);
        let fixed = FIXED
            .iter()
            .position(|fixed| *fixed == text)
            .map(MapKey::fixed);
        let key = fixed.or(keys.get(text).copied()).unwrap_or_else(|| {
            let number = (FIXED.len() + TEXTS.push(text.into())) as u32;
            let key = MapKey {
                number: number.to_ne_bytes(),
                digest: MapKey::digest(text),
            };
            keys.insert(key.as_str(), key);
            key
        });
        SEEN.with_borrow_mut(|seen| seen.insert(key.as_str(), key));
        key
    }
}

impl From<&str> for MapKey {
    #[inline]
    fn from(text: &str) -> MapKey {
        SEEN.with_borrow(|seen| seen.get(text).copied())
            .unwrap_or_else(|| MapKey::register(text))
    }
}

impl From<String> for MapKey {
    fn from(text: String) -> MapKey {
        text.as_str().into()
    }
}

impl std::ops::Deref for MapKey {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq<str> for MapKey {
    #[inline]
    fn eq(&self, text: &str) -> bool {
        self.is(text, MapKey::digest(text))
    }
}

impl PartialEq<&str> for MapKey {
    #[inline]
    fn eq(&self, text: &&str) -> bool {
        self == *text
    }
}

/// Keys are numbered in the order in which threads first see them, so nothing may depend on the
/// order of a hash map of keys.
impl Hash for MapKey {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(u32::from_ne_bytes(self.number));
    }
}

impl fmt::Display for MapKey {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(out)
    }
}

impl fmt::Debug for MapKey {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_thread_gives_a_text_the_same_key() {
        let elsewhere = std::thread::spawn(|| MapKey::from("größe")).join().unwrap();
        assert_eq!(elsewhere, MapKey::from("größe"));
        assert!(
            elsewhere == "größe" && elsewhere != "gröse_" && MapKey::from("") == MapKey::default()
        );
        assert_eq!(
            [MapKey::from("name"), MapKey::from("kind")],
            [MapKey::NAME, MapKey::KIND]
        );
    }
}
