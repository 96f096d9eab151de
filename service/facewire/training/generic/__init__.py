"""How the bundled generic model is made, from photographs and rendered heads."""
