//! Checks the command-line flags of each VPA component: their names, their values and the feature
//! gates that they set.

mod klog;

use crate::go::{parse_bool, parse_duration};
use crate::model::{
    Component, Flag, GATES, Gate, Install, NEWEST_VPA, OLDEST_VPA, flag_added_in, flags_of,
    gates_of, is_switch, parse_gates,
};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "install-invalid-flag",
    severity: Error,
    summary: "A VPA component gets a flag, a gate or a value that it cannot take",
    why: "A component exits at startup if it gets an unknown flag or feature gate, or a value that \
          does not parse. With a value that is out of range, or a misspelt `storage`, it runs but \
          does not do what was meant. vpalint knows the flags of VPA 1.0 to 1.7. If the release is \
          another one, or is not known, an unknown flag is info.",
    example: &[
        RELEASE,
        "
     recommender:
       extraArgs:
-        target-cpu-percentile: 95
+        target-cpu-percentile: 0.95",
    ],
    checks: &[Check::Install(check)],
};

fn check(install: &Install, _: &[&Install], out: &mut Drafts) {
    for component in install.running() {
        for flag in component.flags.iter().filter(|flag| !flag.node.is_masked()) {
            out.extend(
                check_name(flag, component)
                    .or_else(|| check_gates(flag, component))
                    .or_else(|| check_value(flag)),
            );
        }
        let is_set = |name| {
            component
                .flag(name)
                .filter(|flag| flag.value.as_deref().is_some_and(|value| !value.is_empty()))
        };
        if let Some((only, ignored)) =
            is_set("vpa-object-namespace").zip(is_set("ignored-vpa-object-namespaces"))
        {
            let draft = Draft::at(
                &ignored.node,
                "the component exits when it gets both namespace flags",
            );
            out.push(
                draft
                    .related_to(&only.node, "the other flag")
                    .help("keep one of them"),
            );
        }
        if let [Some(token), Some(file), Some(user)] = [
            "prometheus-bearer-token",
            "prometheus-bearer-token-file",
            "username",
        ]
        .map(is_set)
        {
            let draft = Draft::at(
                &user.node,
                "the recommender exits when it gets all three ways to log in to Prometheus",
            );
            out.push(
                draft
                    .related_to(&token.node, "a token")
                    .related_to(&file.node, "a token file")
                    .help("keep one of them"),
            );
        }
    }
}

fn check_name(flag: &Flag, component: &Component) -> Option<Draft> {
    let name = flag.name.as_str();
    let role = component.role.name();
    let at = |message| {
        if flag.node.key.is_empty() {
            Draft::at(&flag.node, message)
        } else {
            Draft::at_key(&flag.node, message)
        }
    };
    if flag.has_one_dash {
        let message = format!("one dash starts short flags, so the {role} exits on `-{name}`");
        return Some(at(message).help(format!("write `--{name}`")));
    }
    if flags_of(component.role).any(|known| known == name) {
        let (since, version) = flag_added_in(name)
            .zip(component.version)
            .filter(|(since, version)| version < since)?;
        let draft = at(format!(
            "the {role} has `--{name}` from VPA {since} on, and this is {version}"
        ));
        return Some(draft.help("upgrade, or remove the flag"));
    }
    let help = nearest(name, flags_of(component.role)).map_or("remove it".into(), |meant| {
        format!("did you mean `{meant}`?")
    });
    let bundled = component
        .version
        .filter(|version| (OLDEST_VPA..=NEWEST_VPA).contains(version));
    let version = bundled.unwrap_or(NEWEST_VPA);
    let draft = at(format!(
        "the {role} of VPA {version} has no flag `--{name}`, and exits on it"
    ));
    Some(draft.help(help).severity_if(bundled.is_none(), Info))
}

fn check_gates(flag: &Flag, component: &Component) -> Option<Draft> {
    if flag.name != "feature-gates" {
        return None;
    }
    let gates = match parse_gates(flag.value.as_deref()?) {
        Ok(gates) => gates,
        Err(piece) => {
            return Some(
                Draft::at(&flag.node, format!("`{piece}` does not set a feature gate"))
                    .help("write `Name=true` or `Name=false`"),
            );
        }
    };
    let version = component.version.filter(|version| *version <= NEWEST_VPA);
    let known = gates_of(version);
    let is_locked_on = |gate: &&Gate| {
        known.contains(&gate.name) && version.is_some_and(|version| gate.is_locked_in(version))
    };
    if let Some((gate, version)) = GATES
        .iter()
        .filter(is_locked_on)
        .find(|gate| gates.get(gate.name) == Some(&false))
        .zip(version)
    {
        let message = format!(
            "VPA {version} locks the feature gate `{}` on, and exits when told to turn it off",
            gate.name
        );
        return Some(Draft::at(&flag.node, message).help("remove it"));
    }
    let unknown = gates.keys().find(|gate| !known.contains(&gate.as_str()))?;
    let release = version.map_or("the VPA".into(), |version| format!("VPA {version}"));
    let help = nearest(unknown, known).map_or("remove it".into(), |meant| {
        format!("did you mean `{meant}`?")
    });
    let draft = Draft::at(
        &flag.node,
        format!("{release} has no feature gate `{unknown}`, and exits on it"),
    );
    Some(draft.help(help).severity_if(version.is_none(), Info))
}

fn check_value(flag: &Flag) -> Option<Draft> {
    let name = flag.name.as_str();
    let text = flag.value.as_deref()?;
    let (is_valid, wanted) =
        klog::check_logging_flag(name, text).or_else(|| check_own_flag(name, text))?;
    let has_exponent = flag.node.as_int().is_some() && text.contains('e');
    let help = if has_exponent {
        "quote it; Helm prints a large number with an exponent"
    } else {
        "correct the value"
    };
    (!is_valid).then(|| {
        Draft::at(
            &flag.node,
            format!("`--{name}` must be {wanted}, and gets `{text}`"),
        )
        .help(help)
    })
}

/// Tells whether one of the VPA's own flags takes the value, and what the flag wants.
fn check_own_flag(name: &str, text: &str) -> Option<(bool, &'static str)> {
    let number = text.parse::<f64>().ok();
    let ends_with = |suffixes: &[&str]| suffixes.iter().any(|suffix| name.ends_with(suffix));
    Some(match name {
        _ if name.contains("max-allowed-") => (
            Quantity::parse(text).is_some(),
            "a quantity, such as `500m` or `2Gi`",
        ),
        "storage" => (
            matches!(text, "" | "checkpoint" | "prometheus"),
            "`checkpoint` or `prometheus`",
        ),
        "eviction-tolerance" => (
            number.is_some_and(|fraction| (0.0..=1.0).contains(&fraction)),
            "a number from 0 to 1",
        ),
        "recommendation-margin-fraction" => (
            number.is_some_and(|fraction| fraction >= 0.0),
            "a number of at least 0",
        ),
        _ if ends_with(&["-percentile"]) => (
            number.is_some_and(|percentile| percentile > 0.0 && percentile <= 1.0),
            "above 0 and at most 1, such as 0.9",
        ),
        "port"
        | "min-replicas"
        | "eviction-rate-burst"
        | "min-checkpoints"
        | "webhook-timeout-seconds" => (text.parse::<i64>().is_ok(), WHOLE_NUMBER),
        _ if name.starts_with("round-") || ends_with(&["-count"]) => {
            (text.parse::<i64>().is_ok(), WHOLE_NUMBER)
        }
        "eviction-rate-limit" | "pod-update-threshold" => (number.is_some(), "a number"),
        _ if ["kube-api-", "oom-", "pod-recommendation-min-"]
            .iter()
            .any(|prefix| name.starts_with(prefix)) =>
        {
            (number.is_some(), "a number")
        }
        _ if name.starts_with("confidence-interval-")
            || ends_with(&[
                "-interval",
                "-half-life",
                "-threshold",
                "-timeout",
                "-duration",
                "-deadline",
                "-period",
            ]) =>
        {
            (
                parse_duration(text).is_some(),
                "a duration in h, m and s, such as `24h`",
            )
        }
        _ if is_switch(name) => (parse_bool(text).is_some(), "`true` or `false`"),
        _ => return None,
    })
}

const WHOLE_NUMBER: &str = "a whole number";
