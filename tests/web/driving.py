"""What a user does on the pages."""

import base64
from pathlib import Path

from playwright.sync_api import expect

HURRIED = """Audio = class extends Audio {
    constructor() { super(); this.defaultPlaybackRate = 4; window.sound = this }
}"""


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def alert(within, words):
    return within.get_by_role("alert").filter(has_text=words)


def added(page, tray, *paths):
    found = region(page, tray)
    found.get_by_label(tray, exact=True).set_input_files(paths)
    for path in paths:
        recording = found.locator("article", has=button(page, Path(path).name))
        expect(recording).to_contain_text("of speech")
    return found


def drop(target, name, content):
    make = """([name, text]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], name));
        return transfer;
    }"""
    transfer = target.page.evaluate_handle(make, [name, base64.b64encode(content).decode()])
    target.dispatch_event("drop", {"dataTransfer": transfer})


def go_to(page, folder):
    """In the picker that is open."""
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("list")).to_be_visible()
    dialog.get_by_label("Or paste a path").fill(str(folder))
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("navigation").get_by_role("button").last).to_have_text(folder.name)
    return dialog


def pick_new(page, path):
    dialog = go_to(page, path.parent)
    dialog.get_by_label("Name", exact=True).fill(path.name)
    button(dialog, "Use this name").click()


def pick(page, path):
    dialog = go_to(page, path.parent)
    button(dialog.get_by_role("list"), path.name).click()
    if path.is_dir():
        expect(dialog.get_by_role("navigation").get_by_role("button").last).to_have_text(path.name)
        button(dialog, "Use this folder").click()


def saved(page, control, path):
    with page.expect_download() as download:
        control.click()
    download.value.save_as(path)
    return path


def hold_back(page, pattern):
    """Keep the requests that match from the server. Gives the list of their routes."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held
