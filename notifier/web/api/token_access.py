"""Bearer tokens and their scopes, and what the API's routes share."""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Annotated, Any, Generic, TypeVar

from fastapi import APIRouter, Depends, Path, Query, Request
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import Response

from notifier.newsletter import Newsletter
from notifier.newsletter.groups.token_group import Token

T = TypeVar("T")

PREFIX = "/api/v1"
_BEARER = HTTPBearer(auto_error=False, description="From `notifier tokens add`, or the desk.")

Id = Annotated[int, Path(ge=1, lt=2**31)]
After = Annotated[int | None, Query(ge=1, lt=2**31, description="The `next` of the page before.")]
PageSize = Annotated[int, Query(ge=1, le=500)]


class Body(BaseModel):
    """A request's JSON. An unknown key is refused, since it is most likely a typo."""

    model_config = ConfigDict(extra="forbid")


class Refusal(BaseModel):
    detail: str


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="Pass it as `after` for the next page. Null on the last.")


def paged(found: Sequence[T], limit: int, key: Callable[[T], object]) -> Page[T]:
    """Returns the first `limit` rows as a page. If `found` has more, `next` is the last one's `key`."""
    items = list(found[:limit])
    if len(found) <= limit:
        return Page(items=items, next=None)
    return Page(items=items, next=str(key(items[-1])))


class TokenRoute(APIRoute):
    """Checks the token before the body is read, which a dependency could not."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def checked(request: Request) -> Response:
            given = await _BEARER(request)
            secret = given.credentials if given else ""
            tokens = Newsletter(request.app.state.site).tokens
            token = await run_in_threadpool(tokens.find, secret)
            if not token:
                raise HTTPException(
                    401, "Send a valid token as `Authorization: Bearer …`.", {"www-authenticate": "Bearer"}
                )
            request.state.token = token
            return await handle(request)

        return checked


def needs(scope: str) -> Callable[..., Awaitable[Newsletter]]:
    """Returns a dependency that checks the scope, and gives the newsletter in the token's name."""

    async def newsletter(request: Request, _: Annotated[object, Depends(_BEARER)]) -> Newsletter:
        token: Token = request.state.token
        if scope not in token.scopes:
            raise HTTPException(403, f"This token lacks the scope `{scope}`. Make one that has it.")
        return Newsletter(request.app.state.site, f"token {token.name}")

    return newsletter


def api_router(tag: str) -> APIRouter:
    """Returns a router whose routes all answer 401 without a valid token."""
    refusals: dict[int | str, dict[str, Any]] = {
        status: {"model": Refusal} for status in (400, 401, 403, 404, 409, 422, 429)
    }
    return APIRouter(prefix=PREFIX, route_class=TokenRoute, tags=[tag], responses=refusals)
