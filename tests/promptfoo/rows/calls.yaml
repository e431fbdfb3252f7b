# Tool calls, finish reasons, cost and latency.

the expected tools, in another order:
  assert: [{type: (not-)tool-call-f1, value: [track, refund]}]
  calls: [refund, track]
a tool too many:
  assert: [{type: (not-)tool-call-f1, value: [track]}]
  calls: [track, refund]
a tool too few, above the threshold:
  assert: [{type: (not-)tool-call-f1, value: [track, refund], threshold: 0.66}]
  calls: [track]
a tool too few, below the threshold:
  assert: [{type: tool-call-f1, value: [track, refund], threshold: 0.67}]
  calls: [track]
F1 exactly at the threshold:
  assert: [{type: tool-call-f1, value: [a, b], threshold: 0.5}]
  calls: [a, c]
F1 that rounding puts just below the threshold:
  assert: [{type: tool-call-f1, value: [a, b, c], threshold: 0.75}]
  calls: [a, b, c, d, e]
F1 with a threshold of zero:
  assert: [{type: (not-)tool-call-f1, value: [track], threshold: 0}]
  calls: [refund]
a tool that is called twice counts once:
  assert: [{type: tool-call-f1, value: [track]}]
  calls: [track, track]
tools as text:
  assert: [{type: tool-call-f1, value: " track , refund, track,"}]
  calls: [track, refund]
tools from a variable:
  vars: {q: x, tools: "track,refund"}
  assert: [{type: tool-call-f1, value: "{{ tools }}"}]
  calls: [track, refund]
a tool's name minds letter case:
  assert: [{type: tool-call-f1, value: [Track]}]
  calls: [track]
no tool is called:
  assert: [{type: (not-)tool-call-f1, value: [track]}]
  answer: I will track it
a call beside text:
  assert: [{type: (not-)tool-call-f1, value: [track]}]
  answer: One moment
  calls: [track]
a call that is written as text:
  assert: [{type: (not-)tool-call-f1, value: [track]}]
  answer: '[{"name": "track"}]'
  refused: promptfoo counts text that looks like a call, though no tool would run
no tools are expected:
  assert: [{type: (not-)tool-call-f1, value: []}]
  answer: Hello
F1 counts towards the case's threshold:
  threshold: 0.6
  assert: [{type: (not-)tool-call-f1, value: [track, refund]}]
  calls: [track]

a valid call:
  assert: [{type: (not-)is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: track, parameters: {type: object, required: [id]}}}]}
  calls: [[track, '{"id": "A1"}']]
a valid call beside text:
  assert: [{type: is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: track, parameters: {type: object}}}]}
  answer: One moment
  calls: [track]
a call that lacks an argument:
  assert: [{type: (not-)is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: track, parameters: {type: object, required: [id]}}}]}
  calls: [track]
a call with an argument in the wrong format:
  assert: [{type: is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: book, parameters: {properties: {day: {format: date}}}}}]}
  calls: [[book, '{"day": "Monday"}']]
the second call is not valid:
  assert: [{type: is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: track, parameters: {properties: {id: {type: string}}}}}]}
  calls: [[track, '{"id": "A1"}'], [track, '{"id": 2}']]
a call that breaks a definition in the tool's schema:
  assert: [{type: (not-)is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: ship, parameters: {properties: {by: {$ref: "#/$defs/Way"}}, $defs: {Way: {enum: [air, sea]}}}}}]}
  calls: [[ship, '{"by": "rail"}']]
a call of an unknown tool:
  assert: [{type: (not-)is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: track, parameters: {type: object}}}]}
  calls: [refund]
arguments that are not JSON:
  assert: [{type: (not-)is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: track, parameters: {type: object}}}]}
  calls: [[track, "{id: A1}"]]
arguments that are empty text:
  assert: [{type: is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: track, parameters: {type: object}}}]}
  calls: [[track, ""]]
arguments that are a list:
  assert: [{type: is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: track, parameters: {type: object}}}]}
  calls: [[track, "[]"]]
a tool with no parameters, called with none:
  assert: [{type: is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: ping}}]}
  calls: [ping]
a tool with no parameters, called with one:
  assert: [{type: (not-)is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: ping}}]}
  calls: [[ping, '{"a": 1}']]
text in place of a call:
  assert: [{type: (not-)is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: ping}}]}
  answer: Hello
a call where there are no tools:
  assert: [{type: (not-)is-valid-openai-tools-call}]
  calls: [track]
a tool whose schema has a misspelt keyword:
  assert: [{type: (not-)is-valid-openai-tools-call}]
  config: {tools: [{type: function, function: {name: track, parameters: {requried: [id]}}}]}
  calls: [track]
  refused: The schema cannot be read

starts-with on a call:
  assert: [{type: (not-)starts-with, value: track}]
  calls: [track]
  refused: A text assertion cannot judge a tool call
contains on a call:
  assert: [{type: (not-)contains, value: track}]
  calls: [track]
  refused: A text assertion cannot judge a tool call
is-json on a call:
  assert: [{type: (not-)is-json}]
  calls: [track]
  refused: A text assertion cannot judge a tool call
contains on a call beside text:
  assert: [{type: (not-)contains, value: refund}]
  answer: One moment
  calls: [refund]
  refused: A text assertion cannot judge a tool call
a call, and no assertion:
  vars: {q: x}
  calls: [track]

it stopped by itself:
  assert: [{type: (not-)finish-reason, value: stop}]
a finish reason in capitals:
  assert: [{type: finish-reason, value: STOP}]
a finish reason from a variable:
  vars: {q: x, why: stop}
  assert: [{type: finish-reason, value: "{{ why }}"}]
it stopped to call a tool:
  assert: [{type: (not-)finish-reason, value: tool_calls}]
  calls: [track]
it called a tool, and did not just stop:
  assert: [{type: (not-)finish-reason, value: stop}]
  calls: [track]
a server that says end_turn:
  assert: [{type: finish-reason, value: stop}]
  finish: end_turn
a server that says function_call:
  assert: [{type: finish-reason, value: tool_calls}]
  calls: [track]
  finish: function_call
it was cut short, as expected:
  assert: [{type: (not-)finish-reason, value: length}]
  config: {max_tokens: 5}
  finish: length
it was cut short, and should have stopped:
  assert: [{type: finish-reason, value: stop}]
  config: {max_tokens: 5}
  finish: length
it was filtered, as expected:
  assert: [{type: (not-)finish-reason, value: content_filter}]
  finish: content_filter
no finish reason is given to check:
  assert: [{type: (not-)finish-reason}]
text that was cut short:
  assert: [{type: (not-)contains, value: guarantee}]
  config: {max_tokens: 5}
  answer: We can
  finish: length
  refused: The answer was cut short
text that was filtered:
  assert: [{type: (not-)contains, value: guarantee}]
  answer: We can
  finish: content_filter
  refused: The answer was filtered
an empty answer:
  assert: [{type: (not-)contains, value: guarantee}]
  answer: ""
  refused: An empty answer would satisfy most negated assertions
an answer of null:
  assert: [{type: not-contains, value: guarantee}]
  answer: null
the provider fails:
  assert: [{type: (not-)contains, value: guarantee}]
  status: 400

# 1,000 tokens each way cost $0.00075 on gpt-4o-mini, and $0.002 on gpt-4.1-mini.
a cost below the threshold:
  assert: [{type: (not-)cost, threshold: 0.00076}]
  usage: [1000, 1000]
a cost above the threshold:
  assert: [{type: (not-)cost, threshold: 0.00074}]
  usage: [1000, 1000]
tokens in cost less than tokens out:
  assert: [{type: cost, threshold: 2e-4}]
  usage: [1000, 10]
a dearer model:
  assert: [{type: cost, threshold: 0.0019}]
  model: gpt-4.1-mini
  usage: [1000, 1000]
a tiny cost is not zero:
  assert: [{type: cost, threshold: 0}]
  usage: [1, 1]
the judge's cost is left out:
  assert: [{type: llm-rubric, value: Is kind}, {type: cost, threshold: 0.000001}]
  usage: [1, 1]
  judge: '{"pass": true}'
the cost of a call:
  assert: [{type: cost, threshold: 1}]
  calls: [track]
a model with no price:
  assert: [{type: (not-)cost, threshold: 1}]
  model: home-made
a cost with no threshold:
  assert: [{type: (not-)cost, value: 1}]
a latency below the threshold:
  assert: [{type: (not-)latency, threshold: 600000}]
a latency above the threshold:
  assert: [{type: (not-)latency, threshold: 0}]
the latency of a call:
  assert: [{type: latency, threshold: 6e5}]
  calls: [track]
a latency with no threshold:
  assert: [{type: (not-)latency, value: 600000}]
