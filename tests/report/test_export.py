from xml.etree import ElementTree

import matplotlib
import pytest

from pcv.report import drawing, export
from pcv.report.blocks import Figure


def words_in(svg):
    return {text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")}


def titled(title):
    return Figure("title", lambda axes: axes.set_title(title), size=(2, 1.2))


def test_each_figure_of_the_page_is_saved_with_its_labels_as_text(finished, pcv, awkward_labels):
    folder = finished("probability")
    ran = pcv("report", folder, "--figures", "svg")
    names = ("scores", "confusion-held-out", "reliability", "eigenvectors", "ranks")
    assert ran.status == 0
    assert ran.out.splitlines() == [str(folder / "report.html"), *(str(folder / f"figures/{n}.svg") for n in names)]
    for name in ("confusion-held-out", "eigenvectors"):
        assert set(awkward_labels) <= words_in((folder / f"figures/{name}.svg").read_bytes())


@pytest.mark.filterwarnings("error")
def test_without_a_chinese_font_there_is_one_note_and_no_warning(finished, pcv, monkeypatch, caplog):
    monkeypatch.setattr(drawing, "_CHINESE_FONTS", ("No Such Font",))
    folder = finished("tree")
    assert pcv("report", folder).err == ""
    ran = pcv("report", folder, "--figures", "png", "--figures", "pdf")
    assert (ran.status, ran.err, caplog.text) == (0, export.NO_FONT + "\n", "")
    assert (folder / "figures/tree.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "figures/tree.pdf").read_bytes().startswith(b"%PDF")


def test_chinese_is_drawn_with_an_installed_font():
    drawing.find_new_fonts()
    if not set(drawing._CHINESE_FONTS) & set(drawing.font_manager.get_font_names()):
        pytest.skip("no Chinese font is installed")
    first, second = (drawing.render(titled(word), "png", 50) for word in ("正常", "故障"))
    assert first[0] != second[0]
    assert (first[1], second[1], drawing.render(titled("正常"), "pdf", 50)[1]) == (False, False, False)


def test_dollars_stay_dollars_whatever_the_users_settings_and_logarithmic_ticks_stay_readable():
    def draw(axes):
        axes.semilogx([1, 1000], [0, 1])
        axes.set_title(r"$\nope$ & <b>")

    with matplotlib.rc_context({"text.usetex": True}):
        words = words_in(drawing.render(Figure("plot", draw), "svg", 50)[0])
    assert {r"$\nope$ & <b>", "1", "10", "100", "1,000"} <= words


def test_a_figure_named_after_a_label_stays_in_its_folder():
    assert Figure("../a/b 轴", print).name == "-a-b-轴"
