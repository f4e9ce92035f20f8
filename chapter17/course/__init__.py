"""What serves the course and not the statistics: checks, exercises, handouts, commands."""
