"""The newest view of each audience. Clients that are alike share it, and its encoded updates."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from weakref import WeakValueDictionary

from wsserver.catalog import Catalog
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import PRODUCTION, within
from wsserver.prompt.trees import TREE, tree_of
from wsserver.protocol.updates import Audience, Moment, View
from wsserver.tasks import in_reader_thread

# How long one audience keeps the thread that compiles, before another's turn.
COMPILING_TURN_SECONDS = 0.05
# While a view is made, the partials of this many prompts stay compiled. One can take 30 MiB.
PARTIAL_SETS_KEPT = 3


class Views:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        # Called when a view of trees is ready to be sent.
        self.on_ready: Callable[[], None] = lambda: None
        # So that compiling takes only one of the readers' threads.
        self.compiling = asyncio.Lock()
        self._views: WeakValueDictionary[Audience, View] = WeakValueDictionary()
        self._trees: dict[Audience, TreeViews] = {}
        # A pull holds nothing between its pages, so the last view made is held here.
        self._last: View | None = None

    def newest(self, audience: Audience) -> View:
        """Not for an audience of trees, whose views take time to make."""
        audience = self._shared(audience)
        return self.current(audience) or self.keep(View(Moment.of(self.catalog), audience))

    def current(self, audience: Audience) -> View | None:
        view = self._views.get(audience)
        return view if view and view.is_current_in(self.catalog) else None

    def keep(self, view: View) -> View:
        self._last = self._views[view.audience] = view
        return view

    @contextmanager
    def following(self, audience: Audience) -> Iterator["AudienceViews"]:
        """Trees are made only while some client is inside this block."""
        audience = self._shared(audience)
        if TREE not in audience.features:
            yield AudienceViews(self, audience)
            return
        trees = self._trees.setdefault(audience, TreeViews(self, audience))
        trees.clients += 1
        try:
            yield trees
        finally:
            trees.clients -= 1
            if not trees.clients:
                self._trees.pop(audience).stop()

    def _shared(self, audience: Audience) -> Audience:
        """In a folder every label is the same, so they share one view and its frames."""
        if self.catalog.source.kind != "store" and audience.label != PRODUCTION:
            return audience._replace(label=PRODUCTION)
        return audience


class AudienceViews:
    __slots__ = ("_audience", "_views")

    def __init__(self, views: Views, audience: Audience) -> None:
        self._views = views
        self._audience = audience

    async def first(self) -> View:
        """One that is no older than this call."""
        return self.newest()

    def newest(self) -> View:
        return self._views.newest(self._audience)

    def is_behind(self) -> bool:
        """Whether there is a newer state than `newest` can give yet."""
        return False


class TreeViews(AudienceViews):
    """Each is made in a thread. Until it is ready, the one before it is the newest."""

    def __init__(self, views: Views, audience: Audience) -> None:
        super().__init__(views, audience)
        self.clients = 0
        self._view = views.current(audience)
        self._making: asyncio.Task[None] | None = None

    async def first(self) -> View:
        # One that is under way may have begun before this call. The next has not.
        for _ in range(2 if self._making else 1):
            if self.is_behind():
                await asyncio.shield(self._start())
        assert self._view
        return self._view

    def newest(self) -> View:
        if self.is_behind() and (making := self._start()).done():
            making.result()  # it failed, which ends the watch
        assert self._view
        return self._view

    def is_behind(self) -> bool:
        return not (self._view and self._view.is_current_in(self._views.catalog))

    def stop(self) -> None:
        if self._making:
            self._making.cancel()

    def _start(self) -> asyncio.Task[None]:
        self._making = self._making or asyncio.create_task(self._make())
        return self._making

    async def _make(self) -> None:
        views, audience = self._views, self._audience
        moment = Moment.of(views.catalog)
        unmade, view = _prompts_in(moment, audience), None
        recent: deque[object] = deque(maxlen=PARTIAL_SETS_KEPT)

        def take_a_turn() -> View | None:
            until = monotonic() + COMPILING_TURN_SECONDS
            for prompt in unmade:
                tree_of(prompt, recent)
                if monotonic() > until:
                    return None
            recent.clear()  # here, as freeing them takes long too
            return View(moment, audience)

        try:
            while view is None:
                async with views.compiling:
                    view = await in_reader_thread(take_a_turn)
            self._view, self._making = views.keep(view), None
        finally:
            views.on_ready()


def _prompts_in(moment: Moment, audience: Audience) -> Iterator[FilePrompt]:
    snapshot, (label, _, prefixes, has_canaries, _) = moment.snapshot, audience
    yield from snapshot.under(label, prefixes).values()
    running = snapshot.candidates.get(label, {}) if has_canaries else {}
    yield from (each.prompt for each in within(prefixes, running).values())
