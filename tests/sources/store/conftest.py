import pytest

from tests.support import write


@pytest.fixture
async def client(node, store):
    return await node(store)


@pytest.fixture
def work(tmp_path):
    """A folder of two prompts that share a partial."""
    files = {
        "_voice.md": "Be brief.\n",
        "greet.md": '{% include "_voice.md" %}\nGreet {{ name }}.',
        "team/thank.md": '{% include "_voice.md" %}\nSay thanks.',
    }
    return write(tmp_path / "work", files)
