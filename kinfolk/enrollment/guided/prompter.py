"""Prompts a person to talk, and says why what they said did not count."""

from collections import deque

from kinfolk.enrollment.guided.loudness import Loudness
from kinfolk.enrollment.prompts import SENTENCES
from kinfolk.enrollment.speech import SpeechCollector
from kinfolk.values import Utterance

_ADVICE_S = 4.0
_SENTENCE_S = 2.0
_FULL_STOP_S = 0.4
"""A pause this much longer than that which ends an utterance is more than a comma."""


class Prompter:
    def __init__(self, speech: SpeechCollector) -> None:
        self.loudness = Loudness()
        self.counted: deque[Utterance] = deque(maxlen=4)
        """The latest utterances that were the person's."""
        self._speech = speech
        self._sentences_read = 0
        self._sentence_began_s = self._quiet_s = 0.0
        self._objection: str | None = None
        self._objected_ago_s = 0.0

    @property
    def sentence(self) -> str:
        return SENTENCES[self._sentences_read % len(SENTENCES)]

    @property
    def advice(self) -> str | None:
        recent = self._objection if self._objected_ago_s < _ADVICE_S else None
        return recent or self.loudness.fault()

    def hear(self, utterance: Utterance, objection: str | None) -> None:
        """Take an utterance, and why it did not count."""
        self._objection, self._objected_ago_s = objection, 0.0
        if not objection:
            self.counted.append(utterance)

    def wait(self, passed_s: float, speaking: bool) -> None:
        self._objected_ago_s += passed_s
        self._quiet_s = 0.0 if speaking else self._quiet_s + passed_s
        spoken_s = self._speech.speech_s or self._speech.heard_s  # It may not be known whose yet.
        self._sentence_began_s = min(self._sentence_began_s, spoken_s)
        if self._quiet_s >= _FULL_STOP_S and spoken_s >= self._sentence_began_s + _SENTENCE_S:
            self._sentences_read += 1
            self._sentence_began_s = spoken_s
