"""The presets' values for the options that a user leaves open, a file for each job."""
