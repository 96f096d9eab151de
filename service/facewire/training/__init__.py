"""Example synthesis, recipes and the genetic search; the only importer of XGBoost."""

from typing import Literal

# Here, so that the command line and the API can offer them without loading the trainers.
Recipe = Literal["personal", "paper", "linear", "asm"]
TunableRecipe = Literal["personal", "paper"]
