"""Building a pair's corpus: fetch, see whether anything is new, and only then load the heavy machinery."""

from collections.abc import Iterable
from contextlib import suppress

from tulkki.corpus import copies, sources, versions
from tulkki.corpus.fetch import RefreshFailed
from tulkki.corpus.summary import Summary
from tulkki.corpus.versions import HELD_BACK, Corpus, HeldBack
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.progress import say, say_once
from tulkki.settings.files import PairFile
from tulkki.workspace import Workspace

# A version that loses more than this share of the training pairs, and more than a handful, waits to be accepted.
MAX_LOSS, HANDFUL = 0.25, 20


def build(
    workspace: Workspace,
    pair: Pair,
    refresh: bool = False,
    relearn: bool = False,
    accept: bool = False,
    tell: bool = True,
) -> Corpus:
    """The version that serves, made first if anything that it comes from has changed.

    `relearn` trains the language model again on today's workspace, in place of the pinned one.
    A version that shrinks sharply is held back, with a notice, unless `accept` is given.
    `tell` says what a new version dropped, since any command may be the one that makes it.
    With `refresh`, that and a failed download are raised, once all that can be built has been.
    """
    workspace.pair_file(pair)
    with workspace.lock(f"corpus-{pair}", f"Waiting for another process that is building {pair}."):
        settings = workspace.pair_file(pair)
        failures = fetch(workspace, pair, settings, refresh)
        corpus, stale = versions.current(workspace, pair), versions.staleness(workspace, pair)
        held = stale if stale and stale.startswith(HELD_BACK) and not (accept or relearn) else None
        if corpus is None or relearn or (stale and not held):
            from tulkki.corpus.assemble import assemble

            new = assemble(workspace, pair, settings, corpus, relearn)
            if corpus and not accept and (held := _sharp_loss(workspace, pair, corpus, new)):
                workspace.record(pair).append(HeldBack(after=corpus.files, inputs=new.inputs, message=held))
            elif corpus is None or new.files != corpus.files:
                workspace.record(pair).append(corpus := new)
                if tell:
                    say("\n".join(Summary.load(new.folder(workspace)).lines()))
    for notice in copies.edited(workspace, pair):
        say_once(notice)
    notices = [f"{pair} is {held}"] if held else []
    if failures:
        raise RefreshFailed("\n".join(failures + notices))
    for notice in notices:
        if refresh:
            raise UserError(notice)
        say(notice)
    return corpus


def textless(workspace: Workspace, pair: Pair) -> bool:
    """Whether a pair's file lists only systems, such as a pivot, and so has nothing to build."""
    with suppress(UserError):
        settings = workspace.pair_file(pair)
        return bool(settings.systems) and not settings.all_sources
    return False


def _sharp_loss(workspace: Workspace, pair: Pair, last: Corpus, new: Corpus) -> str | None:
    why = ", ".join(versions.differences(last.inputs, new.inputs)) or "language model trained again"
    if not last.folder(workspace).is_dir():
        return None
    before, after = (Summary.load(each.folder(workspace)).usable for each in (last, new))
    if before - after <= max(MAX_LOSS * before, HANDFUL):
        return None
    report = new.folder(workspace).relative_to(workspace.root) / "report.html"
    return (
        f"{HELD_BACK}: it would shrink from {before:,} to {after:,} pairs ({why}), "
        f"so version {last.version} keeps serving. See {report}, and mend the cause or run "
        f"`tulkki build {pair} --accept`."
    )


def fetch(workspace: Workspace, pair: Pair, settings: PairFile, refresh: bool = False) -> list[str]:
    """Brings in all of a pair's text. Returns the refreshes that failed, where the last good copy still serves."""
    given = settings.all_sources
    if not given:
        raise UserError(f"{workspace.pairs()[pair]} lists no text. Add some with `tulkki add {pair} FILE`.")
    return [failure for source in given if (failure := sources.fetch_or_last(workspace, pair, source, refresh)[1])]


def fetch_all(
    workspace: Workspace, pairs: Iterable[Pair], refresh: bool = False, tell: bool = True
) -> tuple[list[Pair], bool]:
    """Comes before several builds, so that the first pair's language model knows the last pair's languages.

    Returns the pairs whose text is at hand, and whether anything failed.
    """
    fetched, failed = [], False
    for pair in pairs:
        try:
            failures = fetch(workspace, pair, workspace.pair_file(pair), refresh)
            fetched.append(pair)
        except (UserError, OSError) as error:
            failures = [str(error)]
        for failure in failures:
            failed = True
            if tell:
                say(f"{pair}: {failure}")
    return fetched, failed


def latest(workspace: Workspace, pair: Pair) -> Corpus:
    """The version that is serving, with a warning if it is out of date. A pair that has none is built."""
    corpus = versions.current(workspace, pair)
    if corpus is None or not corpus.folder(workspace).is_dir():
        return build(workspace, pair)
    if stale := versions.staleness(workspace, pair):
        old = f"out of date: {stale.rstrip('.')}. This is its last version; `tulkki build` makes the next."
        say(f"{pair} is {stale if stale.startswith(HELD_BACK) else old}")
    return corpus
