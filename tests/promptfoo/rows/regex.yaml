# Only patterns that mean the same in Python as in JavaScript.

a match anywhere:
  assert: [{type: (not-)regex, value: '\d{3}-\d{4}'}]
  answer: Call 555-0100 now
no match:
  assert: [{type: (not-)regex, value: '^\d+$'}]
  answer: 12 apples
letter case counts:
  assert: [{type: regex, value: oslo}]
  answer: Oslo
a caret is the start of the answer:
  assert: [{type: (not-)regex, value: ^Total}]
  answer: "Bill\nTotal: 3"
a dollar is not the end of an inner line:
  assert: [{type: regex, value: Bill$}]
  answer: "Bill\nTotal: 3"
a dot stops at a line break:
  assert: [{type: regex, value: Bill.*Total}]
  answer: "Bill\nTotal: 3"
a class that crosses lines:
  assert: [{type: regex, value: 'Bill[\s\S]*Total'}]
  answer: "Bill\nTotal: 3"
word boundaries:
  assert: [{type: (not-)regex, value: '\bcat\b'}]
  answer: concatenate
looking ahead and behind:
  assert: [{type: regex, value: '(?<=\$)\d+(?!%)'}]
  answer: It is $40
a back reference:
  assert: [{type: (not-)regex, value: '\b(\w+) \1\b'}]
  answer: It is is here
alternatives with one anchor each:
  assert: [{type: regex, value: ^yes|no$}]
  answer: yes, sir
a match of nothing:
  assert: [{type: (not-)regex, value: x*}]
  answer: abc
slashes are text:
  assert: [{type: (not-)regex, value: /api/}]
  answer: the api
slashes and a flag:
  assert: [{type: (not-)regex, value: /sorry/i}]
  answer: Sorry
  refused: The slashes and the flag would be looked for as text
a variable in a pattern is not escaped:
  vars: {q: a.c}
  assert: [{type: (not-)regex, value: "^{{ q }}$"}]
  answer: abc
a count is not a template:
  assert: [{type: regex, value: '^(a{2}){2}$'}]
  answer: aaaa
a pattern that cannot be read:
  assert: [{type: (not-)regex, value: "(oak"}]
  answer: elm
  refused: It cannot be read
an empty pattern:
  assert: [{type: (not-)regex, value: ""}]
  answer: elm
a list of patterns:
  assert: [{type: (not-)regex, value: [oak, elm]}]
  answer: elm
