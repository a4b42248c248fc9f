"""From options and settings files to one frozen `Settings`."""
