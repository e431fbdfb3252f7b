"""MCP's official conformance suite, against `serve --tools`."""

import orjson
import pytest

from tests.support import ROOT, node, run, server_process

MARCH, JUNE, NOVEMBER, MODERN = "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"
SCENARIOS = {
    "server-initialize": [JUNE, NOVEMBER],
    "ping": [JUNE, NOVEMBER],
    "server-session-lifecycle": [MARCH, JUNE, NOVEMBER],
    "completion-complete": [JUNE, NOVEMBER, MODERN],
    "tools-list": [JUNE, NOVEMBER, MODERN],
    "prompts-list": [JUNE, NOVEMBER, MODERN],
    "prompts-get-simple": [JUNE, NOVEMBER, MODERN],
    "prompts-get-with-args": [JUNE, NOVEMBER, MODERN],
    "prompts-get-embedded-resource": [JUNE, NOVEMBER, MODERN],
    "prompts-get-with-image": [JUNE, NOVEMBER, MODERN],
    "server-sse-multiple-streams": [NOVEMBER, MODERN],
    "dns-rebinding-protection": [NOVEMBER, MODERN],
    "server-stateless": [MODERN],
    "caching": [MODERN],
    "http-header-validation": [MODERN],
    "http-custom-header-server-validation": [MODERN],
}
# These need the suite's own diagnostic tools, or resources. The manual lists them too.
OUT_OF_REACH = {
    "server-stateless": {
        "sep-2575-server-rejects-undeclared-capability",
        "sep-2575-missing-capability-http-400",
        "sep-2575-http-server-no-independent-requests-on-stream",
        "sep-2575-server-no-log-without-loglevel",
        "sep-2575-server-sends-prompts-list-changed-on-subscription",
    },
    "caching": {
        "sep-2549-resources-list-caching-hints",
        "sep-2549-resources-templates-list-caching-hints",
    },
    "http-custom-header-server-validation": {
        "sep-2243-server-no-xmcp-tool",
        "sep-2243-server-decode-base64",
        "sep-2243-server-validate-param-match",
        "sep-2243-server-reject-invalid-param-chars",
        "sep-2243-server-reject-param-mismatch",
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("version", [MARCH, JUNE, NOVEMBER, MODERN])
async def test_no_check_fails_or_warns(version, folder, tmp_path):
    """The suite is slow to start, so it runs all that it has, and only our scenarios are read."""
    suite = [*node(22), ROOT / "tests/node/node_modules/.bin/conformance", "server"]
    app = "tests.hosts.conformance_app:registry"
    async with server_process(folder, "--tools", "--app", app, cwd=ROOT) as server:
        done = await run(
            *(*suite, "--url", f"{server.http_url}/mcp", "--output-dir", tmp_path),
            *("--suite", "all", "--spec-version", version),
        )
    for scenario in [name for name, versions in SCENARIOS.items() if version in versions]:
        paths = tmp_path.glob(f"server-{scenario}-[0-9]*/checks.json")
        reports = [orjson.loads(path.read_bytes()) for path in paths]
        assert len(reports) == 1, (scenario, done.stdout + done.stderr)
        assert reports[0], scenario
        faults = {
            check["id"]: check.get("errorMessage")
            for check in reports[0]
            if check["status"] in ("FAILURE", "WARNING")
        }
        assert faults.keys() == OUT_OF_REACH.get(scenario, set()), (scenario, faults)
