"""The options of `promote` for canaries, the file of keys, and `pause`."""

from uuid import UUID

import pytest

from tests.support import wsserver
from wsserver import InvalidArguments
from wsserver.cli.keys_file import read_keys
from wsserver.prompt.canary import as_key

KEYS = ["ann@example.com", "007", "zoë"]


async def test_a_ramp_shows_its_plan_and_is_paused(node, tmp_path):
    client = await node(tmp_path / "store.db")
    await client.publish("p", "One")
    await client.publish("p", "Two", label="staging")
    (tmp_path / "staff.txt").write_text("ann\nbob\n")

    async def run(line):
        done = await wsserver(*line.split(), cwd=tmp_path, WSSERVER_URL=client.server.url)
        assert done.returncode == 0, done.stderr
        return " ".join(done.stdout.split())

    start = "promote staging production --all --ramp 5%,25,100 --limit cost<+5% --keys staff.txt"
    plan = "v2 for 5% and 2 chosen keys: canary started; ramp 5,25, hold 10m; limit cost<+5%"
    assert plan in await run(f"{start} --dry-run")
    assert plan in await run(start)
    assert plan in await run("history p")
    assert "Nothing to change" in await run(start)
    assert "v2 for 5%: canary changed; ramp 5,25, hold 1h; limit cost<+5%" in await run(
        "promote p@2 production --no-keys --hold 1h"
    )
    assert "ramp 5,25, paused" in await run("pause p -m Looking")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--ramp 25,5", "must rise"),
        ("--ramp 5;25", "with commas between them"),
        ("--ramp 0,5", "from 0.01 to 99.99"),
        ("--ramp 100", "from 0.01 to 99.99"),
        ("--ramp nan", "from 0.01 to 99.99"),
        ("--ramp 5 --hold 10", "with its unit"),
        ("--ramp 5 --hold 31d", "30 days"),
        ("--hold 10m --percent 100", "--hold is for a canary"),
        ("--keys staff.txt --no-keys", "not both"),
        ("--ramp 5 --percent 5", "no --percent"),
        ("--ramp 5 --no-guard", "no --no-guard"),
        ("--limit score>-5% --percent 100", "--limit is for a canary"),
        ("--ramp 5 --limit score", "Put it in quotes"),
        ("--keys ann,bob", "takes a file"),
    ],
)
async def test_a_typo_is_refused_before_any_server_is_asked(node, tmp_path, flags, words):
    url = (await node(tmp_path / "store.db")).server.url
    done = await wsserver("promote", "p@2", "production", *flags.split(), "--url", url)
    assert (done.returncode, words in " ".join(done.stderr.split())) == (1, True), done.stderr


@pytest.mark.parametrize(
    "saved",
    [
        "\n".join(KEYS).encode(),
        "\r\n".join([*KEYS, "", ""]).encode("utf-8-sig"),
        "\r\n".join(KEYS).encode("utf-16"),
        "\r".join(f" {key}\u00a0\t" for key in KEYS).encode(),
        "\n".join(["sep=;", *(f'"{key}";;' for key in KEYS), ";;"]).encode(),
        "\n".join(["```csv", *KEYS, "```"]).encode(),
    ],
)
def test_keys_are_read_however_they_were_saved(tmp_path, saved):
    (tmp_path / "keys").write_bytes(saved)
    assert read_keys(tmp_path / "keys") == KEYS


@pytest.mark.parametrize(
    "keys", ["ann bob", "ann bob@x.org carol", "david 007 zoë", "7 8", "staff 7 8 staff", "id@x.id"]
)
def test_a_first_key_is_not_taken_for_a_heading(tmp_path, keys):
    (tmp_path / "keys").write_text(keys.replace(" ", "\n"), "utf-8")
    assert read_keys(tmp_path / "keys") == keys.split()


def test_a_uuid_in_upper_case_is_chosen_however_the_app_gives_it(tmp_path, capsys):
    key = UUID(int=2**128 - 1)
    (tmp_path / "keys").write_text(str(key).upper())
    assert read_keys(tmp_path / "keys") == [str(key).upper(), as_key(key)]
    assert "1 UUID in upper case" in capsys.readouterr().err


def test_a_quoted_key_can_have_any_character(tmp_path):
    (tmp_path / "keys").write_text('"Doe, ""J"" "\nAcme Inc\n')
    assert read_keys(tmp_path / "keys") == ['Doe, "J" ', "Acme Inc"]


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (b"\n \n", "has no keys"),
        (b"first\nsecret,other", ":2: this line has several values"),
        ("secret\u00eb".encode("cp1252"), ":1: this is not UTF-8"),
        ("secret".encode("utf-16-le"), ":1: this is not UTF-8"),
        (b"1.23457E+11", "rounded this number"),
        (b"1001.0", "formatted this number"),
        (b'"1,001"', "formatted this number"),
        (b"\x1b[32msecret\x1b[0m", "colour codes"),
        (b"ann\n# secret", ":2: this looks like a comment"),
        (b'"secret_id"\nann\nbob', ":1: this looks like a title"),
        (b"Email\nsecret", ":1: this looks like a title"),
        (b"\nsecret\nann@x.org\nbob@x.org", ":2: this looks like a title"),
        (b"Our secret testers\n\nann\nbob", ":1: this looks like a title"),
        (b"secret\nnumber\n1\n2\n3", ":1: this looks like a title"),
        (b"secret" * 200, "up to 1,024 characters"),
    ],
)
def test_a_line_that_would_match_no_one_is_refused_without_its_text(tmp_path, saved, words):
    (tmp_path / "keys").write_bytes(saved)
    with pytest.raises(InvalidArguments, match=words) as raised:
        read_keys(tmp_path / "keys")
    assert "secret" not in raised.value.message
