"""The prompts that MCP's conformance suite asks for by name, written as any user would."""

from wsserver import Image, Registry, Resource

registry = Registry()


@registry.prompt(name="test_simple_prompt")
def simple():
    """Takes no arguments."""
    return "Say hello."


@registry.prompt(name="test_prompt_with_arguments", completer=lambda *_: ["a", "b"])
async def with_arguments(arg1: str, arg2: str):
    """Takes two."""
    return f"First {arg1}, then {arg2}."


@registry.prompt(name="test_prompt_with_embedded_resource")
def with_resource(resourceUri: str):
    """Embeds a document."""
    return [Resource(resourceUri, "Some notes.", "text/plain"), "Read the notes."]


@registry.prompt(name="test_prompt_with_image")
def with_image():
    """Embeds a picture."""
    return [Image(b"\x89PNG\r\n\x1a\n", "image/png"), "Describe the picture."]
