"""HTML, and values that may hold some, as the words that a reader would see."""

import pytest

from notifier.cards.formats.markup import from_html, from_value


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("<p>One</p><p>two</p>", "One two"),
        ("un<b>broken</b>", "unbroken"),
        ('<a title="a > b" href="x">link</a>', "link"),
        ("<style>p { color: red }</style>Text<script>if (a < b) {}</script>", "Text"),
        ("Before<!-- <p>private</p> --> after", "Before after"),
        ("Cut off <!-- private", "Cut off"),
        ('Cut off <a href="https://exa', "Cut off"),
        ("<![if !IE]>Old<![endif]> <![odd[ mail", "Old"),
        ("1 < 2 &amp; Q&A", "1 < 2 & Q&A"),
    ],
)
def test_html_is_reduced_to_what_a_browser_shows(source, words):
    assert from_html(source) == words


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("`Vec<T>` and Box<B> or **bold**", "Vec<T> and Box<B> or bold"),
        ("one<br>**two**", "one two"),
        ("<p>Text</p><script>alert(1)</script>", "Text"),
        ("<p>Hi `x</p><!-- private ` y -->", "Hi `x"),
        ("<p>C:\\<!-- private --></p>", "C:\\"),
        ('<p>Hi</p><script>a=`x`; s="<b private>"</script> there', "Hi there"),
        ('<div @click="go">Hi &lt;b&gt; &amp; Vec<T></div>', "Hi <b> & Vec<T>"),
        ("<p>See <https://example.org/a> and `a < b`</p>", "See https://example.org/a and a < b"),
        ("The <script> tag is *risky*", "The <script> tag is risky"),
        ('<A HREF="x">old</A> <EM>style</EM>', "old style"),
    ],
)
def test_a_value_loses_its_markup_and_keeps_what_only_looks_like_it(source, words):
    assert from_value(source) == words
