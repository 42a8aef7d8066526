import matplotlib
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from dmiml.report.canvas import render, styled
from dmiml.report.diagram import critical_difference_diagram
from dmiml.report.figures import score_figure
from dmiml.report.styles import styles_for
from dmiml.selectors.registry import METHODS
from tests.report.helpers import AWKWARD, made_up, named

METRIC = "hamming_loss"
LONG = "/home/somebody/projects/feature-selection/experiments/second-try/mine.py:rank:a=10,b=1"


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


@styled()
def assert_fits(figure):
    """Nothing is cut off, and the legend and notes cover no panel."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [part.get_tightbbox(renderer) for part in (*figure.axes, *figure.legends, *figure.texts)]
    for place, box in enumerate(boxes):
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)
        assert not any(box.padded(-1).overlaps(other) for other in boxes[:place])


def test_curves_are_those_of_the_run():
    run = made_up(["x", "y"], ["a", "b"], skipped=[("y", "a")], n_features="2,5,9")
    figure = score_figure(run, METRIC)
    expected = run.curves.query("metric == @METRIC and dataset == 'y'").set_index("method")
    curve, baseline = figure.axes[1].lines
    assert list(curve.get_xdata()) == [2, 5, 9]
    assert curve.get_ydata() == pytest.approx(expected.loc["b", "mean"].to_numpy())
    assert baseline.get_ydata()[0] == pytest.approx(expected.loc["all-features", "mean"])
    band = figure.axes[1].collections[0].get_paths()[0].vertices[:, 1]
    assert band.max() == pytest.approx((expected["mean"] + expected["std"])["b"].max())
    assert "n/a: a on y." in " ".join(texts(figure))


@pytest.mark.parametrize(
    ("datasets", "methods", "options"),
    [
        (["x"], [LONG], {"repeats": 1}),
        (["x", LONG], ["a", "b"], {"n_features": 1, "protocol": "paper"}),
        (["x"], ["a"], {"skipped": [("x", "a")], "n_features": "auto:5"}),
        (named(13), [*METHODS, "path/mine.py:rank"], {}),
    ],
)
def test_any_shape_fits_its_figure(datasets, methods, options):
    figure = score_figure(made_up(datasets, methods, **options), METRIC)
    assert len(figure.axes) == len(datasets)
    assert_fits(figure)
    assert ("reproduction only" in " ".join(texts(figure)).replace("\n", " ")) == ("protocol" in options)


@pytest.mark.parametrize("methods", [list("abc"), [*METHODS, LONG]])
def test_the_diagram_names_every_method_and_fits(methods):
    figure = critical_difference_diagram(made_up(named(5), methods), METRIC)
    assert len(figure.axes[0].texts) == len(methods) + 1
    assert_fits(figure)


def test_a_bar_joins_the_methods_that_do_not_differ():
    figure = critical_difference_diagram(made_up(named(6), list("abc"), [[0.1, 0.2, 0.3]] * 6), METRIC)
    bars = [list(line.get_xdata()) for line in figure.axes[0].lines if line.get_linewidth() == 2]
    assert bars == [[1, 2], [2, 3]]
    assert {"a (1.00)", "(3.00) c", "CD = 1.35"} <= {text.strip() for text in texts(figure)}


def test_names_stay_text_whatever_the_users_settings():
    names = [*AWKWARD, r"$\undefined{$"]
    with matplotlib.rc_context({"text.usetex": True}):
        figure = score_figure(made_up(names[-2:], names), METRIC)
        assert render(figure, "png").startswith(b"\x89PNG")
    assert [text.get_text() for text in figure.legends[0].texts] == [*names, "all-features"]


def test_letters_that_the_font_lacks(caplog):
    figure = score_figure(made_up(["数据"], ["a"]), METRIC)
    assert ">数据</text>" in render(figure, "svg").decode()
    render(figure, "png")
    assert caplog.text.count("lacks some letters") == 1


def test_a_methods_style_is_its_own_and_does_not_depend_on_the_others():
    everyone = styles_for([*METHODS, "grro:a=10", "path/mine.py:rank"])
    assert len({everyone[method][:2] for method in METHODS}) == len(METHODS)
    assert all(styles_for([method])[method] == style for method, style in everyone.items())
    assert styles_for(["pmu"])["pmu"] == everyone["mimf-d3"]
    sweep = styles_for([f"grro:a={a}" for a in range(60)])
    assert len(set(sweep.values())) == 61
