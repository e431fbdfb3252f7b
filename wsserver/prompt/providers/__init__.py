"""Messages as the OpenAI and Anthropic SDKs take them.

An entry that already has an API's shape passes unchanged. Any other is read into parts that belong
to no API (`reader`), put in order (`turns`), and written by that API's module.

web/client/conversions has the same rules, and tests/providers/cases.json holds both to them.
"""

from wsserver.prompt.providers.anthropic_messages import to_anthropic
from wsserver.prompt.providers.openai_chat import to_openai
from wsserver.prompt.providers.openai_responses import to_openai_responses

__all__ = ["to_anthropic", "to_openai", "to_openai_responses"]
