"""A copy of the gallery, for the commands that recognise in a process of their own."""

from kinfolk.frontends.operation import Right, operation
from kinfolk.household.household import Household


@operation(Right.MANAGE, writes=False)
def copy(household: Household) -> dict[str, object]:
    with household.lock:
        return {
            "models": [household.networks.face_embedder.key, household.networks.voice_embedder.key],
            "names": dict(household.names()),
            "references": household.references(),
            "rejections": household.rejections(),
        }
