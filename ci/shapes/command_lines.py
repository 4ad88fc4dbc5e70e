"""Shapes of what runs helm: scripts, Makefiles and CI files."""

from pathlib import Path

from workloads import write

from shapes.parts import each, repository_with_chart, write_each
from shapes.run import Run, check, shape


def install(name: str) -> str:
    return f"helm upgrade --install {name} ./web -n shop -f values/{name}.yaml"


def deployed_by(root: Path, size: int, path: str, text: str) -> Run:
    """`size` releases, each with a values file of its own, which the file at `path` installs."""
    repository_with_chart(root)
    write_each(root, {"values/app-@.yaml": "mode: Auto\n"}, size)
    write((root / path).parent, {Path(path).name: text})
    return check(root, 2 * size, update_mode_auto=size)


@shape(2_000)
def commands_in_a_script(root: Path, size: int) -> Run:
    return deployed_by(root, size, "deploy.sh", each(f"NAME_@=app-@\n{install('$NAME_@')}\n", size))


@shape(100)
def branches_in_a_script(root: Path, size: int) -> Run:
    """A script is read once for each branch, so one with many more is past the bound on steps."""
    branches = each(f"  app-@) {install('app-@')} ;;\n", size)
    return deployed_by(root, size, "deploy.sh", f'case "$1" in\n{branches}esac\n')


@shape(1_000)
def files_that_fit_a_variable(root: Path, size: int) -> Run:
    return deployed_by(root, size, "deploy.sh", install("$APP") + "\n")


@shape(2_000)
def scripts(root: Path, size: int) -> Run:
    write_each(root, {"scripts/app-@.sh": f"source scripts/common.sh\n{install('app-@')}\n"}, size)
    return deployed_by(root, size, "scripts/common.sh", "set -eu\n")


@shape(2_000)
def make_targets(root: Path, size: int) -> Run:
    return deployed_by(root, size, "Makefile", each(f"NAME_@ := app-@\napp-@:\n\t{install('$(NAME_@)')}\n", size))


def workflow(jobs: str) -> str:
    return f"on: push\njobs:\n{jobs}"


@shape(250)
def github_matrix(root: Path, size: int) -> Run:
    """GitHub runs at most 256 jobs of one matrix."""
    matrix = f"    strategy: {{matrix: {{app: [{each('app-@, ', size)}]}}}}\n"
    job = f"  deploy:\n{matrix}    steps:\n    - run: {install('${{ matrix.app }}')}\n"
    return deployed_by(root, size, ".github/workflows/deploy.yaml", workflow(job))


@shape(2_000)
def github_jobs_with_matrices(root: Path, size: int) -> Run:
    jobs = ""
    for first in range(0, size, 10):
        names = ", ".join(f"app-{number}" for number in range(first, first + 10))
        jobs += f"  deploy-{first}:\n    strategy: {{matrix: {{app: [{names}]}}}}\n"
        jobs += f"    steps:\n    - run: {install('${{ matrix.app }}')}\n"
    return deployed_by(root, size, ".github/workflows/deploy.yaml", workflow(jobs))


@shape(1_000)
def callers_of_a_workflow(root: Path, size: int) -> Run:
    caller = workflow("  deploy: {uses: ./.github/workflows/deploy.yaml, with: {app: app-@}}\n")
    write_each(root, {".github/workflows/app-@.yaml": caller}, size)
    called = "on: {workflow_call: {inputs: {app: {type: string}}}}\njobs:\n  deploy:\n    steps:\n"
    return deployed_by(
        root, size, ".github/workflows/deploy.yaml", f"{called}    - run: {install('${{ inputs.app }}')}\n"
    )


@shape(2_000)
def gitlab_jobs(root: Path, size: int) -> Run:
    jobs = each("app-@: {extends: .deploy, variables: {APP: app-@}}\n", size)
    return deployed_by(root, size, ".gitlab-ci.yml", f".deploy:\n  script:\n  - {install('$APP')}\n{jobs}")


@shape(1_000)
def circleci_jobs(root: Path, size: int) -> Run:
    steps = f"    steps:\n    - run: {install('<< parameters.app >>')}\n"
    job = "jobs:\n  deploy:\n    parameters: {app: {type: string}}\n" + steps
    calls = "workflows:\n  main:\n    jobs:\n" + each("    - deploy: {app: app-@}\n", size)
    return deployed_by(root, size, ".circleci/config.yml", f"version: 2.1\n{job}{calls}")


@shape(2_000)
def tasks(root: Path, size: int) -> Run:
    text = "version: '3'\ntasks:\n" + each(f"  app-@:\n    cmds:\n    - {install('app-@')}\n", size)
    return deployed_by(root, size, "Taskfile.yml", text)
