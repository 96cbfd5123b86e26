"""The page on multi-label texts, across a kill -9 and a restart."""

from bench_page import add_class, button, caught_up, labels, opened_tab, saved, search, submit
from benches import tiny_settings, workbench, write_texts
from browser import opened_browser
from playwright.sync_api import expect

from support import free_ports


def test_several_labels_by_keyboard_outlive_a_kill(tmp_path):
    write_texts(tmp_path / "texts.csv", 60)
    flags = [tmp_path / "texts.csv", tmp_path / "run", "--multi-label", "--port", *free_ports(1)]
    settings = tiny_settings(tmp_path)
    with (
        opened_browser() as browser,
        workbench(*flags, settings=settings) as bench,
        opened_tab(browser, bench) as page,
    ):
        for name in ("acting", "plot", "sound"):
            add_class(page, name)
        page.keyboard.type("1233\n")  # The second 3 takes the first back.
        page.keyboard.type("0")
        page.keyboard.type("lsou\n\n")
        saved(page)
        given = {0: ["acting", "plot"], 1: [], 2: ["sound"]}
        assert labels(bench) == given
        page.keyboard.press("Escape")
        found = search(page, "superb")
        page.keyboard.press("b")
        for name in ("plot", "sound"):
            page.get_by_role("checkbox", name=name).check()
        submit(page, f"Label {len(found)} texts")
        given = {number: ["plot", "sound"] for number in found} | given
        caught_up(page)
        search(page, "")

        bench.process.kill()
        expect(page.locator(".notice")).to_contain_text("The workbench is not answering")
        expect(button(page, "No class")).to_be_disabled()
        page.keyboard.press("c")
        page.keyboard.type("music\n")
        expect(page.locator("dialog")).to_contain_text("Not confirmed")
        page.keyboard.press("Escape")

        with workbench(*flags, settings=settings) as again:
            expect(page.locator(".notices")).to_contain_text("lacks the workbench's secret")
            page.goto(again.address)  # Only the fragment differs, so the page is not loaded anew.
            button(page, "Send again").click()
            saved(page)
            assert labels(again) == given
            expect(page.locator(".classes .item")).to_have_count(4)
            expect(page.locator(".row .label .class").first).to_have_text("acting")
