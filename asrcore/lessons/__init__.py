"""What the lessons compute, by calling the code that recognition itself runs."""
