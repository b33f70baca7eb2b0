"""The pages, scripts and fonts that the feed serves."""

import functools
import io
import stat
import time
import zipfile
from pathlib import Path

from .overlays import overlay_files

STATIC = Path(__file__).parents[1] / "static"
# Named here because the system's own table, on Windows above all, may not know them.
CONTENT_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".mjs": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
    **{f".{kind}": f"font/{kind}" for kind in ("woff2", "woff", "ttf", "otf")},
    **{f".{kind}": f"image/{kind}" for kind in ("png", "jpeg", "webp")},
    ".jpg": "image/jpeg",
}


@functools.cache
def served_files() -> dict[str, bytes]:
    """Read once, so no request ever names a path on disk."""
    paths = sorted(path for path in STATIC.rglob("*") if path.suffix in CONTENT_TYPES)
    made = {name: text.encode() for name, text in overlay_files().items()}
    return {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in paths} | made


@functools.cache
def graphics_zip() -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as bundle:
        for name, content in served_files().items():
            if name.startswith("graphics/"):
                entry = zipfile.ZipInfo(name.replace("graphics/", "pitchpulse/", 1), time.localtime()[:6])
                entry.external_attr = (stat.S_IFREG | 0o644) << 16  # Playout often runs as another user.
                bundle.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
