"""BLEU as older papers report it: Moses's tokeniser, then multi-bleu.perl's unsmoothed score."""

from importlib.metadata import version

from sacrebleu.metrics.bleu import BLEU
from sacremoses import MosesTokenizer

from tulkki.corpus import spelling
from tulkki.leaderboard.board import MosesScore, Standings
from tulkki.leaderboard.events import read_output
from tulkki.leaderboard.metrics import streams
from tulkki.leaderboard.texts import read_test
from tulkki.workspace import Workspace


def add_moses_bleu(workspace: Workspace, standings: Standings) -> None:
    """Fills it in on each row. It is slow and rarely wanted, so it is worked out only on request."""
    language = standings.direction.target
    rules, tokeniser = spelling.rules(workspace, language), MosesTokenizer(language)

    def tokenised(texts: list[str]) -> list[str]:
        return [tokeniser.tokenize(text, return_str=True, escape=False) for text in spelling.unify(texts, rules)]

    for table in standings.tables:
        texts = read_test(workspace, standings.corpora[-1], standings.direction, table.test)
        references = streams(map(tokenised, texts.references))
        metric = BLEU(tokenize="none", smooth_method="none", force=True, references=references)
        signature = f"sacremoses:{version('sacremoses')}|lang:{language}|{metric.get_signature()}"
        for row in table.rows:
            outputs = tokenised(read_output(workspace.kept.root / row.score.outputs))
            row.moses = MosesScore(metric.corpus_score(outputs, None).score, signature)
