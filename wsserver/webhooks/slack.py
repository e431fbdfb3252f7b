"""The keys that make an event a Slack message, in which users' words stay text."""

import html
import re

from wsserver.formatting import printable
from wsserver.prompt.diff import describe_step
from wsserver.results import Move
from wsserver.webhooks.outbox import Entry

MOVES_SHOWN = 5
MESSAGE_CHARACTERS_SHOWN = 300

_NO_MARKUP = {"mrkdwn": False, "parse": "none", "unfurl_links": False, "unfurl_media": False}
# Slack finds some things in bare text, and an incoming webhook may ignore `parse`.
_STARTS_A_LINK = re.compile(
    r"""
    (?<![a-z0-9])@ | @(?=here|channel|everyone)  # a mention
    | \#(?=\w)                                   # a channel
    | :(?=\S)                                    # a URL's scheme, or an emoji
    | \.(?=[^\W\d]) | (?<=www)\.                 # a host name
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ZERO_WIDTH_SPACE = "\u200b"


def message_of(entry: Entry) -> dict[str, object]:
    heading, moves, count = _heading(entry), entry.moves, entry.move_count
    if entry.proposal and entry.proposed:
        moves, count = [*entry.proposed], entry.proposal.move_count
    # On one line, so that no part of it can pass for a move.
    if message := " ".join((entry.message or "").split()):
        is_cut = len(message) > MESSAGE_CHARACTERS_SHOWN
        heading += f": {message[:MESSAGE_CHARACTERS_SHOWN]}{'…' * is_cut}"
    lines = [heading, *map(_describe, moves[:MOVES_SHOWN])]
    if count > MOVES_SHOWN:
        lines.append(f"and {count - MOVES_SHOWN:,} more")
    return {"text": _as_text("\n".join(lines)), **_NO_MARKUP}


def _heading(entry: Entry) -> str:
    proposal, what, accepted = entry.proposal, f"{entry.action} by {entry.author}", entry.accepted
    if entry.type == "ramp.waiting":
        heading = "A ramp is waiting"
    elif proposal is None:
        heading = f"Revision {entry.cursor.revision}: {what}"
    elif entry.approver:
        approval = f"proposal {proposal.id}, approved by {entry.approver}"
        heading = f"Revision {entry.cursor.revision} ({approval}): {what}"
    elif entry.action == "reject":
        heading = f"Proposal {proposal.id} of {proposal.author} was rejected by {entry.author}"
    else:
        heading = f"Proposal {proposal.id} needs approval: {what}"
        accepted = proposal.accepted.split()
    return heading + f", who accepted {', '.join(accepted)}" * bool(accepted)


def _describe(move: Move) -> str:
    if "canary" in move:
        return f"{move['name']}@{move['label']} {describe_step(move).replace('->', '→')}"
    before, after = (f"v{end}" if end else "none" for end in (move.get("from"), move.get("to")))
    return f"{move['name']}@{move['label']} {before} → {after}"


def _as_text(words: str) -> str:
    unlinked = _STARTS_A_LINK.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", printable(words))
    # Slack decodes only &amp;, &lt; and &gt;.
    return html.escape(unlinked, quote=False)
