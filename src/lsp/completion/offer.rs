//! Defines an offer: one thing that may be typed, before it is quoted and punctuated for its place.

pub struct Offer {
    pub text: String,
    pub role: Role,
    /// A few words that the editor shows beside the offer.
    pub detail: String,
    /// What the key is for, in Markdown. It may be empty.
    pub documentation: String,
    /// The offer is the first item of a list that has no dash or bracket yet.
    pub starts_list: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Key {
        /// The key's value is a map or a list.
        opens_block: bool,
    },
    /// A string, which gets quotes if YAML would read it as something else.
    Value,
    /// A string that names something in the repository.
    Name,
    /// A boolean, a number or a template's expression, which is typed as it is.
    Literal,
}

impl Offer {
    pub fn new(role: Role, text: impl Into<String>, detail: impl Into<String>) -> Offer {
        Offer {
            text: text.into(),
            role,
            detail: detail.into(),
            documentation: String::new(),
            starts_list: false,
        }
    }

    pub fn value(text: &str) -> Offer {
        Offer::new(Role::Value, text, "")
    }

    pub fn scalar_key(text: &str) -> Offer {
        Offer::new(Role::Key { opens_block: false }, text, "")
    }
}

impl Role {
    pub fn is_key(self) -> bool {
        matches!(self, Role::Key { .. })
    }
}
