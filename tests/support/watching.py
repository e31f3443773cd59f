"""Playing events to one room's perception, and gathering what they said."""

from collections import Counter
from dataclasses import dataclass, field, replace
from types import SimpleNamespace


@dataclass
class Watched:
    views: list = field(default_factory=list)
    """(time, tracks), whenever there was news of them."""
    heard: list = field(default_factory=list)
    heard_at_s: list = field(default_factory=list)
    complete: list = field(default_factory=list)

    @property
    def tracks(self):
        return [track for _, tracks in self.views for track in tracks]

    @property
    def utterances(self):
        return [encounter.utterance for encounter in self.heard]

    def first_s(self, wanted=lambda track: True):
        return next((at_s for at_s, tracks in self.views if any(map(wanted, tracks))), None)


def watch(perception, events, finish=True):
    """Every track is settled, as it is once its verdict is steady."""
    watched = Watched()

    def note(at_s, sensed):
        if sensed.tracks is not None:
            watched.views.append((at_s, sensed.tracks))
        for track in sensed.tracks or ():
            perception.settle(track.id, True)
        watched.heard += sensed.heard
        watched.heard_at_s += [at_s] * len(sensed.heard)
        watched.complete += sensed.complete

    for event in events:
        note(event.at_s, perception.step(event))
    if finish:
        note(float("inf"), perception.finish())
    return watched


def counted(networks):
    """Return the same networks, and their calls by `detect`, `person`, `face`, `voice`."""
    calls = Counter()

    def counting(name, function):
        return lambda media: calls.update([name]) or function(media)

    def model(name, real):
        return SimpleNamespace(embed=counting(name, real.embed), calibration=real.calibration)

    return calls, replace(
        networks,
        face_detector=SimpleNamespace(detect=counting("detect", networks.face_detector.detect)),
        person_detector=SimpleNamespace(detect=counting("person", networks.person_detector.detect)),
        face_embedder=model("face", networks.face_embedder),
        voice_embedder=model("voice", networks.voice_embedder),
    )
