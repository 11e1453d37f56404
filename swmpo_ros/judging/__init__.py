"""Whether a model is fit to drive the robot that made some logs. It needs no torch."""
