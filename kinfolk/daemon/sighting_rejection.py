"""A user's "that was not them", said of a sighting."""

from kinfolk.clock import calendar_time, now_s
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.sightings import TOGETHER_S, no_such_sighting
from kinfolk.household.corrections import store_rejections
from kinfolk.store.history import Action, Step
from kinfolk.values import Rejection
from kinfolk.words import Modality

_MAX_REJECTED = 4
"""Of the utterances of one visit."""


def reject_sighting(home: OpenHome, id: str) -> list[Rejection]:
    """Reject the face and the voice alike, or the other would bring the name back at once."""
    if (runner := home.runner) is None:
        raise no_such_sighting(id)
    state = runner.state
    visit = runner.thread.call(lambda: state.sightings.visit(id, now_s()))
    person_id, room = visit[0].person_id, visit[0].room
    rejections, steps = [], []
    for modality in dict.fromkeys(sighting.modality for sighting in visit):
        own = [sighting for sighting in visit if sighting.modality is modality][:_MAX_REJECTED]
        rejections += [Rejection(person_id, modality, sighting.embedding) for sighting in own]
        sensed_at = calendar_time(own[0].at_s)
        steps.append(Step(Action.REJECTED, person_id, modality, room=room, sensed_at=sensed_at))
    with home.household.changing() as change:
        store_rejections(home.household, rejections, steps)
        change.doubted.add(person_id)

    def end_visit() -> None:
        for sighting in visit:
            state.sightings.discard(sighting.id)
        if live := runner.rooms.get(room):  # It may have been removed since.
            live.drop(person_id)
        if now_s() - max(sighting.at_s for sighting in visit) <= TOGETHER_S:
            seen = (s for s in visit if s.modality is Modality.FACE)
            faces = {s.track_id: s.embedding for s in seen if s.track_id}
            state.arbiter.disown(room, person_id, faces, now_s())

    runner.thread.call(end_visit)
    return rejections
