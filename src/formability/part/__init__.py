"""The part task: one part file, learnt over the scatter of its coils and press settings."""
