"""Inputs in which one list that a user writes meets another. Each must take time in proportion to its size.

Importing a module registers its shapes in `SIZES`.
"""

from shapes import (
    charts,
    clusters,
    command_lines,
    commands,
    custom_resources,
    gitops,
    helmfile,
    kustomize,
    manifests,
    neighbours,
    policies,
    terraform,
    triggers,
)
from shapes.run import SIZES, Run, Shape

__all__ = [
    "SIZES",
    "Run",
    "Shape",
    "charts",
    "clusters",
    "command_lines",
    "commands",
    "custom_resources",
    "gitops",
    "helmfile",
    "kustomize",
    "manifests",
    "neighbours",
    "policies",
    "terraform",
    "triggers",
]
