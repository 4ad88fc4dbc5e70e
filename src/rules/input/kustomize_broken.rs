//! Reports what makes `kustomize build` fail, or makes it drop an object.

use std::path::Path;

use crate::deploy::UnitKind;
use crate::load::Store;
use crate::render::kustomize::{BuildError, BuildProblem, names_autoscaler};
use crate::render::{Cause, Unrendered};
use crate::rules::prelude::*;
use crate::source::paths;

pub static RULE: Rule = Rule {
    id: "kustomize-broken",
    severity: Warning,
    summary: "A kustomize root with an autoscaler does not build, or drops an object",
    why: "One missing file, repeated object or patch without a target fails the whole build, so \
          nothing in that root is deployed. An object that follows `---` in a kustomization file \
          is silently dropped. If the kustomization does not parse or has a misspelt key, the \
          finding is an error. When every kind is validated, it is always an error, and roots \
          without an autoscaler are reported too. Nothing is reported for a path that git ignores \
          or that lies in a submodule, or if a remote base, a chart or a plugin may supply the \
          target of a patch. A missing `../` path is only `not-checked` if nothing deploys the root \
          and it lies in a folder such as `templates`, from which a script may copy it. A Flux \
          variable that has neither a value nor a default is an error if the repository installs \
          a Flux that substitutes strictly, and info if it states no version.",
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

fn check(view: &UnitView, out: &mut Drafts) {
    let UnitView {
        unit,
        store,
        scope,
        workspace,
    } = view;
    if !matches!(unit.kind, UnitKind::Root | UnitKind::GitOps(_)) || unit.build_errors().is_empty()
    {
        return;
    }
    let is_about_autoscaler = |error: &BuildError| match &error.problem {
        BuildProblem::NoTarget(target) => target.split(' ').next().is_some_and(names_autoscaler),
        _ => names_autoscaler(store.text(error.span)),
    };
    if !scope.validates_every_kind
        && !unit.build_errors().iter().any(is_about_autoscaler)
        && !workspace.has_or_names_autoscaler(store, unit)
    {
        return;
    }
    // Something that is missing, or was not rendered, may be the very object that a patch is for.
    let knows_every_object = unit.unrendered().iter().all(|unrendered| {
        matches!(unrendered.cause, Cause::Unapplied | Cause::InstallsChart)
            || (unrendered.is_change && unrendered.is_absent())
    }) && unit.releases().is_empty()
        && unit
            .objects()
            .iter()
            .all(|object| !object.name_node().unknown);
    // A scaffold's paths count from the place that it is copied to, so some lead out to nothing.
    let is_missing_outside = |error: &BuildError| matches!(&error.problem, BuildProblem::Missing(path) if !path.starts_with(&unit.directory));
    let is_scaffold =
        workspace.may_be_scaffold(unit) && unit.build_errors().iter().any(is_missing_outside);
    for error in unit.build_errors() {
        let is_mentioned = |unrendered: &Unrendered| unrendered.span == error.span;
        if is_scaffold
            && matches!(error.problem, BuildProblem::Missing(_))
            && unit.unrendered().iter().any(is_mentioned)
        {
            continue;
        }
        if matches!(error.problem, BuildProblem::UndefinedVariable { .. }) {
            out.push(describe(store, error));
            continue;
        }
        if knows_every_object
            || !matches!(
                error.problem,
                BuildProblem::NoTarget(_) | BuildProblem::PatchFails(_) | BuildProblem::Misfit(_)
            )
        {
            // A misspelt key is an error because it leaves a whole list of objects or patches
            // unchecked.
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
        BuildProblem::Missing(path) => (
            "this path does not exist".into(),
            help_for_missing_path(store, path),
        ),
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
            if *first == error.span {
                return draft.help("list its file only once");
            }
            return Draft {
                related: vec![(*first, "the other one".into())],
                ..draft.help("remove one, or make it a patch")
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
        BuildProblem::Invalid(refusal) | BuildProblem::Misfit(refusal) => {
            (refusal.message.clone(), refusal.help.clone())
        }
        BuildProblem::UndefinedVariable { name, is_strict } => {
            let (effect, severity) = if *is_strict {
                ("so it applies nothing of this Kustomization", Error)
            } else {
                (
                    "which fails the Kustomization from kustomize-controller 1.9",
                    Info,
                )
            };
            return Draft::in_text(
                error.span,
                format!("Flux has no value for `{name}`, {effect}"),
            )
            .help(
                "define the variable, give it a default with `:=`, or escape it with a second `$`",
            )
            .severity(severity);
        }
        BuildProblem::Dropped => {
            let message = "kustomize reads only the first document of a kustomization, so this object is dropped";
            return Draft::in_text(error.span, message)
                .help("move it to a file of its own, and list that under `resources`");
        }
    };
    Draft::in_text(error.span, format!("{message}, so `kustomize build` fails")).help(help)
}

fn help_for_missing_path(store: &Store, missing: &Path) -> String {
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
