"""The two readings of one template language: our own, and Jinja's exactly."""

from typing import NamedTuple, TypeVar

# The level of the language that has all of Jinja's constructs, in either dialect.
FULL_LANGUAGE = 3
# Jinja's own names for the settings that change how white space is read.
WHITE_SPACE_SETTINGS = ("trim_blocks", "lstrip_blocks", "keep_trailing_newline")

_Value = TypeVar("_Value")


class Settings(NamedTuple):
    """How one file is parsed. The defaults are Jinja's."""

    trim_blocks: bool = False
    lstrip_blocks: bool = False
    keep_trailing_newline: bool = False
    # Without them a file is plain Jinja, and an included one is not searched for front matter.
    markers: bool = True


class Dialect:
    """Every difference between the dialects. Other modules read a row, and never ask which it is.

    Stored prompts depend on each row, so no value here can change.
    """

    def __init__(self, *, is_jinja: bool) -> None:
        def row(*, ours: _Value, jinja: _Value) -> _Value:
            return jinja if is_jinja else ours

        # The file

        self.name = row(ours="native", jinja="jinja")
        self.lowest_level = row(ours=1, jinja=FULL_LANGUAGE)
        self.settings = row(ours=Settings(True, True, True), jinja=Settings())
        # The keys of the front matter, besides those that every prompt file has.
        self.extra_keys: tuple[str, ...] = row(
            ours=(), jinja=(*Settings._fields, "settings", "ending")
        )
        # Otherwise `{# ... #}` is text, as in Markdown's anchors.
        self.has_comments = row(ours=False, jinja=True)
        # How to keep text from being read as a template.
        self.plain_text_advice = row(
            ours="wrap it in {% raw %}...{% endraw %} or set 'template: false' in the front matter",
            jinja="wrap it in {% raw %}...{% endraw %}",
        )

        # Names

        # A variable that is not declared is an optional argument of any type, and not an error.
        self.takes_undeclared_arguments = row(ours=False, jinja=True)
        # An unknown filter, test or method inside a branch fails only the calls that reach it.
        self.allows_unknown_calls_in_branches = row(ours=False, jinja=True)

        # Values

        # What is absent is Jinja's Undefined, whose keys and slices are errors, and not empty text.
        self.has_undefined = row(ours=False, jinja=True)
        # `true` and `["a"]`, and not Python's `True` and `['a']`.
        self.prints_json = row(ours=True, jinja=False)
        # An enum or a date equals the text that it prints as. Otherwise asking that is an error.
        self.values_equal_their_json = row(ours=True, jinja=False)
        # Otherwise `(1, 2)` is a list.
        self.has_tuples = row(ours=False, jinja=True)
        # An argument that is JSON text is decoded where a loop or a key needs a list or an object.
        self.decodes_json_text = row(ours=False, jinja=True)
        # `x.items` without a call is the method, which templates test for to tell an object.
        self.has_method_values = row(ours=False, jinja=True)

        # Filters

        # Those of filters.py take the place of Jinja's filters of the same names.
        self.prefers_our_filters = row(ours=True, jinja=False)
        # `map`, `select` and their like give an iterator that is good for one pass, and not a list.
        self.has_lazy_filters = row(ours=False, jinja=True)

        # Loops

        # Otherwise text in place of a list is taken for a host's mistake.
        self.loops_over_text = row(ours=False, jinja=True)
        # Null is an empty list, and not an error.
        self.loops_over_null = row(ours=True, jinja=False)
        # A loop's `else` also runs if `break` or `continue` cut every turn short.
        self.else_ignores_unfinished_turns = row(ours=False, jinja=True)

        # Partials

        # Even without `with context`. An argument that a macro cannot see is silently empty.
        self.imports_see_variables = row(ours=True, jinja=False)
        # `/a.j2` is `a.j2`, as to Jinja's loader, and not a path outside the folder.
        self.ignores_leading_slash = row(ours=False, jinja=True)
        # Otherwise markers are text in a partial that is not a Markdown file.
        self.has_markers_in_any_partial = row(ours=True, jinja=False)


NATIVE = Dialect(is_jinja=False)
JINJA = Dialect(is_jinja=True)
DIALECTS = {each.name: each for each in (NATIVE, JINJA)}
