"""Building a pair's corpus: fetch, see whether anything is new, and only then load the heavy machinery."""

from tulkki.corpus import sources, versions
from tulkki.corpus.fetch import RefreshFailed
from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.progress import say
from tulkki.settings.files import PairFile
from tulkki.workspace import Workspace


def build(workspace: Workspace, pair: Pair, refresh: bool = False, relearn: bool = False) -> Corpus:
    """The pair's current corpus, made first if anything that it comes from has changed.

    `relearn` trains the language model again on today's workspace, in place of the pinned one.
    Where a refresh fails, the corpus is built from the last good copy, and the failure is raised after that.
    """
    workspace.pair_file(pair)
    with workspace.lock(f"corpus-{pair}", f"Waiting for another process that is building {pair}."):
        settings = workspace.pair_file(pair)
        failures = fetch(workspace, pair, settings, refresh)
        corpus = last = versions.current(workspace, pair)
        if corpus is None or relearn or versions.staleness(workspace, pair):
            from tulkki.corpus.assemble import assemble

            corpus = assemble(workspace, pair, settings, last, relearn)
            if last is None or corpus.files != last.files:
                workspace.record(pair).append(corpus)
    if failures:
        raise RefreshFailed("\n".join(failures))
    return corpus


def fetch(workspace: Workspace, pair: Pair, settings: PairFile, refresh: bool = False) -> list[str]:
    """Brings in all of a pair's text. Returns the refreshes that failed, where the last good copy still serves."""
    given = [*settings.sources, *filter(None, [settings.dev]), *settings.tests.values()]
    if not given:
        raise UserError(f"{workspace.pairs()[pair]} lists no text. Add some with `tulkki add {pair} FILE`.")
    failures = []
    for source in given:
        try:
            sources.fetch(workspace, pair, source, refresh)
        except RefreshFailed as failure:
            failures.append(str(failure))
            sources.fetch(workspace, pair, source)
    return failures


def latest(workspace: Workspace, pair: Pair) -> Corpus:
    """The version that is serving, with a warning if it is out of date. A pair that has none is built."""
    corpus = versions.current(workspace, pair)
    if corpus is None or not corpus.folder(workspace).is_dir():
        return build(workspace, pair)
    if stale := versions.staleness(workspace, pair):
        say(f"{pair} is out of date: {stale.rstrip('.')}. This is its last version; `tulkki build` makes the next.")
    return corpus
