"""From a job to a take, as a list of passes."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from ...tracking_core.arrays import Floats
from ...tracking_core.body.prismatic import FigurePerformance
from ...tracking_core.corrections import Feel
from ...tracking_core.errors import InputError
from ...tracking_core.parallel import use_cores
from ...tracking_core.passes.performance import solve_performance
from ...tracking_core.passes.presets import PRESETS, Search
from ...tracking_core.progress import Report, part_of
from ...tracking_core.take import Performance, Take, View
from .acting.remarks import remarks_on_parts
from .acting.sizes import may_be_close_up, subject_of
from .detect.detection import Wanted, detect_shots
from .detect.imported import link_people
from .detect.pace import Pace
from .detect.people import Detections, led_by, nobody_in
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
from .stage.sense import doubts_about
from .stage.staging import Stage, set_stage
from .take_file import TakeFile
from .tasks.progress import Progress, Status
from .tasks.side_by_side import side_by_side
from .tasks.threads import core_count

if TYPE_CHECKING:
    from .acting.performing import Acting
    from .acting.reading import Found

# A performer's sources are made in this order, and each starts from what those before it have found.
FEEDS: tuple[type[Feed], ...] = (KeypointFeed, DepthFeed, TemplateFeed, StereoFeed, PictureFeed)
_DETECTING, _STAGING, _SOLVING = 1.0, 0.2, 0.5  # shares of the time, for each view or person
_ACTING = "Hands and face"


class Observed(NamedTuple):
    """What the networks have found already in a job's one video."""

    detections: Detections
    parts: "Found"


def run(
    job: Job, tell: Callable[[Status], None] = lambda status: None, observed: Observed | None = None
) -> list[TakeFile]:
    """Track `job`, telling of progress and warnings on the way. Gives a take for each shot.

    Raises:
        InputError: If some input cannot be used.
    """
    use_cores(core_count())
    inputs = listen(open_inputs(job.checked()))
    times = take_times(inputs[0].footage, job.start, job.end)
    feeds = [] if job.flat else [feed for kind in FEEDS if (feed := kind.open(job, inputs, times))]
    detecting = _DETECTING * len(inputs) * job.detects * (not observed)
    progress = Progress(tell, detecting + sum(_shares(job, feeds)))
    if not job.detects:
        return [_take(job, inputs, feeds, times, [], progress, 1)]
    if observed:
        return [_shot(job, inputs, feeds, times, [observed.detections], progress, 1, observed.parts) or _refuse(inputs)]

    try:
        shots = _detect(job, inputs, feeds, progress.start("Finding people", detecting))
    except InputError:
        if take_file := _close_up(job, inputs, times, progress):
            return [take_file]
        raise
    if not shots[0][0].span:
        return [_shot(job, inputs, feeds, times, shots[0], progress, 1) or _refuse(inputs)]
    takes: list[TakeFile] = []
    for detections in shots:
        start, end = detections[0].span
        within = take_times(inputs[0].footage, start, end)
        shot, own_feeds = replace(job, start=start, end=end), [feed.during(within) for feed in feeds]
        takes += filter(None, [_shot(shot, inputs, own_feeds, within, detections, progress, len(within) / len(times))])
    spans = ", ".join(f"{each.job.start:.2f} to {each.job.end:.2f} s" for each in takes or _refuse(inputs))
    progress.warn([f"{inputs[0].footage.info.path}: has cuts, so each shot with a performer is a take: {spans}"])
    return takes


def _shares(job: Job, feeds: Sequence[Feed]) -> tuple[float, float, float]:
    """Of the time, for staging, sensing and solving."""
    sensing = sum(feed.share for feed in feeds)
    return _STAGING, sensing, _SOLVING * (job.people or 2) + 4 * sensing


def _refuse(inputs: Sequence[Input]) -> NoReturn:
    raise nobody_in(inputs[0].footage.info.path)


def _shot(
    job: Job,
    inputs: Sequence[Input],
    feeds: Sequence[Feed],
    times: Floats,
    detections: Sequence[Detections],
    progress: Progress,
    share: float,
    parts: "Found | None" = None,
) -> TakeFile | None:
    """As `_take`, unless the detector has made up a body from a close-up."""
    keypoints = detections[0].people[0].keypoints
    if not job.keypoints and may_be_close_up(keypoints, inputs[0].camera.size):
        from .acting.close_up import is_invented

        if is_invented(inputs[0], keypoints, job.cache):
            return _close_up(job, inputs, times, progress)
    return _take(job, inputs, feeds, times, detections, progress, share, parts)


def _close_up(job: Job, inputs: Sequence[Input], times: Floats, progress: Progress) -> TakeFile | None:
    if job.keypoints or not job.reads_parts:
        return None
    from .acting.close_up import track_close_up

    if take_file := track_close_up(job, inputs, times, progress.start(_ACTING, _SOLVING)):
        progress.warn(warning for given in inputs for warning in given.footage.warnings)
        progress.warn(remarks_on_parts(take_file))
    return take_file


def _acting(
    job: Job,
    inputs: Sequence[Input],
    starts: Sequence[float],
    times: Floats,
    cast: Sequence[Performer],
    parts: "Found | None",
) -> "Acting | None":
    """Begin to read the hands and faces that are large enough, if any are."""
    views = [[subject_of(job, each.keypoints[view], start) for each in cast] for view, start in enumerate(starts)]
    if not any(any(subject.least_scales) for subjects in views for subject in subjects):
        return None
    from .acting.performing import Acting

    return Acting(job, inputs, starts, times, views, parts)


def _take(
    job: Job,
    inputs: Sequence[Input],
    feeds: Sequence[Feed],
    times: Floats,
    detections: Sequence[Detections],
    progress: Progress,
    share: float,
    parts: "Found | None" = None,
) -> TakeFile:
    """The take of one shot, which is this `share` of the footage."""
    staging, _, solving = (share * part for part in _shares(job, feeds))
    report = progress.start("Placing the cameras", staging)
    starts, everyone = align_views(inputs, detections) if detections else ([0.0], [Performer((None,))])
    cast = choose(everyone, job.people, job.heights)
    lead = by_rank(cast)[0]
    acting = _acting(job, inputs, starts, times, cast, parts)
    with acting or nullcontext():
        stage = set_stage(inputs, starts, detections, lead, times, job.camera_moves, report)
        for feed in filter(lambda feed: feed.share, feeds):
            stage = feed.sense(stage, lead, progress.start("Finding the figure", feed.share))

        report = progress.start("Solving", solving / (3 if acting else 1))
        performances, figures = list[Performance](), list[FigurePerformance]()
        if job.flat:
            figures = [
                track_figure(job, inputs[0], each, times, part_of(report, k, len(cast))) for k, each in enumerate(cast)
            ]
        else:
            performances, stage = _solve(
                cast, feeds, stage, times, job.search, Feel(job.smoothness, job.foot_lock), report
            )
        if acting:
            report = progress.start(_ACTING, solving * 2 / 3)
            performances = [
                acting.added_to(k, each, stage.cameras, part_of(report, k, len(cast)))
                for k, each in enumerate(performances)
            ]

    progress.warn(warning for given in inputs for warning in given.footage.warnings)
    progress.warn([*(warning for found in detections for warning in found.warnings), *stage.warnings])
    wanted = job.people or len(job.heights)
    progress.warn(f"{inputs[0].footage.info.path}: {remark}" for remark in remarks_on(cast, everyone, wanted))
    infos = tuple(given.footage.info for given in inputs)
    views = tuple(View(info.path, stage.cameras[k], info.fps, stage.starts[k]) for k, info in enumerate(infos))
    take_file = TakeFile(Take(times, views, tuple(performances)), infos, job, tuple(figures))
    progress.warn([*doubts_about(take_file, is_only_shot=share == 1), *remarks_on_parts(take_file)])
    return take_file


def _detect(job: Job, inputs: Sequence[Input], feeds: Sequence[Feed], report: Report) -> list[tuple[Detections, ...]]:
    """For each shot, what each view found. Only the footage of one camera with no depth may have cuts."""
    # In another view a bystander may stand nearer than the subject, so there is room for one more.
    people = job.people and job.people + (len(inputs) > 1)
    subject = job.subject and (*job.subject, job.start)[:3]
    mask_every = min((feed.mask_every for feed in feeds if feed.mask_every), default=0)
    pace = Pace(PRESETS[job.preset].stride, PRESETS[job.preset].calm, mask_every, job.search.keeps_several)

    def detect(view: int, given: Input, report: Report) -> tuple[Detections, ...]:
        def watch(frame: Frame, pixels: Floats, confidence: Floats) -> None:
            for feed in feeds:
                feed.watch(view, frame, pixels, confidence)

        wanted = Wanted(people, () if view else subject, cuts=len(inputs) == 1 and not job.depth)
        indices = given.frames_between(job.start, job.end, is_first=not view)
        if given.imported:
            found = link_people(*given.imported, given.footage, indices)
            return (led_by(found, wanted.subject, str(given.imported[0])) if wanted.subject else found,)
        return detect_shots(given.footage, indices, wanted, pace, job.cache, report, watch)

    views = side_by_side([partial(detect, view, given) for view, given in enumerate(inputs)], report)
    return list(zip(*views, strict=True))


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
