"""The proof: all that a certificate's two figures rest on, once its word counts are given. Start at `claim`."""
