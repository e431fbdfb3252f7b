# is-json and contains-json.

an object:
  assert: [{type: (not-)is-json}]
  answer: " {\"a\": [1, null]}\n"
prose:
  assert: [{type: (not-)is-json}]
  answer: 'Here: {"a": 1}'
a code fence:
  assert: [{type: is-json}]
  answer: "```json\n{}\n```"
a bare number:
  assert: [{type: is-json}]
  answer: "42"
null:
  assert: [{type: (not-)is-json}]
  answer: "null"
NaN:
  assert: [{type: (not-)is-json}]
  answer: '{"a": NaN}'
a last comma:
  assert: [{type: is-json}]
  answer: '{"a": 1,}'
a raw line break in a string:
  assert: [{type: is-json}]
  answer: "{\"a\": \"b\nc\"}"
a byte order mark:
  assert: [{type: is-json}]
  answer: "\ufeff{}"
two objects:
  assert: [{type: is-json}]
  answer: "{}\n{}"
a number too large for a float:
  assert: [{type: (not-)is-json}]
  answer: "[1e999]"
half of a surrogate pair:
  assert: [{type: (not-)is-json}]
  answer: '"\ud83d"'

it fits a schema:
  assert: [{type: (not-)is-json, value: {type: object, required: [a]}}]
  answer: '{"a": null}'
it lacks a required key:
  assert: [{type: (not-)is-json, value: {type: object, required: [a]}}]
  answer: '{"b": 1}'
prose, with a schema:
  assert: [{type: (not-)is-json, value: {type: object}}]
  answer: Sorry
null, with a schema:
  assert: [{type: (not-)is-json, value: {type: object}}]
  answer: "null"
required says nothing of a list:
  assert: [{type: is-json, value: {required: [a]}}]
  answer: "[]"
an empty schema:
  assert: [{type: is-json, value: {}}]
  answer: "1"
a schema as JSON text:
  assert: [{type: (not-)is-json, value: '{"type": "array"}'}]
  answer: "{}"
a schema as YAML text:
  assert:
    - type: is-json
      value: |
        type: object
        required: [a]
  answer: '{"a": 1}'
a schema in a file:
  assert: [{type: (not-)is-json, value: "file://schema.json"}]
  files: {schema.json: '{"required": ["a"]}'}
  answer: '{"a": 1}'
a variable in a schema as text:
  vars: {q: Oslo}
  assert: [{type: is-json, value: '{"const": "{{ q }}"}'}]
  answer: '"Oslo"'
a variable in a schema as data is not filled in:
  vars: {q: Oslo}
  assert: [{type: is-json, value: {const: "{{ q }}"}}]
  answer: '"Oslo"'
an example in place of a schema:
  assert: [{type: (not-)is-json, value: {city: Oslo}}]
  answer: '{"city": "Oslo"}'
a misspelt keyword:
  assert: [{type: (not-)is-json, value: {type: object, requried: [a]}}]
  answer: "{}"
a misspelt keyword that the answer never reaches:
  assert: [{type: is-json, value: {properties: {a: {minLenght: 2}}}}]
  answer: "{}"
a misspelt keyword, on prose:
  assert: [{type: is-json, value: {requried: [a]}}]
  answer: Sorry
  refused: The schema cannot be read, whatever the answer
a misspelt type:
  assert: [{type: (not-)is-json, value: {type: nmber}}]
  answer: "1"
a keyword of one's own:
  assert: [{type: is-json, value: {type: object, x-order: 1}}]
  answer: "{}"
notes in a schema:
  assert: [{type: is-json, value: {title: T, description: D, default: 1, examples: [1], $comment: C, deprecated: true, readOnly: true}}]
  answer: "1"
properties that are named like keywords:
  assert: [{type: is-json, value: {properties: {format: {type: string}, requried: {const: {odd: 1}}}}}]
  answer: '{"format": "x", "requried": {"odd": 1}}'
Gemini's order of properties:
  assert: [{type: is-json, value: {type: object, propertyOrdering: [a]}}]
  answer: "{}"
nullable:
  assert: [{type: (not-)is-json, value: {type: string, nullable: true}}]
  answer: "null"
required as a flag:
  assert: [{type: is-json, value: {properties: {a: {required: true}}}}]
  answer: '{"a": 1}'
a whole number with a point is an integer:
  assert: [{type: is-json, value: {type: integer}}]
  answer: "2.0"
true is no integer:
  assert: [{type: is-json, value: {type: integer}}]
  answer: "true"
true is not 1 in an enum:
  assert: [{type: is-json, value: {enum: [0, 1]}}]
  answer: "true"
yes and no in an enum:
  assert: [{type: is-json, value: {enum: [yes, no]}}]
  answer: '"no"'
a multiple of a hundredth:
  assert: [{type: is-json, value: {multipleOf: 0.01}}]
  answer: "0.07"
length counts code points:
  assert: [{type: is-json, value: {maxLength: 1}}]
  answer: '"👍"'
1 and 1.0 are not unique:
  assert: [{type: is-json, value: {uniqueItems: true}}]
  answer: "[1, 1.0]"
a key too many:
  assert: [{type: is-json, value: {properties: {a: {}}, additionalProperties: false}}]
  answer: '{"a": 1, "b": 2}'
a pattern matches anywhere:
  assert: [{type: is-json, value: {pattern: "[0-9]+"}}]
  answer: '"a1b"'
two of oneOf:
  assert: [{type: is-json, value: {oneOf: [{type: number}, {type: integer}]}}]
  answer: "1"
if and then:
  assert: [{type: is-json, value: {if: {required: [a]}, then: {required: [b]}}}]
  answer: '{"a": 1}'
then without if:
  assert: [{type: is-json, value: {then: {required: [b]}}}]
  answer: '{"a": 1}'
dependencies that are not met:
  assert: [{type: (not-)is-json, value: {dependencies: {card: [address]}}}]
  answer: '{"card": 1}'
dependencies that are met:
  assert: [{type: is-json, value: {dependencies: {card: {required: [address]}}}}]
  answer: '{"card": 1, "address": 2}'
items as a tuple:
  assert: [{type: (not-)is-json, value: {items: [{type: string}, {type: number}]}}]
  answer: '["a", 1, null]'
items past a tuple:
  assert: [{type: is-json, value: {items: [{type: string}], additionalItems: false}}]
  answer: '["a", 1]'
prefixItems, from a later draft:
  assert: [{type: is-json, value: {prefixItems: [{type: string}]}}]
  answer: '["a"]'
dependentRequired, from a later draft:
  assert: [{type: is-json, value: {dependentRequired: {a: [b]}}}]
  answer: '{"a": 1, "b": 2}'
exclusiveMinimum as a flag, from an earlier draft:
  assert: [{type: is-json, value: {minimum: 0, exclusiveMinimum: true}}]
  answer: "1"
exclusiveMinimum as a number:
  assert: [{type: is-json, value: {exclusiveMinimum: 1}}]
  answer: "1"
draft 7 by name:
  assert: [{type: is-json, value: {$schema: "http://json-schema.org/draft-07/schema#", type: object}}]
  answer: "{}"
draft 2020 by name:
  assert: [{type: is-json, value: {$schema: "https://json-schema.org/draft/2020-12/schema", type: object}}]
  answer: "{}"
draft 4 by name:
  assert: [{type: is-json, value: {$schema: "http://json-schema.org/draft-04/schema#", type: object}}]
  answer: "{}"
# These schemas are text, since promptfoo takes a $ref in data for a reference into the YAML file.
a reference to definitions:
  assert: [{type: (not-)is-json, value: '{"items": {"$ref": "#/definitions/n"}, "definitions": {"n": {"type": "number"} } }'}]
  answer: '[1, "a"]'
a reference to $defs:
  assert: [{type: is-json, value: '{"items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "number"} } }'}]
  answer: "[1, 2]"
a keyword beside a reference counts:
  assert: [{type: (not-)is-json, value: '{"items": {"$ref": "#/$defs/n", "minimum": 5}, "$defs": {"n": {"type": "number"} } }'}]
  answer: "[1]"
a reference to the whole schema:
  assert: [{type: is-json, value: '{"type": "array", "items": {"$ref": "#"} }'}]
  answer: "[[], [[]]]"
a reference to nothing, that the answer never reaches:
  assert: [{type: (not-)is-json, value: '{"items": {"$ref": "#/$defs/gone"} }'}]
  answer: "[]"

a date:
  assert: [{type: is-json, value: {format: date}}]
  answer: '"2024-02-29"'
no date:
  assert: [{type: (not-)is-json, value: {type: string, format: date}}]
  answer: '"31/02/x"'
a day that the year lacks:
  assert: [{type: is-json, value: {format: date}}]
  answer: '"2023-02-29"'
a date without hyphens:
  assert: [{type: is-json, value: {format: date}}]
  answer: '"20240229"'
a format says nothing of a number:
  assert: [{type: is-json, value: {format: date}}]
  answer: "5"
a date and time:
  assert: [{type: is-json, value: {format: date-time}}]
  answer: '"2024-03-01T10:00:00.5+01:00"'
a date and time with a space:
  assert: [{type: is-json, value: {format: date-time}}]
  answer: '"2024-03-01 10:00:00Z"'
a date and time with no zone:
  assert: [{type: is-json, value: {format: date-time}}]
  answer: '"2024-03-01T10:00:00"'
a time with no zone:
  assert: [{type: is-json, value: {format: time}}]
  answer: '"10:00:00"'
no duration:
  assert: [{type: is-json, value: {format: duration}}]
  answer: '"3 days"'
an email address:
  assert: [{type: is-json, value: {format: email}}]
  answer: '"a.b+c@mail.example"'
an email address with no dot:
  assert: [{type: (not-)is-json, value: {format: email}}]
  answer: '"a@example"'
an email address with a space:
  assert: [{type: is-json, value: {format: email}}]
  answer: '"write to a@mail.example"'
a URI:
  assert: [{type: is-json, value: {format: uri}}]
  answer: '"https://shop.example/a?b=c#d"'
a URI with no scheme:
  assert: [{type: is-json, value: {format: uri}}]
  answer: '"shop.example/a"'
a UUID in capitals:
  assert: [{type: is-json, value: {format: uuid}}]
  answer: '"0A1B2C3D-0000-4000-8000-00000000000F"'
a UUID without hyphens:
  assert: [{type: is-json, value: {format: uuid}}]
  answer: '"0a1b2c3d00004000800000000000000f"'
no IPv4 address:
  assert: [{type: is-json, value: {format: ipv4}}]
  answer: '"192.0.2.256"'
no host name:
  assert: [{type: is-json, value: {format: hostname}}]
  answer: '"a_b.example"'
a number too large for int32:
  assert: [{type: is-json, value: {type: integer, format: int32}}]
  answer: "3000000000"
an unknown format:
  assert: [{type: (not-)is-json, value: {format: phone}}]
  answer: '"555"'

an object in prose:
  assert: [{type: (not-)contains-json}]
  answer: 'Here: {"a": 1}. Done.'
an object in a code fence:
  assert: [{type: contains-json}]
  answer: "```json\n{\n  \"a\": \"}\"\n}\n```"
no object in prose:
  assert: [{type: (not-)contains-json}]
  answer: Nothing here
a list is no object:
  assert: [{type: (not-)contains-json}]
  answer: "[1, 2]"
an empty object in code:
  assert: [{type: contains-json}]
  answer: function f() {}
a word in braces:
  assert: [{type: (not-)contains-json}]
  answer: Dear {name}, welcome
an object with single quotes:
  assert: [{type: (not-)contains-json, value: {required: [a]}}]
  answer: "Here: {'a': 1}"
an object with a last comma:
  assert: [{type: contains-json}]
  answer: 'Here: {"a": 1,}'
an object with a comment:
  assert: [{type: contains-json, value: {required: [a, b]}}]
  answer: "{\"a\": 1, // the first\n \"b\": 2}"
an object that is never closed:
  assert: [{type: (not-)contains-json}]
  answer: 'Here: {"a": 1'
an object cut inside a string:
  assert: [{type: contains-json}]
  answer: 'Here: {"a": "b'
the second object fits:
  assert: [{type: (not-)contains-json, value: {required: [b]}}]
  answer: '{"a": 1} or {"b": 2} or {"c": 3}'
no object fits:
  assert: [{type: (not-)contains-json, value: {required: [z]}}]
  answer: '{"a": 1} or {"b": 2}'
only an inner object fits:
  assert: [{type: (not-)contains-json, value: {required: [b]}}]
  answer: 'Here: {"a": {"b": 2}}'
an object inside a list fits:
  assert: [{type: contains-json, value: {type: object, required: [b]}}]
  answer: '[{"a": 1}, {"b": 2}]'
a schema for a list never fits:
  assert: [{type: (not-)contains-json, value: {type: array}}]
  answer: '[{"a": 1}]'
a format, in prose:
  assert: [{type: contains-json, value: {properties: {on: {format: date}}}}]
  answer: 'Here: {"on": "soon"}'
a misspelt keyword, in prose:
  assert: [{type: (not-)contains-json, value: {requried: [a]}}]
  answer: 'Here: {"b": 1}'
