from playwright.async_api import expect

from tests.support import write


async def test_the_page_renders_as_you_type_and_follows_the_folder(browser, server, folder):
    page = await browser.new_page()
    await page.goto(server.http_url)
    await page.get_by_label("Prompt").select_option("summarize")
    await page.get_by_label("text").fill("<b>markup</b>")
    await expect(page.locator("pre")).to_contain_text("sentences.\n\n<b>markup</b>")
    write(folder, {"summarize.md": "Changed: {{ text }}"})
    await expect(page.locator("pre")).to_have_text("Changed: <b>markup</b>")
