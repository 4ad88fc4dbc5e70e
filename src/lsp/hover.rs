//! Finds the VPA field under the cursor.

use gen_lsp_types as lsp;

use super::{convert, fields};
use crate::model::{Kind, Object};
use crate::source::{FileId, Origin, SourceFile, Span};
use crate::yaml::{self, Step, Threads};

pub fn at(text: &str, position: lsp::Position) -> Option<lsp::Hover> {
    let source =
        SourceFile::new(Default::default(), SourceFile::decode(text.as_bytes()).ok()?, Origin::Repository);
    let offset = convert::offset(&source, position);
    let mut objects = Vec::new();
    let parsed = yaml::parse(FileId::default(), &source.text, true, Threads::One);
    parsed.documents.iter().for_each(|document| Object::expand(&document.root, &mut objects));

    let mut found: Option<(Span, String)> = None;
    for object in objects.iter().filter(|object| object.kind == Kind::Vpa) {
        object.node.visit(&mut Vec::new(), &mut |node, path| {
            let key = (!node.key.is_empty()).then_some(node.key_span);
            let value = (!node.is_collection()).then_some(node.span);
            if let Some(span) = key.into_iter().chain(value).find(|span| span.range().contains(&offset)) {
                let keys = path
                    .iter()
                    .filter_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None });
                found = Some((span, keys.collect::<Vec<_>>().join(".")));
            }
        });
    }
    let (span, path) = found?;
    let value = format!("**{}**\n\n{}", path.rsplit('.').next()?, fields::describe(&path)?);
    Some(lsp::Hover {
        contents: lsp::Contents::MarkupContent(lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value }),
        range: Some(convert::range(&source, &span.range())),
    })
}
