"""Prompt files as users of release 1 wrote them. Add to these, and never edit one."""

NATIVE = {
    "greet.md": 'Greet {{ name }}.\n{% include "_tone.md" %}',
    "_tone.md": "Be warm.\n",
    "media.md": (
        "<!-- attach: _dot.png -->\n<!-- attach: _beep.wav -->\n<!-- attach: _notes.txt -->\n"
        "Describe these."
    ),
    "_dot.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
    "_beep.wav": b"RIFF\0\0\0\0WAVE",
    "_notes.txt": "Notes, with an é\n",
    "team/chat.md": """---
title: Chat
description: Answer a question
result_description: In a {{ tone }} tone
tags: support, chat
config: {model: small, temperature: 0.2, stream: true, stop: null, release: "3.10"}
arguments:
  - {name: question, description: What is asked}
  - {name: tone, default: warm, choices: [warm, dry]}
  - {name: language, default: no, suggestions: [no, sv]}
  - {name: history, type: messages, required: false}
---
<!-- role: system -->
Be {{ tone }}, in {{ language }}.
<!-- messages: history -->
<!-- role: user -->
{{ question }}
<!-- role: assistant -->
Well,
""",
    "language.md": """---
arguments:
  - {name: text, default: " Two\\nLines ``` "}
  - {name: count, type: integer, default: 1}
  - {name: share, type: number, default: 0.5}
  - {name: strict, type: boolean, default: false}
  - {name: items, type: list, default: [a, b]}
  - {name: user, type: object, default: {name: Ada, likes: "<b>"}}
  - {name: note, required: false}
---
{{ text | trim | upper }} {{ text | lower | indent }} {{ text | length }}
{{ text | fence("md") }}
{{ note | default("none", true) }} {{ items | join(", ") }} {{ items[0] }} {{ user | tojson }}
{{ user }} {{ share }} {{ strict }} {{ "line" if count == 1 else "lines" }}
  {% if count > 1 and not strict %}
many
  {% elif "a" in items or note %}
some
  {% else %}
few
  {% endif %}
{% for item in items %}
{{ loop.index }}/{{ loop.length }} {{ loop.revindex0 }} {{ loop.first }} {{ loop.last }} {{ item }}
{% else %}
empty
{% endfor %}
{% for key in user %}{{ key }} {% endfor %}
{% raw %}{{ kept }}{% endraw %} {# not a comment #}
""",
    "verbatim.md": "---\ntemplate: false\n---\n{{ kept }}\n<!-- role: system -->\n",
    "two words.md": "\ufeffSaved on Windows,\r\nfor {{ name }}.\r\n",
}
FOREIGN = {
    "commands/fix.md": (
        "---\ndescription: Fix: it\nargument-hint: [number]\nmodel: small\n---\n"
        "Fix $ARGUMENTS, not $1 or ${{ secrets.KEY }}.\n"
    ),
    "skills/tidy/SKILL.md": "---\nname: Tidy\ndescription: Tidy up\n---\nTidy the code.\n",
    "plan.prompt.md": "---\ntools: [edit]\n---\nPlan ${input:goal} on ${input:branch:main} ${file}",
    "git/log.toml": 'description = "Log"\nprompt = "Explain {{args}} and !{git log}"\n',
    "patterns/wisdom/system.md": "As {{role}}, find the ideas.\n\nINPUT:\n",
    "answer.prompty": (
        "---\nname: Answer\nmodel:\n  parameters: {temperature: 0.2}\n"
        "inputs:\n  question: {type: string}\nsample: {question: Why}\n---\n"
        "system:\nBe brief.{# a comment #}\n\nuser:\n{{ question }}\n"
    ),
}
EXPORTS = {
    "prompts.csv": 'act,prompt\nTour Guide,"Show ${Guest} around ${City:Oslo}."\n',
    "langfuse.json": (
        '[{"name": "critic", "version": 1, "labels": ["production"], "config": {"model": "small"},'
        ' "prompt": [{"role": "system", "content": "Judge {{film}}"},'
        ' {"type": "placeholder", "name": "history"}]}]'
    ),
}
