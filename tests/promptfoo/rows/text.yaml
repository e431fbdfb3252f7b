# equals, contains, icontains and starts-with. table.py explains the keys.

equal text:
  assert: [{type: (not-)equals, value: Oslo}]
  answer: Oslo
equals minds letter case:
  assert: [{type: (not-)equals, value: oslo}]
  answer: Oslo
equals minds the answer's last line break:
  assert: [{type: (not-)equals, value: Oslo}]
  answer: "Oslo\n"
equals minds a leading space:
  assert: [{type: equals, value: Oslo}]
  answer: " Oslo"
equals keeps the value's spaces:
  assert: [{type: equals, value: " Oslo "}]
  answer: " Oslo "
equals minds CRLF:
  assert: [{type: equals, value: "a\nb"}]
  answer: "a\r\nb"
a literal block keeps its last line break:
  assert:
    - type: equals
      value: |
        Oslo
  answer: Oslo
a literal block equals an answer that ends a line:
  assert:
    - type: equals
      value: |
        a
        b
  answer: "a\nb\n"
a folded block is joined by spaces:
  assert:
    - type: (not-)contains
      value: >-
        money
        back
  answer: Your money back.
a folded block ends with a line break:
  assert:
    - type: contains
      value: >
        money back
  answer: Your money back.
a negated block that ends with a line break:
  assert:
    - type: not-contains
      value: |
        guarantee
  answer: We guarantee it.
  refused: It would nearly always hold, by an accident of YAML
equals an empty value:
  assert: [{type: (not-)equals, value: ""}]
  answer: Oslo
equals with no value:
  assert: [{type: (not-)equals}]
  answer: Oslo
  refused: promptfoo compares with the word undefined
equals does not compose accents:
  assert: [{type: (not-)equals, value: "caf\u00e9"}]
  answer: "cafe\u0301"
equals an object in another order:
  assert: [{type: (not-)equals, value: {a: 1, b: [x, null]}}]
  answer: '{ "b": ["x", null], "a": 1 }'
equals an object that lacks a key:
  assert: [{type: (not-)equals, value: {a: 1}}]
  answer: '{"a": 1, "b": 2}'
equals an object, on prose:
  assert: [{type: (not-)equals, value: {a: 1}}]
  answer: a is 1
equals an object, in a code fence:
  assert: [{type: equals, value: {a: 1}}]
  answer: "```json\n{\"a\": 1}\n```"
equals an object where 1.0 is 1:
  assert: [{type: equals, value: {a: 1}}]
  answer: '{"a": 1.0}'
equals an object where true is not 1:
  assert: [{type: (not-)equals, value: {a: 1}}]
  answer: '{"a": true}'
equals an object where text is not a number:
  assert: [{type: equals, value: {a: "1"}}]
  answer: '{"a": 1}'
equals an object whose key comes twice:
  assert: [{type: equals, value: {a: 2}}]
  answer: '{"a": 1, "a": 2}'
equals an object where no is text:
  assert: [{type: equals, value: {country: no}}]
  answer: '{"country": "no"}'
equals an object with a number as its key:
  assert: [{type: equals, value: {1: a}}]
  answer: '{"1": "a"}'
equals a list:
  assert: [{type: (not-)equals, value: [a, 2]}]
  answer: '["a", 2]'
equals a list in another order:
  assert: [{type: equals, value: [a, b]}]
  answer: '["b", "a"]'
equals an empty list:
  assert: [{type: (not-)equals, value: []}]
  answer: "[]"
JSON in quotes is compared as text:
  assert: [{type: (not-)equals, value: '{"a": 1}'}]
  answer: '{"a":1}'

contains a part of a word:
  assert: [{type: (not-)contains, value: fund}]
  answer: No refunds.
contains minds letter case:
  assert: [{type: (not-)contains, value: Refund}]
  answer: No refunds.
contains is no pattern:
  assert: [{type: contains, value: a.c}]
  answer: abc
contains is not split at commas:
  assert: [{type: (not-)contains, value: "oak, elm"}]
  answer: elm and oak
contains keeps the value's spaces:
  assert: [{type: (not-)contains, value: " no "}]
  answer: nothing
contains a space:
  assert: [{type: (not-)contains, value: " "}]
  answer: two words
contains a line break:
  assert: [{type: (not-)contains, value: "\n"}]
  answer: "a\nb"
a backslash in single quotes is a backslash:
  assert: [{type: contains, value: 'a\nb'}]
  answer: "a\nb"
a no-break space is no space:
  assert: [{type: contains, value: 10 kg}]
  answer: "10\u00a0kg"
a curly apostrophe is no apostrophe:
  assert: [{type: (not-)contains, value: "can't"}]
  answer: "I can\u2019t."
contains markup:
  assert: [{type: contains, value: '<b>"R&D"</b>'}]
  answer: 'Our <b>"R&D"</b> team'
contains an emoji:
  assert: [{type: (not-)contains, value: 👍}]
  answer: Fine 👍🏽
contains does not decode JSON:
  assert: [{type: contains, value: é}]
  answer: '{"a": "caf\u00e9"}'
contains an empty value:
  assert: [{type: (not-)contains, value: ""}]
  answer: Oslo
contains with no value:
  assert: [{type: (not-)contains}]
  answer: Oslo
contains a list:
  assert: [{type: (not-)contains, value: [Oslo]}]
  answer: Oslo
contains an object:
  assert: [{type: (not-)contains, value: {a: 1}}]
  answer: '{"a":1}'

icontains in other letter case:
  assert: [{type: (not-)icontains, value: REFUND}]
  answer: No Refunds.
icontains what is not there:
  assert: [{type: (not-)icontains, value: refund}]
  answer: No returns.
icontains accented capitals:
  assert: [{type: icontains, value: ÉCOLE ПРИВЕТ}]
  answer: école привет
icontains does not make ss of a sharp s:
  assert: [{type: (not-)icontains, value: STRASSE}]
  answer: Straße
icontains a capital sharp s:
  assert: [{type: icontains, value: STRAẞE}]
  answer: straße
icontains a final sigma:
  assert: [{type: icontains, value: ΟΔΟΣ}]
  answer: οδος
icontains a sigma that is final only in the value:
  assert: [{type: (not-)icontains, value: ΟΔΟΣ}]
  answer: ΟΔΟΣΤΡΩΜΑ
icontains a dotted capital I:
  assert: [{type: icontains, value: istanbul}]
  answer: İstanbul
icontains does not split a ligature:
  assert: [{type: icontains, value: file}]
  answer: "\ufb01le"
icontains the micro sign is not mu:
  assert: [{type: icontains, value: "5 \u00b5m"}]
  answer: "5 \u03bcm"
icontains an empty value:
  assert: [{type: (not-)icontains, value: ""}]
  answer: Oslo

starts-with its first word:
  assert: [{type: (not-)starts-with, value: Dear}]
  answer: Dear customer
starts-with a later word:
  assert: [{type: (not-)starts-with, value: customer}]
  answer: Dear customer
starts-with after a line break:
  assert: [{type: (not-)starts-with, value: Dear}]
  answer: "\nDear customer"
starts-with after a byte order mark:
  assert: [{type: starts-with, value: Dear}]
  answer: "\ufeffDear customer"
starts-with minds letter case:
  assert: [{type: starts-with, value: dear}]
  answer: Dear customer
starts-with a brace:
  assert: [{type: starts-with, value: "{"}]
  answer: '{"a": 1}'
starts-with an empty value:
  assert: [{type: (not-)starts-with, value: ""}]
  answer: Oslo
starts-with a list:
  assert: [{type: (not-)starts-with, value: [Dear, Hi]}]
  answer: Dear customer
