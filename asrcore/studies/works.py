"""The two works that asrcore teaches from, cited in Markdown for the pages."""

PAPER = (
    "“The paper” is G. Dhande and Z. Shaikh, "
    "*Recurrent Neural Networks for End-to-End Speech Recognition: A Comparative Analysis*."
)
TALK = (
    "“The talk” is *Automatic Speech Recognition Using Recurrent Neural Networks*, from the "
    "Knowledge-Based Systems group of Delft University of Technology. "
    "Recnet itself is Tony Robinson's recogniser."
)
