//! Checks when a required field of a custom resource is left to a mutating webhook.

use crate::deployed_crds::crd;
use crate::support::{NOTHING, Repo};

const EVERY_KIND: &str = "--schema-location default .";
const MISSING: [&str; 1] = ["schema@apps/cache.yaml:4"];
const CONFIGURATION: &str = "apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: operator}
webhooks:
  - name: default.shop.example
    admissionReviewVersions: [v1]
    sideEffects: None
    matchPolicy: Equivalent
    clientConfig: {service: {name: operator, namespace: system}}
    rules:
      - {apiGroups: [shop.example], apiVersions: [v2], operations: [CREATE], resources: [caches]}
";

/// Gives a repository in which a `Cache` needs `spec.size`.
fn repo(configuration: &str, spec: &str) -> Repo {
    let cache = format!(
        "apiVersion: shop.example/v1\nkind: Cache\nmetadata: {{name: web, namespace: shop}}\n\
         spec: {spec}\n"
    );
    let definition = crd("integer") + "              required: [size]\n";
    Repo::new(&[
        (".vpalint.yaml", "{}\n"),
        ("infra/crd.yaml", &definition),
        ("infra/webhook.yaml", configuration),
        ("apps/cache.yaml", &cache),
    ])
}

#[test]
fn a_field_that_a_webhook_may_fill_in_is_not_checked() {
    for configuration in [CONFIGURATION, &CONFIGURATION.replace("caches", "'*'")] {
        let repo = repo(configuration, "{}");
        for arguments in [EVERY_KIND, "--schema-location default apps/cache.yaml"] {
            assert_eq!(repo.found(arguments), NOTHING);
            assert_eq!(repo.not_checked(arguments), ["apps/cache.yaml:4"]);
        }
    }
}

#[test]
fn a_webhook_that_is_not_for_the_resource_excuses_nothing() {
    for (written, other) in [
        ("Mutating", "Validating"),
        ("[shop.example]", "['*']"),
        ("[shop.example]", "[bank.example]"),
        ("caches", "queues"),
        ("caches", "caches/status"),
        ("CREATE", "UPDATE"),
        ("Equivalent", "Exact"),
    ] {
        let repo = repo(&CONFIGURATION.replace(written, other), "{}");
        assert_eq!(repo.found(EVERY_KIND), MISSING, "{other}");
    }
}

#[test]
fn a_webhook_of_another_cluster_excuses_nothing() {
    let repo = repo("", "{}");
    repo.write("other/webhook.yaml", CONFIGURATION);
    repo.write(".vpalint.yaml", "clusters: [[infra, apps], [other]]\n");
    assert_eq!(repo.found(EVERY_KIND), MISSING);
}

#[test]
fn a_webhook_excuses_no_wrong_or_misspelt_field() {
    assert_eq!(
        repo(CONFIGURATION, "{size: big}").found(EVERY_KIND),
        MISSING
    );
    let misspelt = repo(CONFIGURATION, "{sise: 3}");
    assert_ne!(misspelt.found(EVERY_KIND), NOTHING);
    assert_eq!(misspelt.not_checked(EVERY_KIND), NOTHING);
}
