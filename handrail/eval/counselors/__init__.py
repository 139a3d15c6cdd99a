"""The counselors that can be put to the test."""
