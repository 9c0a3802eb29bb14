"""From photos and teachers to the training data of the detector and the landmark network."""
