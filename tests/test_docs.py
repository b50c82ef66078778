import re
import shlex

from reidtools.cli import main
from tests.helpers import ROOT, write_image

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("configs/*/*.md"), *ROOT.glob("projects/*/*.md")]


def test_every_link_and_config_in_the_docs_exists():
    for page in PAGES:
        links = [page.parent / link for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
        configs = re.findall(r"(?:configs/|reidtools::)([\w/-]+\.py)", page.read_text())
        assert [path for path in links + [ROOT / "configs" / each for each in configs] if not path.exists()] == [], page


def test_the_way_from_a_folder_of_crops_to_scores_works_as_written(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("anna", "007", *map(str, range(18))):
        for number in (1, 2):
            write_image(tmp_path / f"crops/{name}/{number}.jpg")
    for line in re.search(r"```sh\n(.*?)```", (ROOT / "docs/own_data.md").read_text(), re.DOTALL)[1].splitlines():
        arguments = shlex.split(line)[1:]
        main(arguments + ["--cfg-options", "train_cfg.max_epochs=1"] * (arguments[0] == "train"))
    assert all((tmp_path / name).exists() for name in ("batches.png", "run/metrics.json", "report/report.html"))
    assert re.search(r"\| 1 +\| \S+anna/1\.jpg +\| [\d.]+ +\| anna", capsys.readouterr().out)
