#!/usr/bin/env python3
"""Follows the `cargo binstall` templates of Cargo.toml to the binary in a release's archive.

  binstall_paths.py REPOSITORY_URL TARGET

Prints the binary's path in the archive, and fails if it is not there.
"""

import io
import re
import sys
import tarfile
import tomllib
import urllib.request
from pathlib import Path


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    package = tomllib.loads((Path(__file__).resolve().parent.parent / "Cargo.toml").read_text())["package"]
    values = package | {"repo": sys.argv[1], "target": sys.argv[2], "bin": package["name"], "binary-ext": ""}
    url, path = (
        re.sub(r"\{ (\S+) }", lambda name: values[name[1]], package["metadata"]["binstall"][key])
        for key in ("pkg-url", "bin-dir")
    )
    with urllib.request.urlopen(url) as reply, tarfile.open(fileobj=io.BytesIO(reply.read()), mode="r:gz") as archive:
        print(archive.getmember(path).name)


if __name__ == "__main__":
    main()
