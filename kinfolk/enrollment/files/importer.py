"""Turns photos, recordings and videos into one person's samples, and says what it left out."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from kinfolk.arbiter.recognition.clustering import Cluster, without_duplicates
from kinfolk.arbiter.recognition.likeness import centroid, speech_in
from kinfolk.embeddings.interface import Networks
from kinfolk.enrollment.files.own_speech import own_speech
from kinfolk.enrollment.files.reader import MAX_READ_S, FileContents, read_all
from kinfolk.enrollment.files.selection import Choice, Offer, choose
from kinfolk.enrollment.roster import Mismatch, Roster
from kinfolk.enrollment.speech import NOTABLE_SPEECH_S, pack
from kinfolk.errors import RefusedError
from kinfolk.files import MediaFile
from kinfolk.results import Problem
from kinfolk.values import Capture
from kinfolk.words import Modality

MAX_FOUND = 2000
"""Faces and pieces of speech in one call. They wait in memory, at up to 250 kB each."""


@dataclass
class Harvest:
    captures: list[Capture] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user may want to know, though nothing went wrong."""


def import_files(files: Iterable[MediaFile], networks: Networks, roster: Roster) -> Harvest:
    """Raise RefusedError if the files as a whole are of the wrong person."""
    harvest = Harvest()
    files_read: list[FileContents] = []
    found = 0
    with closing(read_all(files, networks)) as outcomes:
        for contents in outcomes:
            if isinstance(contents, Problem):
                harvest.problems.append(contents)
                continue
            files_read.append(contents)
            found += len(_captures((*contents.faces.clusters, *contents.voices)))
            if found > MAX_FOUND:
                raise RefusedError(
                    f"These files hold more than {MAX_FOUND:,} faces and clips, so nothing was "
                    "added. A few good ones are enough."
                )
    _Sifter(files_read, roster).sift(harvest, networks)
    return harvest


class _Sifter:
    def __init__(self, files: Sequence[FileContents], roster: Roster) -> None:
        self._files, self._roster = files, roster
        self._faces = choose({f: f.faces for f in files}, roster, Modality.FACE)
        self._voice_offers = {f: f.voices_with(self._faces.chosen.get(f)) for f in files}
        self._voices = self._choose_voices()

    def _choose_voices(self) -> Choice[FileContents]:
        """What the person's face says, in however many videos, is offered as one voice."""
        faces, offers, roster = self._faces.chosen, self._voice_offers, self._roster
        seen = {p: (w, face) for f, face in faces.items() for p, w in f.witnesses.items()}
        if not (own := own_speech(seen, roster)):
            return choose(offers, roster, Modality.VOICE)
        voice = Cluster(centroid(own, roster.calibrations[Modality.VOICE]), speech_in(own), own)
        by_file = {f: [piece for piece in own if piece in f.witnesses] for f in faces}
        first, *rest = videos = [file for file, pieces in by_file.items() if pieces]
        offers |= {f: Offer([voice], voice, files=len(videos)) for f in videos}
        offers |= {f: Offer() for f in faces if f not in videos}
        choice = choose({f: o for f, o in offers.items() if f not in rest}, roster, Modality.VOICE)
        if first in choice.chosen:
            choice.chosen |= {f: replace(voice, members=by_file[f]) for f in videos}
        elif mismatch := choice.mismatches.get(first):
            choice.mismatches |= dict.fromkeys(rest, mismatch)
        return choice

    def sift(self, harvest: Harvest, networks: Networks) -> None:
        roster = self._roster
        self._refuse_wrong_person()
        self._drop_unvouched_face()
        faces = _captures(self._faces.chosen.values())
        pieces = without_duplicates(_captures(self._voices.chosen.values()))
        clips = pack(pieces, networks)
        harvest.captures += without_duplicates(faces, roster.held(Modality.FACE))
        harvest.captures += without_duplicates(clips, roster.held(Modality.VOICE))
        if (faces or clips) and not harvest.captures:
            harvest.notes.append(f"{roster.name} has these samples already.")
        for contents in self._files:
            too_little_s = speech_in(pieces) if contents in self._voices.chosen and not clips else 0
            if error := self._fault(contents, too_little_s) or contents.damage:
                harvest.problems.append(Problem(contents.file, error))
            else:
                harvest.notes += self._remarks(contents)

    def _refuse_wrong_person(self) -> None:
        """A wrong voice beside a face that is known to be right only costs the speech."""
        choice = self._faces if self._faces.refusal else self._voices
        if not (refusal := choice.refusal):
            return
        if not self._faces.chosen or self._roster.condemns_face(refusal):
            file = next(iter(choice.mismatches), self._files[0]).file
            raise self._roster.refusal(f"The {refusal.modality} in {file}", refusal)

    def _drop_unvouched_face(self) -> None:
        """A face that comes only with a voice unlike the person's is somebody else's as well."""
        faces, voices = self._faces.chosen, self._voices.chosen
        strange = all(self._voice_offers[f].clusters and f not in voices for f in faces)
        if voices and strange and not self._roster.held(Modality.FACE):
            faces.clear()

    def _fault(self, contents: FileContents, too_little_s: float) -> str | None:
        """Say why a file, or the speech of a video, was left out."""
        file, name = contents.file, self._roster.name
        voices = self._voice_offers[contents]
        if voices.clusters and contents not in self._voices.chosen:
            return self._not_chosen(contents, self._voices, voices, Modality.VOICE)
        if contents.faces.clusters and contents not in self._faces.chosen:
            return self._not_chosen(contents, self._faces, contents.faces, Modality.FACE)
        if contents.faces.clusters:
            return self._member_s_voice(contents)
        if too_little_s:
            return (
                f"{file} is too short: there is only {too_little_s:.1f} s of speech in all. "
                f"Add a recording of {name} talking for 3 s or more."
            )
        if contents.voices:
            return None
        if contents.flaws:
            flaw = contents.flaws.most_common(1)[0][0]
            return f"{file} has no usable {contents.sought}: {flaw}. Use a clearer one of {name}."
        return f"No {contents.sought} was found in {file}. Use another one of {name}."

    def _member_s_voice(self, video: FileContents) -> str | None:
        """Say whose the speech is, if none of it was the person's and it is a member's."""
        if not video.voices or video in self._voices.chosen:
            return None
        mismatch = self._roster.mismatch(Modality.VOICE, video.voices[0].centroid)
        return self._left_out(video, mismatch) if mismatch and mismatch.member else None

    def _left_out(self, contents: FileContents, mismatch: Mismatch) -> str:
        why = self._roster.explain(mismatch)
        return f"The {mismatch.modality} in {contents.file} {why} It was left out."

    def _not_chosen(
        self, contents: FileContents, choice: Choice[FileContents], offer: Offer, modality: Modality
    ) -> str:
        file, name = contents.file, self._roster.name
        if mismatch := choice.mismatches.get(contents):
            return self._left_out(contents, mismatch)
        count = len(offer.clusters) if len(offer.clusters) > 1 else "several"
        if not offer.main and modality is Modality.FACE:
            return f"{file} shows {count} faces. Crop it, or add a photo of {name} alone."
        if not offer.main:
            return f"{file} holds {count} voices. Trim it, or add a recording of {name} alone."
        if choice.decided or choice.refusal:
            return (
                f"The {modality} in {file} is unlike that in the other files, so it was left out."
            )
        return (
            f"The {modality} in {file} differs from that in another file, and nothing says which "
            f"is {name}'s. Leave out the wrong file, or add more of {name}."
        )

    def _remarks(self, contents: FileContents) -> Iterable[str]:
        if contents.cut_short:
            yield f"Only the first {MAX_READ_S / 60:.0f} minutes of {contents.file} were read."
        kept = self._voices.chosen.get(contents)
        other_s = speech_in(p for p in contents.witnesses if not kept or p not in kept.members)
        if other_s >= NOTABLE_SPEECH_S:
            yield (
                f"{other_s:.0f} s of speech in {contents.file} may not be {self._roster.name}'s, "
                "and was left out."
            )


def _captures(clusters: Iterable[Cluster[Capture]]) -> list[Capture]:
    return [capture for cluster in clusters for capture in cluster.members]
