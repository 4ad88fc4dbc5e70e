//! Feeds one JSON value to the builder.

use std::ops::Range;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use super::builder::Builder;
use super::error::ParseError;
use super::{Style, Value};

/// Reads the value in `range`, which must hold valid JSON, since the scanner gives spans but does
/// not check the grammar.
pub fn read_value(
    builder: &mut Builder,
    text: &str,
    range: Range<usize>,
) -> Result<(), ParseError> {
    let mut scanner = Scanner::new(&text[range.clone()], &ScannerOptions::default());
    loop {
        let token = scanner.scan().map_err(|error| {
            let start = text.floor_char_boundary(range.start + error.range().start);
            builder.syntax_error(error.kind().to_string(), start..start)
        })?;
        let at = range.start + scanner.token_start()..range.start + scanner.token_end();
        match token {
            None => return Ok(()),
            Some(Token::OpenBrace) => builder.open(true, Style::Delimited, at, None)?,
            Some(Token::OpenBracket) => builder.open(false, Style::Delimited, at, None)?,
            Some(Token::CloseBrace | Token::CloseBracket) => builder.close(at.end)?,
            Some(Token::String(text)) => {
                builder.scalar(Value::Str(text.into()), Style::Delimited, at, None)?
            }
            Some(Token::Boolean(truth)) => {
                builder.scalar(Value::boolean(truth), Style::Plain, at, None)?
            }
            Some(Token::Null) => builder.scalar(Value::Null, Style::Plain, at, None)?,
            Some(Token::Number(digits)) => {
                let float = |_| Value::number(digits.parse().unwrap_or(f64::NAN));
                builder.scalar(
                    digits.parse().map_or_else(float, Value::Int),
                    Style::Plain,
                    at,
                    None,
                )?;
            }
            Some(_) => {}
        }
    }
}
