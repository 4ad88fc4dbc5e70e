//! Checks ConfigMaps and Secrets. No message quotes a value, because the value may be secret.

use rustc_hash::FxHashMap;

use super::syntax::DATA_KEY;
use crate::rules::shared::validator::Field;
use crate::yaml::decode_base64;

const MOST_BYTES: usize = 1 << 20;

pub fn check_config_map(root: Field) {
    let plain = root.get("data");
    let encoded = root.get("binaryData");
    let binary: FxHashMap<_, _> = encoded
        .entries()
        .map(|entry| (entry.key(), entry))
        .collect();
    for entry in plain
        .entries()
        .filter(|entry| binary.contains_key(entry.key()))
    {
        entry.refuse_key(
            format!("`{}` is in `binaryData` too", entry.key()),
            "keep one of them",
        );
    }
    check_contents(plain, encoded);
}

pub fn check_secret(root: Field) {
    let plain = root.get("stringData");
    let encoded = root.get("data");
    check_contents(plain, encoded);
    let Some(kind) = root.get("type").text() else {
        return;
    };
    // Where both maps have a key, the server takes the value in `stringData`.
    let entry = |key| {
        if plain.lookup(key).is_absent() {
            encoded.lookup(key)
        } else {
            plain.lookup(key)
        }
    };
    let lacks = |key: &str| {
        let help = format!("add `{key}` to `data` or `stringData`");
        root.get("type")
            .refuse(format!("a Secret of type {kind} needs `{key}`"), help);
    };
    match kind.strip_prefix("kubernetes.io/").unwrap_or_default() {
        "service-account-token" => {
            let key = "kubernetes.io/service-account.name";
            if root.at("metadata.annotations").lookup(key).is_blank() {
                root.get("type").refuse(
                    "the token names no ServiceAccount",
                    format!("add the annotation `{key}`"),
                );
            }
        }
        "tls" => {
            for key in ["tls.crt", "tls.key"] {
                if entry(key).is_absent() {
                    lacks(key);
                }
            }
        }
        "ssh-auth" if entry("ssh-privatekey").is_blank() => lacks("ssh-privatekey"),
        "basic-auth" if entry("username").is_absent() && entry("password").is_absent() => {
            lacks("password")
        }
        docker @ ("dockercfg" | "dockerconfigjson") => {
            let key = if docker == "dockercfg" {
                ".dockercfg"
            } else {
                ".dockerconfigjson"
            };
            let config = entry(key);
            let bytes = if plain.lookup(key).is_absent() {
                decode(config)
            } else {
                config.text().map(|text| text.into())
            };
            if config.is_absent() {
                lacks(key);
            } else if bytes.is_some_and(|bytes| !is_json_object(&String::from_utf8_lossy(&bytes))) {
                config.refuse(
                    format!("`{key}` is not a JSON object"),
                    "write it with `kubectl create secret docker-registry`",
                );
            }
        }
        _ => {}
    }
}

/// Tells whether Go can decode the text as a JSON object. Go reads `null` as an empty one.
fn is_json_object(text: &str) -> bool {
    serde_json::from_str::<serde_json::Value>(text)
        .is_ok_and(|json| json.is_object() || json.is_null())
}

pub fn decode(entry: Field) -> Option<Vec<u8>> {
    decode_base64(entry.text()?)
}

/// Checks the keys, the base64 encoding and the total size of the values.
fn check_contents(plain: Field, encoded: Field) {
    for entry in plain.entries().chain(encoded.entries()) {
        entry.key_shaped(&DATA_KEY);
    }
    let mut sizes = FxHashMap::default();
    for entry in encoded.entries() {
        match decode(entry) {
            Some(bytes) => {
                sizes.insert(entry.key(), bytes.len());
            }
            None if entry.text().is_some() => entry.refuse(
                format!("the value of `{}` is not base64", entry.key()),
                format!("encode it, or move it to `{}`", plain.key()),
            ),
            None => {}
        }
    }
    sizes.extend(
        plain
            .entries()
            .map(|entry| (entry.key(), entry.text().map_or(0, str::len))),
    );
    if sizes.values().sum::<usize>() > MOST_BYTES {
        plain.filled().unwrap_or(encoded).refuse(
            "the values are larger than 1 MiB together",
            "split the object",
        );
    }
}
