"""Where providers post bounces and complaints."""

from fastapi import APIRouter, Request
from starlette.exceptions import HTTPException

from notifier.bounces import providers
from notifier.web.requests import RawBody, TheSite

router = APIRouter()


@router.post("/hooks/{provider}")
def hook(provider: str, request: Request, site: TheSite, body: RawBody) -> dict[str, int]:
    if provider not in providers.PROVIDERS:
        raise HTTPException(404, f"There are hooks for {', '.join(providers.PROVIDERS)}.")
    try:
        return {"recorded": providers.receive(site, provider, request.headers, body)}
    except providers.NotAuthentic as error:
        # SNS sends its credentials only after this challenge.
        raise HTTPException(401, str(error), {"www-authenticate": 'Basic realm="hooks"'}) from None
