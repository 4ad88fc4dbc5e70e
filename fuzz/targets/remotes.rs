//! Fuzzes the references to remote bases, charts and values files, to reach the reading of URLs and
//! the hiding of their credentials.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let text = text.replace('\'', "''");
    let kustomization = format!(
        "resources: ['{text}', 'https://{text}', 'git@{text}', 'github.com/{text}']
helmCharts:
  - {{name: web, repo: 'oci://{text}'}}
  - {{name: '{text}', repo: 'https://{text}', version: '{text}'}}
"
    );
    vpalint_fuzz::check_file("fuzz/remotes/kustomization.yaml", kustomization, true);
});
