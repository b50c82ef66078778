"""The Gradio page over an index. Results are embedded thumbnails, so the server shares no folder."""

from pathlib import Path
from typing import Any

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from reidtools.apis.index import GalleryIndex, Match
from reidtools.errors import ReIDError
from reidtools.visualization.html import render, thumbnail

HOST, SHOWN = "127.0.0.1", 20


def launch(index: GalleryIndex, port: int) -> gr.Blocks:
    """Start serving, and return. Arguments overrule the environment variables by which Gradio would go public."""
    page = _build(index)
    try:
        page.launch(
            server_name=HOST,
            server_port=port,
            share=False,
            prevent_thread_lock=True,
            max_file_size="100mb",
            footer_links=[],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            mcp_server=False,
            theme=gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"]),  # no web fonts
            # Another site must not reach the page by pointing its own name at this address.
            app_kwargs={"middleware": [Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])]},
        )
    except OSError as error:
        raise ReIDError(f"Cannot serve on port {port}. Give another with --port.") from error
    return page


def _build(index: GalleryIndex) -> gr.Blocks:
    def results(query: str | None, kind: str) -> str:
        try:
            matches = index.search([query], kind, SHOWN)[0] if query else []
        except ReIDError as error:
            return render("matches.html", message=str(error))
        return render("matches.html", matches=map(_card, matches), message="No match." if query and not matches else "")

    with gr.Blocks(title="reidtools search", analytics_enabled=False, delete_cache=(600, 600)) as page:
        gr.Markdown(f"## Search {len(index):,} images")
        with gr.Row():
            with gr.Column(scale=1):
                image = gr.Image(label="Image", type="filepath", image_mode=None, sources="upload", height=260)
                modality = gr.Radio([("RGB", "rgb"), ("Infrared", "ir")], value="rgb", label="The image is")
                reads_text = "text" in index.model.backend.encoders
                sentence = gr.Textbox(label="Or a sentence", submit_btn="Search", max_length=2000, visible=reads_text)
            with gr.Column(scale=3):
                found = gr.HTML()
        gr.on([image.change, modality.change], results, [image, modality], found)
        sentence.submit(lambda text: results(text, "text"), sentence, found)
    return page


def _card(match: Match) -> dict[str, Any]:
    name = Path(match.path).name
    try:
        image, fault = thumbnail(match.path), ""
    except ReIDError:
        image, fault = None, "(the file has moved)"
    return dict(image=image, title=name, lines=[f"{match.score:.3f}", match.identity, name, fault])
