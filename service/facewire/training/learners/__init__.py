"""What the recipes learn with: ridge regression, trees, shape models and profiles."""
