"""From videos, photos and scans of people to their complete UV maps."""
