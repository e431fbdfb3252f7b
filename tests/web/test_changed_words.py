"""A diff marks the words that changed within a line."""

import json

from tests.support import ROOT, node, run

MARKED = """
import { changedWords } from "./web/playground/shared/parts/changed-words.js";
const show = (pieces) => pieces.map(({ text, isChanged }) => (isChanged ? `[${text}]` : text));
const marked = (pair) => changedWords(...pair)?.map((pieces) => show(pieces).join("")) ?? null;
const plain = (line) => line.replace(/[[\\]]/g, "");
console.log(JSON.stringify(JSON.parse(process.argv[1]).map((pair) => marked(pair.map(plain)))));
"""
ENDS = "The same words. " * 100
MARKS = [
    ["Be [formal], and sign as [the team].", "Be [warm], and sign as [Zoë]."],
    ["Answer now.", "Answer now[ 🙂]."],
    ["请用[中]文回答", "请用[英]文回答"],
    ["A  space[ ]", "A  space"],
    [f"{ENDS}[{'a, ' * 300}a]{ENDS[3:]}", f"{ENDS}[{'b, ' * 300}b]{ENDS[3:]}"],
]
REWRITTEN = [["Be formal and complete.", "Say what you like"], ["", "New"]]


async def test_only_what_differs_is_marked():
    pairs = json.dumps(MARKS + REWRITTEN)
    done = await run(*node(22), "--input-type=module", "-e", MARKED, pairs, cwd=ROOT)
    assert json.loads(done.stdout) == MARKS + [None] * len(REWRITTEN)
