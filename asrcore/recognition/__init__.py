"""From a recording to emissions, and from emissions to a transcript."""
