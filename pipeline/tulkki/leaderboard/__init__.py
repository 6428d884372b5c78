"""From translations to scores, and from scores to tables and pages."""
