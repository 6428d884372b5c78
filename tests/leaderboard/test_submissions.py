"""Outputs that are taken back, lost, or handed in with more than the translation."""

import shutil

import pytest
from typer.testing import CliRunner

from tulkki.cli import app
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.leaderboard import scores, submissions

EN_FI = Direction("en", "fi")


def test_a_withdrawn_submission_leaves_the_site_and_can_come_back(lab, news):
    lab.submit("keeper", news.references)
    lab.submit("mistake", lab.spoil(news.references, 0.5))
    lab.publish()
    assert not CliRunner().invoke(app, ["-C", str(lab.workspace.root), "withdraw", "en-fi", "mistake"]).exception
    assert not any(b"mistake" in path.read_bytes() for path in lab.workspace.site.rglob("*") if path.is_file())
    scores.score_direction(lab.workspace, EN_FI)
    assert set(lab.rows()) == {"keeper", "copy"}
    with pytest.raises(UserError, match="no submission named 'mistake'"):
        submissions.withdraw(lab.workspace, EN_FI, "mistake", None)
    submissions.withdraw(lab.workspace, EN_FI, "keeper", "news")
    assert not lab.rows()
    lab.submit("mistake", lab.spoil(news.references, 0.5))
    assert set(lab.rows()) == {"mistake", "copy"}


def test_a_score_whose_files_a_backup_missed_is_left_out_until_it_is_made_again(lab, news):
    lab.train("ours", news.model(0.2))
    before = lab.rows()["ours"]["bleu"]
    for folder in lab.workspace.kept.root.glob("outputs-*"):
        if "öö" in (folder / "output.txt").read_text():
            shutil.rmtree(folder)
    assert "files are missing: ours" in (lab.publish() / "en-fi" / "index.html").read_text()
    scores.score_direction(lab.workspace, EN_FI)
    assert lab.rows()["ours"]["bleu"] == before


def test_a_table_of_sources_and_translations_gets_a_warning(lab, news, capsys):
    lab.submit("table", list(map("\t".join, zip(news.sources, news.references, strict=True))))
    assert "has the source in its lines" in capsys.readouterr().err
