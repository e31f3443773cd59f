"""What the camera saw of each mouth during one utterance."""

from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np

from kinfolk.embeddings.interface import TalkingDetector
from kinfolk.sensing.active_speaker.av_offset import LAGS_S, AvOffset, Evidence
from kinfolk.sensing.active_speaker.lips import Mouth, read_mouth, read_voice
from kinfolk.sensing.active_speaker.synchrony import MIN_OPENING_PX, Mixtures
from kinfolk.sensing.active_speaker.talking import SILENT, TalkingScale, talking_logit
from kinfolk.sensing.audio.segmenter import Segment
from kinfolk.sensing.audio.utterances import speech_of
from kinfolk.sensing.vision.patches import FacePatch
from kinfolk.values import Agreement, Clip, Lips, Track


class SeenLips(Lips):
    """It does no work until it is asked, and none twice."""

    def __init__(
        self,
        detector: TalkingDetector | None,
        segment: Segment,
        patches: Mapping[int, Sequence[FacePatch]],
        offset: AvOffset,
    ) -> None:
        self._detector, self.segment, self.patches = detector, segment, patches
        self._offset, self._prior = offset, copy(offset)
        """The offset as it was, or a pair would be judged by the lag that it has just taught."""
        self._at_lags: dict[int, Evidence] = {}
        self._mouths: dict[int, Mouth | None] = {}
        self._talking: dict[int, float] = {}

    def talking(self, track: Track) -> float:
        if track.id not in self._talking:
            self._talking[track.id] = self._ask_network(track.id)
        return self._talking[track.id]

    def synchrony(self, track: Track) -> float:
        evidence = self._evidence(track.id)
        return self._prior.weigh(evidence) if evidence.any() else 0.0

    def agreement(self, track: Track) -> Agreement | None:
        if not (mouth := self._mouth(track.id)):
            return None
        voice = read_voice(self.segment.windows.ravel())
        deviations = Mixtures.shipped().agreement(mouth, voice, self.segment.start_s)
        return Agreement(deviations / np.sqrt(len(voice)), len(voice))

    def parts(self, length_s: float) -> list[tuple[Clip, Lips]]:
        rest, count = self.segment, max(1, round(self.segment.speech_s / length_s))
        parts = []
        for later in reversed(np.array_split(np.flatnonzero(rest.spoken), count)[1:]):
            rest, last = rest.split(int(later[0]))
            parts.append(last)
        return [
            (speech_of(part), SeenLips(self._detector, part, self.patches, self._prior))
            for part in (rest, *reversed(parts))
        ]

    def note_true(self, track: Track) -> None:
        if track.id in self._at_lags or self._offset.wants_evidence():
            self._offset.learn(self._evidence(track.id))

    def _mouth(self, track_id: int) -> Mouth | None:
        if track_id not in self._mouths:
            self._mouths[track_id] = read_mouth(self.patches.get(track_id, ()))
        return self._mouths[track_id]

    def _ask_network(self, track_id: int) -> float:
        if (mouth := self._mouth(track_id)) and mouth.opening_px.std() <= MIN_OPENING_PX:
            return SILENT  # A portrait or a still viewer spares the network.
        patches, lag_s = self.patches.get(track_id, ()), self._prior.offset_s or 0.0
        seen = self._detector and talking_logit(self._detector, patches, self.segment, lag_s)
        return TalkingScale.shipped().evidence(*seen) if seen else 0.0

    def _evidence(self, track_id: int) -> Evidence:
        if track_id not in self._at_lags:
            self._at_lags[track_id] = np.zeros(len(LAGS_S))
            if mouth := self._mouth(track_id):
                voice, start_s = read_voice(self.segment.windows.ravel()), self.segment.start_s
                self._at_lags[track_id] = Mixtures.shipped().evidence(mouth, voice, start_s)
        return self._at_lags[track_id]
