"""Parts of a sentence that a translation repeats to the letter. Both Polars and `regex` read these patterns."""

# %s, %2$d, %(name)s, {0}, { $title }, ${name} and {{ name }}.
PLACEHOLDER = (
    r"%(?:\(\w+\)|\d\$)?[-'#]?\d*(?:\.\d+)?(?:ll?|z)?[sdiufS@]"
    r"|\$?\{\{? ?[$-]?[\w.:!-]{0,40} ?\}\}?"
)
ADDRESS = r"(?:[a-z]{3,6}://|www\.)[!-~]+|[A-Za-z0-9._-]+@[A-Za-z0-9-]+\.[A-Za-z0-9.-]+"
