//! Applies Terraform's common pure functions. Any other function gives an unknown value.

use std::collections::BTreeMap;
use std::panic::catch_unwind;
use std::path::PathBuf;
use std::rc::Rc;

use hcl_edit::expr::FuncCall;

use super::module::Module;
use super::value::{Kind, Value};
use crate::deploy::sources::traced_text::TracedText;
use crate::deploy::sources::traced_values::documents;
use crate::source::{Span, paths};

impl Module<'_> {
    /// Gives `None` if the result is unknown.
    pub fn call(&mut self, call: &FuncCall, span: Span) -> Option<Value> {
        if call.name.is_namespaced() {
            return None;
        }
        let name = call.name.name.as_str();
        let mut arguments: Vec<Value> = call
            .args
            .iter()
            .map(|argument| self.evaluate(argument))
            .collect();
        if call.args.expand_final() {
            let last = arguments.pop()?;
            arguments.extend_from_slice(last.items()?);
        }
        let has_failed = |value: &Value| match &value.kind {
            Kind::File(path) => !self.store.file_system().has_file(path),
            kind => matches!(kind, Kind::Failed),
        };
        let is_blank = |value: &Value| value.is_null() || value.known_text().as_deref() == Some("");
        let kind = match (name, &arguments[..]) {
            ("try", _) => return arguments.iter().find(|value| !has_failed(value)).cloned(),
            ("can", [value]) if !matches!(value.kind, Kind::Unknown) => {
                Kind::Bool(!has_failed(value))
            }
            ("coalesce", _) => return arguments.iter().find(|value| !is_blank(value)).cloned(),
            ("lookup", [map, key, default @ ..]) => {
                return map
                    .entries()?
                    .get(&key.known_text()?)
                    .or(default.first())
                    .cloned();
            }
            ("element", [list, index]) => {
                let items = list.items()?;
                return items
                    .get((index.as_number()? as usize).checked_rem(items.len())?)
                    .cloned();
            }
            ("one", [list]) => return list.items()?.first().cloned(),
            ("abspath" | "pathexpand" | "nonsensitive" | "tomap", [value]) => {
                return Some(value.clone());
            }
            ("yamldecode" | "jsondecode", [text]) => return self.decode(text),
            ("compact", [list]) => {
                let kept = list.items()?.iter().filter(|item| !is_blank(item));
                Kind::List(kept.cloned().collect())
            }
            _ => (self.file_function(name, &arguments, span))
                .or_else(|| self.text_function(name, &arguments, span))
                .or_else(|| collection_function(name, &arguments))
                .or_else(|| number_function(name, &arguments))?,
        };
        Some(Value::new(kind, span))
    }

    pub fn path_of(&self, path: &Value) -> Option<PathBuf> {
        Some(paths::resolve(self.root, path.known_text()?))
    }

    fn decode(&mut self, text: &Value) -> Option<Value> {
        match &text.kind {
            Kind::Yaml(inner) | Kind::Json(inner) => Some(Value::clone(inner)),
            Kind::File(path) => {
                let file = self.store.file(self.load(path)?);
                file.root()
                    .filter(|_| file.content().errors.is_empty())
                    .map(Value::of_node)
            }
            _ => documents(&self.text_of(text), text.span)?
                .first()
                .map(Value::of_node),
        }
    }

    fn file_function(&mut self, name: &str, arguments: &[Value], span: Span) -> Option<Kind> {
        Some(match (name, arguments) {
            ("file", [path]) => Kind::File(self.path_of(path)?.into()),
            ("fileexists", [path]) => {
                let path = self.path_of(path)?;
                let may_read = self.store.may_read(&path, self.store.path(self.file));
                Kind::Bool(may_read.then(|| self.store.file_system().has_file(&path))?)
            }
            ("templatefile", [path, variables]) => {
                let id = self.load(&self.path_of(path)?)?;
                let text = &self.store.file(id).source.text;
                let parse =
                    std::panic::AssertUnwindSafe(|| hcl_edit::parser::parse_template(text).ok());
                let template = catch_unwind(parse).ok()??;
                let scope = variables
                    .entries()
                    .cloned()
                    .unwrap_or_default()
                    .into_iter()
                    .collect();
                Kind::text(self.in_file(id, scope, |module| module.fill(&template)))
            }
            // Only Terragrunt has these two.
            ("get_terragrunt_dir", []) => Kind::string(self.root.to_str()?, span),
            ("get_repo_root" | "get_path_to_repo_root", []) => {
                let top = self.store.file_system().checkout_root(self.root)?;
                Kind::string(top.to_str()?, span)
            }
            ("yamlencode", [value]) => Kind::Yaml(Rc::new(value.clone())),
            ("jsonencode", [value]) => Kind::Json(Rc::new(value.clone())),
            ("basename", [path]) => {
                let path = self.path_of(path)?;
                // The name of the repository's own folder differs from checkout to checkout.
                let is_top = self.store.file_system().checkout_root(&path) == Some(&path);
                Kind::string(path.file_name().filter(|_| !is_top)?.to_str()?, span)
            }
            _ => return None,
        })
    }

    fn text_function(&mut self, name: &str, arguments: &[Value], span: Span) -> Option<Kind> {
        let text = match (name, arguments) {
            ("tostring", [value]) if !value.is_null() => self.text_of(value),
            ("trimspace", [value]) => self.text_of(value).trim(),
            ("chomp", [value]) => {
                let text = self.text_of(value);
                text.narrow(text.as_str().trim_end_matches(['\r', '\n']))
            }
            ("lower", [value]) => TracedText::computed(&value.known_text()?.to_lowercase(), span),
            ("upper", [value]) => TracedText::computed(&value.known_text()?.to_uppercase(), span),
            ("trimprefix" | "trimsuffix", [value, affix]) => {
                let text = value.known_text()?;
                let affix = affix.known_text()?;
                let rest = if name == "trimprefix" {
                    text.strip_prefix(&affix)
                } else {
                    text.strip_suffix(&affix)
                };
                TracedText::computed(rest.unwrap_or(&text), span)
            }
            ("indent", [width, value]) => {
                let width = width.as_number().filter(|width| *width < 256.0)? as usize;
                TracedText::join(
                    &self.text_of(value).split("\n"),
                    &format!("\n{}", " ".repeat(width)),
                    span,
                )
            }
            ("join", [separator, list]) => {
                let texts: Vec<_> = list
                    .items()?
                    .iter()
                    .map(|item| self.text_of(item))
                    .collect();
                TracedText::join(&texts, &separator.known_text()?, span)
            }
            ("replace", [value, old, new]) => {
                // Slashes around the text make it a regular expression.
                let old = old
                    .known_text()
                    .filter(|old| !old.is_empty() && (old == "/" || !old.starts_with('/')))?;
                let text = self.text_of(value);
                text.known()?;
                TracedText::join(&text.split(&old), &new.known_text()?, span)
            }
            ("split", [separator, value]) => {
                let text = self.text_of(value);
                text.known()?;
                let pieces = text.split(&separator.known_text().filter(|text| !text.is_empty())?);
                return Some(Kind::List(
                    pieces
                        .into_iter()
                        .map(|piece| Value::new(Kind::text(piece), span))
                        .collect(),
                ));
            }
            ("format", [format, values @ ..]) => {
                let format = format.known_text()?;
                let mut pieces = format.split('%');
                let mut text = TracedText::computed(pieces.next()?, span);
                for (piece, value) in pieces.zip(values.iter().map(Some).chain([None])) {
                    let rest = piece.strip_prefix(['s', 'd', 'v'])?;
                    text.push(&self.text_of(value?));
                    text.push_str(rest, span);
                }
                text
            }
            _ => return None,
        };
        Some(Kind::text(text))
    }
}

fn collection_function(name: &str, arguments: &[Value]) -> Option<Kind> {
    Some(match (name, arguments) {
        ("merge", maps) => {
            let mut merged = BTreeMap::new();
            for map in maps.iter().filter(|map| !map.is_null()) {
                merged.extend(map.entries()?.clone());
            }
            Kind::map(merged)
        }
        ("concat", lists) => {
            let lists: Vec<&[Value]> = lists.iter().map(Value::items).collect::<Option<_>>()?;
            Kind::List(lists.concat().into())
        }
        ("flatten", [list]) => {
            let mut flat = Vec::new();
            let mut pending = vec![list];
            while let Some(value) = pending.pop() {
                match value.items() {
                    Some(items) => pending.extend(items.iter().rev()),
                    None if value.is_unknown() => return None,
                    None => flat.push(value.clone()),
                }
            }
            Kind::List(flat.into())
        }
        ("tolist", [list]) => Kind::List(list.items()?.into()),
        ("toset", [list]) => Kind::set(list.items()?)?,
        ("keys", [map]) => Kind::List(map.pairs()?.into_iter().map(|(key, _)| key).collect()),
        ("values", [map]) => Kind::List(map.entries()?.values().cloned().collect()),
        ("zipmap", [keys, values]) => {
            let keys: Vec<String> = keys
                .items()?
                .iter()
                .map(Value::known_text)
                .collect::<Option<_>>()?;
            Kind::map(keys.into_iter().zip(values.items()?.iter().cloned()))
        }
        ("length", [value]) => {
            let of_text = || Some(value.known_text()?.chars().count());
            Kind::Number(value.pairs().map(|pairs| pairs.len()).or_else(of_text)? as f64)
        }
        ("contains", [list, wanted]) => {
            let verdicts: Vec<_> = list
                .items()?
                .iter()
                .map(|item| item.equals(wanted))
                .collect();
            let is_found = verdicts.contains(&Some(true));
            (is_found || !verdicts.contains(&None)).then_some(Kind::Bool(is_found))?
        }
        ("tobool", [value]) => Kind::Bool(value.as_bool()?),
        _ => return None,
    })
}

fn number_function(name: &str, arguments: &[Value]) -> Option<Kind> {
    let numbers: Vec<f64> = arguments
        .iter()
        .map(Value::as_number)
        .collect::<Option<_>>()?;
    Some(Kind::Number(match (name, &numbers[..]) {
        ("tonumber", [number]) => *number,
        ("ceil", [number]) => number.ceil(),
        ("floor", [number]) => number.floor(),
        ("abs", [number]) => number.abs(),
        ("min", _) => numbers.into_iter().reduce(f64::min)?,
        ("max", _) => numbers.into_iter().reduce(f64::max)?,
        _ => return None,
    }))
}
