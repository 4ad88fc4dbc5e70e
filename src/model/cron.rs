//! Five-field schedules, as the cron parser of Karpenter and KEDA reads them.

use croner::parser::{CronParser, Seconds, Year};

/// The crate also knows `L`, `W`, `#`, Sunday as 7 and ranges that wrap, which that parser does not.
pub fn is_cron_schedule(text: &str) -> bool {
    const NAMES: &str = "jan feb mar apr may jun jul aug sep oct nov dec sun mon tue wed thu fri sat";
    let rank = |bound: &str| {
        bound.parse::<usize>().ok().or_else(|| {
            NAMES
                .split(' ')
                .position(|it| it.eq_ignore_ascii_case(bound))
                .map(|at| if at < 12 { at + 1 } else { at - 12 })
        })
    };
    let fields: Vec<String> = text.split_whitespace().map(|field| field.replace('?', "*")).collect();
    let is_plain = |(index, field): (usize, &String)| {
        field.split(',').map(|part| part.split('/').next().unwrap_or(part)).filter(|range| *range != "*").all(
            |range| {
                let bounds: Option<Vec<usize>> = range.split('-').map(rank).collect();
                bounds.is_some_and(|it| it.is_sorted() && (index < 4 || it.iter().all(|&day| day < 7)))
            },
        )
    };
    let parser =
        CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).sloppy_ranges(true).build();
    fields.len() == 5 && fields.iter().enumerate().all(is_plain) && parser.parse(&fields.join(" ")).is_ok()
}

#[cfg(test)]
mod tests {
    use super::is_cron_schedule;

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
