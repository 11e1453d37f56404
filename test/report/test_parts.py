from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from swmpo_ros.modes.core.machine import Rule
from swmpo_ros.report.machine import rule_listings
from swmpo_ros.report.page import Banner, Listing, Omission, Table, render
from swmpo_ros.report.signals import posterior_image
from swmpo_ros.report.situations import principal_components


@given(st.text("<>&\"'/{}%!- aé", min_size=1))
def test_text_stays_text_in_every_block(text):
    table = Table([text], [[text, text]], text)
    blocks = [text, table, Listing(text, [text]), Omission(text)]
    page = render(text, {text: text}, {text: blocks}, Banner(text, [text], "bad")).decode()
    body = fromstring(page[page.index("<body>") : page.index("</html>")])
    for tag in ("h1", "dt", "dd", "a", "h2", "caption", "th", "td", "summary", "li", "strong"):
        assert {element.text for element in body.iter(tag)} == {text}
    assert [element.text for element in body.iter("p")] == [text, f"Not shown: {text}."]


def test_a_file_name_that_is_not_unicode_is_rendered():
    assert b"<h1>caf?</h1>" in render("caf\udce9", {}, {})


def test_principal_components_are_scikit_learns_in_any_units():
    random = np.random.default_rng(0)
    points = random.normal(size=(80, 5)) @ random.normal(size=(5, 5))
    reference = PCA(2)
    expected = reference.fit_transform(scale(points))
    rescaled = np.column_stack([points * [1e3, 1, 1e-3, 5, 1] + 7, np.full(80, 0.1)])
    centred = rescaled - rescaled.mean(axis=0)
    projection, shares = principal_components(centred)
    np.testing.assert_allclose(np.abs(centred @ projection), np.abs(expected), atol=1e-8)
    np.testing.assert_allclose(shares, reference.explained_variance_ratio_)


@pytest.mark.parametrize("points", [np.zeros((3, 4)), np.arange(-1.0, 2.0)[:, None]])
def test_principal_components_of_too_few_directions_are_zero(points):
    projection, shares = principal_components(points)
    scores = points @ projection
    assert scores.shape == (3, 2)
    assert not scores[:, 1].any()
    assert shares[1] == 0.0


@given(st.integers(1, 5000))
def test_the_posterior_image_keeps_each_columns_probability(count):
    lengths, probability = np.tile([1, 51, 9000], (count, 1)), np.tile([0.2, 0.5, 0.3], (count, 1))
    image = posterior_image(lengths, probability, longest=100)
    assert image.shape[1] == min(count, 600)
    np.testing.assert_allclose(image[[0, len(image) // 2, -1]].T, probability[: image.shape[1]])
    np.testing.assert_allclose(image.sum(axis=0), 1.0)


def test_a_rule_that_all_modes_share_is_listed_once():
    rules = [
        Rule(0, 2, ("x > 1", "y > 2")),
        Rule(1, 2, ("x > 1", "y > 2")),
        Rule(2, 0, ("x <= 0",)),
    ]
    titles = [
        listing.title for listing in rule_listings(rules, 3, ["tar", "mud", "ice"].__getitem__)
    ]
    assert titles == ["ice → tar when x <= 0", "any mode → ice when x > 1, or 1 more"]
