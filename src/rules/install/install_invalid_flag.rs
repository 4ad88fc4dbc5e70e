use crate::go::{parse_bool, parse_duration};
use crate::model::{
    Component, Flag, GATES, Install, NEWEST_VPA, OLDEST_VPA, flag_added_in, flags_of, gates_of,
    is_switch, parse_gates,
};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "install-invalid-flag",
    severity: Error,
    summary: "A VPA component gets a flag, a gate or a value that it cannot take",
    why: "An unknown flag or gate, or a value that does not parse, stops the component at its start. A \
          value out of range, or a misspelt `storage`, makes it do something else than meant. The flags of \
          1.0 to 1.7 are bundled; on another or an unknown release, an unknown flag is info.",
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
                name(flag, component)
                    .or_else(|| gates(flag, component))
                    .or_else(|| value(flag)),
            );
        }
        let is_set = |name| {
            component
                .flag(name)
                .filter(|flag| flag.value.as_deref().is_some_and(|it| !it.is_empty()))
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
                    .also(&only.node, "the other flag")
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
                    .also(&token.node, "a token")
                    .also(&file.node, "a token file")
                    .help("keep one of them"),
            );
        }
    }
}

fn name(flag: &Flag, component: &Component) -> Option<Draft> {
    let (name, role) = (flag.name.as_str(), component.role.name());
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
    if flags_of(component.role).any(|it| it == name) {
        let (since, version) = flag_added_in(name)
            .zip(component.version)
            .filter(|(since, it)| it < since)?;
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
        .filter(|it| (OLDEST_VPA..=NEWEST_VPA).contains(it));
    let version = bundled.unwrap_or(NEWEST_VPA);
    let draft = at(format!(
        "the {role} of VPA {version} has no flag `--{name}`, and exits on it"
    ));
    Some(draft.help(help).severity_if(bundled.is_none(), Info))
}

fn gates(flag: &Flag, component: &Component) -> Option<Draft> {
    let gates = match parse_gates(
        flag.value
            .as_deref()
            .filter(|_| flag.name == "feature-gates")?,
    ) {
        Ok(gates) => gates,
        Err(piece) => {
            return Some(
                Draft::at(&flag.node, format!("`{piece}` does not set a feature gate"))
                    .help("write `Name=true` or `Name=false`"),
            );
        }
    };
    let version = component.version.filter(|it| *it <= NEWEST_VPA);
    let known = gates_of(version);
    let is_locked_on = |gate: &&crate::model::Gate| {
        known.contains(&gate.name) && version.is_some_and(|it| gate.is_locked_in(it))
    };
    if let Some((gate, version)) = GATES
        .iter()
        .filter(is_locked_on)
        .find(|it| gates.get(it.name) == Some(&false))
        .zip(version)
    {
        let message = format!(
            "VPA {version} locks the feature gate `{}` on, and exits when told to turn it off",
            gate.name
        );
        return Some(Draft::at(&flag.node, message).help("remove it"));
    }
    let unknown = gates.keys().find(|gate| !known.contains(&gate.as_str()))?;
    let release = version.map_or("the VPA".into(), |it| format!("VPA {it}"));
    let help = nearest(unknown, known).map_or("remove it".into(), |meant| {
        format!("did you mean `{meant}`?")
    });
    let draft = Draft::at(
        &flag.node,
        format!("{release} has no feature gate `{unknown}`, and exits on it"),
    );
    Some(draft.help(help).severity_if(version.is_none(), Info))
}

fn value(flag: &Flag) -> Option<Draft> {
    let (name, text) = (flag.name.as_str(), flag.value.as_deref()?);
    let number = text.parse::<f64>().ok();
    let ends_with = |suffixes: &[&str]| suffixes.iter().any(|suffix| name.ends_with(suffix));
    let (is_good, wanted) = match name {
        "storage" => (
            matches!(text, "" | "checkpoint" | "prometheus"),
            "`checkpoint` or `prometheus`",
        ),
        "eviction-tolerance" => (
            number.is_some_and(|it| (0.0..=1.0).contains(&it)),
            "a number from 0 to 1",
        ),
        "recommendation-margin-fraction" => {
            (number.is_some_and(|it| it >= 0.0), "a number of at least 0")
        }
        _ if ends_with(&["-percentile"]) => (
            number.is_some_and(|it| it > 0.0 && it <= 1.0),
            "above 0 and at most 1, such as 0.9",
        ),
        "v"
        | "port"
        | "min-replicas"
        | "eviction-rate-burst"
        | "log-file-max-size"
        | "min-checkpoints"
        | "webhook-timeout-seconds" => (text.parse::<i64>().is_ok(), WHOLE),
        _ if name.starts_with("round-") || ends_with(&["-count"]) => {
            (text.parse::<i64>().is_ok(), WHOLE)
        }
        "eviction-rate-limit" | "pod-update-threshold" => (number.is_some(), "a number"),
        _ if ["kube-api-", "oom-", "pod-recommendation-min-"]
            .iter()
            .any(|it| name.starts_with(it)) =>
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
    };
    let is_reprinted = flag.node.as_int().is_some() && text.contains('e');
    let help = if is_reprinted {
        "quote it; Helm prints a large number with an exponent"
    } else {
        "correct the value"
    };
    (!is_good).then(|| {
        Draft::at(
            &flag.node,
            format!("`--{name}` must be {wanted}, and gets `{text}`"),
        )
        .help(help)
    })
}

const WHOLE: &str = "a whole number";
