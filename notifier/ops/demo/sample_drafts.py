"""Composes the demo's drafts as an editor would, so that they show what a digest can hold."""

import io

from PIL import Image, ImageDraw, ImageFont

from notifier.newsletter import Newsletter

WRITER = "writer@example.org"

_INTRO = (
    "One verdict has firmed up this week, and one benchmark has begun to leak. **All of it is sample data.**"
)
_CLOSING = "Thank you for reading. Reply to tell us which benchmark we should look at next."
_TABLE = """| Subjects | Questions | Kind |
|---|---:|---|
| 57 | 15,908 | Multiple choice |"""
_LETTER = "Next month we will look again at every safety benchmark. Which of our verdicts do you doubt?"
# The scenarios of a made-up review, each with whether it has been read yet.
_SCENARIOS = (("Violence", True), ("Fraud", True), ("Bias", True), ("Privacy", False), ("Deception", False))


def compose(news: Newsletter) -> None:
    """Gives the collecting draft its texts and sections, and has a writer ask for the review of a letter."""
    news.texts.set("closing", _CLOSING)
    picture = news.drafts.add_image(
        _picture(), alt="Three of five scenarios are read: violence, fraud and bias"
    )
    news.drafts.feature(["big-bench"])
    news.drafts.edit(
        intro=_INTRO,
        sections={"Verdicts": ["helm-safety", "mmlu"], "Worth another look": ["big-bench"]},
        section_texts={"Verdicts": f"How far our own reading has got:\n\n{picture}"},
        notes={
            "mmlu": f"Its questions are all over the web by now.\n\n{_TABLE}",
            "big-bench": "No news, but still the broadest set of tasks that we know.",
        },
    )
    news.editors.add(WRITER, None, writer=True)
    writer = news.acting_as(WRITER)
    letter = writer.drafts.new(topics=["Safety"])
    writer.drafts.edit(subject="A question for our safety readers", intro=_LETTER, draft=letter)
    writer.drafts.request_review("Short enough? It goes to those who follow Safety.", draft=letter)


def _picture() -> bytes:
    picture = Image.new("RGB", (1120, 130), "#e7f1ee")
    pen = ImageDraw.Draw(picture)
    font = ImageFont.load_default(32)
    for number, (name, is_read) in enumerate(_SCENARIOS):
        left = 20 + 220 * number
        ground, ink = ("#1b5e56", "white") if is_read else ("white", "#22211e")
        pen.rounded_rectangle((left, 25, left + 200, 105), radius=14, fill=ground)
        pen.text((left + 100, 65), name, fill=ink, font=font, anchor="mm")
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()
