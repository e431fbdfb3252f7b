"""The parts of the page, as a user would name them."""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def field(page, name):
    return page.get_by_label(name, exact=True)


def messages(page):
    return page.locator("prompt-conversation article pre")


def rows(page):
    return page.get_by_role("listbox").get_by_role("option")


async def clipboard(page):
    return await page.evaluate("navigator.clipboard.readText()")
