"""The web app. It keeps no state between requests, so no user can reach another's files."""

import mimetypes
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import waitress
from flask import Flask, Response, jsonify, redirect, render_template, request, send_file
from jinja2 import FileSystemLoader
from werkzeug.exceptions import RequestEntityTooLarge

from formability.api.evaluator import PANEL, DesignEvaluator
from formability.app import coils_page, models_page, part_file_page, part_page
from formability.app.messages import describe_error, translate_message
from formability.app.security import HOST, protect_app
from formability.errors import UserError
from formability.panel.cases import load_solvers
from formability.reporting.report import TEMPLATES

MAX_UPLOAD_MB = 50
THREAD_COUNT = 8  # A simulation or an optimisation occupies one until it ends.


def create_app() -> Flask:
    """Return the WSGI application."""
    # The Windows registry may map .js to text/plain, which a browser refuses to run as a module.
    mimetypes.add_type("text/javascript", ".js")
    app = Flask(__name__)
    app.jinja_loader = FileSystemLoader([Path(__file__).with_name("templates"), TEMPLATES])
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.add_template_filter(translate_message, "translate")
    app.config.update(MAX_CONTENT_LENGTH=MAX_UPLOAD_MB * 10**6)
    protect_app(app)
    for module in (coils_page, part_page, part_file_page, models_page):
        app.register_blueprint(module.blueprint)
    app.add_url_rule("/", "home", lambda: redirect("/coils"))
    app.add_url_rule("/base.css", "css", lambda: send_file(TEMPLATES / "base.css", mimetype="text/css"))
    app.add_url_rule("/plotly.js", "plotly", _send_plotly)
    app.register_error_handler(UserError, _render_error)
    app.register_error_handler(OSError, lambda error: _render_error(UserError(f"{error.strerror or error}.")))
    size_error = UserError(f"The files exceed {MAX_UPLOAD_MB} MB together. Choose fewer or smaller ones.")
    app.register_error_handler(RequestEntityTooLarge, lambda _: _render_error(size_error))
    return app


def _send_plotly() -> Response:
    """Send the plotly.js of the installed plotly package, without importing that."""
    spec = find_spec("plotly")
    assert spec and spec.origin, "plotly is a required dependency"
    return send_file(Path(spec.origin).parent / "package_data" / "plotly.min.js")


def _render_error(error: UserError) -> Response | str:
    """Return `error` as a message for a POST request, and otherwise as a page."""
    if request.method == "POST":
        return jsonify(describe_error(error))
    return render_template("unavailable.html", message=str(error))


def create_server(app: Flask, port: int) -> Any:
    """Return a server for `app` that listens on loopback at `port`."""
    # Without the lookahead, waitress does not detect that a browser has cancelled its request.
    return waitress.create_server(
        app, host=HOST, port=port, threads=THREAD_COUNT, channel_request_lookahead=1
    )


def serve(port: int) -> None:
    """Serve the app on loopback at `port` until interrupted."""
    try:
        server = create_server(create_app(), port)
    except OSError as error:
        raise UserError(f"port {port} cannot be used: {error.strerror}. Set another --port.") from None
    with suppress(UserError):  # Preload the solvers, which would delay the first request.
        if physics := DesignEvaluator.load(PANEL).model.panel:
            load_solvers(feature.shape for feature in physics.features.values())
    print(f"The app is at http://{HOST}:{port}. Stop it with Ctrl+C.", flush=True)
    server.run()
