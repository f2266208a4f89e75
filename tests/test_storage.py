import errno
import hashlib
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import pytest
from conftest import python, serve

from kbart import sources
from kbart.cards import hub_folder
from kbart.storage import build_once

BUILD = """
import os, sys, time
from pathlib import Path
from kbart.storage import build_once
def build(draft):
    draft.mkdir()
    (draft / "first").touch()
    print("building", flush=True)
    os.kill(os.getpid(), 9) if sys.argv[2:] else time.sleep(0.3)
    (draft / "second").touch()
assert len(list(build_once(Path(sys.argv[1]), build).iterdir())) == 2
"""


def test_a_killed_build_is_never_taken_for_a_whole_one(tmp_path):
    assert subprocess.run([sys.executable, "-c", BUILD, tmp_path / "a", "die"]).returncode == -9
    assert not (tmp_path / "a").exists() and python("-c", BUILD, tmp_path / "a") == "building\n"


def test_of_two_processes_one_builds_and_both_succeed(tmp_path):
    both = [subprocess.Popen([sys.executable, "-c", BUILD, tmp_path / "a"], stdout=subprocess.PIPE) for _ in range(2)]
    assert sorted(process.communicate()[0] for process in both) == [b"", b"building\n"]
    assert [process.returncode for process in both] == [0, 0]


def test_a_full_disk_gives_one_sentence_and_leaves_nothing(tmp_path, cli, monkeypatch):
    def fill(draft):
        draft.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("kbart.dialogue.dataset.build_reflections", lambda out: build_once(out, fill))
    assert cli("build", "reflections", "--out", tmp_path / "a")[2].startswith("kbart: The disk is full.")
    assert not (tmp_path / "a").exists() and not (tmp_path / ".partial-a").exists()


def test_a_users_files_are_never_lost_to_a_build(tmp_path):
    for name in ("old", "new"):
        with hub_folder(tmp_path / "a", "x") as (draft, _):
            (draft / name).touch()
        (tmp_path / "a" / f"note-{name}").touch()
    assert sorted(os.listdir(tmp_path / "a")) == ["kbart.json", "new", "note-new", "note-old"]
    with pytest.raises(ValueError, match="did not write"), hub_folder(tmp_path, "x"):
        pass


def test_downloads_are_checked_and_cached(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(self.path.encode())

    checksum = hashlib.sha256(b"/good").hexdigest()
    with serve(Handler) as address:
        monkeypatch.setattr(
            sources, "SOURCES", {name: {"url": f"{address}/{name}", "sha256": checksum} for name in ("good", "bad")}
        )
        path = sources.fetch("good")
        with pytest.raises(ValueError, match="wrong checksum"):
            sources.fetch("bad")
    assert sources.fetch("good") == path and not path.with_name("bad").exists()
    path.write_text("damaged")
    with pytest.raises(ValueError, match="Delete it"):
        sources.fetch("good")
