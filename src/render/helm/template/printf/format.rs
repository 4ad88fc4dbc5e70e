//! Goes through a format, and finds the operand of each directive.

use super::directive::Directive;
use super::operand::OperandWriter;
use crate::render::helm::template::failure::Outcome;
use crate::render::helm::template::heap::Heap;
use crate::render::helm::template::text::{Source, Text, TextBuilder};
use crate::render::helm::template::value::{Data, Value};

/// Go refuses a larger width or precision.
const LARGEST_NUMBER: usize = 1_000_000;

struct Formatter<'v, 'a> {
    writer: OperandWriter<'a>,
    rest: &'a str,
    operands: &'v [Value<'a>],
    next: usize,
    /// A directive chose an operand by its number, as `%[2]s` does.
    is_reordered: bool,
    has_bad_index: bool,
}

pub fn printf<'a>(heap: &'a Heap, format: Text<'a>, operands: &[Value<'a>]) -> Outcome<Text<'a>> {
    let mut formatter = Formatter {
        writer: OperandWriter {
            heap,
            out: TextBuilder::new(heap),
        },
        rest: format.str,
        operands,
        next: 0,
        is_reordered: false,
        has_bad_index: false,
    };
    while let Some((before, after)) = formatter.rest.split_once('%') {
        heap.spend_steps(1)?;
        formatter.writer.out.push(format.part(heap, before))?;
        formatter.rest = after;
        formatter.directive()?;
    }
    formatter
        .writer
        .out
        .push(format.part(heap, formatter.rest))?;
    formatter.write_extra_operands()?;
    Ok(formatter.writer.out.finish())
}

impl<'a> Formatter<'_, 'a> {
    /// Reads what follows a `%`, and writes its operand.
    fn directive(&mut self) -> Outcome<()> {
        self.has_bad_index = false;
        let mut directive = self.flags();
        let mut follows_index = self.index();
        if self.eat('*') {
            let width = self.number_from_operand("%!(BADWIDTH)", true)?.unwrap_or(0);
            directive.width = width.unsigned_abs() as usize;
            directive.minus |= width < 0;
            follows_index = false;
        } else if let Some(width) = self.number() {
            directive.width = width;
            self.has_bad_index |= follows_index;
        }
        if self.rest.len() > 1 && self.eat('.') {
            self.has_bad_index |= follows_index;
            follows_index = self.index();
            directive.precision = if self.eat('*') {
                follows_index = false;
                let precision = self.number_from_operand("%!(BADPREC)", false)?;
                precision.map(|precision| precision as usize)
            } else {
                self.number().or(Some(0))
            };
        }
        if !follows_index {
            self.index();
        }
        let Some(verb) = self.rest.chars().next() else {
            return self.complain("%!(NOVERB)");
        };
        self.eat(verb);
        directive.verb = verb;
        if matches!(verb, 'v' | 'w') {
            directive.is_go_syntax = std::mem::take(&mut directive.sharp);
            directive.plus = false;
        }
        match self.operands.get(self.next).copied() {
            _ if verb == '%' => self.writer.out.push_syntax("%"),
            _ if self.has_bad_index => self.complain(&format!("%!{verb}(BADINDEX)")),
            None => self.complain(&format!("%!{verb}(MISSING)")),
            Some(operand) => {
                self.next += 1;
                self.writer.write(directive, operand, 0)
            }
        }
    }

    fn flags(&mut self) -> Directive {
        let after = self.rest.trim_start_matches(['+', '-', '#', ' ', '0']);
        let flags = &self.rest[..self.rest.len() - after.len()];
        self.rest = after;
        Directive {
            plus: flags.contains('+'),
            minus: flags.contains('-'),
            sharp: flags.contains('#'),
            space: flags.contains(' '),
            zero: flags.contains('0'),
            ..Directive::default()
        }
    }

    fn eat(&mut self, character: char) -> bool {
        let rest = self.rest.strip_prefix(character);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Reads a width or a precision. At one that is far too large, Go drops the rest of the format.
    fn number(&mut self) -> Option<usize> {
        let length = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        if length == 0 {
            return None;
        }
        let number = self.rest[..length].parse::<usize>().ok();
        let number = number.filter(|number| number / 10 <= LARGEST_NUMBER);
        self.rest = &self.rest[if number.is_some() {
            length
        } else {
            self.rest.len()
        }..];
        number
    }

    /// Takes the next operand for the `*` of a width or a precision.
    fn number_from_operand(&mut self, complaint: &str, is_signed: bool) -> Outcome<Option<i64>> {
        let operand = self.operands.get(self.next).map(|operand| operand.data);
        self.next += usize::from(operand.is_some());
        match operand {
            Some(Data::Int(number, _))
                if number.unsigned_abs() <= LARGEST_NUMBER as u64 && (is_signed || number >= 0) =>
            {
                return Ok(Some(number));
            }
            Some(Data::Unknown(name)) => self.writer.out.push_from(name, Source::Unknown)?,
            _ => self.complain(complaint)?,
        }
        Ok(None)
    }

    /// Reads an operand's number such as `[2]`, and tells whether there was one.
    fn index(&mut self) -> bool {
        if !self.eat('[') {
            return false;
        }
        self.is_reordered = true;
        // The search is short, so that a format full of brackets takes no quadratic time.
        let close = self.rest.bytes().take(64).position(|byte| byte == b']');
        let Some(close) = close.filter(|_| self.rest.len() > 1) else {
            self.has_bad_index = true;
            return false;
        };
        let digits = &self.rest[..close];
        self.rest = &self.rest[close + 1..];
        let number = digits
            .parse::<usize>()
            .ok()
            .filter(|_| !digits.starts_with('+'));
        match number {
            Some(number) if (1..=self.operands.len()).contains(&number) => self.next = number - 1,
            _ => self.has_bad_index = true,
        }
        number.is_some()
    }

    fn complain(&mut self, text: &str) -> Outcome<()> {
        self.writer.out.push_from(text, Source::Computed(None))
    }

    fn write_extra_operands(&mut self) -> Outcome<()> {
        if self.is_reordered || self.next >= self.operands.len() {
            return Ok(());
        }
        for (index, operand) in self.operands[self.next..].iter().enumerate() {
            let before = if index == 0 { "%!(EXTRA " } else { ", " };
            self.writer.out.push_syntax(before)?;
            self.writer
                .write_with_type(Directive::plain(), *operand, 0)?;
        }
        self.writer.out.push_syntax(")")
    }
}
