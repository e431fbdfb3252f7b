"""An app with simulated users. It reports whether each answer is usable, and its tokens."""

import itertools
import json
import random
import time

import wsserver


def ask_model(prompt: str) -> tuple[str, int]:
    """Stands in for a model, so that the example needs no key. Gives an answer and its tokens."""
    return '{"greeting": "Hello!"}', random.randint(20, 60) * (2 if "story" in prompt else 1)


with wsserver.connect_blocking(name="shop") as client:
    replica = client.replica()
    print("The shop is open", flush=True)
    for user in itertools.count():
        prompt = replica.render("greet", {"name": f"customer {user}"}, key=user)
        answer, tokens = ask_model(prompt.text)
        client.report(
            prompt, ok="greeting" in json.loads(answer), metrics={"output_tokens": tokens}
        )
        time.sleep(0.001)
