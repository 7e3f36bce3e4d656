"""Lists the public surface of the crate, the Python package and the command.

A listing maps each name to words about it. A later listing keeps an earlier one if it has all its
names and words, and adds no word that starts with `needs:`, which is something a caller must give.
"""

import dataclasses
import importlib
import inspect
import json
import os
import pkgutil
import re
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import onnxarray

ROOT = Path(__file__).parents[2]

Entries = Iterator[tuple[str, list[str]]]
Listing = dict[str, list[str]]


def write(listing: Listing) -> str:
    return "".join(" ".join([name, *words]) + "\n" for name, words in sorted(listing.items()))


def read(text: str) -> Listing:
    return {name: words for name, *words in map(str.split, text.splitlines())}


def breaks(released: Listing, current: Listing) -> Iterator[str]:
    for name, words in released.items():
        if name not in current:
            yield f"{name} is gone"
            continue
        for word in sorted(set(words) ^ set(current[name])):
            if word in words and not word.startswith("needs:"):
                yield f"{name} has lost {word}"
            elif word not in words and word.startswith("needs:"):
                yield f"{name} now {word}"


def rust() -> Entries:
    # Rustdoc's JSON is unstable. Asking for it would make the usual build stale.
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "surface"
    rustdoc = ["cargo", "rustdoc", "--quiet", "--lib", "--all-features", f"--target-dir={target}"]
    subprocess.run(
        [*rustdoc, "-Zunstable-options", "--output-format=json"],
        cwd=ROOT,
        env=os.environ | {"RUSTC_BOOTSTRAP": "1"},
        check=True,
    )
    crate = json.loads((target / "doc/onnxarray.json").read_bytes())
    yield "features", sorted(tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))["features"])
    yield from _rust_item("onnxarray", crate["root"], crate["index"])


def _rust_item(path: str, number: int | None, index: dict[str, Any]) -> Entries:
    def inner(number: int | None) -> tuple[str, Any]:
        item = index.get(str(number), {"inner": {"foreign": {}}})
        return next(iter(item["inner"].items()))

    def name(number: int) -> str:
        return str(index[str(number)]["name"])

    kind, item = inner(number)
    members, words = [], []
    match kind:
        case "function":
            words = [f"parameters:{len(item['sig']['inputs'])}"]
        case "module":
            members = item["items"]
        case "trait":
            members = item["items"]
            words = [f"needs:{name(n)}" for n in members if inner(n)[1].get("has_body") is False]
        case "enum" | "struct":
            layout = item.get("kind") if isinstance(item.get("kind"), dict) else {}
            members = item.get("variants") or layout.get("plain", {}).get("fields", [])
            members = members + [n for n in layout.get("tuple", []) if n is not None]
            # Code may list all that an exhaustive type has.
            is_open = "non_exhaustive" in index[str(number)]["attrs"]
            is_open |= layout.get("plain", {}).get("has_stripped_fields", False)
            if not is_open and None not in layout.get("tuple", []):
                words = ["exhaustive", *(f"needs:{name(n)}" for n in members)]
            for block in (inner(n)[1] for n in item["impls"]):
                if block["trait"] is None:
                    members += block["items"]
                elif not block["blanket_impl"] and not block["is_negative"]:
                    trait = block["trait"]["path"].rpartition("::")[2]
                    if trait in ["Send", "Sync"] or not block["is_synthetic"]:
                        words.append(trait)
    # A module, a macro and a field may share their names with a function.
    suffix = {"module": "::", "macro": "!", "struct_field": ":"}.get(kind, "")
    yield path + suffix, sorted(set(words) - {"StructuralPartialEq"})
    for member in members:
        member_kind, use = inner(member)
        if member_kind != "use":
            yield from _rust_item(f"{path}::{name(member)}", member, index)
        else:
            own = path if use["is_glob"] else f"{path}::{use['name']}"
            yield from _rust_item(own, use["id"], index)


def python() -> Entries:
    found = pkgutil.walk_packages(onnxarray.__path__, "onnxarray.")
    for path in ["onnxarray", *(module.name for module in found if "._" not in module.name)]:
        module = importlib.import_module(path)
        yield path, []
        for name in getattr(module, "__all__", None) or filter(_is_public, vars(module)):
            member = getattr(module, name)
            is_own = "onnxarray" in (getattr(member, "__module__", None) or "onnxarray")
            if not inspect.ismodule(member) and (is_own or hasattr(module, "__all__")):
                yield from _python_object(f"{path}.{name}", member)


def _is_public(name: str) -> bool:
    # Each version of Python adds others to classes and modules.
    bookkeeping = "annotat|builtins|cached|dataclass|dict|doc|file|firstline|loader|match_args"
    bookkeeping += "|module|name|orig|package|path|replace|slots|spec|static|weakref|abstract|new"
    return name[0] != "_" or bool(re.fullmatch(rf"__(?!{bookkeeping})\w+__", name))


def _python_object(path: str, member: Any) -> Entries:
    yield path, list(_parameters(member)) if callable(member) else []
    if inspect.isclass(member):
        bases = [base for base in member.__mro__ if "onnxarray" in base.__module__]
        for name in {name for base in bases for name in vars(base) if _is_public(name)}:
            attribute = getattr(member, name)
            # Python calls a special method itself, and the class stands for `__init__`.
            is_called = inspect.isroutine(attribute) and name[0] != "_"
            if name != "__init__":
                yield f"{path}.{name}", list(_parameters(attribute)) if is_called else []
        if dataclasses.is_dataclass(member):
            yield from ((f"{path}.{field.name}", []) for field in dataclasses.fields(member))


def _parameters(function: Callable[..., Any]) -> Iterator[str]:
    """Each way to pass one: `0` by position, `axis=` by name, `1:axis` when they are the same."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return
    for position, parameter in enumerate(parameters):
        name, kind = parameter.name, parameter.kind
        if kind in [parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD]:
            yield "*" if kind == parameter.VAR_POSITIONAL else "**"
            continue
        if kind != parameter.KEYWORD_ONLY:
            yield str(position)
        if kind != parameter.POSITIONAL_ONLY and name != "self":
            yield f"{name}="
        if kind == parameter.POSITIONAL_OR_KEYWORD and name != "self":
            yield f"{position}:{name}"
        if parameter.default is parameter.empty:
            yield f"needs:{name if kind == parameter.KEYWORD_ONLY else position}"


def command(*path: str) -> Entries:
    arguments = [sys.executable, "-m", "onnxarray", *path, "-h"]
    text = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
    flags = re.findall(r"^ +(?:(-\w), )?(--[\w-]+)", text, re.MULTILINE)
    lists = re.findall(r"\[(?:alias|aliases|possible values): (.*?)\]", text)
    words = {word for group in [*flags, *(names.split(", ") for names in lists)] for word in group}
    for position, bracket in enumerate(re.findall(r"^  ([<\[])[A-Z\[]", text, re.MULTILINE)):
        words |= {str(position), f"needs:{position}" if bracket == "<" else ""}
    yield "/".join(["onnxarray", *path]), sorted(words - {""})
    commands = text.partition("Commands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  ([\w-]+)", commands, re.MULTILINE):
        if name != "help":
            yield from command(*path, name)


SURFACES: dict[str, Callable[[], Entries]] = {"rust": rust, "python": python, "command": command}
