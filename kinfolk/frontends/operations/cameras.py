"""What a room's camera sees, which regions of it are ignored, and its found screens."""

from kinfolk.daemon.open_home import OpenHome
from kinfolk.frontends.operation import Right, operation
from kinfolk.household import screens as found_screens
from kinfolk.household import zones
from kinfolk.household.household import Household
from kinfolk.settings import Region, Room


@operation(Right.MANAGE, writes=False)
def preview(home: OpenHome, room: str = "") -> object:
    live = home.require_runner().rooms[home.household.settings.room(room).name]
    from kinfolk.daemon.preview import preview

    return None if home.control.paused else preview(live, home.household.names())


@operation(Right.MANAGE, writes=False)
def ignored(household: Household, room: str = "") -> list[dict[str, object]]:
    """Return the regions of one room, or of all. Those of `config.toml` have no number or id."""
    listed: list[dict[str, object]] = []
    for chosen in _rooms(household, room):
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


@operation(Right.MANAGE, writes=False)
def screens(household: Household, room: str = "") -> list[dict[str, object]]:
    """Return the found screens of one room, or of all, and the places that are said to be none."""
    return [
        {
            "room": chosen.name,
            "id": screen.id,
            "dismissed": dismissed,
            "corners": screen.corners,
            "region": screen.region,
        }
        for chosen in _rooms(household, room)
        for dismissed, read in ((False, found_screens.found), (True, found_screens.dismissed))
        for screen in read(household, chosen)
    ]


@operation(Right.MANAGE)
def dismiss_screen(household: Household, id: str, room: str = "") -> None:
    found_screens.dismiss(household, _rooms(household, room), id)


@operation(Right.MANAGE)
def take_back_screen(household: Household, id: str, room: str = "") -> None:
    found_screens.take_back(household, _rooms(household, room), id)


def _rooms(household: Household, room: str) -> list[Room]:
    return [household.settings.room(room)] if room else list(household.settings.rooms)
