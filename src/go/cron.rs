//! Checks schedules as Kubernetes, Karpenter and KEDA read them.
//!
//! All three use the same Go parser. It accepts less than Rust's crates do: it has no `L`, `W` or
//! `#`, no Sunday as 7, and no range that wraps around.

/// The words that stand for a whole schedule.
pub const CRON_NICKNAMES: &[&str] = &[
    "@yearly",
    "@annually",
    "@monthly",
    "@weekly",
    "@daily",
    "@midnight",
    "@hourly",
];

/// One of the five fields of a cron schedule.
pub struct Column {
    pub what: &'static str,
    pub least: u64,
    pub most: u64,
    /// The names of the values, starting with that of `least`.
    names: &'static [&'static str],
}

pub const CRON_COLUMNS: [Column; 5] = [
    Column {
        what: "minute",
        least: 0,
        most: 59,
        names: &[],
    },
    Column {
        what: "hour",
        least: 0,
        most: 23,
        names: &[],
    },
    Column {
        what: "day of the month",
        least: 1,
        most: 31,
        names: &[],
    },
    Column {
        what: "month",
        least: 1,
        most: 12,
        names: &[
            "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
        ],
    },
    Column {
        what: "day of the week",
        least: 0,
        most: 6,
        names: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"],
    },
];

pub fn is_cron_schedule(text: &str) -> bool {
    let fields: Vec<&str> = text.split_whitespace().collect();
    fields.len() == CRON_COLUMNS.len()
        && fields
            .iter()
            .zip(&CRON_COLUMNS)
            .all(|(field, column)| column.accepts(field))
}

impl Column {
    pub fn accepts(&self, list: &str) -> bool {
        list.split(',').filter(|term| !term.is_empty()).all(|term| {
            let (range, step) = term.split_once('/').unwrap_or((term, "1"));
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let is_rising = || {
                self.value(first)
                    .zip(self.value(last))
                    .is_some_and(|(first, last)| first <= last)
            };
            step.parse::<i64>().is_ok_and(|step| step > 0)
                && (matches!(first, "*" | "?") || is_rising())
        })
    }

    fn value(&self, text: &str) -> Option<u64> {
        let named = self
            .names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(text));
        let value = named
            .map(|index| self.least + index as u64)
            .or_else(|| text.parse().ok());
        value.filter(|value| (self.least..=self.most).contains(value))
    }
}

#[cfg(test)]
mod tests {
    use crate::go::is_cron_schedule;

    #[test]
    fn schedules_follow_the_parser_that_karpenter_and_keda_use() {
        for good in [
            "0 9 * * mon-fri",
            "*/15 0-6,22 ? JAN-mar sun",
            "5/10 * * * *",
            "0 0 31 2 *",
            "0 0 * * sun-sat",
            "0 0 * jul wed",
            "*/90 * * * *",
        ] {
            assert!(is_cron_schedule(good), "{good}");
        }
        for bad in [
            "0 24 * * *",
            "0 0 * * 7",
            "0 0 L * *",
            "0 0 * * 5#2",
            "0 0 0 * *",
            "0 22-6 * * *",
            "0 0 * * fri-mon",
            "*/0 * * * *",
            "0 0 0 * * *",
            "TZ=UTC 0 0 * * *",
            "@every 1h",
            "daily",
        ] {
            assert!(!is_cron_schedule(bad), "{bad}");
        }
    }
}
