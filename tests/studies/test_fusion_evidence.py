"""Masses and Dempster's rule, on worked cases and against the rule written out over sets."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from pcv.studies.fusion.evidence import Rule, dempster, smooth_chances, vote_chances
from pcv.svm.schemes import Scheme

THREE = Scheme("ovo", 3)


def fuse(*sensors):
    return dempster([np.array([masses], float) for masses in sensors], commonest=1)


def test_two_sensors_combine_as_worked_by_hand():
    # A: .6×.5 + .6×.2 + .1×.5 = .47.  B: .3×.3 + .3×.2 + .1×.3 = .18.  Conflict: .6×.3 + .3×.5 = .33.
    fused = fuse([0.6, 0.3], [0.5, 0.3])
    assert fused.beliefs[0] == pytest.approx([0.47 / 0.67, 0.18 / 0.67])
    assert fused.conflict[0] == pytest.approx(0.33)


def test_zadehs_doctors_agree_on_what_both_thought_unlikely():
    fused = fuse([0.99, 0.01, 0], [0, 0.01, 0.99])
    assert fused.beliefs[0].tolist() == [0, 1, 0]
    assert fused.conflict[0] == pytest.approx(0.9999)


@pytest.mark.parametrize("seed", range(5))
def test_many_sensors_combine_as_the_rule_over_sets(seed):
    sensors = np.random.default_rng(seed).dirichlet(np.ones(4), 4)
    sets, joint = [frozenset({0}), frozenset({1}), frozenset({2}), frozenset({0, 1, 2})], defaultdict(float)
    for picks in product(range(4), repeat=4):
        joint[frozenset.intersection(*(sets[pick] for pick in picks))] += sensors[range(4), picks].prod()
    fused, conflict = fuse(*sensors[:, :3]), joint[frozenset()]
    assert fused.conflict[0] == pytest.approx(conflict)
    assert fused.beliefs[0] == pytest.approx([joint[one] / (1 - conflict) for one in sets[:3]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("third", [[0, 0, 0, 0], [0.9, 0, 0, 0]])
def test_total_conflict_is_uncertain_and_no_later_sensor_undoes_it(third):
    columns = fuse([0.7, 0.2, 0.1, 0], [0, 0, 0, 1], third).columns(list("abcd"))
    assert [columns[name][0] for name in ("prediction", "belief", "conflict", "likeliest")] == ["uncertain", 0, 1, "b"]


def test_hundreds_of_quarrelling_sensors_still_reach_a_verdict():
    assert fuse(*[[0.99, 0], [0, 0.99]] * 200, [0, 0.99]).columns(["a", "b"])["prediction"][0] == "b"


def test_beliefs_within_a_tenth_are_uncertain():
    assert fuse([0.54, 0.46]).columns(["a", "b"])["prediction"][0] == "uncertain"
    assert fuse([0.56, 0.44]).columns(["a", "b"])["prediction"][0] == "a"


def test_chances_follow_their_formulas():
    decisions = np.array([[0.5, 1.5, -0.25]])  # a beats b and c, and c beats b
    assert vote_chances(THREE, decisions)[0] == pytest.approx(np.array([2 * 2, 0, 0.25]) / 4.25)
    products = np.array([expit(1) * expit(3), expit(-1) * expit(-0.5), expit(-3) * expit(0.5)])
    assert smooth_chances(THREE, decisions)[0] == pytest.approx(products / products.sum())


@pytest.mark.parametrize("chances", [smooth_chances, vote_chances])
def test_a_class_that_a_fold_never_saw_gets_no_mass(chances):
    found = chances(THREE, np.array([[0.5, np.inf, np.inf]]))[0]
    assert (found[2], found.argmax(), found.sum()) == (0, 0, pytest.approx(1))


def test_a_sensor_is_trusted_as_far_as_it_beats_chance():
    rule = Rule(Scheme("ovo", 4), by_votes=False)
    assert [rule.reliability(accuracy) for accuracy in (0.1, 0.25, 0.625, 1)] == [0, 0, 0.5, 0.99]
