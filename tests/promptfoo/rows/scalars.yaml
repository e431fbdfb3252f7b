# Values that YAML reads as something other than text.

equals a number:
  assert: [{type: (not-)equals, value: 42}]
  answer: "42"
equals a number, as text:
  assert: [{type: equals, value: 42}]
  answer: "42.0"
equals a number with a last zero:
  assert: [{type: (not-)equals, value: 3.10}]
  answer: "3.10"
equals a number without its last zero:
  assert: [{type: equals, value: 3.10}]
  answer: "3.1"
equals a quoted number:
  assert: [{type: equals, value: "3.10"}]
  answer: "3.10"
equals a whole number with a point:
  assert: [{type: equals, value: 5.0}]
  answer: "5"
equals zero:
  assert: [{type: equals, value: 0}]
  answer: "0"
equals a number with a plus:
  assert: [{type: equals, value: +47}]
  answer: "+47"
equals true:
  assert: [{type: equals, value: true}]
  answer: "true"
equals True:
  assert: [{type: (not-)equals, value: True}]
  answer: "True"
equals yes:
  assert: [{type: (not-)equals, value: yes}]
  answer: "yes"
equals null:
  assert: [{type: equals, value: null}]
  answer: "null"
equals a date:
  refused: promptfoo reads it as a date, which nothing equals
  assert: [{type: (not-)equals, value: 2024-03-01}]
  answer: "2024-03-01"
equals a quoted date:
  assert: [{type: equals, value: "2024-03-01"}]
  answer: "2024-03-01"
equals an object with a date:
  refused: promptfoo reads it as a date, which nothing equals
  assert: [{type: equals, value: {due: 2024-03-01}}]
  answer: '{"due": "2024-03-01"}'
contains a number:
  assert: [{type: (not-)contains, value: 30}]
  answer: Within 300 days
contains zero:
  assert: [{type: (not-)contains, value: 0}]
  answer: 10 days
contains a price:
  assert: [{type: (not-)contains, value: 9.50}]
  answer: It costs 9.55
contains a number with leading zeros:
  assert: [{type: (not-)contains, value: 007}]
  answer: Room 17
contains a hexadecimal number:
  assert: [{type: contains, value: 0x1F}]
  answer: The code is 0x1F
contains a number with an exponent:
  assert: [{type: contains, value: 1e3}]
  answer: About 1000
contains a small number:
  assert: [{type: contains, value: 0.00001}]
  answer: Below 0.00001
contains a number that JavaScript prints with an exponent:
  assert: [{type: contains, value: 0.0000001}]
  answer: Below 1e-7
contains a number too long for JavaScript:
  assert: [{type: contains, value: 12345678901234567891}]
  answer: Parcel 12345678901234567891
contains a number with underscores:
  assert: [{type: contains, value: 1_000}]
  answer: x = 1_000
contains a time of day:
  assert: [{type: contains, value: 12:30}]
  answer: At 12:30
contains true:
  assert: [{type: (not-)contains, value: true}]
  answer: That is true
contains off:
  assert: [{type: contains, value: off}]
  answer: Turn it off
contains a date:
  assert: [{type: (not-)contains, value: 2024-03-01}]
  answer: Due 2024-03-01
contains null:
  assert: [{type: (not-)contains, value: null}]
  answer: It is null
icontains a number:
  assert: [{type: icontains, value: 404}]
  answer: Error 404
starts-with a number:
  assert: [{type: (not-)starts-with, value: 1}]
  answer: 1. First
a number as a pattern:
  assert: [{type: (not-)regex, value: 404}]
  answer: Error 404
a value ends at a comment:
  refused: promptfoo drops the number, which is text in a prompt file
  assert:
    - type: contains
      value: order #12
  answer: Your order is late
an anchor and a merge:
  assert:
    - &base {type: contains, value: Oslo}
    - {<<: *base, type: icontains}
  answer: In Oslo
