import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve
from sklearn.decomposition import KernelPCA
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from sklearn.preprocessing import minmax_scale

from pcv.data.files import write_csv
from pcv.report import predictions, probability, tree
from pcv.report.run import Run


def read(path):
    table = pd.read_csv(path, dtype={"actual": str, "prediction": str}, keep_default_na=False)
    return table.replace("'=1+1", "=1+1")


def counts_in(heatmap):
    counts = np.zeros((len(heatmap.rows), len(heatmap.columns)), int)
    for place, spot in heatmap.panels[0].spots.items():
        counts[place] = int(spot.text)
    return counts


def test_confusion_matrices_match_scikit_learn(finished, awkward_labels):
    folder = finished("classes")
    [section] = predictions.sections(Run(folder))
    for heatmap, name in zip(section.blocks[0].blocks, ("held_out.csv", "test_predictions.csv"), strict=True):
        table = read(folder / name)
        assert sorted(heatmap.rows) == sorted(awkward_labels)
        assert np.array_equal(counts_in(heatmap), confusion_matrix(table.actual, table.prediction, labels=heatmap.rows))


def test_a_class_that_training_never_saw_gets_a_row():
    heatmap = predictions.confusion("test", ["a", "", "b"], ["a", "b", "a"], ["a", "b"])
    assert heatmap.rows == ["a", "b", predictions.UNKNOWN]
    assert counts_in(heatmap).tolist() == [[1, 0], [1, 0], [0, 1]]


def test_test_rows_without_a_target_are_not_counted_as_mistakes(finished):
    folder = finished("classes")
    with (folder / "test_predictions.csv").open("a", encoding="utf-8") as file:
        file.write("999,,007\n")
    assert len(predictions.unseen_rows(Run(folder))["test"]) == 70


def test_each_of_several_labels_is_scored_though_a_name_holds_a_plus(finished, page):
    folder = finished("labels")
    run, held_out = Run(folder), read(folder / "held_out.csv")
    truth = pd.read_csv(run.config["data"]).iloc[held_out.row - 1]
    table = predictions.sections(run)[0].blocks[0]
    assert [row[0] for row in table.rows] == ["C++", "C"]
    for name, rows, _, *rates in table.rows:
        expected = precision_recall_fscore_support(truth[name], held_out[f"prediction_{name}"], average="binary")[:3]
        assert (rows, rates) == (truth[name].sum(), [f"{rate:.1%}" for rate in expected])
    assert "Each label on the test rows" in page(folder)


def test_compound_faults_get_a_matrix_of_combinations_and_a_table_of_single_faults(finished, page):
    folder = finished("faults")
    run = Run(folder)
    matrices, _, by_fault, _ = predictions.sections(run)[0].blocks
    assert matrices.blocks[0].rows == ["A", "A+B", "B", "normal"]
    assert {row[0]: row[1] for row in by_fault.rows} == pd.read_csv(run.config["data"])[["A", "B"]].sum().to_dict()
    text = page(folder)
    assert 'id="reliability"' in text and 'id="eigenvectors"' not in text


def test_hundreds_of_classes_give_a_small_picture_and_the_commonest_mistakes(finished, page):
    labels = np.array([f"class {number}" for number in range(300)], object)
    actual = np.arange(6000) % 300
    predicted = np.where(actual == 7, 211, actual)
    folder = finished("classes", labels=labels.tolist(), test=None)
    write_csv(folder / "held_out.csv", {"actual": labels[actual], "prediction": labels[predicted]})
    text = page(folder)
    assert '<td>class 7</td><td>class 211</td><td class="n">20</td>' in text
    assert len(text) < 200_000


def test_a_hundred_thousand_predictions_stay_small(finished, page):
    folder = finished("quantity")
    actual, noise = np.random.default_rng(0).normal(size=(2, 100_000))
    write_csv(folder / "held_out.csv", {"actual": actual, "prediction": actual + noise})
    text = page(folder)
    assert "data:image/png" in text
    assert len(text) < 400_000


def test_the_reliability_curve_matches_scikit_learn(finished):
    folder = finished("linear")
    run, table = Run(folder), read(folder / "held_out.csv")
    stated, true, counts = probability.reliability_curve(*probability.claims(run.table("held_out.csv"), run.summary))
    expected = calibration_curve(table.actual == "1", table.probability_1, n_bins=10)
    assert np.allclose([true, stated], expected)
    assert counts.sum() == len(table)


def test_with_many_classes_the_claim_is_the_likeliest_class(finished):
    folder = finished("probability")
    run, table = Run(folder), read(folder / "held_out.csv")
    chances = table.filter(like="probability_")
    stated, true = probability.claims(run.table("held_out.csv"), run.summary)
    assert np.allclose(stated, chances.max(axis=1))
    assert true.tolist() == (chances.idxmax(axis=1) == "probability_" + table.actual).tolist()


def test_the_picture_of_the_classes_is_kernel_pca(finished):
    run = Run(finished("probability"))
    rows, labels, points = probability.kernel_picture(run)
    data = pd.read_csv(run.config["data"], dtype={"target": str})
    scaled = minmax_scale(data[list("abc")], (-1, 1))[rows]
    expected = KernelPCA(2, kernel="rbf", gamma=run.summary["best"]["gamma"], eigen_solver="dense").fit_transform(
        scaled
    )
    assert abs(points) == pytest.approx(abs(expected), abs=1e-5)
    assert labels.tolist() == data.target[rows].tolist()


def test_a_tree_puts_each_node_between_its_branches():
    leaves, edges = tree.layout(["ok", ["A", "B"]])
    assert leaves == [("ok", (1, 0)), ("A", (2, 1)), ("B", (2, 2))]
    assert set(edges) == {((0, 0.75), (1, 0)), ((0, 0.75), (1, 1.5)), ((1, 1.5), (2, 1)), ((1, 1.5), (2, 2))}
