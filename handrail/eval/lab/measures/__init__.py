"""What is measured of a transcript, from its words alone."""
