//! Names the drafts of JSON Schema that Helm knows, and the keywords that each of them has.

use crate::yaml::Node;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    Draft4,
    Draft6,
    Draft7,
    Draft2019,
    Draft2020,
}

impl Dialect {
    /// Reads `$schema`. Gives `None` for any other address, which Helm would download.
    pub fn of(schema: &Node) -> Option<Dialect> {
        let Some(url) = schema.entry("$schema").and_then(Node::text) else {
            return Some(Dialect::Draft2020);
        };
        let url = url.strip_suffix('#').unwrap_or(url);
        let address = url.strip_prefix("http://").or(url.strip_prefix("https://"));
        match address.unwrap_or(url).strip_prefix("json-schema.org/")? {
            "draft-04/schema" => Some(Dialect::Draft4),
            "draft-06/schema" => Some(Dialect::Draft6),
            "draft-07/schema" => Some(Dialect::Draft7),
            "draft/2019-09/schema" => Some(Dialect::Draft2019),
            "draft/2020-12/schema" | "schema" => Some(Dialect::Draft2020),
            _ => None,
        }
    }

    /// Gives the keywords of a schema that take effect in this draft.
    pub fn keywords(self, schema: &Node) -> impl Iterator<Item = &Node> {
        let is_only_reference = self < Dialect::Draft2019 && schema.entry("$ref").is_some();
        schema.children().iter().filter(move |keyword| {
            self.has(&keyword.key) && (!is_only_reference || keyword.key == "$ref")
        })
    }

    pub fn has(self, keyword: &str) -> bool {
        match keyword {
            "const" | "contains" | "propertyNames" => self >= Dialect::Draft6,
            "if" | "then" | "else" => self >= Dialect::Draft7,
            "dependentRequired"
            | "dependentSchemas"
            | "minContains"
            | "maxContains"
            | "unevaluatedItems"
            | "unevaluatedProperties" => self >= Dialect::Draft2019,
            "$recursiveRef" => self == Dialect::Draft2019,
            "prefixItems" | "$dynamicRef" => self == Dialect::Draft2020,
            "additionalItems" => self < Dialect::Draft2020,
            // Later drafts take a format as a mere remark.
            "format" => self < Dialect::Draft2019,
            _ => true,
        }
    }
}

/// Tells whether `$schema` names one draft. If not, Helm 4 applies the keywords beside a `$ref`, and
/// Helm 3.17 ignores them. Some much used charts refuse their own defaults by such a keyword, so
/// those who install them must run the older Helm.
pub fn names_draft(schema: &Node) -> bool {
    let url = schema.entry("$schema").and_then(Node::text);
    url.is_some_and(|url| url.contains("draft"))
}

/// Gives the schemas that stand directly under a keyword.
pub fn subschemas(keyword: &Node) -> &[Node] {
    match keyword.key.as_str() {
        "properties" | "patternProperties" | "dependentSchemas" | "dependencies" | "allOf"
        | "anyOf" | "oneOf" | "prefixItems" | "definitions" | "$defs" => keyword.children(),
        "items" if keyword.is_list() => keyword.children(),
        "items"
        | "additionalItems"
        | "additionalProperties"
        | "unevaluatedItems"
        | "unevaluatedProperties"
        | "propertyNames"
        | "contains"
        | "not"
        | "if"
        | "then"
        | "else" => std::slice::from_ref(keyword),
        _ => &[],
    }
}
