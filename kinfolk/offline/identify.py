"""Names the faces and voices in one file."""

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from kinfolk.arbiter.recognition.fusion import main_person
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.likeness import pool
from kinfolk.arbiter.recognition.prominence import prominence
from kinfolk.files import MediaFile
from kinfolk.offline.snapshot import Snapshot
from kinfolk.results import Identification, IdentifiedFace, NamedVoice
from kinfolk.sensing.vision.face_quality import look_at
from kinfolk.sources.files.media import Photo, open_media
from kinfolk.values import Box, Picture, Track, Verdict
from kinfolk.words import Modality

if TYPE_CHECKING:  # A photo is named without importing the pipeline.
    from kinfolk.offline.observations import Observations, Turn

_SLIP_S = 0.2
"""An unknown face that is gone within this time is the tracker's slip, unless there is no other."""
_MAX_POOLED_S = 8


class _Face(NamedTuple):
    verdict: Verdict
    box: Box
    prominence: float


def identify_file(file: MediaFile, snapshot: Snapshot) -> Identification:
    with open_media(file) as media:
        if isinstance(media, Photo):
            faces, turns, damage = _in_photo(media.picture, snapshot), [], None
        else:
            from kinfolk.offline.observations import observe

            found = observe(snapshot, media.events(), talkers=False)
            faces, turns, damage = _in_video(found, snapshot.galleries), found.turns, media.damage
    faces = _by_person(faces)
    main = main_person(faces[0].verdict if faces else None, _main_voice(turns, snapshot.galleries))
    return Identification(
        file.name,
        *_named(main, snapshot),
        [IdentifiedFace(*_named(face.verdict, snapshot), face.box.rounded()) for face in faces],
        [
            NamedVoice(
                *_named(turn.verdict, snapshot), round(turn.start_s, 2), round(turn.end_s, 2)
            )
            for turn in turns
        ],
        damage,
    )


def _in_photo(picture: Picture, snapshot: Snapshot) -> list[_Face]:
    looks = look_at(picture, snapshot.networks)
    tracks = [Track(id, 0.0, 0.0, look.box, (look,)) for id, look in enumerate(looks)]
    verdicts = snapshot.galleries.judge_faces(tracks, still=True)
    return [_Face(verdicts[t.id], t.box, prominence(t.box, *picture.shape[:2])) for t in tracks]


def _in_video(found: "Observations", galleries: Galleries) -> list[_Face]:
    faces = {
        seen.track: _Face(seen.verdict(galleries), seen.track.box, seen.prominence)
        for seen in found.appearances.values()
    }
    kept = [f for t, f in faces.items() if f.verdict.person_id or t.last_s - t.first_s > _SLIP_S]
    return kept or list(faces.values())


def _by_person(faces: list[_Face]) -> list[_Face]:
    """Give each name once, with its most prominent face. The main person is first."""
    best: dict[object, _Face] = {}
    totals: defaultdict[object, float] = defaultdict(float)
    for number, face in enumerate(sorted(faces, key=lambda face: -face.prominence)):
        best.setdefault(who := face.verdict.person_id or number, face)
        totals[who] += face.prominence
        totals[face.verdict.repeats_id] += face.prominence  # A reflection counts for its person.
    return [best[who] for who in sorted(best, key=lambda who: -totals[who])]


def _main_voice(turns: list["Turn"], galleries: Galleries) -> Verdict | None:
    """Judge the longest turns of whoever speaks most, pooled."""
    if not turns:
        return None
    from kinfolk.offline.diarization import cluster_voices

    main = cluster_voices(turns, galleries.calibrations[Modality.VOICE])[0].members
    name = main[0].verdict.person_id
    own = [t.voice for t in main if t.verdict.person_id in (None, name or t.verdict.person_id)]
    while sum(voice.speech_s for voice in own[:-1]) >= _MAX_POOLED_S:
        own.pop()
    whole = pool(own)
    return galleries.judge_embedding(Modality.VOICE, whole.embedding, whole.speech_s)


def _named(verdict: Verdict, snapshot: Snapshot) -> tuple[str | None, float, bool]:
    name = snapshot.names.get(verdict.person_id or "")
    return name, 0.0 if name is None else round(verdict.confidence, 4), verdict.sure
