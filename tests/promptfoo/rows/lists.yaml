# contains-any, contains-all, and their forms that ignore letter case.

any of a list:
  assert: [{type: (not-)contains-any, value: [oak, elm]}]
  answer: An elm
none of a list:
  assert: [{type: (not-)contains-any, value: [oak, Elm]}]
  answer: An elm
all of a list:
  assert: [{type: (not-)contains-all, value: [oak, elm]}]
  answer: An elm and an oak
only some of a list:
  assert: [{type: (not-)contains-all, value: [oak, elm]}]
  answer: An elm
any, in other letter case:
  assert: [{type: (not-)icontains-any, value: [OAK, ELM]}]
  answer: An Elm
none, in any letter case:
  assert: [{type: (not-)icontains-any, value: [STRASSE, ash]}]
  answer: Straße
all, in other letter case:
  assert: [{type: (not-)icontains-all, value: "OAK, Élm"}]
  answer: An élm and an Oak
only some, in any letter case:
  assert: [{type: (not-)icontains-all, value: [OAK, ELM]}]
  answer: An elm
items may overlap:
  assert: [{type: contains-all, value: [ab, bc, ab]}]
  answer: abc
text is split and trimmed:
  assert: [{type: (not-)contains-all, value: "  oak ,elm  "}]
  answer: elm/oak
a list's items are not split:
  assert: [{type: (not-)contains-any, value: ["oak, elm"]}]
  answer: elm
a list's items are not trimmed:
  assert: [{type: contains-any, value: [" elm"]}]
  answer: elm
a last comma adds no item:
  assert: [{type: (not-)contains-any, value: "oak,"}]
  answer: elm
doubled commas add no item:
  assert: [{type: contains-all, value: "oak,, ,elm"}]
  answer: oak elm
quotes keep a comma:
  assert: [{type: (not-)contains-any, value: '"1,000", "2,000"'}]
  answer: 3,000
quotes keep spaces:
  assert: [{type: contains-any, value: '" elm "'}]
  answer: helmet
a space may follow the closing quote:
  assert: [{type: contains-all, value: '"a, b" , c'}]
  answer: a, b and c
a backslash escapes a quote:
  assert: [{type: (not-)contains-any, value: '"say \"hi\"", zzz'}]
  answer: I say "hi"
a doubled quote is one:
  assert: [{type: contains-any, value: '"say ""hi""", zzz'}]
  answer: I say "hi"
a quote inside an item is text:
  assert: [{type: contains-all, value: '5" nail, glue'}]
  answer: A 5" nail and glue
single quotes are text:
  assert: [{type: (not-)contains-any, value: "'oak', 'elm'"}]
  answer: elm
a quote that is never closed:
  assert: [{type: (not-)contains-any, value: '"oak, elm'}]
  answer: elm
text after a closing quote:
  assert: [{type: (not-)contains-any, value: '"oak" tree, elm'}]
  answer: elm
a JSON list in quotes:
  assert: [{type: (not-)contains-any, value: '["oak", "elm"]'}]
  answer: elm
line breaks do not split:
  assert: [{type: (not-)contains-any, value: "oak\nelm"}]
  answer: elm
a line break after a comma is trimmed:
  assert: [{type: contains-all, value: "oak,\nelm\n"}]
  answer: elm oak
semicolons do not split:
  assert: [{type: contains-any, value: oak; elm}]
  answer: elm
numbers in a list:
  assert: [{type: (not-)contains-all, value: [1, 2.50]}]
  answer: 1 for 2.5 euros
booleans in a list:
  assert: [{type: contains-any, value: [True, zzz]}]
  answer: It is true
one number in place of a list:
  assert: [{type: (not-)contains-any, value: 42}]
  answer: "42"
an empty list:
  assert: [{type: (not-)contains-all, value: []}]
  answer: elm
  refused: It looks for nothing
an empty item:
  assert: [{type: (not-)contains-any, value: [oak, ""]}]
  answer: elm
  refused: Every answer has an empty text in it
only commas:
  assert: [{type: (not-)contains-any, value: ", ,"}]
  answer: elm
  refused: It looks for nothing
empty text in place of a list:
  assert: [{type: (not-)icontains-all, value: ""}]
  answer: elm
