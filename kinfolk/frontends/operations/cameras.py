"""What a room's camera sees, and which regions of it are ignored."""

from kinfolk.errors import NotFoundError
from kinfolk.frontends.operation import Right, operation
from kinfolk.household import zones
from kinfolk.household.household import Household
from kinfolk.settings import Region


@operation(Right.MANAGE, writes=False)
def preview(household: Household, room: str = "") -> object:
    live = household.require_live().rooms[household.settings.room(room).name]
    from kinfolk.daemon.preview import preview

    return preview(live, household.names())


@operation(Right.MANAGE, writes=False)
def ignored(household: Household, room: str = "") -> list[dict[str, object]]:
    """Return the regions of one room, or of all. Those of `config.toml` have no number or id."""
    listed: list[dict[str, object]] = []
    for chosen in [household.settings.room(room)] if room else household.settings.rooms:
        fixed = [(None, region) for region in chosen.ignore]
        for number, region in [*fixed, *enumerate(zones.drawn(household.store, chosen), 1)]:
            id = number and zones.id_of(region)
            listed.append({"room": chosen.name, "number": number, "id": id, "region": region})
    return listed


@operation(Right.MANAGE)
def ignore(household: Household, region: Region, room: str = "") -> None:
    chosen = household.settings.room(room)
    with household.lock:
        zones.draw(household, chosen, [*zones.drawn(household.store, chosen), region])


@operation(Right.MANAGE)
def unignore(
    household: Household, number: int | None = None, id: str | None = None, room: str = ""
) -> Region:
    """Stop ignoring the drawn region that has this number or this id, and return it."""
    chosen = household.settings.room(room)
    with household.lock:
        drawn = zones.drawn(household.store, chosen)
        for place, region in enumerate(drawn, 1):
            if place == number or zones.id_of(region) == id:
                zones.draw(household, chosen, [other for other in drawn if other != region])
                return region
    if number is None:
        raise NotFoundError("That region has been removed already.")
    raise NotFoundError(
        f"{chosen.name} has no drawn region {number}.", "`kinfolk ignore` lists them."
    )
