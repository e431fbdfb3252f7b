"""A compiled template as JSON, which Python and JavaScript both run. Nothing in it needs a parser.

A tree is cut into pieces, so that a partial is held and sent once however many prompts use it.
Bundles and caches hold trees, so a node can never change its meaning. New behaviour is a new
feature, and a client is sent only the trees whose features it has.

Each piece has `file`, `dialect` ("native" or "jinja") and `pieces`, the digests of those that its
nodes name by index. Besides those, it has:

    a prompt      arguments steps full usedAsValues config settings description body blocks
    a partial     body blocks
    an attachment content size

`body` is a list of statements, `blocks` has such lists by name, and `description` is null or has a
`body` and `blocks` of its own. `full` is null, or has `found`, `structured` and `changesValues`.
An argument has `name`, `type`, `required`, `default` and `choices`. Its values, and `config` and
`settings`, are JSON text or null, since JavaScript's parser would make `1` of `1.0`.

A node is an object whose `is` names its kind. A key that ends in `?` may be null.

    Statements
    text          line parts             each is the template's own text, or an expression
    if            branches otherwise     each branch has `test` and `body`
    for           line target items test? recursive body otherwise
                  stepsPerTurn stepsOtherwise usesLoop setsVariables
    break, continue
    set           target value
    with          targets values body
    do            value
    pay           steps
    block         line name scoped required
    include       piece? shares
    import        piece shares exported wanted    pairs of the name here and the name there, or null
    extends       piece setUp
    role          line guarded role cache
    attach        line guarded piece
    attach-value  line guarded path value
    messages      line guarded name

    Targets
    name          name
    unpack        line targets
    key           line name key          of a namespace

    Expressions
    name          name
    constant      value                  text, true, false, null, or an integer within 2**53
    integer       digits                 a larger one
    float         digits                 as Python writes it
    list          items isConstant
    tuple         items
    attribute     line of key path? printed
    item          line of key path printed        its `key` is an expression
    not           value
    and           left right printed
    or            left right
    choose        test value otherwise?
    compare       line first rest        pairs of eq ne lt lteq gt gteq in notin, and an expression
    operation     line operator operands + - * / // % ** ~ negate plus format object slice
    own-filter    line name value args   with those given by name in their places
    filter        line name value path? OPERANDS
    test          line name value OPERANDS
    call          line name caller? OPERANDS
    method        line name of caller? OPERANDS
    block-call    line name caller? OPERANDS
    captured      body
    macro         name parameters special defaults steps body

OPERANDS are `args`, `named` (by name), `more?` and `moreNamed?`.
"""

import hashlib
import json
from collections.abc import Callable, MutableMapping
from functools import cached_property
from typing import Any

import orjson

from wsserver.prompt.messages import from_block, to_block

Node = dict[str, Any]

# JavaScript's parser reads these exactly.
_SAFE_INTEGERS = range(1 - 2**53, 2**53)


class Piece:
    """It is encoded only if someone asks for it."""

    def __init__(self, tree: Node) -> None:
        """Here `pieces` holds the pieces themselves, and `content` is not yet a block."""
        self.tree = tree

    @cached_property
    def data(self) -> bytes:
        tree = self.tree | {"pieces": [each.digest for each in self.tree["pieces"]]}
        if "content" in tree:
            tree["content"] = to_block(self.tree["content"])
        # A tree can be deeper than orjson writes.
        return json.dumps(tree, ensure_ascii=False, separators=(",", ":")).encode()

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def reached(self) -> list["Piece"]:
        """Itself and every piece below it, once each."""
        found, waiting = {self: None}, [self]
        while waiting:
            new = dict.fromkeys(p for p in waiting.pop().tree["pieces"] if p not in found)
            found |= new
            waiting += new
        return [*found]


def load(digest: str, find: Callable[[str], bytes], loaded: MutableMapping[str, Piece]) -> Piece:
    """`loaded` lets prompts share pieces. Raises ValueError if one is not what its digest says."""
    if (piece := loaded.get(digest)) is None:
        if hashlib.sha256(data := find(digest)).hexdigest() != digest:
            raise ValueError("a template does not match its digest")
        tree = orjson.loads(data)
        tree["pieces"] = [load(each, find, loaded) for each in tree["pieces"]]
        if "content" in tree:
            tree["content"] = from_block(tree["content"])
        piece = loaded[digest] = Piece(tree)
    return piece


def constant(value: str | float | None) -> Node:
    if isinstance(value, float):
        return {"is": "float", "digits": repr(value)}
    if isinstance(value, int) and value not in _SAFE_INTEGERS:
        return {"is": "integer", "digits": str(value)}
    return {"is": "constant", "value": value}


def printing(value: Node, line: int) -> Node:
    return {"is": "text", "line": line, "parts": [value]}
