from pathlib import Path

from clips import demo_pictures, write_video

from limber.addon.capture.batch import run_batch, takes_for
from limber.addon.capture.job import Job
from limber.tracking_core.clips.takes import from_origin


def test_every_video_has_a_name_of_its_own(tmp_path):
    names = ["a/Run.MOV", "a/walk.mp4", "a/walk.mov", "a/walk_shot2.mp4", "a/._walk.mp4", "a/notes.txt", "b/run.mov"]
    for path in (tmp_path / name for name in names):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    takes = takes_for([tmp_path / "a", tmp_path / "b", tmp_path / "a" / "walk.mp4"], Path("out"))
    assert [take.stem for take in takes.values()] == [
        "a_Run_MOV",
        "walk_mov",
        "walk_mp4",
        "walk_shot2_mp4",
        "b_run_mov",
    ]


def test_a_bad_file_stops_nothing_and_a_second_run_does_only_what_is_missing(tmp_path):
    videos, out, job = tmp_path / "videos", tmp_path / "new" / "out", Job(preset="fast")
    videos.mkdir()
    (videos / "broken.mp4").write_bytes(b"no video")
    write_video(videos / "walk.1.mp4", demo_pictures(15))
    first = run_batch([videos], out, job, from_origin)
    assert (first.written, len(first.failures)) == ([out / "walk.1.bvh"], 1)
    assert "broken.mp4" in first.failures[0]

    (videos / "broken.mp4").unlink()
    times = {path: path.stat().st_mtime_ns for path in out.iterdir()}
    assert run_batch([videos], out, job).skipped == 1
    assert run_batch([videos], out, job, suffixes=(".bvh", ".trc")).written == [out / "walk.1.trc"]
    assert times == {path: path.stat().st_mtime_ns for path in times}

    (tmp_path / "walk.1.mp4").write_bytes(b"another video")
    assert "choose another folder" in run_batch([tmp_path / "walk.1.mp4"], out, job).failures[0]
