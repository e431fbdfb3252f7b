"""What builds each API's body."""

from wsserver.prompt.requests.anthropic import messages_body
from wsserver.prompt.requests.openai import chat_body, responses_body

BODIES = {"openai": chat_body, "openai-responses": responses_body, "anthropic": messages_body}
