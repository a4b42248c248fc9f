"""The order of the steps: read, analyse, render, publish."""
