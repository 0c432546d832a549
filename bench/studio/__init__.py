"""Records journeys in the studio by pointer and keyboard alone, and counts how they then run."""
