"""Training and testing on MMEngine. Every workaround for it lives here or in `reidtools.config`."""
