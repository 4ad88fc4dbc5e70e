//! Spells the properties of a schema as CEL identifiers.

const RESERVED: &str = "true false null in as break const continue else for function if import \
                        let loop package namespace return var void while";

pub fn is_reserved(name: &str) -> bool {
    RESERVED.split(' ').any(|word| word == name)
}

/// Gives a property's name as a CEL identifier.
pub fn escape(name: &str) -> String {
    if is_reserved(name) {
        return format!("__{name}__");
    }
    name.replace("__", "__underscores__")
        .replace('.', "__dot__")
        .replace('-', "__dash__")
        .replace('/', "__slash__")
}
