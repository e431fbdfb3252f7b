"""The files that a config names. What is read may be published, so most are out of reach."""

import glob
import os
import re
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from wsserver.formats.promptfoo import documents
from wsserver.formats.promptfoo.documents import Pairs, listed, place_of
from wsserver.limits import Limits, describe_limit
from wsserver.prompt.files import File
from wsserver.prompt.problems import Location
from wsserver.prompt.unread_cases import FILE
from wsserver.prompt.yaml_tree import MAX_DEPTH

DATA_SUFFIXES = (".yaml", ".yml", ".json")
MAX_MATCHES = 1000
# Of all that aliases and references expand to. A value counts as 50 characters, and its text.
MAX_EXPANDED = 64 * 1024 * 1024
_CODE = re.compile(
    r"\A(?:exec|package):|\.(?:[cm]?[jt]s|py|rb|go|pl|sh|bash|exe|bat|cmd|ps1)(?::[\w.]+)?\Z", re.I
)
_KEYS = re.compile(r".*\.(?:env|pem|key|p12|pfx)|id_(?:rsa|ecdsa|ed25519)", re.IGNORECASE)
_ALTERNATIVES = re.compile(r"\{([^{},]*+,[^{}]*+)\}")


def is_code(written: str) -> bool:
    return _CODE.search(written) is not None


def is_reference(value: object) -> bool:
    return isinstance(value, str) and value.startswith(FILE)


class Files:
    """Paths start at the config's folder. Each method raises BrokenFile."""

    def __init__(self, folder: Path, project: Path | None, limits: Limits) -> None:
        """Files in `project` can be read too. Those are listed in `outside`, for the user."""
        self.outside: list[str] = []
        self._folder = folder
        self._roots = [Path(os.path.realpath(each)) for each in (folder, project) if each]
        self._limits = limits
        self._files: dict[str, File] = {}
        self._documents: dict[str, Any] = {}
        self._room = MAX_EXPANDED

    def top_of(self, file: File) -> Location:
        return Location(os.path.normpath(self._folder / file.path))

    def matching(self, written: str, at: Location) -> list[File]:
        """The one file, or those that match a pattern."""
        path = _path_in(written, at)
        if os.path.exists(self._folder / path) or not re.search(r"[*?\[{]", path):
            return [self.read(written, at)]
        self._root_of(re.split(r"[*?\[{]", path)[0], at)
        patterns = [path]
        if found := _ALTERNATIVES.search(path):
            patterns = [path.replace(found[0], each, 1) for each in found[1].split(",")]
        names = (
            name
            for pattern in patterns
            for name in glob.iglob(pattern, root_dir=self._folder, recursive=True)
            if (self._folder / name).is_file()
        )
        matches = sorted({*islice(names, MAX_MATCHES + 1)})
        if not 0 < len(matches) <= MAX_MATCHES:
            how_many = f"over {MAX_MATCHES:,} files" if matches else "no file"
            raise at.error(f"'{path[:200]}' matches {how_many}")
        return [self.read(name, at) for name in matches]

    def read(self, written: str, at: Location) -> File:
        path = _path_in(written, at)
        if path not in self._files:
            self._files[path] = self._read(path, at)
        return self._files[path]

    def _root_of(self, path: str, at: Location) -> tuple[Path, Path]:
        target = Path(os.path.realpath(self._folder / path))
        for root in self._roots:
            if target.is_relative_to(root):
                return root, target
        raise at.error(
            f"'{path[:200]}' is outside the config's folder; to read it, run the import "
            f"in a folder that holds both, and without --url"
        )

    def _read(self, path: str, at: Location) -> File:
        root, target = self._root_of(path, at)
        cannot = f"cannot read '{path[:200]}'"
        is_hidden = any(part.startswith(".") for part in target.relative_to(root).parts)
        if is_hidden or _KEYS.fullmatch(target.name):
            raise at.error(f"{cannot}: hidden files and files of keys are never imported")
        try:
            if not target.is_file():
                raise at.error(f"{cannot}: there is no such file")
            if target.stat().st_size > self._limits.max_attachment_bytes:
                limit = describe_limit(self._limits, "max_attachment_bytes")
                raise at.error(f"{cannot}: it is too large: {limit}")
            data = target.read_bytes()
        except OSError as error:
            raise at.error(f"{cannot}: {error.strerror}") from None
        if data.startswith(b"#!") or is_code(target.name):
            raise _code(path, at)
        if root != self._roots[0]:
            self.outside.append(str(target))
        return File(path, data)

    def data_in(self, file: File) -> Any:
        """Its data, or its text if it is no YAML or JSON. `expanded` makes a copy to work on."""
        if file.path not in self._documents:
            top, text = self.top_of(file), file.text()
            data: Any
            if file.suffix == ".jsonl":
                lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
                data = [documents.parse(line, Location(top.file, n)) for n, line in lines]
            else:
                data = documents.parse(text, top) if file.suffix in DATA_SUFFIXES else text
            self._documents[file.path] = data
        return self._documents[file.path]

    def expanded(self, value: Any, at: Location, root: Any = None, depth: int = 0) -> Any:
        """A copy, with what each `$ref` names. `root` is the document that `#` stands for."""
        at = place_of(value, at)
        self._spend(value, at, depth)
        if isinstance(value, list):
            return [self.expanded(each, at, root, depth + 1) for each in value]
        if not isinstance(value, dict):
            return value
        if root is not None and isinstance(reference := value.get("$ref"), str):
            path, _, pointer = reference.partition("#")
            document = root if pointer and not path else None
            if path and not path.startswith("http"):
                document = self.data_in(self.read(path, at))
            # Otherwise it belongs to a JSON Schema.
            if (target := _pointed_at(document, pointer)) is not None:
                target = self.expanded(target, at, document, depth + 1)
                if not isinstance(target, dict):
                    return target
                own = {key: each for key, each in value.items() if key != "$ref"}
                return Pairs(target | self.expanded(own, at, root, depth + 1), place_of(target, at))
        pairs = {key: self.expanded(each, at, root, depth + 1) for key, each in value.items()}
        return Pairs(pairs, at, getattr(value, "lines", None))

    def loaded(self, value: Any, at: Location, depth: int = 0) -> Any:
        """With the content of each file:// in it, except for code and for a case's `vars`."""
        at = place_of(value, at)
        self._spend(value, at, depth)
        if is_reference(value) and not is_code(value):
            found = [self.expanded(self.data_in(each), at) for each in self.matching(value, at)]
            is_pattern = len(found) > 1 or "*" in value
            return [item for each in found for item in listed(each)] if is_pattern else found[0]
        if isinstance(value, list):
            return [self.loaded(each, at, depth + 1) for each in value]
        if isinstance(value, dict):
            pairs = {
                k: v if k == "vars" else self.loaded(v, at, depth + 1) for k, v in value.items()
            }
            return Pairs(pairs, at, getattr(value, "lines", None))
        return value

    def _spend(self, value: Any, at: Location, depth: int) -> None:
        self._room -= 50 + (len(value) if isinstance(value, str) else 0)
        if self._room < 0 or depth > MAX_DEPTH:
            raise at.error("its aliases or references go in a circle, or expand to too much")


def _path_in(written: str, at: Location) -> str:
    path = written.removeprefix(FILE).replace("\\", "/")
    if "://" in path:
        raise at.error("a URL is never fetched; save what it holds beside the config")
    if "{{" in path or not path.isprintable():
        raise at.error(f"cannot read {path[:200]!r}: write the path out")
    if is_code(path):
        raise _code(path, at)
    return os.path.normpath(path)


def _code(path: str, at: Location) -> Exception:
    return at.error(f"'{os.path.basename(path)[:200]}' is code, which is never run or copied")


def _pointed_at(document: Any, pointer: str) -> Any:
    for step in unquote(pointer).split("/")[1:]:
        if isinstance(document, list):
            document = {str(index): each for index, each in enumerate(document)}
        if not isinstance(document, dict):
            return None
        document = document.get(step.replace("~1", "/").replace("~0", "~"))
    return document
