"""Editors' images on the desk, where they show before readers may see them."""

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from notifier.core.errors import InvalidInput
from notifier.digests import stored_images
from notifier.web.desk.desk_access import Desk, DeskForm, TheDesk, desk_router
from notifier.web.request_parts import Form

router = desk_router(writers=True)


@router.get("/images/{name}")
def image(name: str, desk: TheDesk) -> Response:
    with desk.site.read() as tx:
        found = stored_images.find(tx, name)
    if found is None:
        raise HTTPException(404)
    return Response(found.data, media_type=found.media_type)


@router.post("/images")
def upload(desk: TheDesk, form: DeskForm) -> Response:
    """Takes an image from the desk's script, and answers with its Markdown or with why it was refused."""
    try:
        return JSONResponse({"markdown": add_from(desk, form)})
    except InvalidInput as error:
        return JSONResponse({"error": error.message}, 422)


def add_from(desk: Desk, form: Form) -> str:
    """Stores the form's `image` with its `alt`, and returns the Markdown that shows it."""
    upload = form.files.get("image")
    if upload is None or not upload.size:
        raise InvalidInput("No image is chosen.", "Choose a file first.", "image")
    return desk.news.drafts.add_image(upload.file.read(), alt=form["alt"])
