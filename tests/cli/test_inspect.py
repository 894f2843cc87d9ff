import pytest
from click.testing import CliRunner

from pcv.cli.inspect import command
from pcv.errors import InputError

TABLE = "Survey\n\nsize;colour;kind\n1,5;red;a\n;Red;b\n1.200,25;=blue;a\n7;red;a\n"
PRICES = "Datum;Schluss;Hoch;Tief;Erster\n14.01.2021;11,5;12;10;11\n13.01.2021;10,5;11;9;10\n"


@pytest.fixture
def inspect(tmp_path):
    def run(text, *options):
        (tmp_path / "data.csv").write_text(text)
        return CliRunner().invoke(command, [str(tmp_path / "data.csv"), *options], catch_exceptions=False)

    return run


def test_it_shows_columns_classes_and_choices(inspect):
    shown = " ".join(inspect(TABLE, "--target", "kind").stdout.split())
    for fact in ("4 rows, 3 columns", "size numbers from 1.5 to 1200.25, 1 gap", "3 features", "a 3 rows", "'Survey'"):
        assert fact in shown


def test_a_table_without_a_known_target_is_still_shown(inspect):
    result = inspect(TABLE)
    assert result.exit_code == 0 and "4 rows, 3 columns" in result.stdout and "Give --target" in result.stdout


@pytest.mark.parametrize(
    ("text", "options", "cleaned"),
    [
        (TABLE, [], "size,colour,kind\n1.5,red,a\n,red,b\n1200.25,'=blue,a\n7.0,red,a\n"),
        ("5 0.5\n7 1\n", [], "column 1,column 2\n5.0,0.5\n7.0,1.0\n"),
        ("+1 2:0.5\n-1 1:2\n", [], "label,1,2\n+1,0.0,0.5\n-1,2.0,0.0\n"),
        (
            PRICES,
            ["--prices"],
            "date,open,high,low,close\n2021-01-13,10.0,11.0,9.0,10.5\n2021-01-14,11.0,12.0,10.0,11.5\n",
        ),
    ],
)
def test_csv_prints_the_cleaned_table_and_nothing_else(inspect, text, options, cleaned):
    assert inspect(text, "--csv", *options).stdout == cleaned


def test_prices_show_their_span_and_columns(inspect):
    shown = inspect(PRICES, "--prices").stdout
    assert "2 rows from 2021-01-13 to 2021-01-14" in shown and "close from Schluss" in shown


def test_a_stray_word_is_an_error_even_before_the_target_is_known(inspect):
    with pytest.raises(InputError, match="line 3, column a: 'oops'"):
        inspect("a,b\n1,2\noops,3\n4,5\n6,7\n")


def test_users_text_cannot_steer_the_terminal(inspect):
    assert "\a" not in inspect("x,\aname,y\n1,\ared,\aa\n2,blue,b\n3,blue,b\n").stdout
