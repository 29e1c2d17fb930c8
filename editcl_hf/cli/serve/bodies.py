"""Who may send a body, and reading one that is neither too large nor too slow."""

import asyncio
import hashlib
import hmac

from fastapi import HTTPException, Request

from .limits import Limits


def check_token(request: Request, token: str) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        cause = "this server needs the header Authorization: Bearer TOKEN"
    # Digests are of one length, so the time taken does not tell the token's either.
    elif not hmac.compare_digest(*(hashlib.sha256(text.encode()).digest() for text in (given.strip(), token))):
        cause = "the bearer token is wrong"
    else:
        return
    raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})


def check_headers(request: Request, limits: Limits) -> None:
    """A browser sends JSON to another site only with that site's consent, so no web page can set this one to work."""
    headers = request.headers
    if (kind := headers.get("content-type", "").partition(";")[0].strip().lower()) != "application/json":
        raise HTTPException(415, f"the Content-Type must be application/json, not {kind!r:.60}")
    if (encoding := headers.get("content-encoding", "identity").lower()) != "identity":
        raise HTTPException(415, f"the body must not be compressed, but its Content-Encoding is {encoding!r:.60}")
    if (size := int(headers.get("content-length", 0))) > limits.body_bytes:
        raise HTTPException(413, f"the body has {size:,} bytes, and the limit is {limits.body_bytes:,}")


async def read_body(request: Request, limits: Limits) -> bytes:
    """A body that comes in chunks declares no length, so it is counted as it comes."""
    body = bytearray()
    try:
        async with asyncio.timeout(limits.seconds):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limits.body_bytes:
                    raise HTTPException(413, f"the body has more than {limits.body_bytes:,} bytes, which is the limit")
    except TimeoutError:
        cause = f"the body did not arrive within {limits.seconds:g} seconds"
        raise HTTPException(408, cause, {"Connection": "close"}) from None
    return bytes(body)
