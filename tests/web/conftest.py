import pytest
from playwright.async_api import async_playwright

from tests.support import program


@pytest.fixture
async def browser():
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(
            executable_path=program("chromium"), args=["--no-proxy-server"]
        )
        yield launched
        await launched.close()
