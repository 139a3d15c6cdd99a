"""What can be measured of replies without a judge."""
