"""One guided sitting: a step from each event of the sensors to what the person is shown."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence

from kinfolk.embeddings.interface import Networks
from kinfolk.enrollment import prompts
from kinfolk.enrollment.checking import Check, Recogniser
from kinfolk.enrollment.loudness import Loudness
from kinfolk.enrollment.needs import Needs
from kinfolk.enrollment.poses import Pose
from kinfolk.enrollment.preview import preview
from kinfolk.enrollment.progress import Progress, Step
from kinfolk.enrollment.roster import Roster
from kinfolk.enrollment.speech import SpeechCollector
from kinfolk.enrollment.watching import FaceCollector
from kinfolk.errors import RefusedError, UnavailableError
from kinfolk.sensing.clock_offset import ClockOffset
from kinfolk.sensing.events import Event, Frame, SensorChange, SensorState, Sound
from kinfolk.sensing.senses import Sensed, Senses
from kinfolk.settings import Region
from kinfolk.values import Capture, Utterance
from kinfolk.words import Modality

START_PATIENCE_S = 20.0
RETRY_PATIENCE_S = 3.0
"""For a sensor that has failed to open: the daemon may only just have let go of it."""
STALL_PATIENCE_S = 30.0
POSE_PATIENCE_S = 6.0
WRONG_FACE_PATIENCE_S = 15.0
CHECK_PATIENCE_S = 15.0
_ADVICE_S = 4.0
_SENTENCE_S = 2.5
"""After this much speech, a pause is taken for the end of the sentence."""


class Sitting:
    """Speech comes first, while faces are taken in passing; then the other poses; then a check.

    Every wait has an end, so a sitting always finishes, with whatever it could get.
    """

    def __init__(
        self,
        networks: Networks,
        roster: Roster,
        sources: Mapping[Modality, str],
        offset: ClockOffset,
        rehearse: Callable[[Sequence[Capture]], Recogniser],
        ignore: Sequence[Region] = (),
    ) -> None:
        """`rehearse` gives the recogniser that storing some captures would."""
        self.step = Step.STARTING
        self.kept: list[Capture] = []
        """What is to be stored. Filled when the check begins."""
        self._roster, self._rehearse = roster, rehearse
        self._senses = Senses(networks, "", offset, ignore)
        self._faces = FaceCollector(roster, sources.get(Modality.FACE, ""))
        self._speech = SpeechCollector(networks, roster, sources.get(Modality.VOICE, ""))
        self._loudness = Loudness()
        self._sensors = {m: SensorChange(0.0, m, SensorState.STARTING) for m in sources}
        self._needs = Needs.of(roster.own, sources)
        self._check = Check((), bool)
        self._now_s: float | None = None
        self._waited_s = 0.0
        """Since the step began or last got something."""
        self._pose_waited_s = dict.fromkeys(Pose, 0.0)
        self._wrong_face_s = 0.0
        self._sentence, self._sentence_began_s = 0, 0.0
        self._voice_advice, self._voice_advice_s = "", 0.0
        self._counted: deque[Utterance] = deque(maxlen=4)
        self._unstored: deque[Capture] = deque(maxlen=3)
        self._earlier: list[Capture] = []

    @property
    def recognised(self) -> Mapping[Modality, bool | None]:
        return self._check.results

    def take(self, event: Event) -> None:
        """Raise a KinfolkError if there is no sensor, or the person cannot have this name."""
        passed_s = 0.0 if self._now_s is None else max(event.at_s - self._now_s, 0.0)
        self._now_s = max(event.at_s, self._now_s or event.at_s)
        sensed = self._senses.step(event)
        match event:
            case SensorChange():
                self._sensors[event.modality] = event
            case Frame():
                self._faces.see(event, sensed.tracks)
            case Sound():
                self._loudness.hear(event)
        self._hear(sensed)
        self._wait(min(passed_s, 1.0))
        self._advance()

    def stop(self) -> None:
        """End now, keeping what there is."""
        if self.step not in (Step.CHECK, Step.DONE):
            self._hear(self._senses.finish())
            self._begin_check()
        self._end()

    def progress(self) -> Progress:
        camera, microphone = self._works(Modality.FACE), self._works(Modality.VOICE)
        talking = self.step is Step.SPEECH
        advice = [self._faces.advice if camera and self.step is not Step.STARTING else None]
        if talking:
            advice.append(self._voice_advice if self._voice_advice_s else self._loudness.fault())
        frame = self._senses.latest
        shown = self._faces.shown
        return Progress(
            step=self.step,
            instruction=self._instruction(),
            sentence=prompts.SENTENCES[self._sentence % len(prompts.SENTENCES)] if talking else "",
            advice=tuple(filter(None, advice)),
            missing=() if self.step is Step.STARTING else self._missing(),
            poses={pose: pose in shown for pose in self._needs.poses if camera or shown},
            speech_s=round(self._speech.speech_s, 1),
            wanted_speech_s=self._needs.speech_s if microphone or self._speech.speech_s else 0.0,
            level=self._loudness.meter(self._now_s or 0.0) if microphone else None,
            preview=preview(frame) if frame else [],
        )

    def notes(self) -> list[str]:
        """Say what a finished sitting left out."""
        notes = []
        if self._speech.mismatch and not self._speech.speech_s:
            notes.append(f"The voice {self._roster.explain(self._speech.mismatch)}")
        elif (left_out_s := self._speech.left_out_s) >= _SENTENCE_S:
            notes.append(f"{left_out_s:.0f} s of speech seemed somebody else's, and was left out.")
        if self._faces.shown and (
            unmade := [p for p in self._needs.poses if p not in self._faces.shown]
        ):
            notes.append(f"A later sitting will ask for these poses again: {', '.join(unmade)}.")
        return notes

    def _hear(self, sensed: Sensed) -> None:
        for utterance in (encounter.utterance for encounter in sensed.heard):
            if self.step not in (Step.STARTING, Step.SPEECH) or not self._needs.speech_s:
                self._unstored.append(Capture(utterance.clip, utterance.embedding, ""))
            elif advice := self._speech.hear(utterance):
                self._voice_advice, self._voice_advice_s = advice, _ADVICE_S
            else:
                self._counted.append(utterance)
                self._waited_s = self._voice_advice_s = 0.0
        if not sensed.speaking and self._speech.speech_s >= self._sentence_began_s + _SENTENCE_S:
            self._sentence, self._sentence_began_s = self._sentence + 1, self._speech.speech_s
        for encounter in sensed.complete:
            if encounter.utterance in self._counted and len(encounter.tracks) == 1:
                self._senses.note_true_pair(encounter, encounter.tracks[0])

    def _wait(self, passed_s: float) -> None:
        self._waited_s += passed_s
        self._voice_advice_s = max(self._voice_advice_s - passed_s, 0.0)
        if self.step is Step.POSES and self._faces.sees_person and (pose := self._asked_pose()):
            self._pose_waited_s[pose] += passed_s
            self._waited_s = 0.0
        if self._faces.mismatch and not self.kept:
            self._wrong_face_s += passed_s
            if self._wrong_face_s > WRONG_FACE_PATIENCE_S:
                self._refuse_wrong_face()

    def _advance(self) -> None:
        if self.step is Step.STARTING and self._has_started():
            working = [modality for modality in self._sensors if self._works(modality)]
            if not working:
                raise UnavailableError(f"{' '.join(self._missing())} {prompts.NO_SENSOR}")
            self._needs = Needs.of(self._roster.own, working)
            self._begin(Step.SPEECH)
        if self.step is Step.SPEECH and (
            self._speech.speech_s >= self._needs.speech_s or self._has_stalled(Modality.VOICE)
        ):
            self._begin(Step.POSES)
        if self.step is Step.POSES and (not self._asked_pose() or self._has_stalled(Modality.FACE)):
            self._begin_check()
        if self.step is Step.CHECK:
            self._judge()
            if self._waited_s > CHECK_PATIENCE_S or not any(map(self._works, self._check.awaited)):
                self._end()

    def _begin(self, step: Step) -> None:
        self.step, self._waited_s = step, 0.0

    def _begin_check(self) -> None:
        self._refuse_wrong_face()
        self.kept = self._faces.faces(self._needs.poses) + self._speech.clips()
        if not self.kept:
            if self._speech.mismatch:
                why = f"The voice {self._roster.explain(self._speech.mismatch)}"
            else:
                why = " ".join(
                    ("No clear face and too little speech came.", *self.progress().advice)
                )
            raise RefusedError(f"{why} Nothing was added.")
        self._check = Check(self.kept, self._rehearse(self.kept))
        self._earlier = [*self._faces.latest, *self._unstored]
        self._faces.latest.clear()
        self._unstored.clear()
        self._begin(Step.CHECK)

    def _judge(self) -> None:
        for fresh in (self._faces.latest, self._unstored):
            self._check.judge(fresh)
            fresh.clear()

    def _end(self) -> None:
        """If nothing new came for the check, what came just before it and is not kept will do."""
        untried = [modality for modality, result in self.recognised.items() if result is None]
        self._check.judge(capture for capture in self._earlier if capture.modality in untried)
        self.step = Step.DONE

    def _refuse_wrong_face(self) -> None:
        if mismatch := self._faces.mismatch:
            raise RefusedError(f"This face {self._roster.explain(mismatch)} Nothing was added.")

    def _works(self, modality: Modality) -> bool:
        return modality in self._sensors and self._sensors[modality].state is SensorState.WORKING

    def _has_started(self) -> bool:
        patience_s = {SensorState.STARTING: START_PATIENCE_S, SensorState.WORKING: 0.0}
        states = (sensor.state for sensor in self._sensors.values())
        return all(self._waited_s >= patience_s.get(state, RETRY_PATIENCE_S) for state in states)

    def _has_stalled(self, modality: Modality) -> bool:
        return not self._works(modality) or self._waited_s > STALL_PATIENCE_S

    def _missing(self) -> tuple[str, ...]:
        return tuple(
            f"The {modality.sensor} is not available. {sensor.detail}".rstrip()
            for modality, sensor in self._sensors.items()
            if sensor.state not in (SensorState.WORKING, SensorState.ENDED)
        )

    def _asked_pose(self) -> Pose | None:
        waiting = (p for p in self._needs.poses if self._pose_waited_s[p] < POSE_PATIENCE_S)
        return next((pose for pose in waiting if pose not in self._faces.shown), None)

    def _instruction(self) -> str:
        if self.step is Step.POSES and (pose := self._asked_pose()):
            return prompts.POSE_REQUESTS[pose]
        if self.step is Step.CHECK:
            return f"Now a test: {' and '.join(prompts.CHECKS[m] for m in self.recognised)}."
        return prompts.INSTRUCTIONS.get(self.step, "")
