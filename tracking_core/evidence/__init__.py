"""Pieces of evidence: each turns posed bodies into weighted residuals and their Jacobians."""
