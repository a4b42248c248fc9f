"""CI systems that belong to no forge. They describe a run in variables, and post wherever a token lets them."""
