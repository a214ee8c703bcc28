"""Writes docs/reference.md from the public headers. With --check, fails if it is out of date."""

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/reference.md"
# In the page's order. Any others follow by name.
FIRST_HEADERS = ("ketla", "types", "context", "matrix", "report", "truncation", "basic")
LEADING_COMMENT = re.compile(r"(?s)\A/\*(.*?)\*/\n?")
DECLARED_NAME = re.compile(
    r"(?m)^(?:KETLA_API|KETLA_INLINE|static inline|typedef) [^(;{]*?(\w+)(?:\(|;| \{)|^#define (\w+)\("
)


def prose(comment: str) -> str:
    text = textwrap.dedent(re.sub(r"(?m)^ \*", "", comment)).strip()
    text = re.sub(r"(?m)^ +", "", text)
    text = re.sub(r"(?m)\A([^-].*(?:\n[^-].*)*):\n-", r"\1:\n\n-", text)
    text = re.sub(r"([*<$])", r"\\\1", text)
    return re.sub(r"\b(?:ketla|KETLA)_\w+(?:\(\))?", r"`\g<0>`", text)


def paragraphs(source: str) -> Iterator[str]:
    """What stands between blank lines outside braces, without function bodies and guards."""
    source = re.sub(r"(?ms)^((?:KETLA_INLINE|static inline) [^{]*?) \{\n.*?^\}$", r"\1;", source)
    source = re.sub(r"(?m)^(#define \w+_INIT) *\\\n.*$", r"\1 { ... }", source)
    source = re.sub(r"(?ms)^#if(?:def| |ndef DLPACK|ndef KETLA_INLINE).*?^#endif\n", "", source)
    source = re.sub(r"(?m)^#(?:include .*|endif|(?:ifndef|define) \w+_H)\n", "", source)
    pending = ""
    for part in source.strip().split("\n\n"):
        pending += part
        if pending.count("{") > pending.count("}"):
            pending += "\n\n"
        else:
            yield pending.strip()
            pending = ""


def section(header: str) -> Iterator[str]:
    source = (ROOT / f"include/ketla/{header}.h").read_text()
    _, introduction, rest = LEADING_COMMENT.split(source)
    yield f"## `ketla/{header}.h`"
    yield prose(introduction)
    for paragraph in filter(None, paragraphs(rest)):
        *comment, code = LEADING_COMMENT.split(paragraph)
        names = ["".join(groups) for groups in DECLARED_NAME.findall(code)]
        if any(name.startswith("kt_") for name in names):
            continue
        if names:
            yield "### " + ", ".join(f"`{name}`" for name in names)
        yield from map(prose, comment[1:])
        yield f"```c\n{code}\n```"


def page() -> str:
    folder = ROOT / "include/ketla"
    present = {str(path.relative_to(folder).with_suffix("")) for path in folder.rglob("*.h")}
    others = sorted(present - set(FIRST_HEADERS), key=lambda name: (name.startswith("mpi"), name))
    headers = [*FIRST_HEADERS, *others]
    links = [f"[{name}.h](#ketla{name.replace('/', '')}h)" for name in headers]
    parts = [
        "# API reference",
        "`docs/scripts/reference.py` makes this page from the headers.",
        "The [guide](api.md) has the rules that the functions share.",
        " ·\n".join(links),
    ]
    return "\n\n".join(parts + [part for header in headers for part in section(header)]) + "\n"


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(page())
    elif PAGE.read_text() != page():
        sys.exit("docs/reference.md is out of date: run python3 docs/scripts/reference.py")
