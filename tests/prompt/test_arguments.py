import pytest

from tests.prompt.compiling import compiled, rendered, taking
from wsserver import Argument, InvalidArguments
from wsserver.limits import Budget, Limits
from wsserver.prompt.arguments import bind, complete


@pytest.mark.parametrize(
    ("kind", "given", "printed"),
    [
        ("integer", "5", "5"),
        ("integer", 5, "5"),
        ("integer", " +5 ", "5"),
        ("integer", 5.0, "5"),
        ("number", "1.5", "1.5"),
        ("boolean", "False", "false"),
        ("boolean", True, "true"),
        ("list", '["a", 1]', '["a",1]'),
        ("object", {"a": None}, '{"a":null}'),
        ("string", 5, "5"),
        ("string", {"a": True}, '{"a":true}'),
    ],
)
def test_strings_and_native_values_both_convert(kind, given, printed):
    assert rendered(taking("{{ x }}", x=kind), {"x": given}).text == printed


@pytest.mark.parametrize(
    ("kind", "given"),
    [
        ("integer", "1.5"),
        ("integer", True),
        ("integer", "1_000"),
        ("integer", "9" * 5000),
        ("number", "nan"),
        ("number", "1e999"),
        ("boolean", "perhaps"),
        ("list", "a, b"),
        ("list", "[" * 300 + "]" * 300),
        ("object", "[]"),
        ("messages", '[{"content": "no role"}]'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_misfit_names_the_argument_and_what_it_takes(kind, given):
    expected = "list of messages" if kind == "messages" else kind
    with pytest.raises(InvalidArguments, match=f"amount must be an? {expected}"):
        rendered(taking("{{ amount }}", amount=kind), {"amount": given})


@pytest.mark.parametrize("given", [{}, {"n": None}, {"n": ""}])
def test_a_blank_optional_argument_takes_its_default(given):
    source = "---\narguments: [{name: n, type: integer, default: 3}]\n---\n{{ n }}"
    assert rendered(source, given).text == "3"


@pytest.mark.parametrize(
    ("kind", "given"), [("list", [[]]), ("object", {"a": []}), ("messages", [{"role": "user"}])]
)
def test_decoded_data_is_bound_without_a_copy(kind, given):
    values, _ = bind([Argument("x", type=kind)], {"x": given}, Budget(Limits()))
    assert values["x"] is given


def test_an_empty_string_is_a_value_for_a_required_argument():
    assert rendered("[{{ x }}]", {"x": ""}).text == "[]"


def test_the_first_missing_argument_is_named_before_any_misfit():
    source = "---\narguments: [{name: n, type: integer}, b, a]\n---\n{{ n }}{{ a }}{{ b }}"
    with pytest.raises(InvalidArguments, match=r"^Missing required argument: b$"):
        rendered(source, {"n": "many"})


def test_choices_are_enforced_and_suggestions_are_not():
    source = (
        "---\narguments:\n- {name: a, choices: [x, y]}\n- {name: b, suggestions: [x]}\n---\n"
        "{{ a }}{{ b }}"
    )
    assert rendered(source, {"a": "y", "b": "z"}).text == "yz"
    with pytest.raises(InvalidArguments, match="a must be one of: x, y"):
        rendered(source, {"a": "z", "b": "z"})


def test_unknown_arguments_are_ignored_and_reported():
    assert rendered("{{ x }}", {"x": "1", "old": "2"}).ignored == ("old",)


def test_bare_variables_are_required_strings_in_order_of_use():
    assert compiled("{{ b }} {{ a }} {{ b }}").arguments == (Argument("b"), Argument("a"))


def test_completion_puts_prefixes_first():
    argument = Argument("x", suggestions=("typescript", "Scala", "go"))
    assert complete(argument, "sc") == ["Scala", "typescript"]
