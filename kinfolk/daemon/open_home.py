"""A home as operations reach it, with or without a running daemon."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from kinfolk.daemon.sensor_control import SensorControl
from kinfolk.errors import NOT_RUNNING, UnavailableError
from kinfolk.household.household import Household

if TYPE_CHECKING:
    from kinfolk.daemon.runner import Runner


@dataclass
class OpenHome:
    household: Household
    control: SensorControl
    runner: "Runner | None" = None

    @classmethod
    def of(cls, household: Household) -> "OpenHome":
        return cls(household, SensorControl(household.store))

    def require_runner(self) -> "Runner":
        if self.runner is None:
            raise UnavailableError(*NOT_RUNNING)
        return self.runner
