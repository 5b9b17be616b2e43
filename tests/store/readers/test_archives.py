import bz2
import gzip
import io
import lzma
import os
import random
import shutil
import tarfile
import zipfile
from dataclasses import replace

import pytest

from store.readers import compression, discover, files, read
from store.readers.archives import zstd
from tests.store.readers import logs
from tests.store.readers.support import (
    USER,
    atif,
    calls,
    read_all,
    read_one,
    save,
    save_lines,
    says,
    trial_folder,
)

RUN = atif(USER, calls(output="a"), says("Done."))
COMPRESS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n"


def pack(folder, target):
    """With the folder itself as the archive's root."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.suffix == ".zip":
        shutil.make_archive(target.with_suffix(""), "zip", folder)
        return target
    with tarfile.open(fileobj=(written := io.BytesIO()), mode="w") as tar:
        tar.add(folder, ".")
    target.write_bytes(COMPRESS.get(target.suffix[1:], bytes)(written.getvalue()))
    return target


def compress(file, kind="gz"):
    file.with_name(f"{file.name}.{kind}").write_bytes(COMPRESS[kind](file.read_bytes()))
    file.unlink()


def all_sorts(folder):
    trial_folder(folder / "job/a", RUN | {"continued_trajectory_ref": "more.json"})
    save(folder / "job/a/agent/more.json", atif(says("More.")))
    save(folder / "job/a/verifier/test-stdout.txt", "FAILED t.py::x")
    save(folder / "job/result.json", {"id": "j", "stats": {}})
    save_lines(folder / "claude/s.jsonl", logs.claude_session())
    save_lines(folder / "claude/s/subagents/agent-x.jsonl", logs.claude_lines(isSidechain=True))
    save(folder / "swe/a__b-1/a__b-1.traj.json", logs.mini_swe_agent(1))
    save(folder / "swe/logs/run_evaluation/r/m/a__b-1/report.json", {"resolved": True})
    return folder


def wherever(path):
    return [replace(trial, path="", job=replace(trial.job, path="")) for trial in read_all(path)]


def searched(path):
    skipped = {}
    trials = [read(found) for found in discover([path], skipped.__setitem__)]
    return {t.name: t.problem for t in trials}, {
        os.path.relpath(p, path): cause for p, cause in skipped.items()
    }


@pytest.mark.parametrize("kind", ["zip", "tar", *(f"tar.{kind}" for kind in COMPRESS)])
def test_an_archive_reads_like_its_folder(tmp_path, kind):
    archive = pack(all_sorts(tmp_path / "plain"), tmp_path / f"packed/all.{kind}")
    assert len(plain := wherever(tmp_path / "plain")) == 3
    assert wherever(archive) == wherever(archive.parent) == plain
    assert read_one(archive / "job/a").path == f"{archive}/job/a"
    assert list(archive.parent.iterdir()) == [archive]


@pytest.mark.parametrize("kind", COMPRESS)
def test_any_file_may_be_compressed(tmp_path, kind):
    plain = wherever(all_sorts(tmp_path / "runs"))
    for file in list((tmp_path / "runs").rglob("*.*")):
        compress(file, kind)
    assert wherever(tmp_path / "runs") == plain
    assert wherever(pack(tmp_path / "runs", tmp_path / "runs.zip")) == plain


def test_an_archive_in_an_archive(tmp_path):
    pack(all_sorts(tmp_path / "plain"), tmp_path / "outer/inner.tar.gz")
    assert wherever(pack(tmp_path / "outer", tmp_path / "outer.zip")) == wherever(tmp_path / "plain")


def test_trials_that_are_packed_one_by_one_are_one_job(tmp_path):
    pack(trial_folder(tmp_path / "x/a", RUN), tmp_path / "job/a.zip")
    pack(trial_folder(tmp_path / "y/b", RUN).parent, tmp_path / "job/b.tar.gz")
    assert [(t.name, t.job.name, len(t.steps)) for t in read_all(tmp_path / "job")] == [
        ("a", "job", 3),
        ("b", "job", 3),
    ]


def test_what_gives_no_trial_is_named(tmp_path):
    root = tmp_path / "runs"
    for name, written in {
        "pointer.jsonl": POINTER,
        "pointer.tar.gz": POINTER,
        "broken.zip": "PK and no more",
        "empty.json": "",
        "other.7z": "7z",
        "chat.jsonl": '{"said": [{"role": "assistant"}]}',
        "package.json": "{}",
    }.items():
        save(root / name, written)
    (root / "cut.jsonl.gz").write_bytes(gzip.compress(b"{}" * 99)[:-9])
    pack(save(tmp_path / "src/a.py", "").parent, root / "src.tar")
    (root / "link").symlink_to(tmp_path / "src")
    trials, skipped = searched(root)
    assert not trials and {name: cause[:9] for name, cause in skipped.items()} == {
        "pointer.jsonl": "a Git LFS",
        "pointer.tar.gz": "a Git LFS",
        "broken.zip": "damaged (",
        "empty.json": "the file ",
        "other.7z": "packed in",
        "chat.jsonl": "not a tra",
        "cut.jsonl.gz": "cut off",
        "src.tar": "an archiv",
        "link": "a link to",
    }


@pytest.mark.parametrize("kind", ["tar", "tar.gz", "zip"])
def test_an_archive_cut_anywhere_says_so(tmp_path, kind):
    for name in "abc":
        trial_folder(tmp_path / "job" / name, RUN)
    whole = pack(tmp_path / "job", tmp_path / f"job.{kind}").read_bytes()
    end = len(whole.rstrip(b"\0"))
    for size in [*random.Random(1).sample(range(end), 25), *range(512, end, 1024)]:
        (cut := tmp_path / f"{size}.{kind}").write_bytes(whole[:size])
        assert "." in searched(cut)[1]
        assert all(trial.problem or len(trial.steps) == 3 for trial in read_all(cut))


def test_no_member_leads_out_of_its_archive(tmp_path):
    private = save(tmp_path / "private.json", RUN)
    with tarfile.open(archive := tmp_path / "a.tar", "w") as tar:
        tar.add(private, "../../up.json")
        link = tarfile.TarInfo("link.json")
        link.type, link.linkname = tarfile.SYMTYPE, str(private)
        tar.addfile(link)
    assert read_one(archive).path == f"{archive}/up.json"
    assert searched(archive)[1] == {"link.json": "a link in an archive, not followed"}


def test_limits_on_what_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10_000)
    monkeypatch.setattr(compression, "MAX_UNPACKED", 10_000)
    compress(trial_folder(tmp_path / "t", " " * 20_000) / "agent/trajectory.json")
    assert "trajectory.json.gz: unpacked, it is past the limit" in read_one(tmp_path / "t").problem
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("weights.bin", " " * 20_000)
    assert searched(tmp_path / "a.zip")[1]["."].startswith("past the limit")
