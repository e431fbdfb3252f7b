"""The method that edits a prompt's file as a form."""

from wsserver import results
from wsserver.errors import InvalidArguments
from wsserver.limits import exceeded
from wsserver.protocol import spec
from wsserver.protocol.session import Call, handles
from wsserver.tasks import in_reader_thread


@handles(spec.EDIT)
async def edit(call: Call, params: spec.EditParams) -> results.Edited:
    return await in_reader_thread(_edit, call, params)


def _edit(call: Call, params: spec.EditParams) -> results.Edited:
    # Imported late, since only the playground edits.
    from wsserver.prompt.form.document import edited

    text, edits = params["text"], params.get("edits", [])
    if len(edits) > spec.MAX_EDITS:
        raise InvalidArguments(f"Invalid params: a call takes at most {spec.MAX_EDITS} edits")
    limits = call.budget.limits
    if len(text) > limits.max_file_bytes:
        raise exceeded(limits, "max_file_bytes", "The file is too large")
    return edited(text, edits)
