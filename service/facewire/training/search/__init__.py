"""The genetic search for a recipe's genes."""
