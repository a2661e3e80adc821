"""Write docs/api.md and docs/options.md from the source: `python docs/reference.py`."""

import dataclasses
import inspect
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from cyclopts import App
from docstring_parser import DocstringStyle, parse

import netwright
from netwright.cli import app

LEAST_TO_SHARE = 3
NOTICE = "Made from the source by `python docs/reference.py`.\n"


def api() -> Iterator[str]:
    yield f"# Python reference\n\n{NOTICE}"
    public = [getattr(netwright, name) for name in netwright.__all__]
    classes = [item for item in public if inspect.isclass(item)]
    estimators = [kind for kind in classes if not issubclass(kind, Exception)]
    sections = {kind.__name__: (_introduction(kind), _members(kind)) for kind in estimators}
    yield from _sharing(sections, "Shared attributes and methods")

    yield "## Parameters\n\nAn estimator takes those of every group that it names.\n"
    for group in dict.fromkeys(group for kind in estimators for group in _groups(kind)):
        defaults = {field.name: field.default for field in dataclasses.fields(group)}
        yield f"### {group.__name__}\n"
        yield _table(
            ("parameter", "default", "meaning"),
            (
                (
                    f"`{name}`",
                    _shown(defaults.get(name)),
                    text + _choices(group.__annotations__.get(name)),
                )
                for name, text in _described(group, "param").items()
            ),
        )

    yield "## Functions and errors\n"
    yield _summaries(item for item in public if callable(item) and item not in estimators)
    for module in filter(inspect.ismodule, public):
        names = getattr(module, "__all__", None) or [n for n in vars(module) if n[0] != "_"]
        items = [getattr(module, name) for name in names]
        yield f"## {module.__name__}\n\n{_summary(module)}\n"
        yield _summaries(i for i in items if callable(i) and i.__module__.startswith("netwright"))


def options() -> Iterator[str]:
    yield f"# Command reference\n\n{NOTICE}"
    sections = {
        name: (_summary(command.default_command), _arguments(command))
        for name, command in _commands(app, "netwright")
    }
    yield from _sharing(sections, "Shared options")


def _sharing(sections: dict[str, tuple[str, dict[str, str]]], heading: str) -> Iterator[str]:
    """Each section's text and rows. A row that many have stands once, under `heading`."""
    counts = Counter(row for _, rows in sections.values() for row in rows.items())
    shared = dict(row for row, count in reversed(counts.most_common()) if count >= LEAST_TO_SHARE)
    link = f"[shared](#{heading.lower().replace(' ', '-')})"
    for name, (text, rows) in sections.items():
        yield f"## {name}\n\n{text}\n"
        if own := [row for row in rows.items() if row not in shared.items()]:
            yield _table(("name", "meaning"), own)
        if names := [row[0].split(", `-")[0] for row in rows.items() if row not in own]:
            yield f"Also, {link}: {', '.join(names)}.\n"
    yield f"## {heading}\n"
    yield _table(("name", "meaning"), sorted(shared.items()))


def _arguments(command: App) -> dict[str, str]:
    found = command.assemble_argument_collection(
        default_parameter=app.default_parameter, parse_docstring=True
    )
    return {
        ", ".join(
            f"`{n}`" for n in argument.names
        ): f"{argument.parameter.help or ''}{_choices(argument.hint)}"
        for argument in found
        if argument.show
    }


def _commands(parent: App, prefix: str) -> Iterator[tuple[str, App]]:
    for name in (name for name in parent if not name.startswith("-")):
        if parent[name].default_command:
            yield f"{prefix} {name}", parent[name]
        yield from _commands(parent[name], f"{prefix} {name}")


def _introduction(kind: type) -> str:
    groups = [f"[{g.__name__}](#{g.__name__.lower()})" for g in _groups(kind)]
    return _summary(kind) + f" Parameters: {', '.join(groups)}." * bool(groups)


def _members(kind: type) -> dict[str, str]:
    own = [base for base in kind.__mro__ if base.__module__.startswith("netwright.estimators")]
    rows = {}
    for base in own:
        for section in ("attribute", "param"):
            rows = {f"`{name}`": text for name, text in _described(base, section).items()} | rows
    for name in sorted({name for base in own for name in vars(base) if name[0] != "_"}):
        member = inspect.unwrap(getattr(kind, name))
        if isinstance(member, property) and inspect.getdoc(member):
            rows[f"`{name}`"] = _summary(member)
        elif inspect.isfunction(member) and member.__module__.startswith("netwright"):
            rows[f"`{name}{_signature(member)}`"] = _summary(member)
    return rows


def _groups(kind: type) -> list[type]:
    bases = (base for base in kind.__mro__ if base.__module__.startswith("netwright.options"))
    return [base for base in bases if _described(base, "param")]


def _described(item: type, section: str) -> dict[str, str]:
    entries = parse(vars(item).get("__doc__") or "", DocstringStyle.NUMPYDOC).params
    return {
        entry.arg_name: entry.description or "" for entry in entries if entry.args[0] == section
    }


def _summaries(items: Iterable[Any]) -> str:
    return _table(
        ("name", "meaning"),
        (
            (f"`{i.__name__}{_signature(i) if inspect.isfunction(i) else ''}`", _summary(i))
            for i in items
        ),
    )


def _summary(item: Any) -> str:
    return " ".join((inspect.getdoc(item) or "").split("\n\n")[0].split())


def _signature(function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def _shown(default: Any) -> str:
    return "" if default is None or default is dataclasses.MISSING else f"`{default!r}`"


def _choices(hint: Any) -> str:
    def literals(hint: Any) -> list[Any]:
        if get_origin(hint) is Literal:
            return list(get_args(hint))
        return [value for part in get_args(hint) for value in literals(part)]

    return f" Choices: {', '.join(map(str, found))}." if len(found := literals(hint)) > 1 else ""


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


PAGES = {"api.md": api, "options.md": options}

if __name__ == "__main__":
    for file, parts in PAGES.items():
        Path(__file__).with_name(file).write_text("\n".join(parts()), encoding="utf-8")
