import numpy as np
import pytest

from pcv.data.load import load_dataset, load_like
from pcv.data.options import Roles
from pcv.errors import InputError

TRAINING = "id,size,colour,class\n1,1.5,red,+1\n2,2.5,blue,-1\n3,3.5,red,+1\n"


@pytest.fixture
def like(saved):
    def read(text, training=TRAINING, keep=(), **roles):
        schema = load_dataset(saved(training, "training.csv"), Roles(**roles)).schema
        return load_like(saved(text), schema, keep=keep)

    return read


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("id,size,colour,class\n7,9,red,1\n8,4,blue,-1.0\n", [1, 0]),
        ("Class;COLOUR;extra;Size \n +1 ;Red;x;9\n-1;blue;y;4\n", [1, 0]),
        ("colour,size\nred,9\nblue,4\n", None),
        ("size,colour,class\n9,red,?\n4,blue,\n", None),
        ("7,9,red,1\n8,4,blue,-1\n", [1, 0]),
        ("7,9,red\n8,4,blue\n", None),
        ("9,red\n4,blue\n", None),
    ],
)
def test_columns_are_matched_by_name_or_else_by_position(like, text, target):
    data, _ = like(text)
    assert data.features.tolist() == [[9, 0, 1], [4, 1, 0]]
    assert (data.target if target is None else data.target.tolist()) == target


def test_every_row_stays_though_its_class_or_category_is_unknown(like):
    data, _ = like("size,colour,class\n9,green,2\n,red,\n4,blue,1\n")
    np.testing.assert_array_equal(data.features, [[9, 0, 0], [np.nan, 0, 1], [4, 1, 0]])
    np.testing.assert_array_equal(data.target, [-1, np.nan, 1])
    assert "(green)" in data.notes[0] and "(2)" in data.notes[1]


@pytest.mark.parametrize("text", ["id,size,colour\n007,9,red\n1e3,4,red\n", "id,size\n007,9\n1e3,4\n"])
def test_kept_columns_keep_their_text(like, text):
    _, kept = like(text, keep=("ID",), drop=() if "colour" in text else ("colour",))
    assert kept == {"id": ["007", "1e3"]}


def test_a_missing_column_is_named(like):
    with pytest.raises(InputError, match="lacks column size"):
        like("colour,class\nred,1\n")
    with pytest.raises(InputError, match="has 5 columns, but the model needs 2 or 3 or 4"):
        like("1,2,3,4,5\n")


def test_a_word_where_the_model_needs_a_number_is_named(like):
    with pytest.raises(InputError, match="line 2, column size: 'big' is not a number"):
        like("size,colour\nbig,red\n")


def test_a_single_row_of_words_is_no_header(like):
    data, _ = like("x,s\n", "p,x,s\ne,x,y\np,b,s\n", target=("first",))
    assert data.features.tolist() == [[0, 1, 1, 0]]


def test_categories_that_look_like_numbers_or_gaps_are_matched(like):
    training = "doors,pool,y\n" + "2,None,a\nmore,big,b\n" * 3
    data, _ = like("doors,pool\n2,None\n", training)
    assert data.features.tolist() == [[1, 0, 0, 1]]


def test_an_empty_last_column_is_not_taken_for_an_absent_target(like):
    with pytest.raises(InputError, match="every line ends in a separator"):
        like("1,0.5,\n", "1,0.5,0.7\n0,0.25,0.1\n", target=("first",))


def test_tables_and_libsvm_text_serve_each_others_models(like):
    data, _ = like("1 2:4\n", "a,b,y\n1,2,0\n3,4,1\n")
    assert (data.features.tolist(), data.target.tolist()) == ([[0, 4]], [1])
    data, _ = like("label,a,b\n1,0,4\n", "0 1:1 2:2\n1 1:3 2:4\n")
    assert (data.features.tolist(), data.target.tolist()) == ([[0, 4]], [1])
