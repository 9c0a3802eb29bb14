"""Making the built-in head model from the MakeHuman data in the `anny` wheel."""
