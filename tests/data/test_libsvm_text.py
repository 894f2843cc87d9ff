import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from pcv.data import libsvm_text
from pcv.data.load import load_dataset, load_like
from pcv.data.options import Roles
from pcv.errors import InputError

TRAINING = "+1 1:1 2:2 3:3\n-1 1:4 3:6\n"


@pytest.mark.parametrize("density", [0.05, 0.9])
def test_it_reads_what_scikit_learn_reads(tmp_path, monkeypatch, density):
    monkeypatch.setattr(libsvm_text, "_PIECE", 1000)
    rng, path = np.random.default_rng(0), tmp_path / "rows"
    rows = random_array((200, 30), density=density, rng=rng, data_sampler=lambda size: rng.normal(size=size) ** 9)
    dump_svmlight_file(rows.toarray(), rng.normal(size=200), str(path), zero_based=False, comment="made up")
    features, target = load_svmlight_file(path)
    data = load_dataset(path)
    assert data.schema.sparse == isinstance(data.features, csr_array) == (density < 0.5)
    assert (csr_array(data.features) != features).nnz == 0
    assert (data.schema.kind, data.target.tolist()) == ("quantity", target.tolist())


def test_spacing_order_and_comments_make_no_difference(saved):
    data = load_dataset(saved("\n  +1\t3:3  1:1e0 2:+2. # first\r\n\n-1 1:4 3:6"))
    assert data.features.tolist() == [[1, 2, 3], [4, 0, 6]]
    assert (data.schema.labels, data.target.tolist()) == (("-1", "+1"), [1, 0])


@pytest.mark.parametrize(
    "entry", ["4:.", "4:", ":4", "4", "4:1:2", "-4:1", "4.5:1", "4:1,5", "4:1-2", "x:1", "4:1e", "qid:3"]
)
def test_a_bad_entry_is_named_with_its_line(saved, entry):
    with pytest.raises(InputError, match=rf"rows\.txt, line 4: '{entry}' is not an index and a number"):
        load_dataset(saved(f"{TRAINING}\n+1 1:1 {entry} 5:1\n{TRAINING}", "rows.txt"))


@pytest.mark.parametrize(
    ("line", "message"), [("1 2:1 2:3", "feature 2 is given twice"), ("1 2:1e999", "infinite"), ("one 1:1", "'one'")]
)
def test_other_faults_are_named_with_their_line(saved, line, message):
    with pytest.raises(InputError, match=f"line 3.*{message}"):
        load_dataset(saved(TRAINING + line))


def test_decimal_commas_throughout_do_not_turn_it_into_a_table(saved):
    with pytest.raises(InputError, match="line 1: '1:2,5' is not an index and a number"):
        load_dataset(saved("1 1:2,5 2:3,5\n0 1:2,1 2:4,5\n"))


def test_a_stray_index_allocates_nothing(saved):
    schema, path = load_dataset(saved(TRAINING)).schema, saved(TRAINING + "1 1:7 2000000000:1\n", "stray")
    tracemalloc.start()
    with pytest.raises(InputError, match="line 3: the feature index 2,000,000,000 is past the limit"):
        load_dataset(path)
    assert load_like(path, schema)[0].features[-1].tolist() == [7, 0, 0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize(
    ("training", "text", "features"),
    [
        (TRAINING, "1 1:7\n-1\n", [[7, 0, 0], [0, 0, 0]]),
        (TRAINING, "1\n-1 \n", [[0, 0, 0], [0, 0, 0]]),
        (TRAINING, "1 0:5 2:7 9:1\n-1.0 3:1\n", [[0, 7, 0], [0, 0, 1]]),
        ("1 0:1 1:2\n-1 0:3 2:4\n", "1 1:7\n-1 2:8\n", [[0, 7, 0], [0, 0, 8]]),
    ],
)
def test_columns_stay_aligned_with_the_training_file(saved, training, text, features):
    data, _ = load_like(saved(text), load_dataset(saved(training, "training")).schema)
    assert (data.features.tolist(), data.target.tolist()) == (features, [1, 0])
    assert any("Left out 2 values" in note for note in data.notes) == ("9:1" in text)


def test_rows_to_predict_need_no_labels(saved):
    data, _ = load_like(saved("1:7 3:1\n2:8\n"), load_dataset(saved(TRAINING, "training")).schema)
    assert (data.features.tolist(), data.target) == ([[7, 0, 1], [0, 8, 0]], None)


def test_lists_of_labels_are_a_multi_label_target(saved):
    data = load_dataset(saved("0,2 1:1\n2 1:2\n 1:3\n", "training"))
    assert (data.schema.kind, data.schema.labels) == ("multilabel", ("0", "2"))
    assert data.target.tolist() == [[1, 1], [0, 1], [0, 0]]
    assert load_like(saved("2 1:1\n"), data.schema)[0].target.tolist() == [[0, 1]]


def test_options_that_name_columns_are_refused(saved):
    with pytest.raises(InputError, match="options that name columns don't apply"):
        load_dataset(saved(TRAINING), Roles(drop=("2",)))


def test_a_copy_of_the_target_is_found_in_sparse_rows(saved):
    data = load_dataset(saved("".join(f"{row % 2} {row + 10}:1{' 99:1' * (row % 2)}\n" for row in range(30))))
    assert data.schema.sparse and "Feature 99 is a copy" in data.notes[-1]
