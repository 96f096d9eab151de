"""Files and wire formats: `media` in, `label_sets` in and out, `outputs`, and the `model` file."""
