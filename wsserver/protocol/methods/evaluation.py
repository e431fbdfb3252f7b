"""The methods that run a prompt on a model, and that list and run its cases."""

from bisect import bisect_right
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import cast

from wsserver import results
from wsserver.deferred import resolved
from wsserver.errors import NotFound
from wsserver.evaluation import outcomes
from wsserver.evaluation.recalling import stored_comparison
from wsserver.evaluation.recording import run_and_record
from wsserver.evaluation.verdicts import Tested, VerdictTable, tested_by
from wsserver.prompt.cases.model import models_named_in
from wsserver.prompt.model import FilePrompt, Result
from wsserver.prompt.names import PRODUCTION
from wsserver.prompt.packing import suite_of, with_version, without_none
from wsserver.protocol import spec
from wsserver.protocol.methods.drafts import base_of, draft_compiler
from wsserver.protocol.session import Call, handles
from wsserver.sources.store.store import Store
from wsserver.tasks import in_reader_thread

# A page ends after this many prompts have been looked at, or this many cases listed.
PROMPTS_PER_PAGE = 500
CASES_PER_PAGE = 2000


@handles(spec.RUN)
async def run(call: Call, params: spec.RunParams) -> results.Answer:
    catalog, models = call.service.catalog, call.service.runner.models
    # Refused first, so that no one mends arguments for a model that is not there.
    models.choose(params.get("model"), ())
    prompt = await _draft(call, params) if "text" in params else params["name"]
    rendering = catalog.render(prompt, params.get("arguments", {}), call.budget, is_counted=False)
    rendered: Result = await resolved(rendering)
    model = models.choose(params.get("model"), models_named_in(rendered.settings))
    with _progress(call, params) as send:
        await send({"model": model})
        reply = await models.run(model, rendered, lambda text: send({"text": text}))
    answer = without_none(
        text=reply.text,
        toolCalls=[call.as_json() for call in reply.tool_calls],
        model=model,
        stop=reply.stop,
        seconds=reply.seconds,
        inputTokens=reply.input_tokens,
        outputTokens=reply.output_tokens,
        cost=reply.cost,
        name=rendered.name,
        version=rendered.version,
        digest=rendered.digest,
        ignored=[*rendered.ignored],
        missing=[*rendered.missing],
    )
    return cast(results.Answer, answer)


@handles(spec.TEST)
async def test(call: Call, params: spec.CasesParams) -> results.Verdict:
    catalog, runner = call.service.catalog, call.service.runner
    if "text" in params:
        prompt = await _draft(call, params)
    else:
        await catalog.source.catch_up()
        prompt = await catalog.find_file(params["name"])
    owner = await catalog.find_file(params["casesOf"]) if "casesOf" in params else prompt
    if (suite := await in_reader_thread(suite_of, owner)) is None:
        raise NotFound(f"Unknown cases: {with_version(owner)} has none under 'tests'")
    trial = await in_reader_thread(runner.trial_of, prompt, suite, params.get("model"))
    with _progress(call, params) as send:

        async def note(outcome: results.Outcome) -> None:
            await send({"outcome": outcome})

        await send({"suite": trial.head})
        store, repeat = catalog.source, params.get("repeat", 1)
        if not isinstance(store, Store):
            return await runner.run(trial, repeat, note)
        author, reuse = call.session.identity.name, params.get("reuse", False)
        return await run_and_record(runner, store, trial, repeat, note, author=author, reuse=reuse)


@handles(spec.OUTCOMES)
async def stored_outcomes(call: Call, params: spec.OutcomesParams) -> results.Outcomes:
    store = call.service.catalog.source
    tested = Tested(params["name"], params["digest"], params["model"])
    return {"cases": await outcomes.load(store, tested) if isinstance(store, Store) else {}}


@handles(spec.COMPARISON)
async def comparison(call: Call, params: spec.ComparisonParams) -> results.Json:
    catalog = call.service.catalog
    if not isinstance(store := catalog.source, Store):
        raise store.needs_store("keeps no outcomes")
    await store.catch_up()
    after = await catalog.find_file(params["name"])
    before = await catalog.find_file(params["against"]) if "against" in params else None
    if found := await stored_comparison(call.service.runner, store, before, after):
        return {**found}
    raise NotFound(f"Unknown cases: {with_version(after)} has none under 'tests'")


@handles(spec.SUITES)
async def suites(call: Call, params: spec.SuitesParams) -> results.Suites:
    catalog, label = call.service.catalog, params.get("label", PRODUCTION)
    await catalog.source.catch_up()
    if "name" in params:
        prompts = [await catalog.find_file(params["name"])]
    elif served := catalog.snapshot.under(label, call.session.identity.prefixes):
        names = sorted(served)
        prompts = [served[name] for name in names[bisect_right(names, params.get("cursor", "")) :]]
    else:
        raise NotFound(f"Unknown label: no prompt has {label}")
    page = await in_reader_thread(_page_of, call, prompts)
    if isinstance(store := catalog.source, Store):
        recorded = await VerdictTable(store).on([*map(tested_by, page["suites"])])
        for suite in page["suites"]:
            if verdict := recorded.get(tested_by(suite)):
                suite["verdict"] = verdict
    return page


def _page_of(call: Call, prompts: Sequence[FilePrompt]) -> results.Suites:
    page: results.Suites = {"suites": []}
    listed = 0
    for number, prompt in enumerate(prompts, 1):
        if suite := suite_of(prompt):
            head = call.service.runner.head_of(prompt, suite)
            page["suites"].append(cast(results.ListedSuite, head))
            listed += len(suite.cases)
        if number < len(prompts) and (number == PROMPTS_PER_PAGE or listed >= CASES_PER_PAGE):
            page["nextCursor"] = prompt.name
            break
    return page


async def _draft(call: Call, params: spec.Subject) -> FilePrompt:
    draft = cast(spec.Draft, params)
    return await in_reader_thread(draft_compiler(call, draft, await base_of(call, draft)))


@contextmanager
def _progress(
    call: Call, params: spec.Subject
) -> Iterator[Callable[[Mapping[str, object]], Awaitable[None]]]:
    async def drop(_: object) -> None:
        pass

    with call.session.progress_of(call.id) as progress:
        yield progress.send if params.get("stream") else drop
