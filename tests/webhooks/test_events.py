"""What is posted: the body, the signature and the text for Slack."""

import base64
import re

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support import write
from tests.webhooks.support import sql
from wsserver.webhooks.event import event_of
from wsserver.webhooks.outbox import Cursor, Entry
from wsserver.webhooks.slack import message_of

KEY = bytes(range(224, 256))
SECRET = "whsec_" + base64.b64encode(KEY).decode()
GAP = "\u200b"


def entry(message=None, author="ada", name="p", label="production", stamp="ab"):
    moves = [{"name": name, "label": label, "to": 1, "created": True}]
    return Entry(Cursor(1, stamp, "2026-01-31T12:00:00Z"), author, "push", message, [], moves, 1)


async def test_each_revision_is_one_event_with_the_moves_of_its_receipt(
    node, store, receiver, tmp_path
):
    client = await node(store, receiver.url)
    receipts = [
        await client.push(write(tmp_path / "work", {"a.md": "A", "b.md": "B"}), message="Both"),
        await client.publish("a", "A2"),
        await client.rollback("a"),
        await client.archive("b"),
    ]
    events = [post.event for post in await receiver.has(4)]
    assert [each["data"]["moves"] for each in events] == [each["changes"] for each in receipts]
    assert [(each["data"]["action"], each["data"]["message"]) for each in events] == [
        ("push", "Both"),
        ("publish", None),
        ("rollback", None),
        ("archive", None),
    ]
    first = events[0]
    assert (first["type"], first["data"]["author"]) == ("revision.created", "local")
    assert first["timestamp"] == (await client.history())["changes"][-1]["time"]
    assert first["data"]["omittedMoves"] == 0
    assert first["text"].splitlines() == [
        "Revision 1: push by local: Both",
        "a@production none → v1",
        "b@production none → v1",
    ]
    assert receiver.posts[0].headers["Content-Type"] == "application/json"
    assert len({post.id for post in receiver.posts}) == 4


async def test_an_event_has_the_findings_that_its_author_accepted(node, file, receiver):
    client = await node(file, receiver.url)
    await client.publish("p", "Hello", accept=["breaking"])
    await client.publish("p", "Hello {{ name }}", accept=["breaking", "undone"])
    plain, breaking = (post.event for post in await receiver.has(2))
    assert "accepted" not in plain["data"]
    assert breaking["data"]["accepted"] == ["breaking"]
    assert breaking["text"].startswith("Revision 2: publish by local, who accepted breaking\n")


@pytest.mark.parametrize(
    ("secret", "for_the_library"),
    [(SECRET, SECRET), (SECRET.rstrip("=") + "\n", KEY), ("abcd", b"abcd"), ("ü", "ü".encode())],
)
async def test_the_makers_library_accepts_the_signature(
    node, file, receiver, secret, for_the_library
):
    client = await node(file, receiver.url, secret=secret)
    await client.publish("p", "x", message="Grüße 🌊")
    [post] = await receiver.has(1)
    assert Webhook(for_the_library).verify(post.body, post.headers) == post.event
    with pytest.raises(WebhookVerificationError):
        Webhook(b"another").verify(post.body, post.headers)


async def test_with_no_secret_events_are_unsigned_and_the_log_says_so(node, file, receiver, caplog):
    caplog.set_level("INFO", "wsserver")
    await (await node(file, receiver.url)).publish("p", "x")
    [post] = await receiver.has(1)
    ours = {name for name in post.headers if name.startswith("webhook-")}
    assert ours == {"webhook-id", "webhook-timestamp"}
    assert "unsigned" in caplog.text


async def test_a_revision_of_20_000_moves_has_a_bounded_body(node, store, receiver):
    await (await node(store, receiver.url)).stop()
    await (await node(store)).publish("p", "x", message="\x01" * 2000)
    await sql(
        store,
        "INSERT INTO wsserver_moves (id, revision, name, label, to_version, is_new_version) "
        "WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 20000) "
        f"SELECT i, 1, '{'語' * 240}' || i, 'production', 1, 1 FROM n",
    )
    await node(store, receiver.url)
    [post] = await receiver.has(1)
    data = post.event["data"]
    assert 60_000 < len(post.body) < 100_000
    assert len(data["moves"]) + data["omittedMoves"] == 20_000
    assert [move["name"][240:] for move in data["moves"][:3]] == ["", "2", "3"]
    assert post.event["text"].endswith("\nand 19,995 more")
    assert len(post.event["text"]) < 3000


def test_the_id_differs_between_histories_and_shows_nothing_of_the_stamp():
    write_hash = "0123456789abcdef"
    first, second = (event_of(entry(stamp=write_hash + end)) for end in ("aa", "bb"))
    assert first.id[:12] != second.id[:12]
    assert re.fullmatch(r"msg_[0-9a-f]{32}", first.id)
    assert write_hash[:8] not in first.id + first.body.decode()


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("<!channel> & <@U1>", f"&lt;!channel&gt; &amp; &lt;@{GAP}U1&gt;"),
        ("&lt;!here&gt;", "&amp;lt;!here&amp;gt;"),
        ("@here _@ada #general", f"@{GAP}here _@{GAP}ada #{GAP}general"),
        ("<https://a.test|Pay>", f"&lt;https:{GAP}//a.{GAP}test|Pay&gt;"),
        ("www.1a.test :fire:", f"www.{GAP}1a.{GAP}test :{GAP}fire:"),
        ("Ok\np@production v1 → v9", "Ok p@production v1 → v9"),
        ("\u202eback", "\\u202eback"),
        ('Fix: it\'s 1.5 times "faster".', 'Fix: it\'s 1.5 times "faster".'),
        ("&" * 2000, "&amp;" * 300 + "…"),
    ],
)
def test_a_message_stays_text_in_slack(message, shown):
    assert message_of(entry(message))["text"].split("\n") == [
        f"Revision 1: push by ada: {shown}",
        "p@production none → v1",
    ]


def test_authors_names_and_labels_stay_text_in_slack():
    text = message_of(entry(author="a@b.test", name="c.test/d", label="here"))["text"]
    assert text == f"Revision 1: push by a@b.{GAP}test\nc.{GAP}test/d@{GAP}here none → v1"


async def test_slack_is_told_to_format_nothing_and_data_has_the_words_as_written(
    node, file, receiver
):
    await (await node(file, receiver.url)).publish("p", "x", message="*a* <!channel>")
    [post] = await receiver.has(1)
    assert (post.event["mrkdwn"], post.event["parse"]) == (False, "none")
    assert "*a* &lt;!channel&gt;" in post.event["text"]
    assert post.event["data"]["message"] == "*a* <!channel>"
