"""The OpenAPI description as a page that loads nothing from elsewhere."""

import json
from html import escape
from typing import Any


def reference_page(spec: dict[str, Any]) -> str:
    def folded(title: str, text: str, details: Any) -> str:
        summary = f"<summary><code>{escape(title)}</code> {escape(text)}</summary>"
        return f"<details>{summary}<pre>{escape(json.dumps(details, indent=1))}</pre></details>"

    routes = [
        folded(f"{method.upper()} {path}", route.get("description", ""), route)
        for path, methods in spec["paths"].items()
        for method, route in methods.items()
    ]
    types = [
        folded(name, schema.get("description", ""), schema) for name, schema in spec["components"]["schemas"].items()
    ]
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>figureground API</title>'
        '<link rel="stylesheet" href="/page/style.css"><body class="reference"><h1>figureground API</h1>'
        f'<p>From <a href="/openapi.json">openapi.json</a>.</p>'
        f"<h2>Routes</h2>{''.join(routes)}<h2>Types</h2>{''.join(types)}"
    )
