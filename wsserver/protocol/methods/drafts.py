"""What the methods that take a draft share."""

from collections.abc import Callable, Mapping

from wsserver.errors import InvalidArguments, NotFound
from wsserver.prompt.compiler import CompiledPrompt, compile_draft
from wsserver.prompt.files import File
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import LATEST, PRODUCTION
from wsserver.protocol import spec
from wsserver.protocol.session import Call

AnyDraft = spec.Draft | spec.Subject | spec.PreviewParams


def is_draft(params: spec.Subject) -> bool:
    return "text" in params or "files" in params


def as_files(texts: Mapping[str, str]) -> dict[str, File]:
    return {path: File(path, text.encode()) for path, text in texts.items()}


def served_for(call: Call, label: str) -> list[Mapping[str, FilePrompt]]:
    """Where a draft for `label` looks for a partial, in order."""
    snapshot, prefixes = call.service.catalog.snapshot, call.session.identity.prefixes
    return [snapshot.under(each, prefixes) for each in (label, PRODUCTION, LATEST)]


async def base_of(call: Call, draft: AnyDraft) -> FilePrompt | None:
    """With no `text` of its own, a draft needs one."""
    catalog, name = call.service.catalog, draft["name"]
    if "text" not in draft and "files" not in draft:
        raise InvalidArguments('Invalid params: "text" must be a string')
    if "base" in draft:
        return await catalog.find_file(draft["base"])
    if "text" in draft:
        return None
    await catalog.source.catch_up()
    for label in (draft.get("label", PRODUCTION), PRODUCTION):
        if name in catalog.snapshot.under(label):
            return await catalog.find_file(f"{name}@{label}")
    raise NotFound(f'Unknown prompt: {name}; a draft with no "text" takes that of a served prompt')


def draft_compiler(
    call: Call, draft: AnyDraft, base: FilePrompt | None
) -> Callable[[], CompiledPrompt]:
    """For a thread: what compiles a draft, with the partials that its author may see."""
    name, served = draft["name"], served_for(call, draft.get("label", PRODUCTION))
    texts, base = draft.get("files", {}), base or served[0].get(name)
    preferred = served[0] if draft.get("preferLabel") else {}

    def compile_it() -> CompiledPrompt:
        text = draft.get("text")
        if text is None and base:
            text = texts.get(base.source.path, base.source.text())
        limits = call.service.limits
        return compile_draft(name, text or "", base, preferred, served, limits, as_files(texts))

    return compile_it
