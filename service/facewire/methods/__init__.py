"""What places a model's own points: personal levels, the paper's predictors, or the ASM."""
