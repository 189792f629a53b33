"""From a job to a take, as a list of passes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...tracking_core.arrays import Floats
from ...tracking_core.body.prismatic import FigurePerformance
from ...tracking_core.corrections import Feel
from ...tracking_core.passes.performance import solve_performance
from ...tracking_core.passes.presets import PRESETS, Search
from ...tracking_core.progress import Report, part_of
from ...tracking_core.take import Performance, Take, View
from .detect.detection import Detections, detect_people
from .detect.follower import Pace
from .detect.imported import link_people
from .job import Job
from .media.frame import Frame
from .sources.depth import DepthFeed
from .sources.flat import track_figure
from .sources.interface import Feed
from .sources.keypoints import KeypointFeed
from .sources.pictures import PictureFeed
from .sources.stereo import StereoFeed
from .sources.templates import TemplateFeed
from .stage.cast import Performer, align_views, by_rank, choose, remarks_on
from .stage.inputs import Input, listen, open_inputs, take_times
from .stage.staging import Stage, set_stage
from .take_file import TakeFile
from .tasks.progress import Progress, Status

# A performer's sources are made in this order, and each starts from what those before it have found.
FEEDS: tuple[type[Feed], ...] = (KeypointFeed, DepthFeed, TemplateFeed, StereoFeed, PictureFeed)
_DETECTING, _STAGING, _SOLVING = 1.0, 0.2, 0.5  # shares of the time, for each view or person


def run(job: Job, tell: Callable[[Status], None] = lambda status: None) -> list[TakeFile]:
    """Track `job`, telling of progress and warnings on the way. Gives a take for each shot.

    Raises:
        InputError: If some input cannot be used.
    """
    inputs = listen(open_inputs(job.checked()))
    times = take_times(inputs[0].footage, job.start, job.end)
    feeds = [] if job.flat else [feed for kind in FEEDS if (feed := kind.open(job, inputs, times))]
    detecting, sensing = _DETECTING * len(inputs) * job.detects, sum(feed.share for feed in feeds)
    solving = _SOLVING * (job.people or 2) + 4 * sensing
    progress = Progress(tell, detecting + _STAGING + sensing + solving)

    detections = _detect(job, inputs, feeds, progress.start("Finding people", detecting)) if job.detects else []
    report = progress.start("Placing the cameras", _STAGING)
    starts, everyone = align_views(inputs, detections) if detections else ([0.0], [Performer((None,))])
    cast = choose(everyone, job.people, job.heights)
    lead = by_rank(cast)[0]
    stage = set_stage(inputs, starts, detections, lead, times, job.camera_moves, report)
    for feed in filter(lambda feed: feed.share, feeds):
        stage = feed.sense(stage, lead, progress.start("Finding the figure", feed.share))

    report = progress.start("Solving", solving)
    performances, figures = list[Performance](), list[FigurePerformance]()
    if job.flat:
        figures = [
            track_figure(job, inputs[0], each, times, part_of(report, k, len(cast))) for k, each in enumerate(cast)
        ]
    else:
        performances, stage = _solve(cast, feeds, stage, times, job.search, Feel(job.smoothness, job.foot_lock), report)

    progress.warn(warning for given in inputs for warning in given.footage.warnings)
    progress.warn([*(warning for found in detections for warning in found.warnings), *stage.warnings])
    wanted = job.people or len(job.heights)
    progress.warn(f"{inputs[0].footage.info.path}: {remark}" for remark in remarks_on(cast, everyone, wanted))
    infos = tuple(given.footage.info for given in inputs)
    views = tuple(View(info.path, stage.cameras[k], info.fps, stage.starts[k]) for k, info in enumerate(infos))
    return [TakeFile(Take(times, views, tuple(performances)), infos, job, tuple(figures))]


def _detect(job: Job, inputs: Sequence[Input], feeds: Sequence[Feed], report: Report) -> list[Detections]:
    # In another view a bystander may stand nearer than the subject, so there is room for one more.
    people = job.people and job.people + (len(inputs) > 1)
    pace = Pace(PRESETS[job.preset].stride, PRESETS[job.preset].calm)
    mask_every = min((feed.mask_every for feed in feeds if feed.mask_every), default=0)

    def detect(view: int, given: Input) -> Detections:
        def watch(frame: Frame, pixels: Floats, confidence: Floats) -> None:
            for feed in feeds:
                feed.watch(view, frame, pixels, confidence)

        indices = given.frames_between(job.start, job.end, is_first=not view)
        if given.imported:
            return link_people(*given.imported, given.footage, indices)
        part = part_of(report, view, len(inputs))
        return detect_people(given.footage, indices, people, mask_every, job.cache, part, pace, watch)

    return [detect(view, given) for view, given in enumerate(inputs)]


def _solve(
    cast: Sequence[Performer],
    feeds: Sequence[Feed],
    stage: Stage,
    times: Floats,
    search: Search,
    feel: Feel,
    report: Report,
) -> tuple[list[Performance], Stage]:
    """The first person solved settles the cameras and the floor, which then hold for the others."""
    solved = {}
    for index, performer in enumerate(by_rank(cast)):
        sources = [source for feed in feeds if (source := feed.source(stage, performer))]
        part = part_of(report, index, len(cast))
        solved[performer], cameras = solve_performance(times, stage.cameras, sources, search, feel, part)
        stage = replace(stage, cameras=cameras, calibrated=True)
    return [solved[performer] for performer in cast], stage
