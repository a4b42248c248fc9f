"""One module for each command of the CLI."""

import gc

# A run is short and makes few cycles. The collector would walk every module as it is imported, and then every syntax
# tree, again and again.
gc.set_threshold(1_000_000, 50, 100)
