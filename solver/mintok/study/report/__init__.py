"""A run or a sweep as one HTML page, with its plots as SVG and PDF and its tables as CSV and LaTeX."""
