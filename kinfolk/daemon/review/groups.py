"""Leader clustering of unknown faces and voices, with guards against mixing two people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinfolk.arbiter.recognition.clustering import DUPLICATE_SIMILARITY, assign
from kinfolk.arbiter.recognition.likeness import length_scale, likeness
from kinfolk.arbiter.vectors import pooled
from kinfolk.calibration import Calibration
from kinfolk.daemon.review.group import (
    CLIP_RANGE_S,
    KEEP_S,
    MAX_CLIPS,
    MAX_GROUPS,
    Group,
    GroupKind,
)
from kinfolk.daemon.review.voices import VoiceSearch
from kinfolk.pipeline.turns import SpeechTurn
from kinfolk.settings import Room, satellite_in
from kinfolk.sources.live.addresses import describe
from kinfolk.values import Capture, Encounter, Look, Track, Utterance, Vector, Verdict
from kinfolk.words import Flaw, Modality

MAX_BYTES = 6_000_000
MAX_FACES = 9
FACES_A_VISIT = 3
_CLEAR_LEAD = 0.1
"""A face that is nearly as like a second group goes into neither."""
_LEAST_LOOKS = 2
_MAX_FACES_CHECKED = 3


@dataclass(eq=False)
class _Followed:
    """An unknown face in view."""

    seen_s: float
    group: Group | None = None
    look: Look | None = None
    sure: bool = False
    """Whether it is the group's person beyond doubt, and so may add to it."""


class Groups:
    """In memory, and bounded. Naming a group enrolls it, so splitting beats mixing."""

    def __init__(self) -> None:
        self.asked: tuple[Group, ...] = ()
        """Copies of those worth asking about, as of `publish`. Any thread may read them."""
        self._groups: list[Group] = []
        self._followed: dict[str, dict[int, _Followed]] = {}
        self._searches: dict[Group, VoiceSearch] = {}

    def all(self) -> list[Group]:
        return list(self._groups)

    def publish(self) -> None:
        self.asked = tuple(
            replace(g, snippets=list(g.snippets)) for g in self._groups if g.is_asked
        )

    def add(self, group: Group) -> None:
        rivals = [g for g in self._groups if g.kind is group.kind and not g.kept]
        if len(rivals) >= MAX_GROUPS[group.kind] and not group.kept:
            self.remove(min(rivals, key=self._worth))
        self._groups.append(group)
        self._trim()

    def remove(self, group: Group) -> None:
        self._groups = [other for other in self._groups if other is not group]
        self._searches.pop(group, None)
        self.asked = tuple(copy for copy in self.asked if copy.id != group.id)
        for room, followed in self._followed.items():
            self._followed[room] = {i: f for i, f in followed.items() if f.group is not group}

    def find(self, id: str) -> list[Group]:
        return [group for group in self._groups if group.id == id]

    def dismiss(self, group: Group) -> None:
        """Drop its faces and clips, and do not ask again while the person keeps coming."""
        group.snippets, group.dismissed, group.kept = [], True, False
        self._searches.pop(group, None)
        self.asked = tuple(copy for copy in self.asked if copy.id != group.id)

    def keep(self, group: Group) -> None:
        """Hold it as it is, in place of the group that has its id, of which it may be a part."""
        for whole in self.find(group.id):
            self.remove(whole)
        group.kept = True
        self.add(group)

    def replace_kept(self, kept: Sequence[Group]) -> None:
        for group in [group for group in self._groups if group.kept]:
            self.remove(group)
        self._groups += kept
        self.publish()

    def clear(self) -> None:
        """Drop everything but what a user chose to keep."""
        self._groups = [group for group in self._groups if group.kept]
        self._followed, self._searches = {}, {}
        self.publish()

    def drop_newest(self, room: str, since_s: float) -> None:
        """Drop the faces that this room alone has met since then, unless they are in view."""
        in_view = {followed.group for followed in self._followed.get(room, {}).values()}
        for group in self.all():
            is_new = group.first_s >= since_s and group.rooms == [room] and group not in in_view
            if is_new and group.kind is GroupKind.VISITOR and group.is_open and not group.is_held:
                self.remove(group)

    def expire(self, now_s: float) -> None:
        for group in self.all():
            if not group.kept and now_s - group.last_s >= KEEP_S:
                self.remove(group)

    def size_bytes(self) -> int:
        holders: list[Group | VoiceSearch] = [g for g in self._groups if not g.kept]
        holders += self._searches.values()
        return sum(len(snippet.contents) for holder in holders for snippet in holder.snippets)

    def see(
        self,
        room: str,
        faces: Sequence[tuple[Track, Verdict]],
        source: str,
        calibration: Calibration,
        now_s: float,
    ) -> None:
        """Take in the living faces in a room's view. Only a new look costs anything."""
        before = self._followed.get(room, {})
        self._followed[room] = {t.id: before.get(t.id) or _Followed(now_s) for t, _ in faces}
        for track, verdict in faces:
            if (followed := self._followed[room].get(track.id)) is None:
                continue
            if verdict.person_id is not None:
                # A member who walked in with their head turned is no visitor.
                if verdict.sure and followed.sure and followed.group and followed.group.is_open:
                    self.remove(followed.group)
                continue
            if followed.group:
                followed.group.meet(room, now_s)
                followed.group.seen_s += now_s - followed.seen_s
            followed.seen_s = now_s
            look = next((look for look in reversed(track.looks) if not look.flaws), None)
            if look and look is not followed.look:
                followed.look = look
                capture = Capture(look.crop, look.embedding, source)
                self._place(room, track, followed, capture, calibration)

    def ask_about(self, room: str, face_id: int) -> str | None:
        """Show a stranger's card at once, and return its id. A poor picture makes no card."""
        followed = self._followed.get(room, {}).get(face_id)
        if not (group := followed and followed.group) or group.dismissed:
            return None
        group.announced = True
        self.publish()
        return group.id

    def take_turn(self, turn: SpeechTurn, room: Room, voices: Calibration, now_s: float) -> None:
        """Take in any speech. That of members is left out, bar a command that was not sure."""
        encounter = turn.encounter
        if encounter.command:
            if not turn.speaker.voice.sure:
                self.overhear(encounter, satellite_in(room.name), voices, now_s, GroupKind.COMMAND)
        elif room.microphone and turn.speech.id is None:
            hear = self.hear if room.camera else self.overhear
            hear(encounter, describe(room.microphone), voices, now_s)

    def hear(
        self, encounter: Encounter, source: str, calibration: Calibration, now_s: float
    ) -> None:
        """Take in an unknown voice. It joins a face only through the synchrony check."""
        if not _is_usable(encounter.utterance):
            return
        capture = Capture(encounter.utterance.clip, encounter.utterance.embedding, source)
        faces = sorted((t for t in encounter.tracks if t.alive), key=lambda t: -t.box.area)
        if len(faces) > _MAX_FACES_CHECKED:
            return
        for track in faces:
            followed = self._followed.get(encounter.room, {}).get(track.id)
            group = followed.group if followed and followed.sure else None
            if group is None or not group.is_open or group.count(Modality.VOICE):
                continue
            search = self._searches.setdefault(group, VoiceSearch())
            if now_s < search.due_s:
                continue
            if not encounter.is_talking(track):
                search.miss(capture, now_s)
                continue
            alone = not any(encounter.is_talking(t) for t in faces if t is not track)
            if alone and (clips := search.hit(capture, calibration)):
                group.snippets += clips
                del self._searches[group]
            break
        self._trim()

    def overhear(
        self,
        encounter: Encounter,
        source: str,
        calibration: Calibration,
        now_s: float,
        kind: GroupKind = GroupKind.VOICE,
    ) -> None:
        """Take in a voice with no face. It joins a group only if it is like each of its clips."""
        if not _is_usable(encounter.utterance, kind is GroupKind.COMMAND):
            return
        room = encounter.room
        capture = Capture(encounter.utterance.clip, encounter.utterance.embedding, source)
        linkages = self._linkages(kind, capture.embedding, calibration)
        linkages = {group: value * _allowance(group, capture) for group, value in linkages.items()}
        if (group := assign(linkages, calibration.name_similarity)) is None:
            self._found(kind, room, capture, now_s)
            return
        group.meet(room, now_s)
        alike = likeness(group.embeddings, capture.embedding, calibration)
        is_new = alike.max() < DUPLICATE_SIMILARITY and len(alike) < MAX_CLIPS
        fits = alike.min() * _allowance(group, capture) >= calibration.sure.similarity
        if group.is_open and is_new and fits:
            group.take(capture)
            self._trim()

    def _place(
        self,
        room: str,
        track: Track,
        followed: _Followed,
        capture: Capture,
        calibration: Calibration,
    ) -> None:
        if sum(not look.flaws for look in track.looks) < _LEAST_LOOKS:
            return
        linkages = self._linkages(GroupKind.VISITOR, pooled(track), calibration)
        if followed.group is None:
            beside = {other.group for other in self._followed[room].values()}
            group = assign(linkages, calibration.name_similarity, lambda g: g not in beside)
            if group is None:
                followed.group = self._found(GroupKind.VISITOR, room, capture, followed.seen_s)
                followed.sure = True
                return
            followed.group = group
            group.meet(room, followed.seen_s)
        group = followed.group
        followed.sure = _is_sure(group, linkages, calibration)
        has_room = group.taken_this_visit < FACES_A_VISIT and len(group.embeddings) < MAX_FACES
        if not (followed.sure and group.is_open and has_room):
            return
        # The first face anchors the group, so that it cannot drift from look to look.
        alike = likeness(group.embeddings, capture.embedding, calibration)
        fits = alike[0] >= calibration.name_similarity and alike.max() < DUPLICATE_SIMILARITY
        linkages = self._linkages(GroupKind.VISITOR, capture.embedding, calibration)
        if fits and _is_sure(group, linkages, calibration):
            group.take(capture)
            self._trim()

    def _linkages(self, kind: GroupKind, new: Vector, model: Calibration) -> dict[Group, float]:
        """Return the average linkage to each group of one kind."""
        groups = (group for group in self._groups if group.kind is kind)
        return {group: float(likeness(group.embeddings, new, model).mean()) for group in groups}

    def _found(self, kind: GroupKind, room: str, capture: Capture, now_s: float) -> Group:
        group = Group(kind, now_s, now_s, rooms=[room])
        group.take(capture)
        self.add(group)
        return group

    def _trim(self) -> None:
        while self.size_bytes() > MAX_BYTES:
            self.remove(min((g for g in self._groups if g.is_open), key=self._worth))

    def _worth(self, group: Group) -> tuple[bool, bool, int, float, float]:
        """Those who come again or stay long outlast a television's stream of new faces."""
        in_view = any(f.group is group for room in self._followed.values() for f in room.values())
        is_current = in_view or group.kind is GroupKind.MEMBER
        return group.is_held, is_current, group.visits, group.seen_s, group.last_s


def _is_usable(utterance: Utterance, is_command: bool = False) -> bool:
    """A command may be one word: those are what a satellite finds hardest."""
    least_s, most_s = CLIP_RANGE_S
    if is_command:
        return utterance.flaws <= {Flaw.SHORT} and utterance.clip.speech_s <= most_s
    return not utterance.flaws and least_s <= utterance.clip.speech_s <= most_s


def _allowance(group: Group, capture: Capture) -> float:
    """A word scores low even against its own speaker, so its cosines are scaled up."""
    longest_s = max((snippet.speech_s for snippet in group.snippets), default=CLIP_RANGE_S[0])
    lengths_s = np.minimum([longest_s, capture.speech_s], CLIP_RANGE_S[0])
    return float(np.prod(length_scale(lengths_s) / length_scale(CLIP_RANGE_S[0])))


def _is_sure(group: Group, linkages: dict[Group, float], calibration: Calibration) -> bool:
    rival = max((linkage for other, linkage in linkages.items() if other is not group), default=0)
    return linkages[group] >= max(calibration.sure.similarity, rival + _CLEAR_LEAD)
