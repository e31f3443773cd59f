"""One guided sitting: a step from each event of the sensors to what the person is shown."""

from collections.abc import Callable, Mapping, Sequence

from kinfolk.arbiter.recognition.clustering import Cluster
from kinfolk.embeddings.interface import Networks
from kinfolk.enrollment import prompts
from kinfolk.enrollment.guided.attendance import Attendance
from kinfolk.enrollment.guided.check import Check, Recogniser
from kinfolk.enrollment.guided.face_collector import FaceCollector
from kinfolk.enrollment.guided.lip_evidence import LipEvidence
from kinfolk.enrollment.guided.preview import preview
from kinfolk.enrollment.guided.prompter import Prompter
from kinfolk.enrollment.needs import Needs
from kinfolk.enrollment.poses import Pose
from kinfolk.enrollment.progress import Progress, Stage
from kinfolk.enrollment.roster import Roster
from kinfolk.enrollment.speech import NOTABLE_SPEECH_S, SpeechCollector, pieces_of
from kinfolk.errors import RefusedError, UnavailableError
from kinfolk.pipeline.pipeline import Pipeline, StepResult
from kinfolk.sensing.events import Frame, SensorChange, SensorEvent, Sound
from kinfolk.sensing.perception import Perception
from kinfolk.sensing.vision.jpeg import base64_jpeg
from kinfolk.values import Capture, Encounter
from kinfolk.words import Modality

STALL_PATIENCE_S = 30.0
POSE_PATIENCE_S = 6.0
WRONG_FACE_PATIENCE_S = 15.0
"""Time for a parent who started the command to make way for the child."""
CHECK_PATIENCE_S = 15.0
_LONGEST_TICK_S = 1.0
"""A hold-up of the machine uses up nobody's patience."""
_PIECE_S = 2.5
"""The speaker may change within an utterance, so it is judged in pieces of about this length."""
_JPEG_SIDE_PX = 480
"""A larger one takes a phone longer to fetch, so it shows fewer."""


class Sitting:
    """Speech comes first, while faces are taken in passing; then the other poses; then a check.

    Every wait has an end, so a sitting always finishes, with whatever it could get.
    """

    def __init__(
        self,
        networks: Networks,
        perception: Perception,
        roster: Roster,
        sources: Mapping[Modality, str],
        rehearse: Callable[[Sequence[Capture]], Recogniser],
    ) -> None:
        """`rehearse` gives the recogniser that storing some captures would."""
        self.step = Stage.STARTING
        self.kept: list[Capture] = []
        """What is to be stored. Filled when the check begins."""
        self.check = Check()
        self._perception, self._roster, self._rehearse = perception, roster, rehearse
        self._sensors = Attendance(sources)
        self._faces = FaceCollector(roster, sources.get(Modality.FACE, ""))
        self._speech = SpeechCollector(networks, roster, sources.get(Modality.VOICE, ""))
        self._networks, self._lips = networks, LipEvidence()
        self._prompter = Prompter(self._speech)
        self._pipeline = Pipeline.for_enrollment(perception, self._prompter.counted.__contains__)
        self._needs = Needs.of(roster.own, sources)
        self._now_s = 0.0
        self._waited_s = 0.0
        """Since the step began or last got something."""
        self._pose_waited_s = dict.fromkeys(Pose, 0.0)
        self._wrong_face_s = 0.0

    def take(self, event: SensorEvent) -> None:
        """Raise a KinfolkError if there is no sensor, or nothing can be stored under this name."""
        passed_s = min(max(event.at_s - self._now_s, 0.0), _LONGEST_TICK_S)
        self._now_s = max(event.at_s, self._now_s)
        result = self._pipeline.step(event)
        match event:
            case SensorChange():
                self._sensors.note(event)
            case Sound():
                self._prompter.loudness.hear(event)
            case Frame():
                faces = None if result.faces is None else [t.face for t in result.faces]
                if capture := self._faces.see(event, faces, self.step is Stage.POSES):
                    self.check.offer(capture)
        self._hear(result)
        self._prompter.wait(passed_s, result.speaking)
        self._wait(passed_s)
        self._advance()

    def stop(self) -> None:
        """End now, keeping what there is."""
        self._hear(self._pipeline.finish())
        if not self.kept:
            self._begin_check()
        self.check.end()
        self.step = Stage.DONE

    def progress(self, jpeg: bool = False) -> Progress:
        came, frame = self._sensors.came, self._perception.latest
        hearing = self._sensors.works(Modality.VOICE)
        return Progress(
            step=self.step,
            instruction=self._instruction(),
            sentence=self._prompter.sentence if self.step is Stage.SPEECH else "",
            advice=self._advice() if self.step not in (Stage.STARTING, Stage.DONE) else (),
            missing=self._sensors.absences() if self.step is not Stage.STARTING else (),
            poses={p: p in self._faces.shown for p in self._needs.poses if Modality.FACE in came},
            speech_s=round(self._speech.speech_s, 1),
            wanted_speech_s=self._needs.speech_s if Modality.VOICE in came else 0.0,
            level=self._prompter.loudness.meter(self._now_s) if hearing else None,
            preview=preview(frame) if frame and not jpeg else [],
            jpeg=base64_jpeg(frame.pixels.bgr(), _JPEG_SIDE_PX) if frame and jpeg else None,
        )

    def notes(self) -> list[str]:
        """Say what a finished sitting left out."""
        notes = list(self._sensors.absences())
        shown, left_out_s = self._faces.shown, self._speech.left_out_s
        if self._speech.mismatch and not self._speech.speech_s:
            notes.append(f"The voice {self._roster.explain(self._speech.mismatch)}")
        elif self._heard_only_others:
            notes.append(prompts.NO_VOICE_ON_LIPS)
        elif left_out_s >= NOTABLE_SPEECH_S:
            notes.append(f"{left_out_s:.0f} s of speech seemed somebody else's, and was left out.")
        if shown and (unmade := [pose for pose in self._needs.poses if pose not in shown]):
            notes.append(f"Poses left for a later sitting: {', '.join(unmade)}.")
        return notes

    @property
    def _heard_only_others(self) -> bool:
        speech, has_camera = self._speech, Modality.FACE in self._sensors.came
        return has_camera and not speech.speech_s and speech.heard_s >= NOTABLE_SPEECH_S

    def _hear(self, result: StepResult) -> None:
        for encounter in (turn.encounter for turn in result.turns):
            utterance = encounter.utterance
            if self.step not in (Stage.STARTING, Stage.SPEECH) or not self._needs.speech_s:
                self.check.offer(Capture(utterance.clip, utterance.embedding, ""))
                continue
            self._lips.hear(utterance)
            objection = prompts.advice_on(utterance.flaws) or self._collect(encounter)
            self._prompter.hear(utterance, objection)
            if not objection and self.step is Stage.SPEECH:
                self._waited_s = 0.0

    def _collect(self, encounter: Encounter) -> str | None:
        if not encounter.tracks:
            pieces = pieces_of(encounter.utterance, self._speech.source, self._networks)
            return self._speech.take(pieces, self._on_lips)
        faces = {face: track for track in encounter.tracks if (face := self._faces.face_of(track))}
        pieces = []
        for clip, lips in encounter.lips.parts(_PIECE_S):
            piece = Capture(clip, self._networks.voice_embedder.embed(clip), self._speech.source)
            seen = {face: lips.agreement(track) for face, track in faces.items()}
            self._lips.note(piece, {face: found for face, found in seen.items() if found})
            pieces.append(piece)
        return self._speech.take(pieces, self._on_lips)

    def _on_lips(self, voices: Sequence[Cluster[Capture]]) -> list[Cluster[Capture]]:
        """Once a camera has worked, a voice counts only if the person's lips say it."""
        if Modality.FACE not in self._sensors.came:
            return list(voices)
        return self._lips.voice_of(self._faces.person, voices)

    def _wait(self, passed_s: float) -> None:
        self._waited_s += passed_s
        seen = self._faces.sees_person and self._sensors.works(Modality.FACE)
        if self.step is Stage.POSES and seen and (pose := self._asked_pose()):
            self._pose_waited_s[pose] += passed_s
            self._waited_s = 0.0
        if self._faces.mismatch and not self.kept:
            self._wrong_face_s += passed_s
            if self._wrong_face_s > WRONG_FACE_PATIENCE_S:
                self._refuse_wrong_face()

    def _advance(self) -> None:
        sensors = self._sensors
        if self.step is Stage.STARTING and sensors.is_settled(self._waited_s):
            if not sensors.came:
                raise UnavailableError("\n".join(sensors.absences()), prompts.NO_SENSOR)
            self._needs = Needs.of(self._roster.own, sensors.came)
            self._begin(Stage.SPEECH)
        if self.step is Stage.SPEECH and (
            self._speech.speech_s >= self._needs.speech_s or self._has_stalled(Modality.VOICE)
        ):
            self._begin(Stage.POSES)
        if self.step is Stage.POSES and (
            not self._asked_pose() or self._has_stalled(Modality.FACE)
        ):
            self._begin_check()
        if self.step is Stage.CHECK and (
            self._waited_s > CHECK_PATIENCE_S
            or not any(map(sensors.may_deliver, self.check.awaited))
        ):
            self.stop()

    def _begin(self, step: Stage) -> None:
        self.step, self._waited_s = step, 0.0

    def _begin_check(self) -> None:
        self._refuse_wrong_face()
        self._speech.judge(self._on_lips)  # Another face may have come since the last words.
        wrong_voice = None if self._speech.speech_s else self._speech.mismatch
        self.kept = self._faces.faces(self._needs.poses) + self._speech.clips()
        if wrong_voice and (not self.kept or self._roster.condemns_face(wrong_voice)):
            raise self._roster.refusal("This voice", wrong_voice)
        if not self.kept:
            why = [prompts.NOTHING_CAME[modality] for modality in sorted(self._sensors.came)]
            if self._heard_only_others:
                why = [prompts.NOTHING_CAME[Modality.FACE], prompts.NO_VOICE_ON_LIPS]
            raise RefusedError(" ".join((*why, *self._advice(), "Nothing was added.")))
        self.check.begin(self.kept, self._rehearse(self.kept))
        self._begin(Stage.CHECK)

    def _refuse_wrong_face(self) -> None:
        if mismatch := self._faces.mismatch:
            raise self._roster.refusal("This face", mismatch)

    def _has_stalled(self, modality: Modality) -> bool:
        return not self._sensors.may_deliver(modality) or self._waited_s > STALL_PATIENCE_S

    def _asked_pose(self) -> Pose | None:
        waiting = (p for p in self._needs.poses if self._pose_waited_s[p] < POSE_PATIENCE_S)
        return next((pose for pose in waiting if pose not in self._faces.shown), None)

    def _instruction(self) -> str:
        if self.step is Stage.POSES and (pose := self._asked_pose()):
            return prompts.POSE_REQUESTS[pose]
        if self.step is Stage.CHECK:
            return f"Now a test: {' and '.join(prompts.CHECKS[m] for m in self.check.results)}."
        return prompts.INSTRUCTIONS[self.step]

    def _advice(self) -> tuple[str, ...]:
        came = self._sensors.came
        wants_speech = Modality.VOICE in came and (
            self.step is Stage.SPEECH or Modality.FACE not in came
        )
        advice = (
            self._faces.advice if Modality.FACE in came else None,
            self._prompter.advice if wants_speech else None,
        )
        return tuple(filter(None, advice))
