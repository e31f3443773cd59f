"""A home as operations reach it, with or without a running daemon."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from kinfolk.daemon.pairing import Pairings
from kinfolk.daemon.sensor_control import SensorControl
from kinfolk.daemon.settings_keeper import SettingsKeeper
from kinfolk.errors import NOT_RUNNING, UnavailableError
from kinfolk.household.household import Household

if TYPE_CHECKING:
    from kinfolk.daemon.runner import Runner


@dataclass
class OpenHome:
    household: Household
    control: SensorControl
    runner: "Runner | None" = None
    keeper: SettingsKeeper | None = None
    """None if the settings come from no file."""

    def __post_init__(self) -> None:
        self.pairings = Pairings(self.household.store.database.path.parent / "paired-devices.json")

    @classmethod
    def of(cls, household: Household) -> "OpenHome":
        return cls(household, SensorControl(household.store))

    def require_keeper(self) -> SettingsKeeper:
        if self.keeper is None:
            raise UnavailableError("These settings come from no file, and cannot be changed.")
        return self.keeper

    def require_runner(self) -> "Runner":
        if self.runner is None:
            raise UnavailableError(*NOT_RUNNING)
        return self.runner
