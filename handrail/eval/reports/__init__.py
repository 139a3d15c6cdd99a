"""From the figures of each case to results, tables and pages."""
