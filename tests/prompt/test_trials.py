"""A change is breaking if a call that worked now raises, and an ordinary edit is not."""

import pytest

from tests.prompt.compiling import compiled, jinja, taking
from tests.support import write
from wsserver import BreakingChange
from wsserver.prompt.diff import breaking_changes

BEFORE = (
    "Hello {{ name }} {{ user.city }}{% if vip %}!{% endif %}{{ n * 2 if n }}"
    "{% for row in rows %}{{ row.id }}{% endfor %}{% if kind == 'a' %}A{% endif %}"
)
PARTIALS = {"_plan.j2": "{{ account.plan }}", "_m.j2": "{% macro m(x) %}{{ x.y }}{% endmacro %}"}


def breaks(added):
    return breaking_changes(compiled(jinja(BEFORE)), compiled(jinja(BEFORE + added), PARTIALS))


@pytest.mark.parametrize(
    "added",
    [
        *("{{ account.plan }}", "{{ account['plan'] }}", "{{ user.address.zip }}"),
        *("{{ count + 1 }}", "{% if count > 3 %}x{% endif %}", "{{ note.strip() }}"),
        *("{{ data | tojson }}", "{{ note[:3] }}", "{{ rows[0].id }}", "{{ name + 1 }}"),
        "{% for k, v in extra.items() %}{% endfor %}",
        "{% for row in rows %}{{ row.owner.name }}{% endfor %}",
        "{% if vip %}{{ account.plan }}{% endif %}",
        "{% if not vip %}{{ account.plan }}{% endif %}",
        "{% if kind == 'b' %}{{ account.plan }}{% endif %}",
        "{% if vip %}{{ name | our_own }}{% endif %}",
        "{% set plan = account %}{{ plan.name }}",
        "{% include '_plan.j2' %}",
        "{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}",
        "{% from '_m.j2' import m %}{{ m(account) }}",
    ],
)
def test_a_call_that_would_now_raise_is_found(added):
    [reason] = breaks(added)
    assert "that works now would fail" in reason


@pytest.mark.parametrize(
    ("before", "added"),
    [
        ("{{ a + b }}{{ a.split(',')[3].strip() }}", "{{ account.plan }}"),
        ("{{ '%.2f' | format(a) }}{{ range(n) | list }}{{ d[k].z.y }}", "{{ count + 1 }}"),
    ],
)
def test_it_is_found_in_a_template_that_asks_much_of_its_values(before, added):
    assert breaking_changes(compiled(jinja(before)), compiled(jinja(before + added)))


@pytest.mark.parametrize(
    "added",
    [
        *("More words", "{{ extra }}", "{{ user.zip }}", "{{ name | title }}", "{{ n + 1 if n }}"),
        *("{{ extra | default('x') | upper }}", "{{ rows | length }}", "{{ user.get('zip') }}"),
        "{% if account %}{{ account.plan }}{% endif %}",
        "{% if account is defined and account.plan %}x{% endif %}",
        "{{ (account or {}).plan }}",
        "{% if new_flag %}{{ account.plan }}{% endif %}",
        "{% for x in extra %}{{ x.a.b }}{% endfor %}",
        "{% for row in rows %}{{ row.title }}{{ loop.index + 1 }}{% endfor %}",
        "{% if n and n > 3 %}x{% endif %}",
        "{{ rows | map(attribute='id') | join(', ') }}",
        "{% from '_m.j2' import m %}{{ m(user) }}",
    ],
)
def test_an_ordinary_edit_is_not(added):
    assert breaks(added) == []


@pytest.mark.parametrize(
    ("added", "count"),
    [("{{ n + 1 }}", 1), ("{{ s > 3 }}", 1), ("{{ s | join }}", 1), ("{{ o.a.b }}{{ n > 3 }}", 0)],
)
def test_our_own_dialect_is_tried_too(added, count):
    before, after = (
        compiled(taking("{{ n }}{{ s }}{{ o }}" + end, n="integer", s="string", o="object"))
        for end in ("", added)
    )
    assert len(breaking_changes(before, after)) == count


async def test_a_push_and_a_promotion_are_refused(node, tmp_path):
    client = await node(tmp_path / "store.db")
    await client.push(write(tmp_path / "work", {"p.j2": "Hello {{ name }}"}))
    folder = write(tmp_path / "work", {"p.j2": "Hello {{ name }} {{ account.plan }}"})
    await client.push(folder, label="staging")
    for attempt in (lambda: client.push(folder), lambda: client.promote("p@2", "production")):
        with pytest.raises(BreakingChange, match="'account' is undefined"):
            await attempt()
    assert (await client.diff("p@1", "p@2"))["breaks"]
