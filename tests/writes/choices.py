"""Random writes, weighted so that releases and undoings build on each other."""

from itertools import count

from tests.writes.rules import INTERN
from tests.writes.state import LABELS, NAMES, PRODUCTION, STAGING, Source, Write, text_of

AUTHORS = ("ann", "bob")
WEIGHTS = {
    "push": 22,
    "publish": 14,
    "promote": 13,
    "promote_all": 13,
    "step": 20,
    "guard": 5,
    "pause": 6,
    "rollback": 10,
    "revert": 14,
    "unlabel": 3,
    "archive": 2,
}


class Choices:
    def __init__(self, chance, model):
        self.chance, self.model = chance, model
        self.weights = WEIGHTS
        self.numbers = count(1)
        # Each commit in git: the sources by name, and the partial.
        first = {name: self._edited(Source("", includes=name != "c")) for name in NAMES}
        self.commits = [(first, self._tone())]

    def odds(self, share):
        return self.chance.random() < share

    def write(self):
        write = None
        while write is None:
            [action] = self.chance.choices([*self.weights], [*self.weights.values()])
            action = action if self.model.log else "push"
            author = INTERN if self.odds(0.02) else self.chance.choice(AUTHORS)
            label = PRODUCTION if self.odds(0.7) else STAGING
            write = getattr(self, f"_{action}")(
                Write(action, author, label, self.chance.choice(NAMES))
            )
        if write.percent and self.odds(0.4):
            write = write._replace(ramps=True)
        if write.action not in ("revert", "guard") and self.odds(0.04):
            write = write._replace(seen=max(len(self.model.log) - self.chance.randint(0, 3), 0))
        return write

    def _tone(self):
        return f"tone{next(self.numbers)}"

    def _edited(self, source):
        cases = source.cases and "pass"
        if self.odds(0.2):
            cases = self.chance.choice(["pass", "pass", "fail", None])
        includes = source.includes != self.odds(0.1)
        has_argument = source.has_argument != self.odds(0.1)
        return Source(f"word{next(self.numbers)}", includes, has_argument, cases)

    def _commit(self, name):
        """Change git as people do between two pushes."""
        sources, tone = self.commits[-1]
        sources, held = dict(sources), self.model.labels[name, PRODUCTION].held
        [change] = self.chance.choices(
            ["edit", "tone", "delete", "revert", "old tone", "copy", "none"], [8, 4, 2, 3, 1, 3, 1]
        )
        if change == "edit":
            sources[name] = self._edited(sources.get(name, Source("", includes=True)))
        elif change == "tone":
            tone = self._tone()
        elif change == "delete" and len(sources) > 1:
            sources.pop(name, None)
        elif change == "revert":
            sources, tone = self.chance.choice(self.commits[-3:])
        elif change == "old tone":
            _, tone = self.chance.choice(self.commits[-6:])
        elif change == "copy" and held:
            sources[name], tone = held.text.source, held.text.tone or tone
        if (undone := sorted(self.model.undone_tones[PRODUCTION])) and self.odds(0.3):
            # A prompt that may never have had it now includes a partial that was undone.
            sources["c"] = self._edited(Source(""))._replace(includes=True)
            tone = self.chance.choice(undone)
        self.commits.append((sources, tone))

    def _push(self, write):
        self._commit(write.name)
        sources, tone = self.commits[-1]
        texts = {name: text_of(source, tone) for name, source in sources.items()}
        label = self.chance.choice(LABELS)
        return write._replace(name=None, label=label, texts=texts, prune=self.odds(0.5))

    def _publish(self, write):
        name, label = write.name, self.chance.choice(LABELS)
        versions, held = self.model.versions[name], self.model.labels[name, label].held
        if self.odds(0.08) and name not in self.model.archived and write.author != INTERN:
            # Its file would lie under another prompt's file.
            return write._replace(name=None, texts={f"{name}.md/x": text_of(Source("x"), None)})
        base = None
        if name not in self.model.archived and self.odds(0.7):
            live = self.model.labels[name, PRODUCTION].held
            base = self.chance.choice([held, held, live, self.chance.choice(versions)])
        source = self._edited((base or held).text.source if base or held else Source(""))
        if versions and self.odds(0.15):
            source = self.chance.choice(versions[-3:]).text.source
        # A draft's partial is its base's, or else the one copy that the label has.
        tones = {at.held.text.tone for at in self.model.under(label) if at.held} - {None}
        tone = (base and base.text.tone) or (tones.pop() if len(tones) == 1 else None)
        if source.includes and not tone:
            source = self._edited(source)._replace(includes=False)
        texts = {name: text_of(source, tone)}
        return write._replace(name=None, label=label, texts=texts, origin=base and base.number)

    def _percent(self):
        return self.chance.choice([10, 50]) if self.odds(0.3) else None

    def _promote(self, write):
        versions, percent = self.model.versions[write.name], self._percent()
        if self.odds(0.55 if self.model.labels[write.name, STAGING].held else 0.1):
            return write._replace(label=PRODUCTION, origin=STAGING, percent=percent)
        number = max(len(versions) + 1 - self.chance.choice([0, 1, 1, 1, 2, 2, 3, 5]), 1)
        damaged = versions[number - 1] if number <= len(versions) and self.odds(0.2) else None
        # A canary's candidate could be damaged with it, if they have the same file.
        damaged = None if self.model.labels[write.name, write.label].canary else damaged
        return write._replace(origin=number, percent=percent, damaged=damaged)

    def _promote_all(self, write):
        origin, label = LABELS if self.odds(0.1) else reversed(LABELS)
        percent = self._percent()
        prune = not percent and self.odds(0.5)
        return write._replace(name=None, label=label, origin=origin, percent=percent, prune=prune)

    def _running(self):
        running = [at for at in self.model.labels.values() if at.canary]
        return self.chance.choice(running) if running else None

    def _step(self, write):
        if at := self._running():
            percent = self.chance.choice([5, 5, 30, 90, 90, None, None, None])
            return Write(
                "promote", write.author, at.label, at.name, None, at.candidate.number, percent
            )
        return None

    def _pause(self, write):
        at = self._running()
        return at and write._replace(name=at.name, label=at.label)

    def _guard(self, write):
        at = self._running()
        return at and Write("guard", "guard", at.label, at.name)

    def _rollback(self, write):
        if self.model.log[-1].moves and self.odds(0.6):
            at = self.chance.choice(self.model.log[-1].moves).at
            return write._replace(name=at.name, label=at.label)
        return write

    def _revert(self, write):
        write = write._replace(name=None, prune=self.odds(0.3))
        if self.odds(0.4):
            return write
        back = self.chance.choice([-1, 0, 0, 0, 0, 0, 1, 1, 2, 2, 3, 4, 8])
        return write._replace(target=max(len(self.model.log) - back, 1))

    def _unlabel(self, write):
        return write

    def _archive(self, write):
        return write
