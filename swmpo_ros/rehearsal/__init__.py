"""A route driven in closed loop, with a model as the robot."""
