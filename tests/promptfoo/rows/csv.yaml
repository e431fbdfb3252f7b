# Cases in CSV files.

plain text must be equal:
  csv: "q,__expected\nx,Oslo\n"
  answer: Oslo
plain text is not enough as a part:
  csv: "q,__expected\nx,Oslo\n"
  answer: In Oslo
a cell of assertions is trimmed:
  csv: "q,__expected\nx,  (not-)contains:   Oslo  \n"
  answer: Oslo
a variable is not trimmed:
  csv: "q,__expected\n rain ,< rain >\n"
a number is text:
  csv: "q,__expected\n3.10,<3.10>\n"
no space after the colon:
  csv: "q,__expected\nx,(not-)icontains:oslo\n"
  answer: In Oslo
a space before the colon makes it text:
  csv: "q,__expected\nx,contains : Oslo\n"
  answer: In Oslo
a type in capitals makes it text:
  csv: "q,__expected\nx,Contains: Oslo\n"
  answer: In Oslo
a word and a colon are text:
  csv: "q,__expected\nx,status: ok\n"
  answer: "status: ok"
a misspelt type is text:
  csv: "q,__expected\nx,contain: Oslo\n"
  answer: Oslo
an address is text:
  csv: "q,__expected\nx,https://shop.example/a\n"
  answer: https://shop.example/a
a word like a type is text:
  csv: "q,__expected\nx,is-open\n"
  answer: is-open
a call is text:
  csv: "q,__expected\nx,f(2)\n"
  answer: f(2)
colons in a value:
  csv: "q,__expected\nx,(not-)equals: contains: 12:30\n"
  answer: "contains: 12:30"
quotes in a value are kept:
  csv: "q,__expected\nx,\"(not-)contains: \"\"Oslo\"\"\"\n"
  answer: Oslo
quotes in a cell that is not quoted:
  csv: "q,__expected\nx,contains: 5\" nail\n"
  answer: A 5" nail
a line break in a cell:
  csv: "q,__expected\n\"a\nb\",\"equals: <a\nb>\"\n"
a type with nothing after its colon:
  csv: "q,__expected\nx,(not-)contains:\n"
  answer: Oslo
a list in a cell:
  csv: "q,__expected\nx,\"(not-)contains-all: oak, elm\"\n"
  answer: elm and oak
a list with quotes in a cell:
  csv: "q,__expected\nx,\"(not-)icontains-any: \"\"1,000\"\", OAK\"\n"
  answer: 2,000
a list in a cell is split, and then filled in:
  csv: "q,__expected\n\"oak, elm\",(not-)contains-any: {{q}}\n"
  answer: elm
a list in a cell that is not quoted:
  csv: "q,__expected\nx,contains-any: oak, elm\n"
  answer: oak
starts-with in a cell:
  csv: "q,__expected\nx,(not-)starts-with: Dear\n"
  answer: Dear customer
a pattern in a cell:
  csv: "q,__expected\nx,(not-)regex: ^\\d+$\n"
  answer: "42"
is-json in a cell:
  csv: "q,__expected\nx,(not-)is-json\n"
  answer: "{}"
a schema in a cell:
  csv: "q,__expected\nx,\"(not-)is-json: {\"\"required\"\": [\"\"a\"\"]}\"\n"
  answer: "{}"
a YAML schema in a cell:
  csv: "q,__expected\nx,contains-json: {required: [a]}\n"
  answer: 'Here: {"a": 1}'
JSON in a cell is text:
  csv: "q,__expected\nx,\"{\"\"a\"\": 1}\"\n"
  answer: '{"a":1}'
latency in a cell:
  csv: "q,__expected\nx,(not-)latency(600000)\n"
cost in a cell:
  csv: "q,__expected\nx,(not-)cost(0.0007)\n"
  usage: [1000, 1000]
a cost after a colon:
  csv: "q,__expected\nx,cost: 0.0007\n"
  usage: [1000, 1000]
  refused: promptfoo ignores the number, and allows $0.75
a finish reason in a cell:
  csv: "q,__expected\nx,(not-)finish-reason: stop\n"
tools in a cell:
  csv: "q,__expected\nx,\"tool-call-f1(0.6): track, refund\"\n"
  calls: [track]
a rubric in a cell:
  csv: "q,__expected\nx,(not-)llm-rubric: Is kind\n"
  judge: '{"pass": true}'
a rubric with a threshold in a cell:
  csv: "q,__expected\nx,llm-rubric(0.8): Is kind\n"
  judge: '{"pass": true, "score": 0.7}'
grade is a rubric:
  csv: "q,__expected\nx,grade: Is kind\n"
  judge: '{"pass": true}'
javascript in a cell:
  csv: "q,__expected\nx,javascript: output.length > 0\n"
  refused: A prompt file never runs code
fn in a cell:
  csv: "q,__expected\nx,fn: output.length > 0\n"
  refused: A prompt file never runs code
a type that we lack, in a cell:
  csv: "q,__expected\nx,levenshtein(1): elk\n"
  answer: elm
  refused: The type is not one of ours
a type that we lack, with no value:
  csv: "q,__expected\nx,not-is-refusal\n"
  answer: elm
  refused: The type is not one of ours
a variable in a cell:
  csv: "q,city,__expected\nx,Oslo,{{ city }}\n"
  answer: Oslo
a file in a cell:
  csv: "q,__expected\nfile://doc.txt,(not-)equals: <rain>\n"
  files: {doc.txt: "rain\n"}
a script in a cell:
  csv: "q,__expected\nfile://context.cjs,contains: rain\n"
  files: {context.cjs: "module.exports = () => ({ output: 'rain' });"}
  refused: A prompt file never runs code
a variable in a variable's cell:
  csv: "q,t,__expected\non {{t}},rain,<on rain>\n"
an empty cell checks nothing:
  csv: "q,__expected\nx,\n"
the third assertion fails:
  csv: "q,__expected1,__expected2,__expected3\nx,contains: elm,,contains: oak\n"
  answer: elm
a column of assertions with a name:
  csv: "q,__expected_tone\nx,(not-)contains: sorry\n"
  answer: sorry
the second row fails:
  csv: "q,__expected\nelm,contains: elm\noak,contains: elm\n"
a column of remarks:
  csv: "q,Remarks,__expected\nx,Ask the shop,(not-)contains: elm\n"
  answer: elm
a heading in capitals:
  csv: "Question,__expected\nrain,(not-)equals: <rain>\n"
  prompt: "<{{ Question }}>"
all headings in capitals:
  csv: "Q,__EXPECTED\nrain,contains: elm\n"
  prompt: "<{{ q }}>"
  answer: elm
spaces around headings:
  csv: "q, __expected \nx,(not-)contains: oak\n"
  answer: elm
a byte order mark and CRLF:
  csv: "\ufeff__expected,q\r\n(not-)equals: <rain>,rain\r\n"
  prompt: "<{{ q }}>"
columns of notes:
  csv: "q,__description,__metric,__metadata:topic,__expected\nx,Trees,Accuracy,wood,contains: elm\n"
  answer: elm
a column of thresholds:
  csv: "q,__threshold,__expected1,__expected2\nx,0.5,contains: elm,contains: oak\n"
  answer: elm
an empty threshold:
  csv: "q,__threshold,__expected1,__expected2\nx,,contains: elm,contains: oak\n"
  answer: elm
a column of prefixes:
  csv: "q,__prefix,__expected\nx,oak ,not-contains: oak\n"
  refused: A case cannot change the prompt
a column of ready answers:
  csv: "q,__providerOutput,__expected\nx,oak,not-contains: oak\n"
  refused: No model would be tested
defaultTest judges a row:
  csv: "q,city\nx,Oslo\n"
  defaultTest: {assert: [{type: (not-)contains, value: "{{ city }}"}]}
  answer: In Oslo
a row with too few cells:
  csv: "q,__expected\nx\n"
only a heading:
  csv: "q,__expected\n"
  refused: There are no cases
