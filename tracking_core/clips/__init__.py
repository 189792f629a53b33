"""What is done to finished motion: trimming, placing, looping, joining, and fitting it to a character."""
