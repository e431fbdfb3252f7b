"""What must be found in each move, and what must not.

A rule gives MUST where a promise needs a refusal, and MAY where the promises leave it open.
Every other move has to go through.
"""

from tests.writes.state import LABELS, PRODUCTION

MUST, MAY = "must", "may"
ACCEPTABLE = {"breaking", "untested", "undone", "discards", "further-back"}
# The author whose token may not move production.
INTERN = "intern"


def is_first_undoing(move):
    if move.kind == "undo":
        return not move.undoes.is_undoing
    return move.kind in ("end", "narrow")


def breaking(model, write, move):
    old, new = move.at.last_served, move.ships
    if old and new and new.text.source.has_argument and not old.text.source.has_argument:
        return None if is_first_undoing(move) else MUST
    return None


def untested(model, write, move):
    old, new = move.at.last_served, move.ships
    if not (model.is_gated and move.at.label == PRODUCTION and new) or is_first_undoing(move):
        return None
    if new.text.source.cases:
        return None if new.has_passed else MUST
    return MUST if old and old.text.source.cases else None


def undone(model, write, move):
    at, new = move.at, move.ships
    # The undoing of a label's last change goes through, wherever it leads.
    if is_first_undoing(move) and move.undoes in (None, at.moves[-1]):
        return None
    if new is None:
        return MUST if None in at.undone else None
    gained = {new, *new.text} - {None, *(at.held.text if at.held else ())}
    if gained & at.undone:
        return MUST
    if gained & model.undone_tones[at.label]:
        live = [each for other in model.under(at.label) for each in (other.held, other.candidate)]
        # If other prompts go on with the partial, the undoing may have been about something else.
        in_use = {each.text.tone for each in live if each} | model.kept_tones[at.label]
        return MAY if new.text.tone in in_use else MUST
    return MAY if gained & at.dropped else None


def further_back(model, write, move):
    if move.kind != "undo":
        return None
    last = move.undoes
    left, taken = last.before.version, last.after.version
    is_return = last.kind == "forward" and left and taken and taken.number < left.number
    return MUST if last.is_undoing or (is_return and last.write.author != write.author) else None


def is_replaced_blindly(model, write, move):
    """Each push here is from a folder with neither git nor a pull record."""
    at, last = move.at, move.at.moves[-1]
    if write.action != "push" or move.ships is None or last.is_undoing:
        return False
    pushes = [m for each in model.under(at.label) for m in each.moves if m.write.action == "push"]
    own = [m.revision for m in pushes if m.write.author == write.author]
    if last.write.action == "push" and last.revision > max(own, default=0):
        return True
    has_new_text = any(
        text not in {each.text for each in model.versions[name]}
        for name, text in write.texts.items()
    )
    return has_new_text and move.ships.number < at.held.number


def is_baseless_over_an_edit(write, held):
    is_others_edit = held.is_edit and held.has_base and held.author != write.author
    return write.action == "publish" and not write.origin and is_others_edit


def discards(model, write, move):
    at, held, new = move.at, move.at.held, move.ships
    names_it = write.action in ("unlabel", "archive")
    if names_it or move.kind not in ("forward", "start"):
        return None
    if at.canary:
        # The canary refuses it anyway.
        return MAY if move.kind == "forward" else None
    if held is None:
        # It puts back just what someone took away, or something older.
        is_older = at.last_served and new.number < at.last_served.number
        return MAY if is_older or new.text.source in {v.text.source for v in at.served} else None
    if is_replaced_blindly(model, write, move):
        return MUST
    if is_baseless_over_an_edit(write, held):
        return MUST
    origin = model.labels[at.name, write.origin] if write.origin in LABELS else None
    # The label that it is promoted from had this version too, and has moved on from it since.
    left = (
        [m.revision for m in origin.moves if m.before.version is held is not m.after.version]
        if origin
        else []
    )
    has_moved_on = bool(left) and left[-1] > at.chosen.revision
    if new is None:
        if write.action == "push" and held not in model.had_by_git(at.name):
            return MUST
        if held.is_edit:
            return MAY if has_moved_on else MUST
        is_hotfix = origin and (origin.revision < at.revision or held not in origin.served)
        return MAY if is_hotfix else None
    if write.action == "publish" and write.origin in (None, held.number):
        return None
    is_new_push = write.action == "push" and new not in model.versions[at.name]
    if is_new_push and held not in model.had_by_git(at.name):
        return MUST
    if at.chosen.is_edit_back or (write.action == "push" and held not in model.had_by_git(at.name)):
        return MUST if held.is_edit and held not in new.follows and write.action == "push" else MAY
    if held.is_edit and held not in new.follows:
        # Someone who starts afresh, with no base, may be taken to know their own earlier edit.
        root = new.root
        is_own = root.is_edit and ((root.author or write.author) == held.author or held.number == 1)
        return MAY if is_own and root.number > held.number else MUST
    replaced, is_live = at.chosen.before.version, new is model.labels[at.name, PRODUCTION].held
    is_by_hand = replaced and replaced.number > held.number and at.chosen.write.action == "promote"
    # It has a file again that the label's own version took the place of.
    takes_back = replaced and ({*replaced.text} - {*held.text, None}) & {*new.text}
    if takes_back and is_by_hand and new.text.source == replaced.text.source != held.text.source:
        return MUST if write.action in ("push", "promote_all") and not has_moved_on else MAY
    is_own = write.action == "push" and write.author == at.chosen.write.author
    passes_an_edit = any(v.was_published and v.number > new.number for v in held.follows | {held})
    is_own_push = is_own and at.chosen.write.action == "push"
    if (passes_an_edit or (takes_back and not is_own_push)) and not has_moved_on:
        return (
            MAY if new in at.served or new.number > held.number or new.is_edit or is_live else MUST
        )
    if new.number > held.number and new not in at.served:
        if held in new.builds_on or (held in new.follows and not (held.is_edit or new.is_edit)):
            return None
        is_one_authors = held.author == (new.author or write.author)
        return None if is_one_authors and not (held.was_published or new.was_published) else MAY
    if held.is_edit or (new.is_edit and (new.number > held.number or write.action == "push")):
        return MAY
    if has_moved_on:
        return None
    if new not in at.served:
        return MAY if is_live else MUST
    return None if is_own and not is_by_hand else MAY


def canary(model, write, move):
    return MUST if move.at.canary and not move.canary else None


def conflict(model, write, move):
    return MUST if write.seen is not None and move.at.revision > write.seen else None


def damaged(model, write, move):
    return MUST if write.damaged and move.ships is write.damaged else None


RULES = [breaking, untested, undone, further_back, discards, canary, conflict, damaged]


def expected(model, write, plan):
    """The pairs of a code and a name that must be found, and all that may be."""
    found = {MUST: set(plan.obstacles), MAY: set(plan.possible_obstacles), None: set()}
    for move in plan.moves:
        for rule in RULES:
            code = rule.__name__.replace("_", "-")
            found[rule(model, write, move)].add((code, move.at.name))
        if write.author == INTERN and move.at.label == PRODUCTION:
            found[MUST].add(("forbidden", ""))
    if write.author == INTERN and write.action == "push" and write.label == PRODUCTION:
        # It is refused before the folder is read.
        return {("forbidden", "")}, {("forbidden", "")}
    if write.seen is not None and write.origin in LABELS:
        for at in model.under(write.origin):
            if at.revision > write.seen and write.name in (None, at.name):
                found[MUST].add(("conflict", at.name))
    return found[MUST], found[MUST] | found[MAY]
