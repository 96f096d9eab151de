"""The boosted hierarchy of point predictors."""
