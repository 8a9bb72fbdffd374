import re

import pytest
from PIL import Image, ImageCms

from notifier import InvalidInput
from notifier.mail import image_uploads, images, markdown
from tests.support.desk import Desk
from tests.support.pack import ANN, BOB
from tests.support.pictures import noise, opened, picture, saved


def add(pack, colour="teal"):
    return pack.newsletter.drafts.add_image(picture(colour=colour), alt="A [teal] chart")


def route_of(shown):
    return f"/images/{images.NAME.search(shown)[0]}"


def test_a_photo_is_turned_upright_scaled_and_stripped():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Secret Camera"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    photo = picture("JPEG", (4000, 3000), exif=exif, comment="Secret place", icc_profile=profile)
    prepared = image_uploads.prepare(photo)
    assert (prepared.width, prepared.height, prepared.suffix) == (1120, 1493, "jpg")
    assert (b"Secret" in prepared.data, "icc_profile" in opened(prepared.data).info) == (False, False)


@pytest.mark.parametrize(
    ("file", "colour"),
    [
        (picture("PNG", mode="RGBA", colour=(0, 0, 0, 0)), (255, 255, 255)),
        (picture("PNG", mode="I;16", colour=32768), (128, 128, 128)),
        (picture("GIF", colour="red"), (255, 0, 0)),
        (picture("WEBP", colour="blue", lossless=True), (0, 0, 255)),
        (picture("JPEG", mode="CMYK", colour=(0, 0, 0, 0)), (255, 255, 255)),
    ],
    ids=["transparent", "16 bits", "GIF", "WebP", "CMYK"],
)
def test_other_kinds_of_file_keep_their_look(file, colour):
    assert opened(image_uploads.prepare(file).data).getpixel((5, 5)) == colour


def test_an_image_that_does_not_compress_is_brought_within_the_limit():
    assert len(image_uploads.prepare(noise((1100, 900))).data) <= images.MOST_BYTES


@pytest.mark.parametrize(
    "file",
    [b"", b"<svg/>", noise((50, 50))[:-2000], b"x" * (21 << 20), saved(Image.new("1", (9000, 8000)), "PNG")],
    ids=["empty", "SVG", "cut short", "21 MB", "72 megapixels"],
)
def test_a_file_that_will_not_do_is_refused_with_a_fix(file):
    with pytest.raises(InvalidInput, match="Export it"):
        image_uploads.prepare(file)


def test_an_image_travels_inside_the_mail_and_is_public_only_once_released(pack, desk, tmp_path):
    (tmp_path / "chart.png").write_bytes(picture())
    shown = pack.cli("digest", "image", tmp_path / "chart.png", "--alt", "A chart").out
    assert re.fullmatch(r"!\[A chart\]\(image:\S+\)\n", shown)
    pack.change("a", "Solid")
    pack.write(intro=shown, notes={"a": shown})
    pack.approve()
    assert [one.get(route_of(shown)).status_code for one in (pack.web, desk)] == [404, 200]
    [mail] = pack.send()
    [part] = [part for part in mail.message.walk() if part["Content-ID"]]
    assert re.findall(r'<img[^>]* src="cid:([^"]+)"', mail.html) == [part["Content-ID"].strip("<>")] * 2
    assert "[A chart]" in mail.text
    assert pack.web.get(route_of(shown)).content == part.get_content()
    assert route_of(shown) in pack.web.get("/archive/1").text


@pytest.mark.parametrize("place", ["note", "section", "intro that names it"])
def test_an_image_leaves_the_pages_with_its_text(pack, place):
    shown = add(pack)
    pack.change("a", "Solid")
    pack.change("b", "Solid")
    texts = {
        "note": {"notes": {"a": shown}},
        "section": {"sections": {"Top": ["a"]}, "section_texts": {"Top": shown}},
        "intro that names it": {"intro": f"Card a {shown}"},
    }
    pack.write(**texts[place])
    pack.publish()
    assert pack.web.get(route_of(shown)).status_code == 200
    pack.change("a", draft="true")
    assert pack.web.get(route_of(shown)).status_code == 404


def test_a_reader_gets_only_the_images_of_their_own_mail(pack):
    pack.subscribe(BOB, topics="Tools")
    pack.change("a", "Solid")
    pack.change("b", "Solid")
    pack.write(notes={"a": add(pack)})
    mails = pack.publish()
    assert [b"image/png" in mails[reader].raw for reader in (ANN, BOB)] == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("![x](https://example.org/p.png)", "upload it"),
        ("![x][1]\n\n[1]: chart.png", "upload it"),
        ("![x](data:image/png;base64,AAAA)", "upload it"),
        ("![x](image:0123456789abcdef-1x1.png)", "no stored image"),
        ("![](image:0123456789abcdef-1x1.png)", "no description"),
    ],
)
def test_an_image_that_cannot_go_is_refused_in_every_text(pack, text, message):
    digest_id = pack.queue()
    for save in (
        lambda: pack.write(intro=text),
        lambda: pack.newsletter.texts.set("closing", text),
        lambda: pack.newsletter.digests.correct(digest_id, "a", text),
        lambda: pack.newsletter.digests.edit_page(digest_id, intro=text),
    ):
        with pytest.raises(InvalidInput, match=message):
            save()


def test_an_image_needs_a_description(pack):
    with pytest.raises(InvalidInput, match="description"):
        pack.newsletter.drafts.add_image(picture(), alt=" ")


def test_too_many_images_stop_approval_and_become_links_in_a_roundup(pack):
    pack.subscribe(BOB, cadence="weekly")
    eleven = [add(pack, (shade, 0, 0)) for shade in range(11)]
    pack.change("a", "Solid")
    pack.write(intro=" ".join(eleven[6:]), notes={"a": " ".join(eleven[:6])})
    with pytest.raises(InvalidInput, match="11 images"):
        pack.approve()
    pack.write(intro="")
    pack.publish()
    pack.change("b", "Solid")
    pack.write(notes={"b": " ".join(eleven[6:])})
    pack.publish()
    pack.clock.advance(days=7)
    [roundup] = pack.send()
    assert (b"image/png" in roundup.raw, roundup.text.count("/images/")) == (False, 11)


def test_only_images_that_no_text_shows_are_deleted_in_time(pack):
    used, unused = add(pack), add(pack, "red")
    pack.write(intro=used)
    pack.clock.advance(days=31)
    pack.run_jobs()
    assert [Desk(pack).get(route_of(one)).status_code for one in (used, unused)] == [200, 404]


def test_a_table_is_a_table_in_html_and_lines_up_in_text():
    table = "| Model | Score |\n|---|--:|\n| *A* | 9.5 |"
    assert '<td class="right">9.5</td>' in markdown.to_html(table, image_src=str)
    assert markdown.to_text(table) == "Model  Score\n-----  -----\nA      9.5"
    assert markdown.to_text(table.replace("*A*", "long " * 20)).endswith("long; Score: 9.5")


@pytest.mark.parametrize("written", ["![Chart]({})", '![Chart]({} "A title")', "![Chart][1]\n\n[1]: {}"])
def test_an_image_beyond_the_limit_gives_way_to_its_address_however_it_is_written(written):
    name = "0123456789abcdef-10x10.png"
    source = written.format(f"image:{name}")
    linked = markdown.with_images_as_links(source, lambda name: f"https://example.org/images/{name}")
    html = markdown.to_html(linked, images.src_in_mail)
    assert ("<img" in html, "Chart" in html, f"/images/{name}" in html) == (False, True, True)
