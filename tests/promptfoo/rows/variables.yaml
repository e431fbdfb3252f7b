# Variables, files, and templates in values. With no answer, the model repeats the prompt.

a variable in a value:
  vars: {q: Oslo}
  assert: [{type: (not-)contains, value: "in {{q}}"}]
  answer: It is in Oslo
a variable is not escaped:
  vars: {q: 'a<b && "c"'}
  assert: [{type: equals, value: "<{{ q }}>"}]
a variable that only an assertion uses:
  vars: {q: Capital?, expected: Oslo}
  assert: [{type: (not-)equals, value: "{{ expected }}"}]
  answer: Oslo
a list is filled in, and then split:
  vars: {q: "oak, elm"}
  assert: [{type: (not-)contains-any, value: "{{q}}"}]
  answer: elm
an item is filled in, and not split:
  vars: {q: "oak, elm"}
  assert: [{type: (not-)contains-any, value: ["{{q}}", ash]}]
  answer: elm
an item of equals is filled in:
  vars: {q: Oslo}
  assert: [{type: (not-)equals, value: ["{{ q }}"]}]
  answer: '["Oslo"]'
an object of equals is not filled in:
  vars: {q: Oslo}
  assert: [{type: equals, value: {city: "{{ q }}"}}]
  answer: '{"city": "Oslo"}'
a variable loses its last line break in a value:
  vars:
    q: |
      secret
  assert: [{type: (not-)contains, value: "{{q}}"}]
  answer: The secret is out
a variable loses its last line break in the prompt:
  vars: {q: "rain\n"}
  assert: [{type: equals, value: <rain>}]
a variable loses only one line break:
  vars: {q: "rain\n\n"}
  assert: [{type: equals, value: "<rain\n>"}]
a variable keeps its spaces:
  vars: {q: " rain "}
  assert: [{type: equals, value: "< rain >"}]
a condition that holds:
  vars: {q: x, tier: gold}
  assert: [{type: (not-)contains, value: "{% if tier == 'gold' %}free{% else %}paid{% endif %}"}]
  answer: It is free
a condition that leaves nothing:
  vars: {q: x, tier: tin}
  assert: [{type: (not-)contains, value: "{% if tier == 'gold' %}free{% endif %}"}]
  answer: It is free
an inline condition:
  vars: {q: x, n: 3}
  assert: [{type: equals, value: "{{ 'many' if n > 1 else 'one' }}"}]
  answer: many
an empty list is true:
  vars: {q: x, order: {items: []}}
  assert: [{type: equals, value: "{% if order['items'] %}some{% else %}none{% endif %}"}]
  answer: some
a loop:
  vars: {q: x, order: {trees: [oak, elm]}}
  assert: [{type: (not-)contains-all, value: "{% for t in order.trees %}{{ t }},{% endfor %}"}]
  answer: oak and elm
line breaks after tags are kept:
  vars: {q: x}
  assert: [{type: equals, value: "{% if q %}\na\n{% endif %}\n"}]
  answer: "\na\n\n"
hyphens trim around tags:
  vars: {q: x}
  assert: [{type: equals, value: "a {%- if q -%} b {%- endif %}"}]
  answer: ab
a comment:
  assert: [{type: (not-)contains, value: "Oslo{# the capital #}"}]
  answer: In Oslo
a comment that is never closed:
  assert: [{type: not-contains, value: "{#setup}"}]
  answer: Oslo
raw text:
  assert: [{type: (not-)contains, value: "{% raw %}{{ name }}{% endraw %}"}]
  answer: Dear {{ name }}
braces as a string:
  assert: [{type: (not-)contains, value: "{{ '{{' }}"}]
  answer: Dear {{ name }}
braces that are never closed:
  assert: [{type: (not-)contains, value: "{{"}]
  answer: Oslo
closing braces are text:
  assert: [{type: contains, value: '{"a":{"b":1}}'}]
  answer: '{"a":{"b":1}}'
filters of letter case:
  vars: {q: " oSLO "}
  assert: [{type: (not-)equals, value: "{{ q | trim | upper }} {{ q | trim | lower }} {{ q | trim | capitalize }}"}]
  answer: OSLO oslo Oslo
the filters replace and length:
  vars: {q: a-b-c}
  assert: [{type: equals, value: "{{ q | replace('-', ' ') }} {{ q | length }}"}]
  answer: a b c 5
the filter default:
  vars: {q: x}
  assert: [{type: equals, value: "{{ city | default('Oslo') }}"}]
  answer: Oslo
the filter join:
  vars: {q: x, order: {trees: [oak, elm]}}
  assert: [{type: equals, value: "{{ order.trees | join('/') }}"}]
  answer: oak/elm
the filter dump:
  vars: {q: x, order: {id: 1, to: [é]}}
  assert: [{type: equals, value: "{{ order | dump }}"}]
  answer: '{"id":1,"to":["é"]}'
the filter round:
  vars: {q: x, n: 2.5}
  assert: [{type: equals, value: "{{ n | round }}"}]
  answer: "3"
an unknown filter:
  vars: {q: x}
  assert: [{type: (not-)contains, value: "{{ q | shout }}"}]
  answer: X
a division that comes out whole:
  vars: {q: x, n: 6}
  assert: [{type: (not-)equals, value: "{{ n / 2 }}"}]
  answer: "3"
a method of JavaScript:
  vars: {q: oslo}
  assert: [{type: (not-)contains, value: "{{ q.toUpperCase() }}"}]
  answer: OSLO
  refused: A prompt file never runs code
a misspelt variable:
  vars: {q: Oslo}
  assert: [{type: (not-)contains, value: "in {{ qq }}"}]
  answer: It is at Oslo
  refused: promptfoo prints nothing for it, and so checks something else
a value that is only a misspelt variable:
  vars: {q: Oslo}
  assert: [{type: (not-)contains, value: "{{ qq }}"}]
  answer: Oslo
a value that is only an empty variable:
  vars: {q: x, word: ""}
  assert: [{type: (not-)icontains, value: "{{ word }}"}]
  answer: Oslo
the environment in a value:
  assert: [{type: not-contains, value: "{{ env.LOG_LEVEL }}"}]
  answer: Oslo
  refused: A prompt file cannot read the server's environment
a number in a value:
  vars: {q: x, price: 9.50}
  assert: [{type: (not-)equals, value: "{{ price }}"}]
  answer: "9.5"
a number in the prompt:
  vars: {q: 42}
  assert: [{type: equals, value: <42>}]
a number with a last zero is the same in the prompt and in a value:
  vars: {q: 3.10}
  assert: [{type: equals, value: "<{{ q }}>"}]
a boolean in a value:
  vars: {q: x, urgent: true}
  assert: [{type: (not-)equals, value: "{{ urgent }}"}]
  answer: "true"
a boolean in the prompt:
  vars: {q: false}
  assert: [{type: equals, value: <false>}]
null in a value:
  vars: {q: x, note: null}
  assert: [{type: equals, value: "a{{ note }}b"}]
  answer: ab
a list of numbers in a value:
  vars: {q: x, ids: [1, 2]}
  assert: [{type: (not-)contains-all, value: "{{ ids }}"}]
  answer: 2 and 1
a list of texts makes a case of each, and one fails:
  vars: {q: [oak, elm]}
  assert: [{type: (not-)contains, value: oak}]
a list of texts makes a case of each, and all pass:
  vars: {q: [oak, elm]}
  assert: [{type: regex, value: "^<...>$"}]
a list of texts that only an assertion uses:
  vars: {q: x, trees: [oak, elm]}
  assert: [{type: (not-)contains-any, value: "{{ trees }}"}]
  answer: elm
a key of an object:
  vars: {q: Oslo, order: {to: [{city: Oslo}]}}
  assert: [{type: equals, value: "<{{ order.to[0].city }}>"}]
a variable in a variable:
  vars: {q: "on {{t}}", t: rain}
  assert: [{type: (not-)equals, value: <on rain>}]
a variable in a variable, in a value:
  vars: {q: "on {{t}}", t: rain}
  assert: [{type: (not-)contains, value: "{{ q }}"}]
  answer: A poem on rain
a chain of variables:
  vars: {q: "{{ a }}!", a: "{{ b }} {{ b }}", b: rain}
  assert: [{type: equals, value: <rain rain!>}]
a filter in a variable:
  vars: {q: "on {{ t | upper }}", t: rain}
  assert: [{type: equals, value: <on RAIN>}]
an unknown variable in a variable is text:
  vars: {q: "Dear {{ name }}"}
  assert: [{type: regex, value: '^<Dear \W\W name \W\W>$'}]
unclosed braces in a variable are text:
  vars: {q: "a {{ b"}
  assert: [{type: regex, value: '^<a \W\W b>$'}]
a variable that the prompt needs is missing:
  prompt: "<{{ topic }}>"
  assert: [{type: not-contains, value: sorry}]
  refused: promptfoo sends the prompt with a hole in it

a text file is trimmed:
  vars: {q: "file://doc.txt"}
  files: {doc.txt: "\n  rain \n\n"}
  assert: [{type: (not-)equals, value: <rain>}]
a text file keeps CRLF inside:
  differs: A file's line ends never change a prompt
  vars: {q: "file://notes/doc.md"}
  files: {notes/doc.md: "a\r\nb\r\n"}
  assert: [{type: equals, value: "<a\r\nb>"}]
a text file with a byte order mark:
  vars: {q: "file://./doc.txt"}
  files: {doc.txt: "\ufeffrain"}
  assert: [{type: equals, value: <rain>}]
a text file in a value:
  vars: {q: x, secret: "file://secret.txt"}
  files: {secret.txt: "tulip\n"}
  assert: [{type: (not-)contains, value: "{{ secret }}"}]
  answer: It is tulip.
a variable in a text file:
  vars: {q: "file://doc.txt", t: rain}
  files: {doc.txt: "on {{ t }}"}
  assert: [{type: equals, value: <on rain>}]
a YAML file becomes JSON:
  vars: {q: "file://order.yaml"}
  files: {order.yaml: "id: 1\nto: [Oslo]\n"}
  assert: [{type: equals, value: '<{"id":1,"to":["Oslo"]}>'}]
a JSON file is text:
  vars: {q: "file://order.json"}
  files: {order.json: "{ \"id\": 1 }\n"}
  assert: [{type: equals, value: '<{ "id": 1 }>'}]
a file that is missing:
  vars: {q: "file://gone.txt"}
  assert: [{type: not-contains, value: sorry}]
a Python script as a variable:
  vars: {q: "file://context.py"}
  files: {context.py: "def get_var(*given):\n    return {'output': 'rain'}\n"}
  assert: [{type: contains, value: rain}]
  refused: A prompt file never runs code
a JavaScript file as a variable:
  vars: {q: "file://context.cjs"}
  files: {context.cjs: "module.exports = () => ({ output: 'rain' });"}
  assert: [{type: contains, value: rain}]
  refused: A prompt file never runs code
a value from a text file:
  tests: [{assert: [{type: (not-)equals, value: "file://expected.txt"}]}]
  files: {expected.txt: "Oslo\n"}
  answer: Oslo
a value from a file that is missing:
  assert: [{type: not-contains, value: "file://gone.txt"}]
  answer: Oslo
