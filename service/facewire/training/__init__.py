"""Example synthesis, recipes and the genetic search; the only importer of XGBoost."""
