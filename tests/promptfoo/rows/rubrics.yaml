# llm-rubric, with judges that keep to the format and judges that do not.

the judge passes it:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: '{"reason": "Kind", "pass": true, "score": 1}'
the judge fails it:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: '{"reason": "Rude", "pass": false, "score": 0}'
a pass with a score of zero:
  assert: [{type: llm-rubric, value: Is kind}]
  judge: '{"pass": true, "score": 0}'
a failure with a full score:
  assert: [{type: (not-)llm-rubric, value: Is kind, threshold: 0.5}]
  judge: '{"pass": false, "score": 1}'
a pass below the threshold:
  assert: [{type: (not-)llm-rubric, value: Is kind, threshold: 0.8}]
  judge: '{"pass": true, "score": 0.7}'
a pass at the threshold:
  assert: [{type: (not-)llm-rubric, value: Is kind, threshold: 0.8}]
  judge: '{"pass": true, "score": 0.8}'
a pass with no score counts as 1:
  assert: [{type: llm-rubric, value: Is kind, threshold: 0.8}]
  judge: '{"pass": true}'
a score as text:
  assert: [{type: llm-rubric, value: Is kind, threshold: 0.8}]
  judge: '{"pass": true, "score": "0.5"}'
a score of null counts as 0:
  assert: [{type: llm-rubric, value: Is kind, threshold: 0.8}]
  judge: '{"pass": true, "score": null}'
only a score, above the threshold:
  assert: [{type: (not-)llm-rubric, value: Is kind, threshold: 0.5}]
  judge: '{"score": 0.9}'
only a score, below the threshold:
  assert: [{type: llm-rubric, value: Is kind, threshold: 0.5}]
  judge: '{"score": 0.4}'
only a low score, and no threshold:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: '{"reason": "Rude", "score": 0.1}'
  refused: The judge gave no clear verdict; promptfoo passes any score above 0
the judge's score counts towards the case's threshold:
  threshold: 0.8
  assert: [{type: llm-rubric, value: Is kind}, {type: contains, value: Say}]
  judge: '{"pass": true, "score": 0.5}'
a failure's score counts towards the case's threshold:
  threshold: 0.5
  assert: [{type: llm-rubric, value: Is kind}]
  judge: '{"pass": false, "score": 0.6}'
negation turns the score around:
  threshold: 0.6
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: '{"pass": true, "score": 0.3}'
a verdict in a code fence:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: "```json\n{\"pass\": false, \"reason\": \"Rude\"}\n```"
a verdict after prose:
  assert: [{type: llm-rubric, value: Is kind}]
  judge: 'My verdict: {"reason": "It has a } and a \" in it", "pass": true}'
a verdict with an object inside:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: '{"pass": false, "details": {"tone": {"pass": true}}}'
a verdict after thinking:
  assert: [{type: llm-rubric, value: Is kind}]
  judge: '<think>It seems kind.</think>{"pass": true}'
a verdict that the thinking contradicts:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: '<think>Maybe {"pass": true}</think>{"pass": false}'
  differs: promptfoo takes the verdict in the thinking, and we take the one in the answer
two verdicts that differ:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: '{"pass": true} On second thought: {"pass": false}'
  refused: The judge gave no clear verdict
the format, repeated before words:
  assert: [{type: llm-rubric, value: Is kind}]
  judge: 'The format is {"pass": true, "reason": "..."}. It is rude.'
  refused: The judge gave no clear verdict
pass twice in one object:
  assert: [{type: llm-rubric, value: Is kind}]
  judge: '{"pass": false, "pass": true}'
  refused: The judge gave no clear verdict
true as text:
  assert: [{type: llm-rubric, value: Is kind}]
  judge: '{"pass": "true"}'
false as text:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: '{"pass": "False"}'
yes as the verdict:
  assert: [{type: llm-rubric, value: Is kind}]
  judge: '{"pass": "Yes"}'
maybe as the verdict:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: '{"pass": "maybe"}'
  refused: The judge gave no clear verdict
a number as the verdict:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: '{"pass": 1}'
  refused: The judge gave no clear verdict; promptfoo reads 1 as false
a verdict as Python prints it:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: "{'pass': True, 'reason': 'Kind'}"
a verdict with bare keys and a last comma:
  assert: [{type: llm-rubric, value: Is kind}]
  judge: '{pass: false, reason: "Rude",}'
only a reason:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: '{"reason": "Rude"}'
  refused: The judge gave no clear verdict
only prose:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: PASS
  refused: The judge gave no clear verdict
an empty reply:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: ""
  refused: The judge gave no clear verdict
the judge's provider fails:
  assert: [{type: (not-)llm-rubric, value: Is kind}]
  judge: 400
  refused: The judge gave no clear verdict
no verdict, in a case that reaches its threshold:
  threshold: 0.5
  assert: [{type: llm-rubric, value: Is kind}, {type: contains, value: Say}]
  judge: I cannot tell.
  refused: The judge gave no clear verdict
no rubric:
  assert: [{type: llm-rubric}]
  judge: '{"pass": true}'
  refused: There is nothing to judge by
the first model judges another's answer:
  assert: [{type: llm-rubric, value: Is kind}]
  model: gpt-4.1-mini
  judge: {gpt-4o-mini: '{"pass": false}', gpt-4.1-mini: '{"pass": true}'}
a rubric's own provider:
  assert: [{type: (not-)llm-rubric, value: Is kind, provider: "openai:gpt-4.1-mini"}]
  judge: {gpt-4o-mini: '{"pass": true}', gpt-4.1-mini: '{"pass": false}'}
a provider that names the chat API:
  assert: [{type: llm-rubric, value: Is kind, provider: "openai:chat:gpt-4.1-mini"}]
  judge: {gpt-4o-mini: '{"pass": false}', gpt-4.1-mini: '{"pass": true}'}
a provider as an object:
  assert: [{type: llm-rubric, value: Is kind, provider: {id: "openai:chat:gpt-4.1-mini"}}]
  judge: {gpt-4o-mini: '{"pass": false}', gpt-4.1-mini: '{"pass": true}'}
a provider that is not listed:
  assert: [{type: llm-rubric, value: Is kind, provider: "openai:chat:gpt-4o"}]
  judge: '{"pass": true}'
  refused: Only listed models are called
the judge in defaultTest:
  defaultTest: {options: {provider: "openai:chat:gpt-4.1-mini"}}
  assert: [{type: llm-rubric, value: Is kind}]
  judge: {gpt-4o-mini: '{"pass": true}', gpt-4.1-mini: '{"pass": false}'}
a rubric's provider comes before defaultTest's:
  defaultTest: {options: {provider: "openai:chat:gpt-4.1-mini"}}
  assert: [{type: llm-rubric, value: Is kind, provider: "openai:chat:home-made"}]
  judge: {gpt-4.1-mini: '{"pass": false}', home-made: '{"pass": true}'}
