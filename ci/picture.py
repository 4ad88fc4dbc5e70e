#!/usr/bin/env python3
"""Draws the README's picture from a real run on testdata/example.

picture.py VPALINT > docs/example.svg
"""

import html
import os
import re
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parent.parent / "testdata/example"
COLOURS = {"31": "#ff7b72", "33": "#e3b341", "36": "#79c0ff", "38;5;9": "#ff7b72", "38;5;11": "#e3b341"}
CHARACTER_WIDTH, LINE_HEIGHT, MARGIN = 8.5, 18, 16
ESCAPE = r"\x1b\[([0-9;]*)m"


def spans(line: str) -> str:
    drawn, style = "", ""
    pieces = re.split(ESCAPE, line)
    for code, text in zip(["0", *pieces[1::2]], pieces[::2], strict=True):
        if code == "0":
            style = ""
        elif code == "1":
            style += "font-weight:bold;"
        else:
            style += f"fill:{COLOURS[code]};"
        drawn += f'<tspan style="{style}">{html.escape(text)}</tspan>' if text else ""
    return drawn


def main() -> None:
    command = [os.path.abspath(sys.argv[1]), "--color", "always", "."]
    output = subprocess.run(command, cwd=EXAMPLE, capture_output=True, text=True, check=False).stdout
    lines = ["$ vpalint .", *output.splitlines()]
    width = round(max(len(re.sub(ESCAPE, "", line)) for line in lines) * CHARACTER_WIDTH) + 2 * MARGIN
    height = len(lines) * LINE_HEIGHT + 2 * MARGIN
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">')
    print('<rect width="100%" height="100%" rx="6" fill="#0d1117"/>')
    print('<g font-family="monospace" font-size="14" fill="#e6edf3">')
    for number, line in enumerate(lines, 1):
        print(f'<text x="{MARGIN}" y="{MARGIN + number * LINE_HEIGHT - 4}" xml:space="preserve">{spans(line)}</text>')
    print("</g></svg>")


if __name__ == "__main__":
    main()
