"""Jobs across two network namespaces, the second of which can't see the first one's folder."""

import hashlib
import json
import random
from pathlib import Path

import pytest

from pcv.cluster.files import CHUNK_BYTES
from tests.cluster.launching import program, run


@pytest.fixture
def hidden(tmp_path):
    (tmp_path / "hidden").mkdir()
    return tmp_path / "hidden"


@pytest.fixture
def across(namespaces, mpich, hidden, tmp_path):
    def launch(*command, on_far="true"):
        (tmp_path / "far").mkdir()
        private = ["unshare", "--net", "--mount", "--uts", Path(__file__).with_name("two_nodes.sh")]
        job = run(*private, *command, HIDDEN=hidden, ON_FAR=on_far, FAR_TMPDIR=tmp_path / "far")
        assert not list((tmp_path / "far").glob("pcv-" + "?" * 16)), "a copy was left behind"
        return job

    return launch


@pytest.mark.parametrize("on_far", ["true", 'truncate --size=$((2**24 + 5)) "$HIDDEN/data"'], ids=["absent", "another"])
def test_a_node_gets_one_copy_of_a_file_that_it_cannot_see(across, hidden, on_far):
    content = random.Random(0).randbytes(CHUNK_BYTES + 5)
    (hidden / "data").write_bytes(content)
    job = across(*program("shared_file", hidden), on_far=on_far)
    assert job.returncode == 0, job.stderr
    hosts, paths, inodes, digests = zip(*json.loads(job.stdout))
    assert hosts == ("near", "far", "far")
    assert set(digests) == {hashlib.sha256(content).hexdigest()}
    assert str(hidden / "data") == paths[0] != paths[1] == paths[2]
    assert inodes[1] == inodes[2]


def test_a_node_without_room_for_the_copy_says_what_to_do(across, hidden):
    (hidden / "data").write_bytes(bytes(2**20))
    job = across(*program("shared_file", hidden), on_far='mount -t tmpfs -o size=64k none "$FAR_TMPDIR"')
    assert (job.returncode, job.stderr.count("error:")) == (1, 1)
    assert "No space left on device. Put --out on a shared file system, or point TMPDIR" in job.stderr


def test_a_search_across_nodes_gives_the_result_of_one_process(across, hidden, search):
    job = across(*search.command(hidden / "run"))
    assert job.returncode == 0, job.stderr
    assert {record["host"] for record in search.assert_finished(hidden / "run")} == {"near", "far"}
