# Whole cases: weights, thresholds, defaultTest, files of cases, and keys that we do not take.

no assertion:
  vars: {q: x}
an empty list of assertions:
  vars: {q: x}
  assert: []
one of two fails:
  assert: [{type: contains, value: oak}, {type: contains, value: elm}]
  answer: elm
a light assertion still fails the case:
  assert: [{type: contains, value: oak, weight: 0.01}, {type: contains, value: elm, weight: 99}]
  answer: elm
a weight of zero cannot fail:
  assert: [{type: (not-)contains, value: oak, weight: 0}, {type: contains, value: elm}]
  answer: elm
only weights of zero:
  assert: [{type: contains, value: oak, weight: 0}]
  answer: elm
only weights of zero, with a threshold:
  threshold: 0.5
  assert: [{type: contains, value: elm, weight: 0}]
  answer: elm
a weight of zero adds nothing to the score:
  threshold: 0.5
  assert: [{type: contains, value: elm, weight: 0}, {type: contains, value: oak}]
  answer: elm
a weight of zero does not hide an error:
  assert: [{type: contains, value: "", weight: 0}]
  answer: elm
a score at the threshold:
  threshold: 0.5
  assert: [{type: (not-)contains, value: oak}, {type: contains, value: elm}]
  answer: elm
a score below the threshold:
  threshold: 0.51
  assert: [{type: (not-)contains, value: oak}, {type: contains, value: elm}]
  answer: elm
weights lift the score:
  threshold: 0.75
  assert: [{type: contains, value: oak}, {type: contains, value: elm, weight: 3}]
  answer: elm
weights lower the score:
  threshold: 0.5
  assert: [{type: contains, value: oak, weight: 1.5}, {type: contains, value: elm}]
  answer: elm
two thirds is below 0.67:
  threshold: 0.67
  assert: [{type: contains, value: e}, {type: contains, value: l}, {type: contains, value: x}]
  answer: elm
weights are added in order, as floats:
  threshold: 0.8
  assert:
    - {type: contains, value: e, weight: 0.7}
    - {type: contains, value: l, weight: 0.1}
    - {type: contains, value: x, weight: 0.2}
  answer: elm
a threshold of zero:
  threshold: 0
  assert: [{type: contains, value: oak}]
  answer: elm
a threshold of null:
  threshold: null
  assert: [{type: contains, value: oak}]
  answer: elm
a threshold above one:
  threshold: 80
  assert: [{type: contains, value: elm}]
  answer: elm
a threshold as text:
  threshold: "0.5"
  assert: [{type: contains, value: oak}, {type: contains, value: elm}]
  answer: elm
a threshold with no assertion:
  threshold: 0.5
  vars: {q: x}
a threshold does not hide an error:
  threshold: 0.5
  assert: [{type: contains, value: elm}, {type: cost, threshold: 1}]
  model: home-made
  answer: elm
a threshold on an assertion that takes none:
  assert: [{type: contains-all, value: [oak, elm], threshold: 0.5}]
  answer: elm
  refused: promptfoo ignores it
a negative weight:
  threshold: 1
  assert: [{type: contains, value: elm, weight: 2}, {type: contains, value: oak, weight: -1}]
  answer: elm
  refused: It would make a failure raise the score
notes change nothing:
  description: Trees
  metadata: {owner: shop}
  assert: [{type: (not-)contains, value: elm, metric: Accuracy}]
  answer: elm
echo checks the prompt:
  provider: echo
  vars: {q: rain}
  assert: [{type: (not-)equals, value: <rain>}]
  answer: Something else

defaultTest adds an assertion:
  defaultTest: {assert: [{type: (not-)contains, value: sorry}]}
  assert: [{type: contains, value: elm}]
  answer: sorry, elm
defaultTest does not replace a case's assertions:
  defaultTest: {assert: [{type: contains, value: elm}]}
  assert: [{type: contains, value: oak}]
  answer: elm
defaultTest judges a case with no assertion:
  defaultTest: {assert: [{type: (not-)is-json}]}
  vars: {q: x}
defaultTest gives a variable:
  defaultTest: {vars: {q: rain}}
  assert: [{type: equals, value: <rain>}]
a case's variable comes before defaultTest's:
  defaultTest: {vars: {q: rain, t: today}}
  vars: {q: snow}
  prompt: "<{{ q }} {{ t }}>"
  assert: [{type: equals, value: <snow today>}]
an empty variable comes before defaultTest's:
  defaultTest: {vars: {q: x, t: today}}
  vars: {t: ""}
  assert: [{type: equals, value: "a{{ t }}"}]
  answer: a
objects in variables are not merged:
  defaultTest: {vars: {user: {name: A, tier: gold}}}
  vars: {q: x, user: {name: B}}
  assert: [{type: equals, value: "{{ user.tier | default('none') }}"}]
  answer: none
defaultTest's assertion uses a case's variable:
  defaultTest: {assert: [{type: (not-)icontains, value: "{{ city }}"}]}
  vars: {q: x, city: oslo}
  answer: In Oslo
defaultTest's variable uses a case's:
  defaultTest: {vars: {q: "on {{ t }}"}}
  vars: {t: rain}
  assert: [{type: equals, value: <on rain>}]
defaultTest's variable is a file:
  defaultTest: {vars: {q: "file://doc.txt"}}
  files: {doc.txt: "rain\n"}
  assert: [{type: equals, value: <rain>}]
defaultTest gives a threshold:
  defaultTest: {threshold: 0.5, assert: [{type: contains, value: oak}]}
  assert: [{type: contains, value: elm}]
  answer: elm
a case's threshold comes before defaultTest's:
  defaultTest: {threshold: 0.5, assert: [{type: contains, value: oak}]}
  threshold: 1
  assert: [{type: contains, value: elm}]
  answer: elm
a threshold of zero comes before defaultTest's:
  defaultTest: {threshold: 1}
  threshold: 0
  assert: [{type: contains, value: oak}]
  answer: elm
defaultTest gives the provider echo:
  defaultTest: {provider: echo}
  vars: {q: rain}
  assert: [{type: equals, value: <rain>}]
  answer: Something else

cases in a JSON file:
  tests: file://cases.json
  prompt: "<{{ q }}>"
  files: {cases.json: '[{"vars": {"q": "\u00e9"}, "assert": [{"type": "(not-)equals", "value": "<é>"}]}]'}
a file with one case and no list:
  tests: file://one.yaml
  files: {one.yaml: "assert: [{type: (not-)contains, value: Say}]"}
a failure in the second file:
  tests: ["file://a.yaml", "file://b.csv"]
  files: {a.yaml: "- assert: [{type: contains, value: Say}]", b.csv: "__expected\ncontains: oak\n"}
a file of cases that is missing:
  tests: file://gone.yaml
a case in the list itself:
  tests: [{vars: {q: rain}, assert: [{type: (not-)contains, value: rain}]}]

javascript:
  assert: [{type: (not-)javascript, value: output.length > 0}]
  refused: A prompt file never runs code
python:
  assert: [{type: python, value: len(output) > 0}]
  refused: A prompt file never runs code
javascript with a weight of zero:
  assert: [{type: javascript, value: "false", weight: 0}]
  refused: A prompt file never runs code
javascript in defaultTest:
  defaultTest: {assert: [{type: javascript, value: "false"}]}
  assert: [{type: contains, value: Say}]
  refused: A prompt file never runs code
a transform of an assertion:
  assert: [{type: not-contains, value: ELM, transform: output.toUpperCase()}]
  answer: elm
  refused: A prompt file never runs code
a transform of a case:
  options: {transform: output.toUpperCase()}
  assert: [{type: not-contains, value: ELM}]
  answer: elm
  refused: A prompt file never runs code
a transform in defaultTest:
  defaultTest: {options: {transform: output.toUpperCase()}}
  assert: [{type: not-contains, value: ELM}]
  answer: elm
  refused: A prompt file never runs code
a type that we lack:
  assert: [{type: (not-)levenshtein, value: elk, threshold: 1}]
  answer: elm
  refused: The type is not one of ours
a set of assertions:
  assert: [{type: assert-set, assert: [{type: contains, value: oak}]}]
  answer: elm
  refused: The type is not one of ours
a misspelt type:
  assert: [{type: (not-)contain, value: elm}]
  answer: elm
a doubled not:
  assert: [{type: not-not-contains, value: elm}]
  answer: elm
no type:
  assert: [{value: elm}]
  answer: elm
a misspelt assert:
  vars: {q: x}
  asserts: [{type: contains, value: oak}]
  refused: promptfoo ignores the key, and passes the case unchecked
assert indented under vars:
  vars:
    q: x
    assert: [{type: contains, value: oak}]
  refused: promptfoo takes it for a variable, and passes the case unchecked
a key twice:
  assert: [{type: contains, value: oak, value: elm}]
  answer: elm
