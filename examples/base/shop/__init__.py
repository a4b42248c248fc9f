"""A very small shop. Prices are in cents."""
