//! Fuzzes the references to remote bases, charts and values files, to reach the reading of URLs and
//! the hiding of their credentials.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The crate that reads host names has a debug assertion against a capital in a name that is not
    // ASCII. A release build refuses such a name.
    let text = if text.is_ascii() && !text.contains('%') {
        text.into()
    } else {
        text.to_lowercase()
    };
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
