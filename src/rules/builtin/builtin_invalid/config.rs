//! ConfigMaps and Secrets. No message quotes a value, which may be secret.

use base64::Engine;
use rustc_hash::FxHashMap;

use super::field::Field;
use super::syntax::DATA_KEY;
use crate::yaml::BASE64;

const MOST_BYTES: usize = 1 << 20;

pub fn config_map(root: Field) {
    let (plain, encoded) = (root.get("data"), root.get("binaryData"));
    let binary: FxHashMap<_, _> = encoded.entries().map(|it| (it.key(), it)).collect();
    for entry in plain.entries().filter(|it| binary.contains_key(it.key())) {
        entry.refuse_key(
            format!("`{}` is in `binaryData` too", entry.key()),
            "keep one of them",
        );
    }
    contents(plain, encoded);
}

pub fn secret(root: Field) {
    let (plain, encoded) = (root.get("stringData"), root.get("data"));
    contents(plain, encoded);
    let Some(kind) = root.get("type").text() else {
        return;
    };
    // `stringData` is written over `data`.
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
        "tls" => ["tls.crt", "tls.key"]
            .into_iter()
            .filter(|key| entry(key).is_absent())
            .for_each(lacks),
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
                config.text().map(|it| it.into())
            };
            if config.is_absent() {
                lacks(key);
            } else if bytes.is_some_and(|it| !is_json_object(&String::from_utf8_lossy(&it))) {
                config.refuse(
                    format!("`{key}` is not a JSON object"),
                    "write it with `kubectl create secret docker-registry`",
                );
            }
        }
        _ => {}
    }
}

/// Go reads `null` as an empty object.
fn is_json_object(text: &str) -> bool {
    serde_json::from_str::<serde_json::Value>(text).is_ok_and(|it| it.is_object() || it.is_null())
}

fn decode(entry: Field) -> Option<Vec<u8>> {
    BASE64.decode(entry.text()?.replace(['\r', '\n'], "")).ok()
}

fn contents(plain: Field, encoded: Field) {
    plain
        .entries()
        .chain(encoded.entries())
        .for_each(|it| it.key_shaped(&DATA_KEY));
    let mut sizes = FxHashMap::default();
    for entry in encoded.entries() {
        match decode(entry) {
            Some(bytes) => _ = sizes.insert(entry.key(), bytes.len()),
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
            .map(|it| (it.key(), it.text().map_or(0, str::len))),
    );
    if sizes.values().sum::<usize>() > MOST_BYTES {
        plain.filled().unwrap_or(encoded).refuse(
            "the values are larger than 1 MiB together",
            "split the object",
        );
    }
}
