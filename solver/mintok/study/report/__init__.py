"""A run or a sweep as one HTML page, with its plots as SVG and its tables as CSV."""
