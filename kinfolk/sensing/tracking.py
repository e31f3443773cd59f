"""Following the faces in one camera's frames."""

import itertools
from collections import deque
from collections.abc import Sequence

from kinfolk.embeddings.interface import Networks
from kinfolk.sensing.events import Frame
from kinfolk.sensing.faces import Face
from kinfolk.sensing.finding import distinct, find_in
from kinfolk.sensing.geometry import centre, overlap, whole
from kinfolk.sensing.looks import examine, take_look
from kinfolk.settings import Region

_track_ids = itertools.count(1)


class Tracker:
    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self.faces: list[Face] = []
        self.gone: deque[Face] = deque(maxlen=8)
        self._searched_s = -1e9

    def reset(self) -> None:
        self.gone.extend(self.faces)
        self.faces, self._searched_s = [], -1e9

    def see(self, frame: Frame, ignore: Sequence[Region]) -> bool:
        """Return whether there is news."""
        grey, at_s = frame.pixels.grey(), frame.at_s
        if at_s - self._searched_s < 0.19:
            for face in self.faces:
                face.glimpse(at_s, grey, None)
            return False
        self._searched_s = at_s
        before, self.faces = self.faces, []
        height, width = grey.shape
        for found in distinct(find_in(grey, self._networks.faces, whole(grey), 320 / width)):
            x, y = centre(found.box)
            if any(0 <= x / width - a <= w and 0 <= y / height - b <= h for a, b, w, h in ignore):
                continue
            face = next((f for f in before if overlap(f.box, found.box) > 0.5), None)
            if not face or at_s - face.looks[-1].at_s > (2 if face.steady else 0.5):
                picture = frame.pixels.bgr()
                if not (close := examine(picture, self._networks, found.box)):
                    continue
                look = take_look(picture, self._networks, close, at_s)
                if face and face.similarity(look) > 0.4:
                    face.looks.append(look)
                else:
                    face = Face(next(_track_ids), look)
            if face in before:
                before.remove(face)
            face.glimpse(at_s, grey, found)
            self.faces.append(face)
        self.gone.extend(before)
        return True
