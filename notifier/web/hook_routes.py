"""Where providers post bounces and complaints."""

from fastapi import APIRouter, Request
from starlette.exceptions import HTTPException

from notifier.delivery.providers import WITH_HOOKS
from notifier.delivery.providers.plain_relay import NotAuthentic
from notifier.web.request_parts import RawBody, TheNewsletter

router = APIRouter()


@router.post("/hooks/{provider}")
def hook(provider: str, request: Request, news: TheNewsletter, body: RawBody) -> dict[str, int]:
    """Answers with how many of the posted reports were new."""
    if provider not in WITH_HOOKS:
        raise HTTPException(404, f"There are hooks for {', '.join(WITH_HOOKS)}.")
    try:
        return {"recorded": news.delivery.receive_hook(provider, request.headers, body)}
    except NotAuthentic as error:
        # SNS sends its credentials only after this challenge.
        raise HTTPException(401, str(error), {"www-authenticate": 'Basic realm="hooks"'}) from None
