"""A partial is compiled once, and means in each prompt what it would if written there."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsserver import Limits, WsserverError
from wsserver.limits import Budget
from wsserver.prompt.compiler import compile_prompt
from wsserver.prompt.files import File, reader_of
from wsserver.prompt.problems import BrokenFile

LIMITS = Limits()
PIECES = st.sampled_from(
    [
        "{{ a }}",
        "{{ b }}",
        "{{ loop.index }}",
        "{% if a %}?{% endif %}",
        "{% for b in a %}{{ b }}{% endfor %}",
        "{% for a in [1, 2] %}{{ a }}{% endfor %}",
        "\n<!-- messages: b -->\n",
    ]
)
AROUND = st.sampled_from(["@", "{% for a in [1] %}@{% endfor %}", "{% for b in a %}@{% endfor %}"])
FRONT = st.sampled_from(
    [
        "",
        "---\narguments: [a, b]\n---\n",
        "---\narguments: [{name: a, type: list}, {name: b, type: messages}]\n---\n",
    ]
)


def compiled(text, files):
    return compile_prompt("p", File("p.md", text.encode()), reader_of(files), LIMITS)


def files_of(**texts):
    return {f"_{name}.md": File(f"_{name}.md", text.encode()) for name, text in texts.items()}


def meaning(text, files):
    try:
        prompt = compiled(text, files)
    except BrokenFile:
        return None
    conversation = [{"role": "user", "content": "x"}]
    try:
        messages = prompt.render({"a": [[1]], "b": conversation}, Budget(LIMITS)).messages
    except WsserverError:
        messages = None
    return {argument.name for argument in prompt.arguments}, messages


@given(st.lists(PIECES, min_size=1, max_size=3), st.lists(st.tuples(FRONT, AROUND, PIECES)))
def test_a_shared_partial_means_what_its_text_would(pieces, prompts):
    partial = f"<{''.join(pieces)}>"
    files = files_of(outer='{% include "_inner.md" %}', inner=partial)
    _holder = holder_of(files)
    for front, around, before in prompts:
        template = f"{front}.{before}{around}."
        included = meaning(template.replace("@", '{% include "_outer.md" %}'), files)
        assert included == meaning(template.replace("@", partial), {})


def holder_of(files):
    """A prompt that keeps the partial compiled."""
    front = "---\narguments: [{name: a, type: list}, {name: b, type: messages}]\n---\n"
    return compiled(front + '{% for c in a %}{% include "_outer.md" %}{% endfor %}', files)


def test_prompts_share_a_partial_only_if_all_that_it_includes_is_the_same():
    files = files_of(outer='{% include "_inner.md" %}', inner="one")
    first, second = (compiled(f'{n}{{% include "_outer.md" %}}', files) for n in range(2))
    other = compiled('{% include "_outer.md" %}', files | files_of(inner="two"))
    assert first.partials == second.partials != other.partials
    assert other.render({}, Budget(LIMITS)).text == "two"
    assert first.dependencies == second.dependencies == files


def test_a_shared_partial_counts_against_each_prompts_limits():
    files = files_of(half="{{ a }}" * 30_000)
    once = compiled('{% include "_half.md" %}', files)
    with pytest.raises(BrokenFile, match="more than 50,000 parts"):
        compiled('{% include "_half.md" %}' * 2, files)
    assert once.fixed_steps > 1000
