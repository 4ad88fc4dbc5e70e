//! Tests which loose files of one folder count as alternatives, and which as deployed together.

use crate::support::{DEPLOYMENT, HPA, NOTHING, Repo, VPA};

const SCALED_OBJECT: &str = "apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: queue, namespace: shop}
spec:
  scaleTargetRef: {name: web}
  minReplicaCount: 1
  triggers: [{type: cpu, metricType: Utilization, metadata: {value: '70'}}]
";

fn rules(folder: &str, files: &[(&str, &str)]) -> Vec<String> {
    let repo = Repo::new(&[]);
    for (name, content) in files {
        repo.write(format!("{folder}/{name}"), content);
    }
    let found = repo.found(".");
    let names = found.iter().filter_map(|place| place.split('@').next());
    names
        .map(String::from)
        .filter(|name| name != "replicas-below-min")
        .collect()
}

#[test]
fn files_that_each_define_the_workload_are_alternatives() {
    let [scaled, sized] = [HPA, VPA].map(|scaler| format!("{DEPLOYMENT}---\n{scaler}"));
    assert_eq!(
        rules("k8s", &[("a.yaml", &scaled), ("b.yaml", &sized)]),
        NOTHING
    );
    assert_eq!(
        rules("k8s", &[("a.yaml", &scaled), ("b.yaml", VPA)]),
        ["hpa-conflict"]
    );
    let elsewhere = format!("{}---\n{VPA}", DEPLOYMENT.replace("shop", "other"));
    assert_eq!(
        rules("k8s", &[("a.yaml", &scaled), ("b.yaml", &elsewhere)]),
        ["hpa-conflict"]
    );
}

#[test]
fn a_folder_of_examples_with_rival_scalers_offers_a_choice() {
    let all = [
        ("web.yaml", DEPLOYMENT),
        ("vpa.yaml", VPA),
        ("hpa.yaml", HPA),
        ("keda.yaml", SCALED_OBJECT),
    ];
    assert_eq!(rules("examples", &all), NOTHING);
    assert_eq!(rules("examples", &all[..3]), ["hpa-conflict"]);
    let rivals = "multiple-horizontal-scalers".to_string();
    for folder in ["k8s", "examples/shop"] {
        assert!(rules(folder, &all).contains(&rivals), "{folder}");
    }
    let one_file = format!("{HPA}---\n{SCALED_OBJECT}");
    assert_eq!(rules("examples", &[("both.yaml", &one_file)]), [rivals]);
}
