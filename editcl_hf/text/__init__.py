"""Words, sentences, the rules that edits obey, and edits themselves. Nothing here needs torch or transformers."""
