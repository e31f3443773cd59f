"""The devices that may open the page over the network."""

from kinfolk.clock import now_s
from kinfolk.daemon.health import Component
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.pairing import CODE_LASTS_S, PairedDevice
from kinfolk.errors import RefusedError, UnavailableError
from kinfolk.frontends.operation import Right, operation


@operation(Right.MANAGE, writes=False)
def paired(home: OpenHome) -> list[dict[str, object]]:
    return [_shown(device) for device in home.pairings.devices]


@operation(Right.MANAGE)
def revoke(home: OpenHome, id: str) -> dict[str, object]:
    """A device's name will do for its id."""
    return _shown(home.pairings.revoke(id))


@operation(Right.MANAGE, writes=False)
def invite(home: OpenHome) -> dict[str, object]:
    """The page is not offered this, so a device that is lost cannot pair others."""
    page = home.household.settings.page
    for fault in home.require_runner().health.faults():
        if fault.component is Component.PAGE:
            raise UnavailableError(fault.text, fault.cure)
    if not page.network:
        raise RefusedError("The page is not on the network.", "Run `kinfolk ui --pair`.")
    where = page.model_dump(include={"host", "port", "name"}) | {"tls": bool(page.cert_file)}
    return where | {"code": home.pairings.invite(now_s()), "lasts_s": CODE_LASTS_S}


def _shown(device: PairedDevice) -> dict[str, object]:
    return {key: getattr(device, key) for key in ("id", "name", "paired", "last_used")}
