//! Reads a time that is written in a layout.

use chrono::{Datelike, FixedOffset, NaiveDate};

use super::format::Time;
use super::layout::{MONTHS, WEEKDAYS, split_at_field};

/// Holds the text that is left, and the fields that were read from the text before it.
#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    year: u32,
    month: Option<u32>,
    day: Option<u32>,
    day_of_year: Option<u32>,
    hour: u32,
    minute: u32,
    second: u32,
    nanosecond: u32,
    is_afternoon: Option<bool>,
    /// The seconds east of UTC.
    offset: i32,
    zone: &'a str,
}

/// Parses a time as `time.ParseInLocation` does in UTC. Gives `None` if Go refuses the text.
pub fn parse<'a>(mut layout: &str, text: &'a str) -> Option<Time<'a>> {
    let mut reader = Reader {
        rest: text,
        ..Reader::default()
    };
    while !layout.is_empty() {
        let (literal, field, rest) = split_at_field(layout);
        reader.literal(literal)?;
        reader.field(field)?;
        // The seconds may have a fraction that the layout does not mention.
        if matches!(field, "5" | "05") && !split_at_field(rest).1.starts_with(['.', ',']) {
            reader.fraction(None);
        }
        layout = rest;
    }
    reader.finish()
}

impl<'a> Reader<'a> {
    /// Skips literal text, in which any run of spaces stands for any other.
    fn literal(&mut self, mut literal: &str) -> Option<()> {
        while let Some(character) = literal.chars().next() {
            if character != ' ' || !self.rest.is_empty() {
                self.rest = self.rest.strip_prefix(character)?;
            }
            literal = &literal[character.len_utf8()..];
            if character == ' ' {
                literal = literal.trim_start_matches(' ');
                self.rest = self.rest.trim_start_matches(' ');
            }
        }
        Some(())
    }

    fn field(&mut self, field: &str) -> Option<()> {
        let least = if field.starts_with('0') {
            field.len()
        } else {
            1
        };
        for _ in field.matches('_') {
            self.eat(" ");
        }
        match field {
            "" => {}
            "2006" => self.year = self.number(4, 4)?,
            "06" => {
                let year = self.number(2, 2)?;
                self.year = year + if year >= 69 { 1900 } else { 2000 };
            }
            "January" | "Jan" => self.month = Some(self.name(&MONTHS, field == "Jan")? + 1),
            "1" | "01" => self.month = Some(self.number(least, 2)?),
            "Monday" | "Mon" => _ = self.name(&WEEKDAYS, field == "Mon")?,
            "2" | "02" | "_2" => self.day = Some(self.number(least, 2)?),
            "002" | "__2" => self.day_of_year = Some(self.number(least, 3)?),
            "15" => self.hour = self.number(1, 2)?,
            "3" | "03" => self.hour = self.number(least, 2).filter(|hour| *hour <= 12)?,
            "4" | "04" => self.minute = self.number(least, 2)?,
            "5" | "05" => self.second = self.number(least, 2)?,
            "PM" | "pm" => {
                let is_afternoon = self.eat(field);
                if !is_afternoon && !self.eat(if field == "PM" { "AM" } else { "am" }) {
                    return None;
                }
                self.is_afternoon = Some(is_afternoon);
            }
            "MST" => self.zone = self.abbreviation()?,
            _ if field.starts_with(['-', 'Z']) => self.offset = self.read_offset(field)?,
            _ if field.ends_with('9') => _ = self.fraction(None),
            _ => self.fraction(Some(field.len() - 1))?,
        }
        Some(())
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// Reads a number that has from `least` to `most` digits.
    fn number(&mut self, least: usize, most: usize) -> Option<u32> {
        let length = self
            .rest
            .bytes()
            .take(most)
            .take_while(u8::is_ascii_digit)
            .count();
        self.take(length).parse().ok().filter(|_| length >= least)
    }

    /// Reads one of the names in any letter case, and gives its index.
    fn name(&mut self, names: &[&str], is_short: bool) -> Option<u32> {
        for (index, &name) in names.iter().enumerate() {
            let name = if is_short { &name[..3] } else { name };
            let start = self.rest.get(..name.len());
            if start.is_some_and(|start| start.eq_ignore_ascii_case(name)) {
                self.take(name.len());
                return Some(index as u32);
            }
        }
        None
    }

    /// Reads a point or a comma, and then so many digits, or all that there are.
    fn fraction(&mut self, digits: Option<usize>) -> Option<()> {
        let after = self.rest.strip_prefix(['.', ','])?;
        let present = after.bytes().take_while(u8::is_ascii_digit).count();
        let length = digits.unwrap_or(present);
        if !(1..=present).contains(&length) {
            return None;
        }
        self.nanosecond = format!("{:0<9.9}", &after[..length]).parse().ok()?;
        self.rest = &after[length..];
        Some(())
    }

    /// Reads a zone's name such as `CET` or `+03`. Go knows no offset for it, and takes it for UTC.
    fn abbreviation(&mut self) -> Option<&'a str> {
        if let Some(after) = self.rest.strip_prefix(['+', '-']) {
            let digits = after.bytes().take_while(u8::is_ascii_digit).count();
            after[..digits]
                .parse::<u8>()
                .ok()
                .filter(|hours| *hours <= 23)?;
            return Some(self.take(1 + digits));
        }
        let length = self.rest.bytes().take_while(u8::is_ascii_uppercase).count();
        let name = self.take(length);
        (length == 3 || (matches!(length, 4 | 5) && name.ends_with('T'))).then_some(name)
    }

    fn read_offset(&mut self, field: &str) -> Option<i32> {
        if field.starts_with('Z') && self.eat("Z") {
            return Some(0);
        }
        let sign = if self.eat("-") {
            -1
        } else {
            self.eat("+").then_some(1)?
        };
        let count = field.bytes().filter(u8::is_ascii_digit).count() / 2;
        let mut seconds = 0;
        for (unit, largest) in [(3600, 24), (60, 60), (1, 60)].into_iter().take(count) {
            if unit < 3600 && field.contains(':') && !self.eat(":") {
                return None;
            }
            seconds += unit * self.number(2, 2).filter(|part| *part <= largest)?;
        }
        Some(sign * seconds as i32)
    }

    fn finish(self) -> Option<Time<'a>> {
        let year = self.year as i32;
        let date = match self.day_of_year {
            Some(day_of_year) => NaiveDate::from_yo_opt(year, day_of_year).filter(|date| {
                self.month.is_none_or(|month| month == date.month())
                    && self.day.is_none_or(|day| day == date.day())
            })?,
            None => NaiveDate::from_ymd_opt(year, self.month.unwrap_or(1), self.day.unwrap_or(1))?,
        };
        let hour = match self.is_afternoon {
            Some(true) if self.hour < 12 => self.hour + 12,
            Some(false) if self.hour == 12 => 0,
            _ => self.hour,
        };
        let at = date
            .and_hms_nano_opt(hour, self.minute, self.second, self.nanosecond)?
            .and_local_timezone(FixedOffset::east_opt(self.offset)?)
            .single()?;
        let is_utc = self.zone.is_empty() && self.offset == 0;
        let zone = if is_utc { "UTC" } else { self.zone };
        self.rest.is_empty().then_some(Time { at, zone })
    }
}
