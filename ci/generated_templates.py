"""Generate Go templates from a seed, for ci/compare_generated.py.

  from generated_templates import VALUES, generate

Half of the templates call one function, and the others are programs with blocks, variables, trim
markers, pipelines and helpers. Most arguments have the type that the function wants, and the rest
have any type. A few programs get a typing mistake, since Helm must refuse the same ones.
"""

import json
import random

VALUES = {
    "name": "web-app",
    "blank": "",
    "digits": "42",
    "count": 3,
    "zero": 0,
    "million": 1000000,
    "ratio": 0.75,
    "on": True,
    "off": False,
    "words": ["b", "a", "c", "a"],
    "mixed": [1, "two", None, {"key": "value"}, [3], False],
    "none": [],
    "labels": {"app": "web", "tier": "front"},
    "nested": {"app": {"port": 80, "tags": ["x"]}, "tier": "", "on": False},
    "bare": {},
    "snippet": "{{ .Values.name | upper }}-{{ .Values.absent }}",
}

# Each letter is a type of argument in the table of functions below.
OPERANDS = {
    "s": [
        *['""', '"a"', '"app"', '"Hello World"', '" a b  c "', '"a,b,,c"', '"fooBar_baz-HTTPServer"', '"12"', '"-1.5"'],
        *['"one\\ntwo\\n"', '"héllo wörld"', '"<a href=\\"x\\">&\'"', '"/a/b/../c.tar.gz"', "`raw\\n`", '"true"'],
        *[".Values.name", ".Values.blank", ".Values.digits", '"\\x41\\101\\u00e9"', '"YWJj"', '"1h30m"'],
    ],
    "i": [
        "0",
        "1",
        "2",
        "3",
        "-1",
        "7",
        "0x10",
        "010",
        "1_0",
        "'a'",
        "2.0",
        "(int .Values.count)",
        "(len .Values.words)",
    ],
    "n": ["0", "1", "-4", "2.5", "1e3", '"6"', "(add 1 2)", ".Values.count", ".Values.ratio", ".Values.million"],
    "b": ["true", "false", ".Values.on", ".Values.off"],
    "l": [
        *["list", "(list 1 2 3)", '(list "a" "" "b")', "(until 3)", '(splitList "," "x,y")', "(list nil 0)"],
        *[".Values.words", ".Values.mixed", ".Values.none"],
    ],
    "m": [
        *["dict", '(dict "a" 1 "b" (dict "c" 2))', '(dict "app" nil "on" true)', '(split "," "x,y")'],
        *[".Values.labels", ".Values.nested", ".Values.bare"],
    ],
    "0": ["nil", ".Values.absent", "(.Values.absent)"],
    "k": ['"a"', '"app"', '"tier"', '"absent"'],
    "r": ['"a"', '"[a-z]+"', '"(l+)(o)"', '"^"', '""', '"\\\\s*"', '"(?i)h"', '"["'],
    "f": [
        '"%s"',
        '"%d"',
        '"%v-%v"',
        '"%q"',
        '"%5.2f"',
        '"%03d|%-4s|"',
        '"%x"',
        '"%T"',
        '"%t"',
        '"%%"',
        '"%[2]v %[1]v"',
    ],
    "v": ['"1.2.3"', '"v1.30.0-gke.1"', '"2"', '"0.1.0+build"'],
    "c": ['">=1.2.0"', '"^1"', '"~1.30.0-0"', '"<1 || >=2"', '"1.x"'],
    "u": ['"https://user@example.com:8080/a%20b?x=1#top"', '"a/b"', '"mailto:a@example.com"'],
    "y": ['"a: 1"', '"[1, \\"b\\"]"', '"{\\"a\\": [1.5, null]}"', '"a = 1"', '"- x"', '""', '"a: ["'],
    "d": ['"2006-01-02"', '"15:04"', '"Mon Jan _2"'],
}
ANY_TYPE = "ssinnblm0"

# The deterministic functions, by the types of their arguments. `*` is any type, and a capital
# letter stands for none to three arguments. `keys` and `values` have no fixed order.
SIGNATURES = {
    "": "hello",
    "s": """upper lower title untitle trim nospace initials swapcase snakecase camelcase kebabcase b64enc b64dec b32enc
        b32dec sha1sum sha256sum sha512sum adler32sum atoi base dir ext clean isAbs osBase osDir osExt osClean osIsAbs
        regexQuoteMeta durationRound fail""",
    "ss": "trimAll trimall trimPrefix trimSuffix contains hasPrefix hasSuffix split splitList",
    "sss": "replace",
    "is": "repeat trunc abbrev wrap indent nindent",
    "iis": "substr abbrevboth",
    "iss": "wrapWith",
    "ssi": "plural",
    "sis": "splitn",
    "*": """not len empty toString toStrings int int64 float64 toDecimal typeOf kindOf deepCopy mustDeepCopy toJson
        mustToJson toPrettyJson mustToPrettyJson toRawJson mustToRawJson toYaml mustToYaml toYamlPretty toToml""",
    "**": "default deepEqual eq ne and or",
    "ii": "eq lt le gt ge",
    "nn": "ne lt ge sub div mod",
    "?": "print println html js urlquery quote squote cat list tuple coalesce all any dict",
    "f?": "printf",
    "s*": "typeIs typeIsLike kindIs required",
    "**b": "ternary",
    "n": "add1 add1f ceil floor duration",
    "nN": "add mul max min biggest addf subf mulf divf maxf minf",
    "ni": "round",
    "i": "until",
    "iii": "untilStep",
    "iI": "seq",
    "l": """first mustFirst last mustLast rest mustRest initial mustInitial reverse mustReverse uniq mustUniq compact
        mustCompact sortAlpha""",
    "l*": "append mustAppend push mustPush prepend mustPrepend",
    "l?": "without mustWithout",
    "*l": "has mustHas",
    "L": "concat",
    "lI": "slice mustSlice index",
    "il": "chunk mustChunk",
    "sl": "join",
    "mk": "get hasKey unset index",
    "mk*": "set",
    "mK": "pick omit",
    "kM": "pluck",
    "mM": "merge mustMerge mergeOverwrite mustMergeOverwrite",
    "kK*m": "dig",
    "rs": "regexMatch mustRegexMatch regexFind mustRegexFind",
    "rsi": "regexFindAll mustRegexFindAll regexSplit mustRegexSplit",
    "rss": "regexReplaceAll mustRegexReplaceAll regexReplaceAllLiteral mustRegexReplaceAllLiteral",
    "v": "semver",
    "cv": "semverCompare",
    "u": "urlParse",
    "m": "urlJoin",
    "y": "fromYaml fromYamlArray fromJson mustFromJson fromJsonArray fromToml",
    "dik": "dateInZone",
}
FUNCTIONS = [(name, signature) for signature, names in SIGNATURES.items() for name in names.split()]

TEXTS = ["a", "b: ", " ", "\n", "  \n  ", "\t", "-", "}", "{ ", "\r\n", "é", "\u00a0", " x "]
FILTERS = ["quote", "toString", "toJson", "not", 'default "d"', "empty", "list", 'printf "<%v>"', "kindOf", "print"]
FIELDS = ["key", "app", "app.port", "absent", "absent.deeper", "Values.name"]
TYPOS = ["", " ", "|", ")", "(", ".", "-", '"', "$", "=", ",", "\\", "{{ end }}", "{{ else }}", "{{ break }}"]


class Generator:
    """Writes one template. Its helpers are named with `prefix`, so that many fit in one chart."""

    def __init__(self, chance: random.Random, prefix: str) -> None:
        self.chance = chance
        self.prefix = prefix
        self.variables: list[str] = []
        self.helpers: list[str] = []
        self.loops = 0

    def happens(self, probability: float) -> bool:
        return self.chance.random() < probability

    def operand(self, kind: str) -> str:
        if kind == "*" or self.happens(0.08):
            kind = self.chance.choice(ANY_TYPE)
        return self.chance.choice(OPERANDS[kind])

    def call(self) -> str:
        name, signature = self.chance.choice(FUNCTIONS)
        arguments = []
        for letter in signature:
            count = self.chance.randrange(4) if letter.isupper() or letter == "?" else 1
            arguments += [self.operand(letter.lower().replace("?", "*")) for _ in range(count)]
        if self.happens(0.03):
            arguments = arguments[1:] if self.happens(0.5) else [*arguments, self.operand("*")]
        if arguments and self.happens(0.3):
            return " ".join([arguments[-1], "|", name, *arguments[:-1]])
        return " ".join([name, *arguments])

    def lone_call(self) -> str:
        shown = self.chance.choice(["$result", "toJson $result", "typeOf $result", "$result }} {{ kindOf $result"])
        return f"{{{{ $result := {self.call()} }}}}{{{{ {shown} }}}}"

    def term(self, depth: int) -> str:
        roll = self.chance.random()
        if roll < 0.25 and self.variables:
            variable = self.chance.choice(self.variables)
            return f"{variable}.{self.chance.choice(FIELDS)}" if self.happens(0.1) else variable
        if roll < 0.3:
            return self.chance.choice([".", ".", f".{self.chance.choice(FIELDS)}"])
        if roll < 0.45 and depth > 0:
            return f"({self.pipeline(depth - 1)})"
        return self.operand("*").replace(".Values", "$.Values")

    def pipeline(self, depth: int) -> str:
        roll = self.chance.random()
        if roll < 0.2:
            name = self.chance.choice(["and", "or", "list", "print", "coalesce"])
            first = " ".join([name, *(self.term(depth) for _ in range(self.chance.randint(1, 3)))])
        elif roll < 0.25:
            first = self.call().replace(".Values", "$.Values")
        elif roll < 0.35 and self.helpers:
            first = f'include "{self.chance.choice(self.helpers)}" $'
        elif roll < 0.4 and depth > 0:
            inner = Generator(self.chance, self.prefix)
            inner.helpers = self.helpers
            first = f"tpl {json.dumps(inner.block(depth - 1))} $" if self.happens(0.8) else "tpl $.Values.snippet $"
        else:
            first = self.term(depth)
        return " | ".join([first, *self.chance.sample(FILTERS, self.chance.choice([0, 0, 0, 1, 2]))])

    def action(self, content: str) -> str:
        opening = self.chance.choice(["{{ ", "{{ ", "{{- ", "{{", "{{-\n"])
        return opening + content + self.chance.choice([" }}", " }}", " -}}", "}}", "\t-}}"])

    def binding(self, count: int) -> str:
        """Declares `count` variables, or assigns those that exist."""
        if len(self.variables) >= count and self.happens(0.4):
            return ", ".join(self.chance.sample(self.variables, count)) + " = "
        names = self.chance.sample(["$a", "$b", "$c"], count)
        self.variables += names
        return ", ".join(names) + " := "

    def branch(self, keyword: str, depth: int) -> str:
        outer = len(self.variables)
        is_loop = keyword == "range"
        if is_loop and self.happens(0.9):
            value = self.operand(self.chance.choice("lllmmi")).replace(".Values", "$.Values")
        else:
            value = self.pipeline(depth)
        binding = self.binding(self.chance.randint(1, 1 + is_loop)) if self.happens(0.4) else ""
        text = self.action(f"{keyword} {binding}{value}")
        declared = len(self.variables)
        self.loops += is_loop
        text += self.block(depth - 1)
        self.loops -= is_loop
        del self.variables[declared:]
        while not is_loop and self.happens(0.25):
            text += self.action(f"else {keyword} {self.pipeline(depth)}") + self.block(depth - 1)
            del self.variables[declared:]
        if self.happens(0.4):
            text += self.action("else") + self.block(depth - 1)
        del self.variables[outer:]
        return text + self.action("end")

    def statement(self, depth: int) -> str:
        roll = self.chance.random()
        if roll < 0.3 and depth > 0:
            return self.branch(self.chance.choice(["if", "with", "range"]), depth)
        if roll < 0.45:
            value = self.pipeline(depth)
            return self.action(self.binding(1) + value)
        if roll < 0.52 and self.loops:
            return self.action(self.chance.choice(["break", "continue"]))
        if roll < 0.57:
            return self.chance.choice(["{{", "{{- "]) + "/* }} note */" + self.chance.choice(["}}", " -}}"])
        if roll < 0.62 and self.helpers:
            return self.action(f'template "{self.chance.choice(self.helpers)}" {self.chance.choice(["$", "$", ""])}')
        return self.action(self.pipeline(depth))

    def block(self, depth: int) -> str:
        text = self.chance.choice(TEXTS)
        for _ in range(self.chance.randint(1, 2)):
            text += self.statement(depth) + self.chance.choice(TEXTS)
        return text

    def program(self) -> str:
        text = ""
        for number in range(self.chance.randrange(3)):
            name = f"{self.prefix}.{number}"
            text += self.action(f'define "{name}"') + self.block(1) + self.action("end")
            self.helpers.append(name)
            self.variables.clear()
        text += self.block(2)
        if self.happens(0.2):
            at = self.chance.randrange(len(text))
            text = text[:at] + self.chance.choice(TYPOS) + text[at + self.chance.randrange(2) :]
        return text


def generate(seed: int, count: int) -> list[str]:
    """Gives `count` templates. Each expects a dot whose `Values` are VALUES."""
    templates = []
    for number in range(count):
        generator = Generator(random.Random(f"{seed}/{number}"), f"helper{number}")
        templates.append(generator.program() if number % 2 else generator.lone_call())
    return templates
