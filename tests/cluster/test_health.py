import pytest

from pcv.cluster.health import Facts, diagnose

HEALTHY = Facts("Xeon", {0, 1}, 2**30, "MPICH 5.0", "numpy 2.4", pool_threads=1, compiled=True, sees_folder=True)


def remarks(**changes):
    nodes = {"n1": [HEALTHY] * 2, "n2": [HEALTHY._replace(**changes)] * 2}
    return [finding for finding in diagnose(nodes, 1) if finding.level != "ok"]


def test_equal_nodes_draw_no_remark():
    assert remarks() == []


@pytest.mark.parametrize(
    ("changes", "level", "text"),
    [
        ({"cpu": "EPYC"}, "note", "2 types of CPU"),
        ({"cores": {0}}, "note", "n2: more workers than cores"),
        ({"compiled": False}, "note", "n2: the compile cache is cold"),
        ({"sees_folder": False}, "note", "n2 can't see this folder"),
        ({"versions": "numpy 2.0"}, "problem", "n1 has numpy 2.4; n2 has numpy 2.0"),
        ({"library": "MPICH 4.3"}, "problem", "n2 has MPICH 4.3"),
        ({"pool_threads": 64}, "problem", "64 threads"),
    ],
)
def test_each_fault_of_a_node_is_named(changes, level, text):
    (finding,) = remarks(**changes)
    assert finding.level == level
    assert text in finding.text
