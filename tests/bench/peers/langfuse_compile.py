"""Times Langfuse's `compile`. It makes no client, so it has no connection and no telemetry.

For each line of input it prints the text, and the processor time of that many calls, as JSON.
"""

import json
import sys
from time import process_time
from timeit import timeit

from langfuse.api import Prompt_Text
from langfuse.model import TextPromptClient

from tests.bench.workload import SUMMARY, SUMMARY_ARGUMENTS

prompt = TextPromptClient(
    Prompt_Text(name="summary", version=1, prompt=SUMMARY, config={}, labels=[], tags=[])
)


def render():
    return prompt.compile(**SUMMARY_ARGUMENTS)


for line in sys.stdin:
    print(json.dumps([render(), timeit(render, number=int(line), timer=process_time)]), flush=True)
