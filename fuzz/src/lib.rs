//! Provides what the fuzz targets share. They reach each parser through `vpalint::check`, the
//! library's one function.

use std::path::Path;
use std::sync::Once;

use vpalint::{Config, Input};

pub const VPA: &str = "apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: web}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
";

/// Checks `text` as if it were the file at `path` in this repository. The check panics if a span
/// starts or ends inside a character.
pub fn check_file(path: &str, text: impl Into<Vec<u8>>, no_context: bool) {
    let mut config = Config::default();
    config.no_context = no_context;
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
    check(
        &config,
        Input::Buffer {
            path,
            bytes: text.into(),
        },
    );
}

pub fn check_directory(path: &Path) {
    check(&Config::default(), Input::Path(path.into()));
}

pub fn check_stream(bytes: impl Into<Vec<u8>>) {
    check(
        &Config::default(),
        Input::Stream {
            name: "stdin".into(),
            bytes: bytes.into(),
        },
    );
}

fn check(config: &Config, input: Input) {
    // vpalint turns the panics of the parser crates below into errors, so the hook lets those pass.
    // Any other panic is a crash.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let abort = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let file = panic.location().map_or("", |location| location.file());
            if ![
                "/libyaml-safer-",
                "/cel-",
                "/antlr",
                "/expr-lang-",
                "/shuck-",
                "/makefile-lossless-",
                "/hcl-edit-",
            ]
            .iter()
            .any(|name| file.contains(name))
            {
                abort(panic);
            }
        }));
    });
    let report = vpalint::check(config, &[input]).expect("the config is valid");
    assert!(report.failures.is_empty(), "{:?}", report.failures);
}
