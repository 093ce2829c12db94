"""Protection against other web sites that are open in the user's browser."""

from flask import Flask, Response, abort, request

HOST = "127.0.0.1"
# A page of another origin cannot set this header without a CORS preflight, which the app never grants.
REQUEST_HEADER = "X-Formability-Request"
SECURITY_HEADERS = {
    # plotly.js inserts its own style sheet.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # A URL holds a design.
}


def protect_app(app: Flask) -> None:
    """Make `app` refuse other host names and cross-origin POST requests, and add the security headers."""
    # Without trusted hosts, any web page could read this one by DNS rebinding.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"])
    app.before_request(_refuse_cross_origin_request)
    app.after_request(_add_security_headers)


def _refuse_cross_origin_request() -> None:
    if request.method == "POST":
        own_origin = request.host_url.rstrip("/")
        if REQUEST_HEADER not in request.headers or request.headers.get("Origin", own_origin) != own_origin:
            abort(403, "The app accepts POST requests from its own pages only.")


def _add_security_headers(response: Response) -> Response:
    response.headers.update(SECURITY_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")  # Static files are revalidated instead.
    return response
