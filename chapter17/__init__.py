"""Normal hierarchical regression for Bambi formula models."""
