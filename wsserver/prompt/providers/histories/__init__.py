"""Frameworks' histories, as entries of the APIs that the conversions know.

This is done once, where the argument is read, so a client in any language gets only those entries.
Frameworks are known by the JSON of their messages, and none is imported.
"""

from operator import is_
from typing import Any

from wsserver.prompt.providers.histories import ai_sdk, langchain, pydantic_ai


def translate(history: list[Any]) -> list[Any]:
    """An entry that is no framework's stays as it is."""
    if all(map(_is_plain_text, history)):
        return history
    answered = ai_sdk.answered_calls(history)
    translated: list[Any] = []
    for index, entry in enumerate(history, 1):
        if pydantic_ai.is_message(entry):
            translated += pydantic_ai.read(entry)
        elif found := langchain.kind_and_fields(entry):
            translated += langchain.read(*found)
        elif ai_sdk.is_model_message(entry):
            translated += ai_sdk.read_model_message(entry, answered)
        elif ai_sdk.is_ui_message(entry):
            translated += ai_sdk.read_ui_message(entry, is_last=index == len(history))
        else:
            translated.append(entry)
    is_same = len(translated) == len(history) and all(map(is_, translated, history))
    return history if is_same else translated


def _is_plain_text(entry: Any) -> bool:
    is_pair = type(entry) is dict and len(entry) == 2
    return is_pair and "role" in entry and type(entry.get("content")) is str
