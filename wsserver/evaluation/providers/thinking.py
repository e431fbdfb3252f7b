"""Tells an answer from the reasoning that some servers leave before it, in `<think>` tags."""

import re
import string

from wsserver.evaluation.thoughts import CLOSING, CLOSINGS, OPENING

# The server may have put the opening tag in the prompt.
_CLOSINGS = CLOSINGS | {CLOSING: CLOSING}
_UNSEEN = string.whitespace + "\xa0\u200b\u3000\ufeff"
# A closing tag that is quoted, or is a word of a sentence, is only being spoken of.
_MENTION = r"""(["'`])</think>\1|\w </think>(?!\n)"""
_TAGS = re.compile(rf"{_MENTION}|(?P<opening>{OPENING})|(?P<closing>{CLOSING})")


class ThinkingFilter:
    def __init__(self) -> None:
        self.is_thinking = False
        self._has_thought = False
        self._is_answering = False
        self._held = ""
        self._closing = CLOSING
        self._blank: list[str] = []
        self._shown: list[str] = []

    def passed(self, piece: str, *, is_last: bool = False) -> str:
        """What can be shown now."""
        shown = piece if self._is_answering else self._after_thinking(piece, is_last)
        self._shown.append(shown)
        return shown

    def _after_thinking(self, piece: str, is_last: bool) -> str:
        text, self._held = self._held + piece, ""
        while True:
            if self.is_thinking:
                _, closing, rest = text.partition(self._closing)
                if not closing:
                    self._held = text[-len(self._closing) :]
                    return ""
                text, self.is_thinking = rest, False
            start = text.lstrip(_UNSEEN)
            self._blank.append(text[: len(text) - len(start)])
            if tag := next(filter(start.startswith, _CLOSINGS), None):
                self._closing = _CLOSINGS[tag]
                text, self.is_thinking, self._has_thought = start, True, True
            elif not is_last and any(tag.startswith(start) for tag in _CLOSINGS):
                self._held = start
                return ""
            else:
                self._is_answering = True
                return start if self._has_thought else "".join(self._blank) + start

    def answer(self, has_reasoned_apart: bool) -> str:
        """What was shown, less any reasoning whose opening tag the server put in the prompt.

        Such reasoning cannot be told from an answer until it ends.
        """
        text = "".join(self._shown)
        # gpt-oss's channels, from a server that strips their special tokens.
        if text.startswith("analysis") and "assistantfinal" in text:
            return text.partition("assistantfinal")[2].lstrip()
        if not (self._has_thought or has_reasoned_apart) and CLOSING in text:
            tag = next((found for found in _TAGS.finditer(text) if found.lastgroup), None)
            is_in_code = tag and text.count("```", 0, tag.start()) % 2
            if tag and tag.lastgroup == "closing" and not is_in_code:
                return text[tag.end() :].lstrip()
        return text
