"""What the user should know about the hands and the face of a take."""

from collections.abc import Iterator

from ..take_file import TakeFile


def remarks_on_parts(take_file: TakeFile) -> Iterator[str]:
    job, path, people = take_file.job, take_file.footage[0].path, take_file.take.performances
    has = {"hands": any(any(each.hands) for each in people), "face": any(each.face for each in people)}
    if people and not people[0].has_body:
        yield f"{path}: shows no body, so the take has only the {' and the '.join(name for name in has if has[name])}"
    for name in (name for name in has if getattr(job, name) and not has[name]):
        yield f"{path}: the {name} could not be read in it"
