//! Tests the forms that a dump may have, and those that are refused.

use serde_json::Value;

use super::{REQUESTS, TARGET, deployment, list, live_vpa, rightsize, web_dump, written};
use crate::support::{HPA, Repo};

fn web() -> Repo {
    Repo::new(&[("web.yaml", &deployment(REQUESTS))])
}

fn as_json(yaml: &str) -> String {
    format!("{:#}\n", serde_yaml::from_str::<Value>(yaml).unwrap())
}

/// Gives one VPA as `kubectl get vpa NAME -o yaml` does.
fn single() -> String {
    let item = live_vpa(
        "shop/web",
        &[("app", "\n          cpu: 237m\n          memory: 380000000")],
    );
    item.lines()
        .map(|line| format!("{}\n", &line[2..]))
        .collect()
}

#[test]
fn each_form_of_a_dump_gives_the_same_patch() {
    let repo = web();
    let dump = web_dump(TARGET);
    let expected = rightsize(&repo, &dump, "").stdout;
    assert!(expected.contains("+              cpu: 250m"));
    let marked = format!("\u{feff}{}", dump.replace('\n', "\r\n"));
    let forms = [
        as_json(&dump).into_bytes(),
        single().into_bytes(),
        dump.trim_end().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.into_bytes(),
        // The workload in the dump must not be taken for a variant of the repository's.
        format!("{}---\n{dump}", deployment(REQUESTS)).into_bytes(),
    ];
    for form in forms {
        repo.write("dump.yaml", form);
        assert_eq!(repo.run("vpa rightsize --from dump.yaml").stdout, expected);
    }
}

#[test]
fn a_list_that_is_cut_anywhere_is_refused() {
    let repo = web();
    let yaml = web_dump(TARGET);
    let json = as_json(&yaml);
    let last_needed = [yaml.find("List").unwrap() + 3, json.len() - 2];
    for (dump, last) in [yaml, json].iter().zip(last_needed) {
        let line_ends = dump[..last].match_indices('\n').map(|(at, _)| at + 1);
        for length in (0..last).step_by(37).chain(line_ends).chain([last]) {
            rightsize(&repo, &dump[..length], "--write").assert_exits_with_2("the dump is");
        }
    }
    assert_eq!(repo.read("web.yaml"), deployment(REQUESTS));
}

#[test]
fn a_single_vpa_that_is_cut_is_refused() {
    let dump = single();
    for end in [
        "memory: 38",
        "  target: \n",
        "containerName: app\n",
        "namespace: shop\n",
    ] {
        let cut = &dump[..dump.find(end).unwrap() + end.len()];
        rightsize(&web(), cut, "--write").assert_exits_with_2("cut short");
    }
}

#[test]
fn a_dump_without_a_vpa_is_refused() {
    let repo = web();
    for (dump, cause) in [
        ("\n# nothing\n", "is empty"),
        ("apiVersion: v1\nitems: []\nkind: List\n", "empty list"),
        (HPA, "holds `HorizontalPodAutoscaler`, but no"),
        ("NAME  MODE  CPU\nweb   Off   25m\n", "is not the output"),
    ] {
        rightsize(&repo, dump, "--write").assert_exits_with_2(cause);
    }
    let missing = repo.run("vpa rightsize --from absent.yaml");
    missing.assert_exits_with_2("absent.yaml");
    rightsize(&repo, &web_dump(TARGET), "absent").assert_exits_with_2("absent");
    rightsize(&repo, &web_dump(TARGET), "-").assert_exits_with_2("--from -");
}

#[test]
fn hundreds_of_workloads_are_proven_together() {
    let repo = Repo::new(&[]);
    let mut items = String::new();
    for index in 0..300 {
        let name = format!("web{index}");
        repo.write(
            format!("{name}.yaml"),
            deployment(REQUESTS).replace("web", &name),
        );
        items += &live_vpa(&format!("shop/{name}"), &[("app", TARGET)]);
    }
    assert_eq!(written(&repo, &list(&items), "")["summary"]["changed"], 600);
}
