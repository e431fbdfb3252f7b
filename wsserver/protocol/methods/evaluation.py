"""The methods that run a prompt on a model, and that list and run its cases."""

from bisect import bisect_right
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import cast

from wsserver import results
from wsserver.access.identity import Scope
from wsserver.deferred import resolved
from wsserver.errors import NotFound
from wsserver.evaluation import outcomes
from wsserver.evaluation.describing import described
from wsserver.evaluation.recalling import stored_comparison
from wsserver.evaluation.recording import run_and_record, run_and_remember
from wsserver.evaluation.verdicts import Tested, VerdictTable, tested_by
from wsserver.prompt.cases.model import models_named_in
from wsserver.prompt.model import FilePrompt, Result
from wsserver.prompt.names import PRODUCTION
from wsserver.prompt.packing import suite_of, with_version, without_none
from wsserver.protocol import spec
from wsserver.protocol.methods.drafts import base_of, draft_compiler, is_draft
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
    prompt = await _draft(call, params) if is_draft(params) else params["name"]
    rendering = catalog.render(prompt, params.get("arguments", {}), call.budget, is_counted=False)
    rendered: Result = await resolved(rendering)
    model = models.choose(params.get("model"), models_named_in(rendered.settings))
    turns = params.get("turns", ())
    with _progress(call, params) as send:
        await send({"model": model})
        reply = await models.run(model, rendered, lambda text: send({"text": text}), turns)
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
    subject = await _subject(call, params)
    owner = await catalog.find_file(params["casesOf"]) if "casesOf" in params else subject
    prompt = await catalog.find_file(params["on"]) if "on" in params else subject
    if (suite := await in_reader_thread(suite_of, owner)) is None:
        raise NotFound(f"Unknown cases: {with_version(owner)} has none under 'tests'")
    trial = await in_reader_thread(runner.trial_of, prompt, suite, params.get("model"))
    with _progress(call, params) as send:

        async def note(outcome: results.Outcome) -> None:
            await send({"outcome": outcome})

        await send({"suite": trial.head})
        store, repeat = catalog.source, params.get("repeat", 1)
        author, reuse = call.session.identity.name, params.get("reuse", False)
        if not isinstance(store, Store):
            return await run_and_remember(runner, trial, repeat, note, reuse=reuse)
        return await run_and_record(runner, store, trial, repeat, note, author=author, reuse=reuse)


@handles(spec.CASES)
async def cases(call: Call, params: spec.Subject) -> results.Cases:
    prompt = await _subject(call, params)
    suite = await in_reader_thread(suite_of, prompt)
    found = await in_reader_thread(described, suite) if suite else []
    return {"digest": prompt.digest, "cases": found}


@handles(spec.OUTCOMES)
async def stored_outcomes(call: Call, params: spec.OutcomesParams) -> results.Outcomes:
    store = call.service.catalog.source
    tested = Tested(params["name"], params["digest"], params["model"])
    return {"cases": await outcomes.load(store, tested) if isinstance(store, Store) else {}}


@handles(spec.COMPARISON)
async def comparison(call: Call, params: spec.ComparisonParams) -> results.Json:
    catalog, runner = call.service.catalog, call.service.runner
    store = catalog.source if isinstance(catalog.source, Store) else None
    after = await _subject(call, params)
    before = await catalog.find_file(params["against"]) if "against" in params else None
    model, in_full = params.get("model"), params.get("outcomes", False)
    if found := await stored_comparison(runner, store, before, after, model, with_outcomes=in_full):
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


async def _subject(call: Call, params: spec.Subject) -> FilePrompt:
    catalog, identity = call.service.catalog, call.session.identity
    if not is_draft(params):
        await catalog.source.catch_up()
        return await catalog.find_file(params["name"])
    if identity.scope < Scope.WRITE:
        raise identity.refusal("compiling a draft", Scope.WRITE)
    return await _draft(call, params)


async def _draft(call: Call, params: spec.Subject) -> FilePrompt:
    return await in_reader_thread(draft_compiler(call, params, await base_of(call, params)))


@contextmanager
def _progress(
    call: Call, params: spec.ModelCallParams
) -> Iterator[Callable[[Mapping[str, object]], Awaitable[None]]]:
    async def drop(_: object) -> None:
        pass

    with call.session.progress_of(call.id) as progress:
        yield progress.send if params.get("stream") else drop
