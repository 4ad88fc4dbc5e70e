//! Writes the text of each reason for which vpalint cannot see a part of the input, together with
//! its remedy.

use crate::render::Cause;
use crate::rules::input::not_checked::Gap;

const PIPE: &str = "pipe its output to vpalint";
const SUPPLY_CHART: &str = "download the chart, and name its folder with --chart-dir";
const SUPPLY_VALUES: &str =
    "give the values with --helm-values, or under `releases` in .vpalint.yaml";

pub const FRAGMENT: Gap = Gap {
    cause: "an autoscaler lacks an essential field, and only its path suggests a patch or a test",
    remedy: "complete it, or list the file under `exclude` in .vpalint.yaml",
};

pub const RECORDING: Gap = Gap {
    cause: "an autoscaler was read back from a cluster, and its path suggests a test's data",
    remedy: "to check it, pipe the file to vpalint; else list it under `exclude` in .vpalint.yaml",
};

pub const PASSED_OVER: Gap = Gap {
    cause: "a named file holds an autoscaler that is not meant for a cluster",
    remedy: "to check it as it is, pipe the file to vpalint",
};

pub const BROKEN_NEIGHBOUR: Gap = Gap {
    cause: "a named object is not compared with a file that is broken",
    remedy: "run vpalint on the directory, and mend that file",
};

pub const UNKNOWN_SETTING: Gap = Gap {
    cause: "a chart gives an autoscaler a value that is known only when it is deployed",
    remedy: SUPPLY_VALUES,
};

pub const MADE_BY_OPERATOR: Gap = Gap {
    cause: "an operator makes an autoscaler from the settings of a custom resource",
    remedy: "read that autoscaler back with `kubectl get -o yaml`, and pipe it to vpalint",
};

pub const NOT_SWITCHED_ON: Gap = Gap {
    cause: "no values were found that switch an autoscaler's template on",
    remedy: SUPPLY_VALUES,
};

/// Gives the wording for a cause. Gives `None` for input that is broken, and for a cause that is no
/// gap by itself.
pub fn of(cause: Cause) -> Option<Gap> {
    let (cause, remedy) = match cause {
        Cause::Remote => (
            "a remote base or file is not fetched",
            "copy it into the repository, or pipe the build to vpalint",
        ),
        Cause::RemoteChart => ("a release's chart is not in the repository", SUPPLY_CHART),
        Cause::Dependency => (
            "a chart's dependency is not vendored",
            "run `helm dependency build`, or name its folder with --chart-dir",
        ),
        Cause::OnlyPinned => (
            "a chart only pins a dependency, and nothing in sight installs it",
            "add `{chart: NAME, repository: URL, version: VERSION, values: \
             [\"services/{name}/values.yaml\"]}` under `releases` in .vpalint.yaml",
        ),
        Cause::OtherRepository => (
            "a deployed path is not in this repository",
            "run vpalint in the repository that has it, or correct the path",
        ),
        Cause::NotGiven => (
            "a directory lies outside the paths that were given",
            "run vpalint on the top of the repository",
        ),
        Cause::Outside => (
            "a file outside the git repository is not read",
            "move it into the repository, or name its folder on the command line",
        ),
        Cause::Missing => (
            "a file that is referred to is not there",
            "correct the path, or add the file",
        ),
        Cause::Ignored => (
            "a file that git ignores is not there",
            "make the file before vpalint runs",
        ),
        Cause::Encrypted => ("a file is encrypted", "run `git-crypt unlock`"),
        Cause::Submodule => (
            "a submodule is not checked out",
            "run `git submodule update --init`",
        ),
        Cause::Placeholder => (
            "a placeholder decides what is deployed",
            "fill it in, and pipe the result to vpalint",
        ),
        Cause::HiddenValues => (
            "some values of a release are encrypted or out of sight",
            SUPPLY_VALUES,
        ),
        Cause::UnknownSubchart => (
            "an unknown value decides whether a subchart is on",
            SUPPLY_VALUES,
        ),
        Cause::Template => ("a template is not rendered", PIPE),
        Cause::Program(_) => ("a program that declares an autoscaler is not run", PIPE),
        Cause::OtherInstaller => (
            "a script or a tool installs a release that is not followed",
            "list it under `releases` in .vpalint.yaml",
        ),
        Cause::HelmfileUnknown => (
            "a part of a helmfile is known only when helmfile runs",
            "pipe `helmfile template` to vpalint",
        ),
        Cause::HelmfileStops => (
            "helmfile stops with the values in sight",
            "set the value in the environment, or pipe `helmfile template` to vpalint",
        ),
        Cause::Embedded => (
            "an autoscaler inside another document is not unpacked",
            "pipe the object that results to vpalint",
        ),
        Cause::Plugin => ("a plugin is not run", "pipe the build to vpalint"),
        Cause::PastBound => (
            "more is declared than one run follows",
            "check smaller directories",
        ),
        Cause::Unapplied => (
            "a patch or a replacement could not be applied",
            "pipe the build to vpalint",
        ),
        Cause::UnknownAutoscaler | Cause::UnknownWorkload | Cause::UnknownOther => (
            "a chart's template does not render with the values in sight",
            SUPPLY_VALUES,
        ),
        Cause::Malformed
        | Cause::MalformedTemplate
        | Cause::HelmfileRefuses
        | Cause::Unreadable
        | Cause::PastLimit
        | Cause::Cycle => {
            return None;
        }
        Cause::DataPlugin | Cause::BesideChart | Cause::InstallsChart => return None,
    };
    Some(Gap { cause, remedy })
}
