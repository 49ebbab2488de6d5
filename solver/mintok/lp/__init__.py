"""The colour/edge LP: its variables and rows, pricing, the exact bound, and the engines that solve it."""
