"""Point schemes, Procrustes analysis and the clustered shape model."""
