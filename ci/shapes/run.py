"""Says what a shape is, and keeps the list of all shapes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Run:
    """A call of vpalint, and what it prints if it does all of its work."""

    arguments: list[str]
    # For each text, the number of lines that hold it.
    expected: dict[str, int]
    # These options are added only in the call whose output is read, which is not timed.
    showing: list[str] = field(default_factory=list)
    # The file that is given as standard input.
    piped: Path | None = None


# A shape fills a directory with an input of the given size.
Shape = Callable[[Path, int], Run]
SIZES: dict[Shape, int] = {}


def shape(size: int) -> Callable[[Shape], Shape]:
    def register(make: Shape) -> Shape:
        SIZES[make] = size
        return make

    return register


def check(
    paths: Path | Iterable[Path],
    valid: int,
    *,
    invalid: int = 0,
    units: int | None = None,
    options: Sequence[str] = (),
    **findings: int,
) -> Run:
    """A check that must count so many resources, and give so many findings of each named rule.

    A resource counts once however many units render it, so a shape of many units also says how many there are.
    """
    assert any(findings.values()), "a shape that plants no finding could pass by refusing its input"
    expected = {f"Valid: {valid}, Invalid: {invalid}, Errors: 0,": 1}
    expected |= {f"[{rule.replace('_', '-')}]": count for rule, count in findings.items()}
    showing = ["--output", "text", "--summary"]
    if units is not None:
        expected["unit "] = units
        showing.append("--verbose")
    named = [paths] if isinstance(paths, Path) else paths
    return Run([*options, *map(str, named)], expected, showing)
