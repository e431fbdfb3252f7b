"""The prompt files, token files and replica caches of any release open, and mean the same."""

import json
import shutil

import pytest

import wsserver
from tests.stored.answers import answers_of, assert_keeps, assert_same_answers, fixture_id, recorded
from tests.stored.support import offline_replica
from tests.support import wsserver as command

# Every Prompty file is now translated to Jinja's dialect.
PROMPTY = r"/(list/0|get answer .*)/digest"
# What a later release reads differently on purpose, by folder. CHANGELOG.md must tell of each.
CHANGED = {
    # The argument `input` gained advice in its description, which is part of the digest.
    "release-1/folders/other-tools": [
        r"/list/[1235]/(digest|arguments/\d/description)",
        r"/get (commands/fix|git/log|patterns/wisdom|skills/tidy) .*/digest",
        PROMPTY,
    ],
    "release-2/folders/other-tools": [PROMPTY],
}


def as_saved_on_windows(content):
    return b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")


async def output_of(*arguments):
    done = await command(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("folder", recorded("folders/*"), ids=fixture_id)
async def test_a_folder_of_prompts(folder):
    changed = CHANGED.get(fixture_id(folder), ())
    async with wsserver.Registry(folder) as registry:
        await assert_same_answers(registry, answers_of(folder)["calls"], changed)


@pytest.mark.parametrize("folder", recorded("folders/other-tools"), ids=fixture_id)
async def test_other_tools_files_keep_their_formats(folder):
    formats = {line.split()[0] for line in (await output_of("check", folder)).splitlines()}
    assert formats >= {"claude", "copilot", "gemini", "fabric", "prompty"}


@pytest.mark.parametrize("export", recorded("exports/*"), ids=fixture_id)
async def test_importing_an_export_again_finds_nothing_to_replace(export, tmp_path):
    imported = shutil.copytree(export.parent.parent / "folders/imported", tmp_path / "imported")
    assert "0 imported, 0 changed, 1 unchanged" in await output_of("import", export, imported)


@pytest.mark.parametrize("saved", [bytes, as_saved_on_windows])
@pytest.mark.parametrize("original", recorded("tokens/*"), ids=fixture_id)
async def test_a_token_file(original, saved, start, tmp_path):
    answers, file = answers_of(original), tmp_path / "tokens.json"
    file.write_bytes(saved(original.read_bytes()))

    async def assert_honoured():
        listed = await output_of("token", "list", "--json", "--tokens", file)
        assert_keeps(json.loads(listed)["tokens"], answers["tokens"])
        server = await start(tokens=file)
        for token in answers["tokens"]:
            async with wsserver.connect(
                server.url, token=answers["secrets"][token["name"]]
            ) as client:
                status = await client.status()
                # None of the server's prompts has a team's prefix.
                assert bool(await client.list()) == ("prefixes" not in token)
            assert (status["name"], status["scope"]) == (token["name"], token["scope"])
        with pytest.raises(wsserver.Unauthorized):
            async with wsserver.connect(server.url, token=answers["secrets"]["revoked"]) as client:
                await client.status()

    await assert_honoured()
    # These rewrite the file, which must lose nothing.
    await output_of("token", "create", "new", "--tokens", file)
    await output_of("token", "revoke", "new", "--tokens", file)
    await assert_honoured()


@pytest.mark.parametrize("cache", recorded("caches/*"), ids=fixture_id)
async def test_a_replica_cache_with_no_server(cache, tmp_path):
    answers = answers_of(cache)
    async with offline_replica(shutil.copy(cache, tmp_path)) as replica:
        assert (replica.is_live, replica.revision) == (False, answers["revision"])
        await assert_same_answers(replica, answers["calls"])
