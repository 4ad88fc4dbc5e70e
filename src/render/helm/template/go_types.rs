//! Names the Go types that an integer, a list or a map can have.
//!
//! A template can tell them apart with `typeOf`, and many functions take only one of them.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IntType {
    Int,
    /// The result of Sprig's arithmetic, and a number from `--set`.
    Int64,
    /// A byte of a string.
    Uint8,
    /// A part of a semantic version.
    Uint64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListType {
    Any,
    Strings,
    Ints,
    /// The result of `chunk`.
    Lists,
    /// An array of tables that `fromToml` read.
    Maps,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MapType {
    Any,
    /// A nil map, which is empty and cannot be written to.
    Nil,
    Strings,
    /// Helm's type for `.Values` and for the top-level `.`, which has methods.
    Values,
}

impl IntType {
    pub fn name(self) -> &'static str {
        match self {
            IntType::Int => "int",
            IntType::Int64 => "int64",
            IntType::Uint8 => "uint8",
            IntType::Uint64 => "uint64",
        }
    }
}

impl ListType {
    pub fn name(self) -> &'static str {
        match self {
            ListType::Any => "[]interface {}",
            ListType::Strings => "[]string",
            ListType::Ints => "[]int",
            ListType::Lists => "[][]interface {}",
            ListType::Maps => "[]map[string]interface {}",
        }
    }
}

impl MapType {
    pub fn name(self) -> &'static str {
        match self {
            MapType::Any | MapType::Nil => "map[string]interface {}",
            MapType::Strings => "map[string]string",
            MapType::Values => "common.Values",
        }
    }
}
