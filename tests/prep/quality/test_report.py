"""The report, in a real browser."""

import os
import shutil

import pytest

from helpers import build, prep, talking, write_video


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        (pytest.fail if os.environ.get("AVIR_REQUIRE_BROWSER") else pytest.skip)(
            "needs chromium and chromedriver"
        )
    from browser import chromium

    with chromium() as driver:
        yield driver


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
    return [" ".join(text.split()) for text in browser.execute_script(script, selector)]


@pytest.mark.parametrize("command", ["check", "build-splits"])
def test_the_page_shows_holes_counts_and_pictures(browser, recorded_corpus, tmp_path, command):
    prep(command, recorded_corpus, "--out", tmp_path / "out")
    browser.get(shutil.move(tmp_path / "out/report.html", tmp_path / "alone.html").as_uri())
    assert [text.split()[0] for text in texts(browser, "#coverage td")] == [
        "2/2",
        "1/2",
        "1/2",
        "0/2",
        "2/2",
        "0/2",
    ]
    assert len(texts(browser, "#coverage .hole")) == 2
    assert texts(browser, "#fail b") == ["1"]
    assert texts(browser, "article b")[:2] == ["fail", "takes/birch/even/digits-02/1"]
    cells = list(map(int, texts(browser, "#partitions td")[:-3]))
    totals = [sum(cells[start : start + 3]) for start in range(0, len(cells), 3)]
    counts = dict(zip(texts(browser, "#partitions tbody th"), totals, strict=False))
    assert counts == {"Speakers": 3, "female": 2, "male": 1, "Videos": 6, "digits": 6}
    sizes = dict(zip(texts(browser, ".labels tbody th"), map(int, texts(browser, ".labels td")), strict=True))
    assert (len(sizes), sizes["AVIR-D-i-Tr"] + sizes["AVIR-D-i-Te"], sizes["AVIR-G-R-Tr"]) == (12, 6, 0)
    decode = (
        "const image = document.querySelector('article img'); image.loading = 'eager'; "
        "return image.decode().then(() => image.naturalWidth)"
    )
    assert browser.execute_script(decode) > 100
    assert browser.get_log("browser") == []
    playing = "return document.getAnimations().map(own => own.effect.target.naturalWidth)"
    assert browser.execute_script(playing) == ([352] * 6 if command == "build-splits" else [])


def test_what_users_type_stays_text(browser, tmp_path):
    write_video(tmp_path / "in/p/a.mp4", talking(12), fps=12)
    (tmp_path / "in/transcripts.csv").write_text("file,text,speaker,lighting\na,<b>x</b>,=1+1,<i>lamp|")
    prep("check", tmp_path / "in", "--out", tmp_path / "checks")
    build(tmp_path / "in", tmp_path / "dataset")
    for folder, name in ("checks", "checks.csv"), ("dataset", "clips.csv"):
        browser.get((tmp_path / folder / "report.html").as_uri())
        assert (texts(browser, ".text"), texts(browser, ".text b, i")) == (["<b>x</b>"], [])
        assert ",'=1+1," in (tmp_path / folder / name).read_text()
    datasheet = (tmp_path / "dataset/DATASHEET.md").read_text()
    assert r"\<i\>lamp\| in 1" in datasheet
    assert "| low\\_rate | 1 |" in datasheet
