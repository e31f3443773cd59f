"""What a room's camera sees, and which regions of it are ignored."""

from kinfolk.daemon.open_home import OpenHome
from kinfolk.frontends.operation import Right, operation
from kinfolk.household import zones
from kinfolk.household.household import Household
from kinfolk.settings import Region


@operation(Right.MANAGE, writes=False)
def preview(home: OpenHome, room: str = "") -> object:
    live = home.require_runner().rooms[home.household.settings.room(room).name]
    from kinfolk.daemon.preview import preview

    return None if home.control.paused else preview(live, home.household.names())


@operation(Right.MANAGE, writes=False)
def ignored(household: Household, room: str = "") -> list[dict[str, object]]:
    """Return the regions of one room, or of all. Those of `config.toml` have no number or id."""
    listed: list[dict[str, object]] = []
    for chosen in [household.settings.room(room)] if room else household.settings.rooms:
        fixed = [(None, region) for region in chosen.ignore]
        for number, region in [*fixed, *enumerate(zones.drawn(household, chosen), 1)]:
            id = number and zones.id_of(region)
            listed.append({"room": chosen.name, "number": number, "id": id, "region": region})
    return listed


@operation(Right.MANAGE)
def ignore(household: Household, region: Region, room: str = "") -> None:
    zones.add(household, household.settings.room(room), region)


@operation(Right.MANAGE)
def unignore(
    household: Household, number: int | None = None, id: str | None = None, room: str = ""
) -> Region:
    return zones.remove(household, household.settings.room(room), number, id)
