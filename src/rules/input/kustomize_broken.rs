use std::path::Path;

use crate::deploy::UnitKind;
use crate::load::Store;
use crate::render::Cause;
use crate::render::kustomize::{BuildError, BuildProblem, names_autoscaler};
use crate::rules::prelude::*;
use crate::source::paths;

pub static RULE: Rule = Rule {
    id: "kustomize-broken",
    severity: Warning,
    summary: "A kustomize root with an autoscaler does not build, or drops an object",
    why: "One missing file, repeated object or patch without a target fails the whole build, so nothing of the \
          root is deployed. An object after `---` in a kustomization is dropped without a word. It is an error \
          where the kustomization does not parse or has a misspelt key. When every kind is validated it is always \
          an error, and for any root. It is quiet for a path that git ignores or that lies in a submodule, and \
          where a remote base, a chart or a plugin may supply the target.",
    example: &[
        "
 # file: kustomization.yaml
 resources:
   - deployment.yaml
-  - hpa.yml
+  - hpa.yaml
 # file: deployment.yaml",
        DEPLOYMENT,
        "
           resources: {requests: {cpu: 100m}}
 # file: hpa.yaml",
        HPA,
    ],
    checks: &[Check::Unit(check)],
};

fn check(
    UnitView {
        unit,
        store,
        scope,
        workspace,
    }: &UnitView,
    out: &mut Drafts,
) {
    if !matches!(unit.kind, UnitKind::Root | UnitKind::GitOps(_)) || unit.build_errors().is_empty()
    {
        return;
    }
    let speaks_of_one = |error: &BuildError| match &error.problem {
        BuildProblem::NoTarget(target) => target.split(' ').next().is_some_and(names_autoscaler),
        _ => names_autoscaler(store.text(error.span)),
    };
    if !scope.validates_every_kind
        && !unit.build_errors().iter().any(speaks_of_one)
        && !workspace.has_or_names_autoscaler(store, unit)
    {
        return;
    }
    // What is missing, or was not rendered, may be the very object that a patch is for.
    let is_all_in_sight = unit.unrendered().iter().all(|it| {
        matches!(it.cause, Cause::Unapplied | Cause::InstallsChart)
            || (it.is_change && it.is_absent())
    }) && unit.releases().is_empty()
        && unit.objects().iter().all(|it| !it.name_node().unknown);
    for error in unit.build_errors() {
        if is_all_in_sight
            || !matches!(
                error.problem,
                BuildProblem::NoTarget(_) | BuildProblem::PatchFails(_)
            )
        {
            // Under a misspelt key, whole lists of objects or patches go unchecked.
            let is_error =
                scope.validates_every_kind || matches!(error.problem, BuildProblem::UnknownKey(_));
            out.push(describe(store, error).severity_if(is_error, Error));
        }
    }
}

fn describe(store: &Store, error: &BuildError) -> Draft {
    let (message, help): (String, String) = match &error.problem {
        BuildProblem::Missing(path) if store.file_system().has_directory(path) => (
            "this directory has no kustomization".into(),
            "add one, or list its files".into(),
        ),
        BuildProblem::Missing(path) => ("this path does not exist".into(), suggestion(store, path)),
        BuildProblem::UnknownKey(meant) => (
            "a kustomization has no such key".into(),
            format!("did you mean `{meant}`?"),
        ),
        BuildProblem::Cycle => (
            "the kustomization includes itself".into(),
            "remove the entry".into(),
        ),
        BuildProblem::Repeated(object) => (
            format!("this brings {object} in a second time"),
            "include its base only once".into(),
        ),
        BuildProblem::Duplicate(object, first) => {
            let draft = Draft::in_text(
                error.span,
                format!("there is another {object}, so `kustomize build` fails"),
            );
            return match *first == error.span {
                true => draft.help("list its file only once"),
                false => Draft {
                    related: vec![(*first, "the other one".into())],
                    ..draft.help("remove one, or make it a patch")
                },
            };
        }
        BuildProblem::NoTarget(target) => (
            format!("there is no {target} to change"),
            "check its name, namespace, kind and `apiVersion`".into(),
        ),
        BuildProblem::NoSelector => (
            "this patch does not say what it is for".into(),
            "give its entry a `target`, or a merge patch its `kind` and `metadata.name`".into(),
        ),
        BuildProblem::PatchFails(object) => (
            format!("this patch does not fit {object}"),
            "check that each path, or its parent for `add`, exists".into(),
        ),
        BuildProblem::Dropped => {
            let message = "kustomize reads only the first document of a kustomization, so this object is dropped";
            return Draft::in_text(error.span, message)
                .help("move it to a file of its own, and list that under `resources`");
        }
    };
    Draft::in_text(error.span, format!("{message}, so `kustomize build` fails")).help(help)
}

fn suggestion(store: &Store, missing: &Path) -> String {
    let entries = store
        .file_system()
        .list(paths::directory_of(missing))
        .unwrap_or_default();
    let written = missing.file_name().unwrap_or_default().to_string_lossy();
    nearest(
        &written,
        entries.iter().filter_map(|(name, _)| name.to_str()),
    )
    .map_or("add it, or remove the entry".into(), |meant| {
        format!("did you mean `{meant}`?")
    })
}
