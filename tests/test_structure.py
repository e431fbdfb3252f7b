"""Rules on how the package's modules use each other."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter

from tests.support import ROOT


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


TREES = {module_name(path): ast.parse(path.read_text()) for path in ROOT.glob("wsserver/**/*.py")}


def imports(tree):
    """Each module and name that is imported, also in a function or for type checking."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((each.name, "") for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            for each in node.names:
                whole = f"{node.module}.{each.name}"
                yield (whole, "") if whole in TREES else (node.module, each.name)


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: {module for module, _ in imports(tree)} for name, tree in TREES.items()}
    assert set(TopologicalSorter(graph).static_order()) > set(TREES)


def test_no_module_uses_anothers_private_names():
    found = []
    for name, tree in TREES.items():
        found += [(name, each) for _, each in imports(tree) if is_private(each)]
        nodes = list(ast.walk(tree))
        attributes = [n for n in nodes if isinstance(n, ast.Attribute) and is_private(n.attr)]
        own = {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)}
        own |= {"_replace", "_fields", "_asdict"}  # a named tuple's, which are public
        own |= {"_undefined_hint", "_undefined_obj", "_undefined_name"}  # Jinja documents these
        own |= {n.attr for n in attributes if ast.unparse(n.value) == "self"}
        found += [(name, n.attr) for n in attributes if n.attr not in own]
    assert found == []


# The store's own tables are left out, since every feature may read them.
TABLE_OWNERS = {
    "access": {"access", "tokens", "audit", "logins"},
    "canary": {"sides", "failed_keys", "failures", "evidence", "buckets", "looks"},
    "evaluation": {"verdicts", "outcomes"},
    "fleet": {"nodes", "renders", "counting", "metrics"},
    "proposals": {"proposals", "proposed"},
    "webhooks": {"webhooks"},
}


def test_a_features_tables_are_used_only_in_its_folder():
    users = defaultdict(set)
    for name, tree in TREES.items():
        for table in re.findall(r"(?:FROM|JOIN|INTO|UPDATE) wsserver_(\w+)", ast.unparse(tree)):
            if name != "wsserver.db.schema":
                users[table].add(name.split(".")[1])
    for owner, tables in TABLE_OWNERS.items():
        assert {table: users[table] for table in tables} == {table: {owner} for table in tables}
