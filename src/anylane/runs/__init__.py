"""Recipes, the training pipeline and the run folder. This layer joins the others."""
