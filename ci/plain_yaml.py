"""A YAML loader that gives only what JSON can hold."""

import yaml


class Loader(yaml.CSafeLoader):
    """Leaves dates and the `=` key as text."""


for tag in ("timestamp", "value"):
    Loader.add_constructor(f"tag:yaml.org,2002:{tag}", lambda _, node: node.value)
