"""Makes templates at random. `«kind»` in a form stands for any form of that kind.

Most operands suit their operations, so that most templates give text. Some do not, on purpose.
"""

import re

from tests.prompt.compiling import jinja

# Each row is split at " ; ". The leaves end the recursion.
LEAVES = {
    "text": "s ; s ; t ; absent ; 'a' ; '' ; ' ' ; 'B c' ; '😀é' ; '<&>' ; '\\n'"
    " ; data.key ; data.no",
    "integer": "n ; n ; 0 ; 1 ; 2 ; -1 ; 3 ; -7 ; 12",
    "number": "n ; f ; f ; 0 ; 2 ; -3 ; 1.0 ; 0.5 ; 2.675 ; -0.125 ; 1e16 ; 1e-5 ; true",
    "list": "words ; words ; mixed ; numbers ; people ; [] ; ['b', 'A', 'a']"
    " ; [1, 1.0, true] ; (1, 2)",
    "words": "words ; words ; ['b', 'A', 'a'] ; ('😀', '\uffee')",
    "object": "data ; data ; people[0]",
    "test": "flag ; s ; words ; absent ; data.no ; true",
    "any": "x ; x ; v ; v ; none ; absent ; data.no ; data.no.deeper ; mixed[0] ; data.constructor",
}
FIXED = {
    "key": "'key' ; 'no' ; '1' ; 1 ; '__proto__' ; 'items' ; 'toString' ; s",
    "field": "'name' ; 'age' ; 'on' ; 'no' ; 'tags.0'",
    "order": "< ; <= ; > ; >= ; == ; !=",
    "end": " ;  ; 1 ; -1 ; n ; 3 ; -20",
    "-": " ;  ;  ; -",
    "blank": " ; a ; b. ; \n ; \n\n ;   ; \n  c\n ; é😀 ; \t\n ; \x1c\n\xa0",
    "counter": "index ; index0 ; revindex ; revindex0 ; first ; last ; length",
    "role": "system ; user ; assistant ; developer ; system, cache ; user, cache",
    "pattern": "'%s' ; '%5s|' ; '%-4.2s|' ; '%r' ; '100%% %s'",
    "numeric": "'%d' ; '%03i' ; '%+.2f' ; '%.0f' ; '% 8.1f%%' ; '%f' ; '%-6.3d|'",
    "type": "defined ; undefined ; none ; string ; number ; mapping ; iterable ; sequence ; boolean"
    " ; integer ; float ; true ; false ; not none ; sameas true ; sameas none",
    "comparing": "eq ; equalto ; ne ; lt ; lessthan ; gt ; greaterthan ; le ; ge",
    "symbol": "'==' ; '!=' ; '<' ; '>' ; '<=' ; '>='",
}
# What a template that only reads its arguments can have.
PLAIN = {
    "text": "«text» | upper ; «text» | lower ; «any» | trim ; «any» | indent ; «any» | tojson"
    " ; «text» | indent(«integer», «test», «test») ; «text» | indent(width='> ', first=true)"
    " ; «any» | tojson(2) ; «list» | tojson(indent=0) ; «list» | join ; «list» | join(«text»)"
    " ; «any» | fence ; «text» | fence(«text») ; «text» | default(«text») ; «words»[«integer»]"
    " ; «text» | default('d', true) ; «text»[«integer»] ; «text» if «test» else «text»",
    "integer": "«text» | length ; «list» | length ; «object» | length",
    "number": "«integer» ; numbers[0] | default(2)",
    "list": "«words» ; «list» | default([]) ; «list» or «list»",
    "words": "words",
    "object": "data",
    "test": "not «any» ; «test» and «test» ; «test» or «test» ; «number» «order» «number»"
    " ; «text» «order» «text» ; «any» == «any» ; «list» «order» «list» ; «text» in «text»"
    " ; «any» not in «list» ; «key» in «object» ; 0 < «number» <= 2 ; «any»",
    "any": "«text» ; «text» ; «number» ; «list» ; «object» ; «test» ; «object»[«key»]"
    " ; «list»[«integer»] ; «any» if «test» ; «any» and «any» ; «any» or «any» ; «object».items"
    " ; «any» | default(«any») ; people[«integer»].name",
    "statement": "«blank» ; {{«-» «any» «-»}} ; {{ «any» }} ; {{ «text» }} ; {{ «text» }}"
    " ; {%«-» if «test» «-»%}«body»{% endif %} ; {% include '_part.md' %}"
    " ; {% if «test» %}«body»{% elif «test» %}«body»{% else %}«body»{% endif %}"
    " ; {% for x in «list» %}«body»{{ loop.«counter» }}{% else %}«body»{% endfor %}"
    " ; {% for x in «object» %}{{ x }}«body»{%«-» endfor %}",
    "marker": "<!-- role: «role» --> ; <!-- role: «role» --> ; <!-- messages: chat -->"
    " ; <!-- attach: _note.txt --> ; <!-- attach: {{ data.picture }} -->",
}
FULL = {
    "text": "«text» + «text» ; «any» ~ «any» ; «text» * «integer» ; «text»[«end»:«end»]"
    " ; «text»[«end»:«end»:-2] ; «pattern» % («any»,) ; «numeric» % «number» ; «any» | string"
    " ; '%s, %s' % («any», «any») ; '%(key)s' % «object» ; «numeric» | format(«number»)"
    " ; '%(a)s' | format(a=«any») ; «text» | capitalize ; «text» | title ; «any» | e"
    " ; «text» | escape ; «text» | safe ; «text» | replace(«text», «any») ; «text» | reverse"
    " ; «text» | replace('a', '$&', «integer») ; «text» | truncate(5, «test», '…', 0)"
    " ; «text» | truncate(9) ; «text» | trim('a 😀') ; «text» | d(«text», «test») ; «text» | last"
    " ; «text» | first ; people | join(', ', «field») ; people | join(attribute=«field»)"
    " ; «words» | max ; «words» | min(true) ; «text».upper() ; «text».lower() ; «text».strip()"
    " ; «text».capitalize() ; «text».lstrip(«text») ; «text».rstrip(«text») ; «text».rstrip()"
    " ; «text».replace(«text», «text») ; «text».replace('', '-', 2) ; «text».join(«words»)"
    " ; row(«any») ; row(«any», end=«text») ; rest(*«list», **{'k': «any»})",
    "integer": "«integer» + «integer» ; «integer» * «integer» ; -«integer» ; «number» | int"
    " ; «text» | int ; «text» | int(5) ; «text».find(«text») ; «list» | count",
    "number": "«number» + «number» ; «number» - «number» ; «number» * «number» ; -«number»"
    " ; «number» / «number» ; «number» // «number» ; «number» % «number» ; +«number»"
    " ; «number» | abs ; «number» | round ; «number» | round(2) ; «number» | float"
    " ; «number» | round(1, 'ceil') ; «number» | round(method='floor') ; «text» | float",
    "list": "[«any», «any»] ; («any», «text») ; («any»,) ; «list» + «list» ; «list» * «integer»"
    " ; «list»[«end»:«end»] ; «list»[::-1] ; «list» | list ; «list» | reverse | list"
    " ; range(«integer») | list ; range(«integer», -2, -2) | list ; «object».values() | list"
    " ; «object».items() | list ; «object» | items | list ; «object» | dictsort ; numbers | sort"
    " ; «object» | dictsort(true, 'value', true) ; «list» | select | list ; numbers | unique | list"
    " ; «list» | reject('string') | list ; numbers | select(«symbol», «number») | list"
    " ; people | selectattr(«field») | list ; people | rejectattr('age', 'gt', «number») | list"
    " ; people | map(attribute=«field») | list ; people | sort(attribute='age,name')"
    " ; people | map(attribute=«field», default='?') | list ; «list» | map('default', 1) | list"
    " ; people | unique(attribute='age') | list ; «lazy» | list",
    "words": "«text».split() ; «text».split(«text») ; «text».split(maxsplit=1) ; «text» | list"
    " ; «text».split('a', «integer») ; «text».splitlines() ; «text».splitlines(true)"
    " ; «words» | sort ; «words» | sort(true, true) ; «words» | unique | list ; «object» | list"
    " ; «list» | map('trim') | list ; «any».split(', ')",
    "lazy": "«object».keys() ; «object».values() ; «object».items() ; «list» | select"
    " ; «list» | reverse ; people | map(attribute=«field»)",
    "object": "{'key': «any», 2: «any», '1': 1} ; {«key»: «any»} ; dict(«object», b=«any»)"
    " ; {'b': «any», 'a': «any»}",
    "test": "«any» is «type» ; «any» is «type» ; «number» is odd ; «integer» is even"
    " ; «number» is divisibleby 3 ; «number» is «comparing»(«number») ; «any» is in(«list»)"
    " ; «text».startswith(«text») ; «text».endswith(('a', '😀')) ; «any» in «lazy»"
    " ; «any».items is defined ; «any».title is defined",
    "any": "«lazy» ; «lazy» | first ; «list» | first ; «list» | last ; «object».get(«key»)"
    " ; «object».get(«key», «any») ; people | max(attribute='age') ; ns.total ; seen"
    " ; «list» | first | default('none')",
    "statement": "{% set x = «any» %}«body»{{ x }} ; {% set x, y = «any», «any» %}{{ y }}"
    " ; {% set x %}«body»{% endset %}{{ x | length }} ; {% set ns.total = «any» %}"
    " ; {% filter upper %}«body»{% endfilter %} ; {% with x = «any» %}«body»{% endwith %}"
    " ; {% for x, y in «object».items() %}{{ x }}={{ y }}«body»{% endfor %}"
    " ; {% for x in «lazy» %}{{ x }}«body»{% endfor %} ; {% for x, y in «list» %}{% endfor %}"
    " ; {% for x in «list» if «test» %}«turn»«body»«turn»{% else %}«body»{% endfor %}"
    " ; {% for x in «list» %}«turn»«body»«turn»{% else %}-{% endfor %}"
    " ; {% for x in [[1, [x]], n] recursive %}{{ loop.depth }}"
    "{{ loop(x) if x is sequence and x is not string and loop.depth0 < 3 else x }}{% endfor %}"
    " ; {% do seen.append(«any») %} ; {% do seen.extend(«list») %}{{ seen.pop(«integer») }}"
    " ; {% set y = dict(«object») %}{% do y.update(«object», k=1) %}{{ y.pop(«key», 0) }}{{ y }}"
    " ; {% do numbers.append(1) %}{{ numbers.pop() }} ; {% do words.append(s) %}{{ words }}"
    " ; {% macro m(x=«any») %}«body»{% endmacro %}{{ m() }}{{ m(«any») }}"
    " ; {% call(x) wrap(«any») %}«body»{% endcall %} ; {{ comma() }}{{ comma() }}"
    " ; {% import '_macros.md' as lib %}{{ lib.row(«any») }}{{ lib.three }}"
    " ; {% include '_child.md' %} ; {% include '_sets.md' without context %}"
    " ; {% include '_no.md' ignore missing %} ; {% include '_sets.md' %}{{ x }}",
    "turn": " ; {{ loop.«counter» }} ; {{ loop.previtem }} ; {{ loop.nextitem }} ; {{ x }}"
    " ; {{ loop.cycle(1, 'b') }} ; {{ loop.changed(x) }} ; {% if «test» %}{% break %}{% endif %}"
    " ; {% if «test» %}{% continue %}{% endif %} ; {% do seen.append(x) %}",
}
FILES = {
    "_part.md": "\n({{ s }}{{ data.no }})\n",
    "_sets.md": "{% set x = 'inner' %}{{ x }}{{ n }}",
    "_macros.md": "{% macro row(x, end='!') %}{{ x }}{{ end }}{{ n }}{% endmacro %}"
    "{% macro rest() %}{{ varargs }}{{ kwargs }}{% endmacro %}{% set three = 3 %}"
    "{% macro wrap(y) %}<{{ caller(y) }}>{% endmacro %}",
    "_base.md": "{% block a %}A{{ x }}{% endblock %}|{% for y in [1] %}"
    "{% block b scoped %}{{ y }}{% endblock %}{% endfor %}",
    "_child.md": "{% extends '_base.md' %}{% set x = n %}lost"
    "{% block a %}C{{ super() }}{{ self.b() }}{% endblock %}",
    "_note.txt": "A note é",
}
PRELUDE = (
    "{% from '_macros.md' import row, rest, wrap %}{% set ns = namespace(total=0) %}"
    "{% set seen = [] %}{% set comma = joiner() %}"
)
TYPES = {
    **dict.fromkeys(("s", "t", "absent"), "string"),
    **dict.fromkeys(("words", "mixed", "numbers", "people"), "list"),
    **dict.fromkeys(("x", "v"), "any"),
    "n": "integer",
    "f": "number",
    "flag": "boolean",
    "data": "object",
}
# By the partials, or by the description.
USED_ELSEWHERE = ("s", "n", "x", "data", "chat")
OPERANDS = ("text", "integer", "number", "list", "words", "object", "test", "any", "lazy")
WRONG_KIND_SHARE = 0.04


def forms_in(*tables):
    kinds = {kind for table in tables for kind in table}
    return {
        kind: [form for table in tables if kind in table for form in table[kind].split(" ; ")]
        for kind in kinds
    }


class Grammar:
    def __init__(self, random, is_jinja, is_full):
        self._random, self._is_jinja, self._is_full = random, is_jinja, is_full
        self._wrong_kind_share = WRONG_KIND_SHARE
        self._leaves = forms_in(LEAVES)
        self._forms = forms_in(FIXED, PLAIN, *[FULL] * is_full)

    def any_file(self):
        random = self._random
        body = self._expand("«body»", random.randint(1, 3))
        while random.random() < 0.2:
            body += self._expand("\n«marker»\n«body»", 1)
        return self._file(body)

    def file_for_each_operation(self):
        """With each of the fixed words that it can take, which chance alone might miss."""
        self._wrong_kind_share = 0
        for form in (form for kind in OPERANDS for form in self._forms[kind]):
            fixed = next((kind for kind in FIXED if f"«{kind}»" in form), "-")
            for word in dict.fromkeys(self._forms[fixed]):
                yield self._file(
                    self._expand(f"{{{{ {form.replace(f'«{fixed}»', word, 1)} }}}}", 0)
                )

    def _file(self, body):
        random = self._random
        # Jinja's dialect finds its arguments, unless they are declared.
        types = {} if self._is_jinja and random.random() < 0.8 else TYPES
        used = {*re.findall(r"\w+", body), *USED_ELSEWHERE}
        front = "arguments:\n" + "".join(
            f"  - {{name: {name}, type: {kind}, required: false}}\n"
            for name, kind in (types | {"chat": "messages"}).items()
            if name in used
        )
        if random.random() < 0.1:
            front += 'result_description: " {{ chat | length }} {{ chat[9] }}"\n'
        if random.random() < 0.1:
            front += "config: {model: é, temperature: 1.0}\n"
        source = f"{front}---\n{PRELUDE * self._is_full}{body}"
        return jinja("").removesuffix("---\n") + source if self._is_jinja else f"---\n{source}"

    def _expand(self, form, depth):
        return re.sub("«(.+?)»", lambda found: self._any_of(found[1], depth), form)

    def _any_of(self, kind, depth):
        random = self._random
        if kind == "body":
            count = random.randint(1, 2) if depth else 0
            return self._expand("«blank»" + "«statement»«blank»" * count, depth)
        if kind not in OPERANDS:
            form = random.choice(self._forms[kind])
            # What a statement prints is at least one operation deep.
            return self._expand(form, depth - 1 if "«body»" in form else max(depth, 1))
        if random.random() < self._wrong_kind_share:
            kind = random.choice([*LEAVES])
        if kind in LEAVES and (depth <= 0 or random.random() < 0.15):
            return f"({random.choice(self._leaves[kind])})"
        form = random.choice(self._forms[kind])
        is_alias = re.fullmatch("«[a-z]+»", form)
        return f"({self._expand(form, depth if is_alias else depth - 1)})"
