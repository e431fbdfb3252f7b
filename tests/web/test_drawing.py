"""The one mechanism that keeps views current, tried on small views of its own."""

import pytest

from tests.web.parts import async_fixture

SCRIPT = """async () => {
    const {derived, drawNow, observed, whenRemoved} =
        await import("./playground/shared/drawing/reactive.js");
    const {h, madeForEach} = await import("./playground/shared/drawing/draw.js");
    const show = (element) => (document.body.append(element), drawNow(), element);
    const change = (state, values) => (Object.assign(state, values), drawNow());
    %s
}"""


@async_fixture
async def run(visit, server):
    page = await visit(server)
    return lambda code: page.evaluate(SCRIPT % code)


async def test_a_view_is_drawn_again_only_for_a_change_in_what_it_read(run):
    drawings = await run("""
        const state = observed({usesList: true, list: [{n: 1}], word: "a"});
        const size = derived(() => state.list.length);
        const drawings = [];
        const draw = () => drawings.push(state.usesList ? size() : state.word);
        const view = show(h("p", {}, () => void draw()));
        whenRemoved(view, () => drawings.push("removed"));
        change(state, {word: "b"});
        change(state, {list: [{n: 2}]});
        change(state, {list: [{n: 2}, {n: 3}]});
        change(state, {usesList: false});
        change(state, {list: [], word: "b"});
        change(state, {word: "c"});
        view.remove();
        change(state, {word: "d"});
        return drawings;
    """)
    assert drawings == [1, 2, "b", "c", "removed"]


@pytest.mark.slow
async def test_drawing_again_keeps_what_the_user_did_and_renews_listeners(run):
    kept = await run("""
        const state = observed({word: "one"});
        let heard;
        const view = show(h("div", {}, () => {
            const {word} = state;
            return [
                word !== "one" && h("p", {}, "Above"),
                h("details", {}, h("summary", {}, word)),
                h("pre", {}, word),
                h("button", {"data-key": "act", onclick: () => { heard = word; }}, word),
            ];
        }));
        const [details, pre, button] = view.children;
        details.open = true;
        button.focus();
        const range = new Range();
        range.setStart(pre.firstChild, 1);
        range.setEnd(pre.firstChild, 3);
        change(state, {word: "one more"});
        button.click();
        const isFocused = document.activeElement === button;
        return [view.textContent, view.children[1].open, isFocused, `${range}`, heard];
    """)
    assert kept == ["Above" + "one more" * 3, True, True, "ne", "one more"]


@pytest.mark.slow
async def test_a_long_list_draws_only_the_rows_that_changed(run):
    drawn, texts = await run("""
        const items = Array.from({length: 1000}, (_, id) => ({id, text: "old"}));
        const state = observed({items});
        let drawn = [];
        const row = (item) => h("li", {}, () => (drawn.push(item().id), item().text));
        const list = show(h("ol", {}, madeForEach(() => state.items, ({id}) => id, row)));
        drawn = [];
        const next = structuredClone(items).with(2, {id: 2, text: "new"});
        change(state, {items: next.with(0, {id: -1, text: "added"})});
        return [drawn, [...list.children].map((each) => each.textContent)];
    """)
    assert drawn == [2, -1]
    assert texts == ["added", "old", "new", *["old"] * 997]
