"""Proposals on the command line, and in webhooks."""

import json

from tests.proposals.support import held, labels
from tests.support import encode, request, write, wsserver
from tests.webhooks.support import Receiver

CASE = "---\ntests: [{assert: [{type: contains, value: Two}], provider: echo}]\n---\n"


async def test_from_a_push_to_its_approval(team, tmp_path):
    def run(who, *words):
        return wsserver(*words, "--url", f"{team.url}/mcp", "--token", team.keys[who])

    await team.editor.pull(tmp_path / "work")
    folder = write(tmp_path / "work", {"p.md": f"{CASE}Two"})
    dry = await run("editor", "push", folder, "--dry-run")
    assert (dry.returncode, "once a second person" in dry.stdout) == (0, True)
    pushed = await run("editor", "push", folder, "--wait", "-m", "Warmer")
    link = f"{team.founder.server.http_url.rstrip('/')}/#page=proposals&id=1"
    assert (pushed.returncode, pushed.stderr) == (4, "")
    assert f"Proposal 1 needs approval before 1 label can move: {link}\n" in pushed.stdout
    again = await run("editor", "push", folder, "--json")
    assert (again.returncode, json.loads(again.stdout)["proposal"]["id"]) == (4, 1)

    listed = json.loads((await run("lead", "proposals", "--json")).stdout)
    assert [each["id"] for each in listed["proposals"]] == [1]
    assert "push p@production  Warmer" in (await run("lead", "proposals")).stdout
    assert "Tests of v2: not run" in (await run("lead", "proposals", 1)).stdout
    assert (await run("lead", "test", "p@2")).returncode == 0
    shown = (await run("editor", "proposals", 1)).stdout
    for part in ("-One", "+Two", "Tests of v2: passed", "You cannot approve it"):
        assert part in shown
    approved = await run("lead", "approve", 1, "--wait")
    assert (approved.returncode, "2 of 2 nodes have it" in approved.stdout) == (0, True)
    twice = await run("second", "approve", 1)
    assert (twice.returncode, "already approved by lead" in twice.stderr) == (1, True)
    history = (await run("lead", "history")).stdout
    assert "push by editor, approved by lead as proposal 1: Warmer" in history

    assert (await run("lead", "archive", "p")).returncode == 4
    assert (await run("lead", "reject", 2, "-m", "A slip")).stdout == "Rejected proposal 2\n"
    assert (await run("lead", "proposals")).stdout == "No proposal is open\n"
    assert "rejected" in (await run("lead", "proposals", "--all")).stdout


async def test_a_write_over_stdio_is_held(team, store):
    message = encode(request("wsserver/publish", {"name": "p", "text": "Two"}))
    done = await wsserver("stdio", "--store", store, stdin=message + b"\n")
    assert json.loads(done.stdout)["error"]["data"]["proposal"]["author"] == "local"
    assert (await labels(team.lead))["production"] == 1


async def test_webhooks_announce_each_step_in_order(team, node, store, stack):
    receiver = await stack.enter_async_context(Receiver())
    await node(store, webhooks=[receiver.url])
    await held(team.editor.publish("p", "Two", message="<!channel>"))
    await held(team.editor.publish("p", "Two"))
    await held(team.editor.unlabel("p", "production"))
    await team.lead.reject(2, "Still in use")
    await team.lead.approve(1)
    events = [post.event for post in await receiver.has(4)]
    assert [(each["type"], each["text"].split("\n")[0]) for each in events] == [
        ("proposal.created", "Proposal 1 needs approval: publish by editor: &lt;!channel&gt;"),
        ("proposal.created", "Proposal 2 needs approval: unlabel by editor"),
        ("proposal.rejected", "Proposal 2 of editor was rejected by lead: Still in use"),
        (
            "revision.created",
            "Revision 5 (proposal 1, approved by lead): publish by editor: &lt;!channel&gt;",
        ),
    ]
    data = [each["data"] for each in events]
    # A receiver that ignores the type is told only of moves that were made.
    moved = [[move["label"] for move in each["moves"]] for each in data]
    assert moved == [["latest"], [], [], ["production"]]
    assert data[0]["proposal"]["moves"][0]["label"] == "production"
    assert (data[3]["author"], data[3]["approver"]) == ("editor", "lead")
