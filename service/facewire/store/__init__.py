"""Users' models and datasets in the data folder."""
