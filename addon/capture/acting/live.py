"""One person's hands and face from a stream of frames."""

from ....tracking_core.arrays import Floats
from ....tracking_core.cameras.camera import Camera
from ....tracking_core.passes.acting.live import PartFilter
from ....tracking_core.readings import Readings
from ..job import Job
from ..media.frame import Frame
from .face_follower import FaceFollower
from .following import Body
from .hand_follower import HandFollower
from .reading import INTERVALS
from .sizes import LEAST_SCALES


class LiveActing:
    """For each frame, `look` and then `advance`. They share nothing, so each may have a thread of its own."""

    def __init__(self, job: Job, height: float) -> None:
        """It goes by the job's `hands`, `face`, `preset` and tracker."""
        hands, face, intervals = LEAST_SCALES[job.hands], LEAST_SCALES[job.face], INTERVALS[job.preset]
        self._hands = HandFollower(hands, intervals[0]) if hands else None
        self._face = FaceFollower(face, intervals[1]) if face else None
        self.filters = [PartFilter(part, height, job.search) for part in range(3)]

    def look(self, frame: Frame, body: Body | None) -> list[Readings | None]:
        """Readings of the left hand, the right hand and the face. `body` is None where none was found."""
        hands = self._hands.look(frame, body) if self._hands else (None, None)
        look = self._face and self._face.look(frame, body)
        return [*hands, self._face.read([look]) if self._face and look else None]

    def advance(
        self, time: float, readings: list[Readings | None], camera: Camera, guides: Floats | None = None
    ) -> list[Floats | None]:
        """The state of each of those, or None for one that has not been seen yet. `guides` are (3, 6)."""
        return [
            each.advance(time, reading, camera, None if guides is None else guides[part])
            for part, (each, reading) in enumerate(zip(self.filters, readings, strict=True))
        ]
