"""The routes, and their OpenAPI description."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import RedirectResponse
from fastapi_offline import FastAPIOffline
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from ...text.settings import Settings
from .batching import Batcher
from .bodies import check_headers, check_token, read_body
from .checking import read_order
from .limits import Limits
from .schema import EditRequest, Health, Refusal, Result

QUICK_BYTES = 4096  # A larger body is checked on another thread, so that other callers are served meanwhile.
CALLER_LEFT = 499  # Nobody receives it.
EXAMPLE = {"text": "The committee, which had already met several times, finally decided to postpone the vote."}
REFUSALS = {
    400: "The body is not JSON.",
    401: "The bearer token is missing or wrong.",
    408: "The body came too slowly.",
    413: "Too many bytes, texts or characters.",
    415: "The Content-Type is not application/json.",
    422: "A bad option or input.",
    503: "The queue is full.",
}


def build_app(
    editor: Callable[..., Any],
    config: Settings,
    options: Mapping[str, Any],
    limits: Limits,
    token: str | None,
    hosts: Sequence[str],
) -> FastAPI:
    """`options` go with every call of the editor."""
    # With no validator, the page does not send this server's address to swagger.io.
    page = {"validatorUrl": None, "tryItOutEnabled": True}
    app = FastAPIOffline(title="EditCL", version="1", redoc_url=None, swagger_ui_parameters=page)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)
    batcher = Batcher(editor, options, limits)
    refusals: dict[int | str, Any] = {code: {"model": Refusal, "description": text} for code, text in REFUSALS.items()}

    @app.post("/edit", response_model=Result | list[Result], responses=refusals)
    async def edit(request: Request) -> Response:
        """A text gives a result, and a list gives a list of them."""
        if token is not None:
            check_token(request, token)
        check_headers(request, limits)
        batcher.check_room()
        try:
            body = await read_body(request, limits)
            given = body, config, options, limits
            order = read_order(*given) if len(body) <= QUICK_BYTES else await asyncio.to_thread(read_order, *given)
            results = await _unless_caller_leaves(batcher.submit(order), request)
        except ClientDisconnect:
            return Response(status_code=CALLER_LEFT)
        except asyncio.CancelledError:  # By a second Ctrl+C.
            raise HTTPException(503, "the server was stopped before it could answer") from None
        if isinstance(results, HTTPException):
            raise results
        answer = to_json(results[0] if order.single else results, inf_nan_mode="null")
        return Response(answer, media_type="application/json")

    @app.get("/health")
    async def health() -> Health:
        """Answers once the model is loaded, and needs no token."""
        return Health(status="ok", modes=config.modes, queued=len(batcher.jobs))

    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("docs")

    _describe_request(app.openapi(), token is not None)
    return app


async def _unless_caller_leaves(answer: asyncio.Future[Any], request: Request) -> Any:
    leaving = asyncio.ensure_future(request.receive())  # After the body, the only message is the disconnection.
    try:
        await asyncio.wait((answer, leaving), return_when=asyncio.FIRST_COMPLETED)
    finally:
        leaving.cancel()
        answer.cancel()
    if answer.cancelled():
        raise ClientDisconnect
    return answer.result()


def _describe_request(description: dict[str, Any], with_token: bool) -> None:
    """FastAPI would read a declared body whole, before any check. So `/edit` declares none, and it is added here."""
    components, operation = description["components"], description["paths"]["/edit"]["post"]
    schema = EditRequest.model_json_schema(ref_template="#/components/schemas/{model}")
    components["schemas"] |= schema.pop("$defs") | {"EditRequest": schema}
    content = {"schema": {"$ref": "#/components/schemas/EditRequest"}, "example": EXAMPLE}
    operation["requestBody"] = {"required": True, "content": {"application/json": content}}
    if with_token:
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        operation["security"] = [{"token": []}]
