"""Shapes of Terraform's releases and modules."""

from pathlib import Path

from workloads import write

from shapes.parts import each, repository_with_chart, write_each
from shapes.run import Run, check, shape


def release(name: str, *lines: str, chart: str = "./web") -> str:
    body = "".join(f"  {line}\n" for line in ['namespace = "shop"', f'chart = "{chart}"', *lines])
    return f'resource "helm_release" "{name}" {{\n{body}}}\n'


AUTO = 'values = [yamlencode({ mode = "Auto" })]'


@shape(2_000)
def terraform_releases(root: Path, size: int) -> Run:
    repository_with_chart(root)
    text = 'locals {\n  name_@ = "app-@"\n}\n' + release("app_@", "name = local.name_@", AUTO)
    write(root, {"main.tf": each(text, size)})
    return check(root, 2 * size, update_mode_auto=size)


@shape(2_000)
def terraform_files(root: Path, size: int) -> Run:
    repository_with_chart(root)
    write_each(root, {"app-@.tf": release("app_@", 'name = "app-@"', AUTO)}, size)
    return check(root, 2 * size, update_mode_auto=size)


@shape(1_000)
def terraform_instances(root: Path, size: int) -> Run:
    repository_with_chart(root)
    apps = "locals {\n  apps = {\n" + each('    app-@ = { mode = "Auto" }\n', size) + "  }\n}\n"
    lines = ["for_each = local.apps", "name = each.key", "values = [yamlencode(local.apps[each.key])]"]
    write(root, {"main.tf": apps + release("app", *lines)})
    return check(root, 2 * size, update_mode_auto=size)


@shape(2_000)
def terraform_modules(root: Path, size: int) -> Run:
    repository_with_chart(root)
    write(root, {"main.tf": each('module "app_@" {\n  source = "./modules/app-@"\n}\n', size)})
    text = release("app", 'name = "app-@"', AUTO, chart="${path.module}/../../web")
    write_each(root, {"modules/app-@/main.tf": text}, size)
    return check(root, 2 * size, update_mode_auto=size)
