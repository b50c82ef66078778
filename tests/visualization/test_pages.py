"""The report and the search page, in headless Chromium."""

import shutil
import socket
from http.client import HTTPConnection

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from reidtools import GalleryIndex, ReIDInferencer, find_items
from reidtools.cli import main
from reidtools.engine.testing import TestJob
from reidtools.visualization.ranked_lists import RankedLists
from reidtools.visualization.search_page import launch
from tests.helpers import small_config

MARKUP = "<img src=x onerror=alert(1)>${1+1}"


@pytest.fixture
def page():
    """A page that may ask only the local machine. It notes whatever else it asks for in `outside`."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1280, "height": 800})
        page.outside = []
        page.route(
            lambda url: url.startswith("http") and not url.startswith("http://127.0.0.1:"),
            lambda route: (page.outside.append(route.request.url), route.abort()),
        )
        yield page


def with_markup(root, tmp_path):
    """A copy of the set with markup in one identity's name and in every caption."""
    table = shutil.copytree(root, tmp_path / "data") / "annotations.csv"
    table.write_text(table.read_text().replace(",000,", f",{MARKUP},").replace("A person", MARKUP))
    return table.parent


@pytest.mark.parametrize(
    ("task", "sections"),
    [
        ("rgbir", ["Sobel edges"]),
        ("text", ["Selected image tokens", "Selected words"]),
        ("vehicle", ["Group probabilities", "Loss weights"]),
    ],
)
def test_the_report_is_self_contained_and_explains_its_method(task, sections, page, synthetic, trained, tmp_path):
    root, model = with_markup(synthetic(task), tmp_path), trained(task) / "model.safetensors"
    main(list(map(str, ["test", f"reidtools::demo/{task}.py", model, "--data-root", root, "--show-dir", tmp_path])))
    page.goto((tmp_path / "report.html").as_uri())
    for title in ["CMC curve", "worst queries first", *sections]:
        expect(page.get_by_role("heading", name=title)).to_be_visible()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.src.startsWith('data:'))")
    assert MARKUP in page.inner_text("body")
    precisions = [float(text.split("AP ")[1].split(",")[0]) for text in page.locator(".query").all_inner_texts()]
    assert len(precisions) == 28
    assert precisions == sorted(precisions)


def test_ranked_lists_agree_with_the_scores(synthetic, trained, tmp_path):
    cfg = small_config("vehicle", synthetic("vehicle"), tmp_path)
    job = TestJob.from_config(cfg, trained("vehicle") / "model.safetensors")
    scores, lists = job.run(), RankedLists(job.scoring.metric)
    hits = [lists.hits(query, 99) for query in lists.scored]
    assert {len(each) for each in hits} == {26}, "two of the 28 images share the query's identity and camera"
    assert 100 * np.mean([any(hit.correct for hit in each[:5]) for each in hits]) == pytest.approx(scores["Rank-5"])


@pytest.fixture
def server(synthetic, trained, tmp_path, monkeypatch):
    """(port, data folder) of a running page over the text model."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "uploads"))
    monkeypatch.chdir(root := with_markup(synthetic("text"), tmp_path))
    index = GalleryIndex(ReIDInferencer(trained("text") / "model.safetensors", precision="fp32"))
    index.add(find_items([root], split="test"))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    served = launch(index, port)
    assert (served.server.config.host, served.analytics_enabled) == ("127.0.0.1", False)
    yield port, root
    served.close()


def test_the_page_searches_by_sentence_and_by_image(server, page):
    port, root = server
    page.goto(f"http://127.0.0.1:{port}")
    page.get_by_label("Or a sentence").fill("a person in a red shirt")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".card")).to_have_count(20, timeout=30_000)
    page.locator("input[type=file]").set_input_files(root / "images/000_rgb_1.png")
    expect(page.locator(".card").first).to_contain_text(f"1.000{MARKUP}000_rgb_1.png", timeout=30_000)
    assert page.outside == []


def test_the_server_gives_out_no_file_and_answers_to_no_other_name(server):
    port, root = server

    def status(path, host="127.0.0.1"):
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", path, headers={"Host": host})
        return connection.getresponse().status

    assert status("/") == 200
    assert status(f"/gradio_api/file={root}/annotations.csv") == status("/gradio_api/file=annotations.csv") == 403
    assert status("/", host="elsewhere.example") == 400
