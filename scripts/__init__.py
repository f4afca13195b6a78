"""The development scripts. As a regular package, it cannot be hidden by an installed `scripts`."""
