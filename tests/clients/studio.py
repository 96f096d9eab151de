"""What a person does in the studio, and what they look for."""

from urllib.parse import quote

import numpy as np
from playwright.sync_api import expect

NAME = "<b>Zoë</b> =1+1"
JOB_MS = 600_000


def open_view(page, server, view):
    """Signs in from the address that the server prints, and goes on from there."""
    page.goto(server.studio_url)
    expect(page.get_by_role("region", name="Tracking")).to_be_visible()
    page.goto(f"{server.url}/#/{view}")


def see(scope, text):
    expect(scope.get_by_text(text).first).to_be_visible()


def figure(page, name):
    return page.locator(f"[data-figure='{name}'] b")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).last.click()


def answer(page, agree, **fields):
    dialog = page.get_by_role("dialog")
    for label, text in fields.items():
        dialog.get_by_label(label).fill(text)
    press(dialog, agree)


def choose_file(page, button, path):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(path)


def download(page, act):
    with page.expect_download() as started:
        act()
    return started.value.path().read_bytes()


def expect_dots(page, count, pane=-1):
    """Waits until a pane shows so many points, the dimmed ones included."""
    page.wait_for_function(
        """([count, pane]) => [...[...document.querySelectorAll(".pane")].at(pane)
             ?.querySelectorAll(".points") ?? []]
             .map((path) => path.getAttribute("d")).join("").split("M").length === count + 1""",
        arg=[count, pane],
    )


def selected_point(page):
    """Where the editor's selected point is on the screen."""
    box = page.evaluate("document.querySelector('.selected').getBoundingClientRect().toJSON()")
    return np.array([box["x"], box["y"]])


def drag(page, start, by):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*(start + by), steps=3)
    page.mouse.up()


def saved(page, http, dataset):
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    return http.get(f"/v1/datasets/{quote(dataset, safe='')}").json()
