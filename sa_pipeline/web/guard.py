"""Keeps other web sites out. The page has no login, so the browser's own rules must hold."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since an SSH tunnel may bring the page to another one.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; media-src blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = _refusal(scope.get("method", ""), scope["path"], Headers(scope=scope))
        answer = JSONResponse({"error": refusal}, 403) if refusal else self.app
        await answer(scope, receive, send_guarded)


def _refusal(method: str, path: str, headers: Headers) -> str | None:
    host = headers.get("host", "")
    # A site can point its own name at this machine, but the browser then sends that name.
    if not _LOOPBACK.fullmatch(host):
        return "open this page as 127.0.0.1 or localhost"
    only_reads = method in ("GET", "HEAD")
    if only_reads and path == "/":
        return None  # it holds no data, and Dagster's UI links to it
    origin, own = headers.get("origin"), f"http://{host}"
    is_foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    if is_foreign or origin not in (None, own):
        return "requests from other sites are refused"
    is_json = headers.get("content-type", "").partition(";")[0].strip() == "application/json"
    if not only_reads and not (origin == own and is_json):
        return "changes are taken only as JSON from the page itself"
    return None
