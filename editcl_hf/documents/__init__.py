"""Documents: a file in, its prose out, and the edits back in."""
