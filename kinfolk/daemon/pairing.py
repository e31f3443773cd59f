"""The devices that may open the page over the network, and the one-time codes that pair them."""

import hashlib
import re
import secrets
import threading
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from kinfolk.errors import DeniedError, NotFoundError, RefusedError, StoreError
from kinfolk.names import clean_name, name_key
from kinfolk.whole_file import write_whole

CODE_LASTS_S = 600
MAX_DEVICES = 50
_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"
"""None looks like another. Ten of them hold 49 bits."""
_MAX_CODES = 10
_NOTED_EVERY_S = 3600
"""How exact `last_used` is. Lowering it wears a memory card."""


@dataclass(frozen=True)
class PairedDevice:
    digest: str
    """Of its secret, which only the device has."""
    name: str
    paired: float
    last_used: float

    @property
    def id(self) -> str:
        return self.digest[-6:]


_FILE = TypeAdapter(list[PairedDevice], config=ConfigDict(defer_build=True))


class Pairings:
    """They have a file beside the store, so that no restored backup lets a revoked device in."""

    def __init__(self, file: Path) -> None:
        self._file, self._lock = file, threading.Lock()
        self._codes: dict[str, float] = {}

    @property
    def devices(self) -> list[PairedDevice]:
        try:
            return _FILE.validate_json(self._file.read_bytes())
        except FileNotFoundError:
            return []
        except (OSError, ValidationError) as error:
            raise StoreError(f"{self._file.name} is damaged. Delete it, and pair again.") from error

    def invite(self, now_s: float) -> str:
        """Return a code that pairs one device."""
        code = "".join(secrets.choice(_LETTERS) for _ in range(10))
        with self._lock:
            self._require_room()
            latest = [*self._codes.items(), (_digest(code), now_s + CODE_LASTS_S)]
            self._codes = dict(latest[-_MAX_CODES:])
        return f"{code[:5]}-{code[5:]}"

    def pair(self, code: str, name: str, now_s: float, today: float) -> tuple[PairedDevice, str]:
        """Spend a code, and return the new device with its secret."""
        key, secret = _digest(re.sub(r"[\W_]", "", code).upper()), secrets.token_urlsafe(32)
        device = PairedDevice(_digest(secret), clean_name(name), today, today)
        with self._lock:
            if now_s > self._codes.get(key, -1):
                raise DeniedError(
                    "That code is wrong, has been used, or is more than "
                    f"{CODE_LASTS_S // 60} minutes old."
                )
            self._require_room()
            self._store([*self.devices, device])
            del self._codes[key]
        return device, secret

    def holder_of(self, secret: str) -> PairedDevice | None:
        digest = _digest(secret)
        return next((device for device in self.devices if device.digest == digest), None)

    @staticmethod
    def is_use_news(device: PairedDevice, today: float) -> bool:
        return abs(today - device.last_used) >= _NOTED_EVERY_S

    def note_use(self, used: PairedDevice, today: float) -> None:
        with self._lock:
            self._store([replace(d, last_used=today) if d == used else d for d in self.devices])

    def revoke(self, id_or_name: str) -> PairedDevice:
        """Unspent codes go too, since whoever had the device may have seen one."""
        with self._lock:
            found = [d for d in self.devices if name_key(id_or_name) in (d.id, name_key(d.name))]
            if not found:
                raise NotFoundError("No such device is paired.", "`kinfolk devices` lists them.")
            if len(found) > 1:
                raise RefusedError("Several devices have that name.", "Give the id of one.")
            self._codes = {}
            self._store([device for device in self.devices if device != found[0]])
        return found[0]

    def _require_room(self) -> None:
        if len(self.devices) >= MAX_DEVICES:
            raise RefusedError(f"At most {MAX_DEVICES} devices can be paired. Revoke one first.")

    def _store(self, devices: list[PairedDevice]) -> None:
        try:
            write_whole(self._file, _FILE.dump_json(devices))
        except OSError as error:
            raise StoreError(
                f"The list of paired devices cannot be written: {error.strerror}. Nothing changed."
            ) from error


def _digest(secret: str) -> str:
    """Digests are compared, so the time that this takes tells nothing of a secret."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
