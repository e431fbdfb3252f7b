"""What a write says when there is nothing for it to do, or it does something unexpected."""

import pytest

from tests.support import write
from wsserver import Conflict, InvalidArguments, NotFound
from wsserver.cli.history import _why


@pytest.fixture
async def client(node, store, tmp_path):
    client = await node(store)
    await client.push(write(tmp_path / "work", {"a.md": "A", "b.md": "B"}))
    return client


async def test_a_rollback_says_that_the_canary_was_already_ended(client):
    await client.publish("a", "Candidate", label="staging", base="a")
    await client.promote("a@staging", "production", percent=10)
    await client.rollback("a")
    with pytest.raises(InvalidArguments, match="version 2 was already ended as a canary by"):
        await client.rollback("a")


async def test_a_second_unlabel_says_that_it_is_already_removed(client):
    await client.unlabel("a", "production")
    again = await client.unlabel("a", "production")
    assert again["changes"] == []
    assert again["warnings"] == ["a@production was already removed by local in revision 2"]


async def test_a_mistyped_label_gets_a_suggestion(client):
    for call in (client.rollback("a", label="prodution"), client.unlabel("a", "prodution")):
        with pytest.raises(NotFound, match="did you mean 'production'"):
            await call


async def test_a_pull_is_not_advised_against_a_removal(client, tmp_path):
    await client.pull(tmp_path / "work")
    await client.archive("a")
    with pytest.raises(Conflict, match="delete its file") as raised:
        await client.push(write(tmp_path / "work", {"a.md": "Edited"}))
    assert "pull" not in raised.value.message


async def test_a_pull_says_why_a_deleted_file_is_back(client, tmp_path, caplog):
    (tmp_path / "work/a.md").unlink()
    for name in ("a", "new"):
        await client.publish(name, "Theirs")
    await client.pull(tmp_path / "work")
    assert "a.md was deleted or renamed here, and is back because production" in caplog.text
    assert "new.md" not in caplog.text


@pytest.mark.parametrize(("message", "shown"), [("", ""), ("Urgent ", ": Urgent")])
def test_the_history_says_once_that_tests_were_skipped(message, shown):
    assert _why({"message": f"{message}[tests skipped]", "accepted": ["untested"]}) == shown
