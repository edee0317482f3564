"""Text to terms: words in every script, languages, stop words and stems."""
