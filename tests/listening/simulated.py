"""Simulated listeners."""

from contextlib import closing
from functools import partial
from itertools import count, takewhile

from benchmarks.serving import answer_for
from voxweigh.listening.session import Sessions
from voxweigh.listening.store import Store


def sessions_of(folder):
    """Each listener's steps, and the facts of each trial."""
    with closing(Store(folder)) as store:
        steps = {
            who: list(takewhile(bool, map(partial(store.step, who), count())))
            for who in store.tokens
        }
        return steps, store.trials()


def take(folder, respond):
    """Every listener answers ``respond(step, facts)`` to each trial."""
    steps, trials = sessions_of(folder)
    with closing(Store(folder, write=True)) as store:
        sessions = Sessions(store)
        for listener, own in steps.items():
            shown = sessions.current(listener)
            for step in own:
                response = respond(step, trials[step.trial]) if step.trial else "A"
                given = answer_for(shown, response)
                shown = sessions.answer(listener, **given)
            assert shown["kind"] == "done"
