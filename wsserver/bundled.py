"""Where the starter library and the playground are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

STARTER_LIBRARY = _ROOT / "prompts"
WEB = _ROOT / "web"
