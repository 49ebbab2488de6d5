"""The first-order engine: restarted, reflected Halpern PDHG."""
