"""The circuits, described once, and the two ways to run them."""
