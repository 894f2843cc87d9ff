import numpy as np
import pytest

from pcv.data.load import load_dataset
from pcv.errors import InputError

ARFF = """% a comment
@RELATION weather
@ATTRIBUTE 'air temp' NUMERIC
@attribute sky {'sun, mostly', rain}
@attribute zone {1,2,3}
@attribute play {no,yes}

@DATA
"""


@pytest.mark.parametrize(
    "rows",
    [
        "21.5, 'sun, mostly', 1, yes\n% another\n?,rain,3,no\n0,rain,1,no\n",
        "{0 21.5, 3 yes}\n{0 ?, 1 rain, 2 3}\n{1 rain}\n",
    ],
)
def test_the_last_attribute_is_the_target_and_nominals_are_categories(saved, rows):
    data = load_dataset(saved(ARFF + rows))
    assert data.schema.feature_names() == ["air temp", "sky=rain", "sky=sun, mostly", "zone=1", "zone=3"]
    np.testing.assert_array_equal(data.features, [[21.5, 0, 1, 1, 0], [np.nan, 1, 0, 0, 1], [0, 1, 0, 1, 0]])
    assert data.target.tolist() == [1, 0, 0]


def test_keel_declares_its_inputs_and_output(saved):
    head = "@relation r\n@attribute Kind{p, n}\n@attribute A real [0, 1]\n@attribute B integer[0, 9]\n"
    data = load_dataset(saved(head + "@inputs A\n@outputs Kind\n@data\np, 0.5, 3\nn, <null>, 4\n"))
    assert (data.schema.target, data.schema.feature_names()) == (("Kind",), ["A"])
    np.testing.assert_array_equal(data.features, [[0.5], [np.nan]])


@pytest.mark.parametrize(("rows", "message"), [("", "has no rows"), ("1,rain,1,no\n2,rain\n", "line 10: 2 fields")])
def test_faults_are_named(saved, rows, message):
    with pytest.raises(InputError, match=message):
        load_dataset(saved(ARFF + rows))
