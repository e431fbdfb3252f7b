"""Random operations on a real store, checked against a model that is plainly right."""

import asyncio
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import wsserver
from tests.support import write

NAMES, LABELS = ("a", "b"), ("production", "staging")
names, labels = st.sampled_from(NAMES), st.sampled_from(LABELS)
texts = st.sampled_from(["one", "two", "three", "four"])


class Model:
    def __init__(self):
        self.versions = {name: [] for name in NAMES}
        # Where each label has been, the present last. None is a time when it was absent.
        self.trails = {(name, label): [None] for name in NAMES for label in LABELS}
        self.archived = set(NAMES)

    def number(self, name, text):
        if text not in self.versions[name]:
            self.versions[name].append(text)
        return self.versions[name].index(text) + 1

    def move(self, name, label, number):
        if self.trails[name, label][-1] != number:
            self.trails[name, label].append(number)
        if number:
            self.archived.discard(name)

    def roll_back(self, name, label):
        trail = self.trails[name, label]
        earlier = [index for index, number in enumerate(trail) if number not in (None, trail[-1])]
        if earlier:
            del trail[earlier[-1] + 1 :]
            self.archived.discard(name)
        return bool(earlier)

    def served(self, name):
        if name in self.archived:
            return {}
        numbers = {label: self.trails[name, label][-1] for label in LABELS}
        numbers["latest"] = len(self.versions[name])
        numbers |= {str(number): number for number in range(1, numbers["latest"] + 1)}
        return {key: (n, self.versions[name][n - 1]) for key, n in numbers.items() if n}


class Machine(RuleBasedStateMachine):
    def __init__(self, new_location):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.location = new_location(self.scratch.name)
        self.runner = asyncio.Runner()
        self.stack = AsyncExitStack()
        self.model = Model()
        self.restart()

    def teardown(self):
        self.runner.run(self.stack.aclose())
        self.runner.close()
        self.scratch.cleanup()

    def succeeds(self, call):
        try:
            self.runner.run(call)
        except (wsserver.NotFound, wsserver.InvalidArguments):
            return False
        return True

    @rule()
    def restart(self):
        self.runner.run(self.stack.aclose())
        serving = wsserver.serve(wsserver.Registry(store=self.location), port=0)
        server = self.runner.run(self.stack.enter_async_context(serving))
        self.client = self.runner.run(self.stack.enter_async_context(wsserver.connect(server.url)))

    @rule(name=names, text=texts, label=labels)
    def publish(self, name, text, label):
        self.runner.run(self.client.publish(name, text, label=label))
        self.model.move(name, label, self.model.number(name, text))

    @rule(files=st.dictionaries(names, texts, min_size=1), label=labels, prune=st.booleans())
    def push(self, files, label, prune):
        folder = Path(tempfile.mkdtemp(dir=self.scratch.name))
        write(folder, {f"{name}.md": text for name, text in files.items()})
        self.runner.run(self.client.push(folder, label=label, prune=prune, overwrite=True))
        for name in NAMES if prune else files:
            self.model.move(name, label, files.get(name) and self.model.number(name, files[name]))

    @rule(name=names, number=st.integers(1, 4), label=labels)
    def promote(self, name, number, label):
        exists = number <= len(self.model.versions[name])
        assert self.succeeds(self.client.promote(f"{name}@{number}", label)) == exists
        if exists:
            self.model.move(name, label, number)

    @rule()
    def promote_all(self):
        staged = {name: n for name in NAMES if (n := self.model.trails[name, "staging"][-1])}
        promotion = self.client.promote_all("staging", "production", overwrite=True)
        assert self.succeeds(promotion) == bool(staged)
        for name, number in staged.items():
            self.model.move(name, "production", number)

    @rule(name=names, label=labels)
    def rollback(self, name, label):
        went_back = self.succeeds(self.client.rollback(name, label=label))
        assert went_back == self.model.roll_back(name, label)

    @rule(name=names, label=labels)
    def unlabel(self, name, label):
        had_it = self.model.trails[name, label][-1] is not None
        assert self.succeeds(self.client.unlabel(name, label)) == had_it
        self.model.move(name, label, None)

    @rule(name=names)
    def archive(self, name):
        assert self.succeeds(self.client.archive(name)) == bool(self.model.versions[name])
        for label in LABELS:
            self.model.move(name, label, None)
        self.model.archived.add(name)

    @invariant()
    def serves_what_the_model_does(self):
        selectors = [*LABELS, "latest", "1", "2", "3", "4"]
        for name in NAMES:
            got = self.runner.run(self.client.batch([(f"{name}@{s}", {}) for s in selectors]))
            found = {
                selector: (result.version, result.text)
                for selector, result in zip(selectors, got, strict=True)
                if not isinstance(result, wsserver.NotFound)
            }
            assert found == self.model.served(name)


@pytest.mark.slow
@pytest.mark.timeout(180)
def test_sqlite_agrees_with_the_model():
    options = settings(max_examples=25, stateful_step_count=30)
    run_state_machine_as_test(lambda: Machine(lambda at: f"{at}/store.db"), settings=options)


@pytest.mark.slow
@pytest.mark.timeout(180)
def test_postgres_agrees_with_the_model(cluster):
    options = settings(max_examples=8, stateful_step_count=30)
    run_state_machine_as_test(lambda: Machine(lambda _: cluster.new_database()), settings=options)
