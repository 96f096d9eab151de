"""Where the files that ship beside the code are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; a checkout keeps them at its top.
_ROOT = _PACKAGE if (_PACKAGE / "models_store").is_dir() else _PACKAGE.parents[1]

MODELS_FOLDER = _ROOT / "models_store"
WEB_FOLDER = _ROOT / "clients" / "web"
