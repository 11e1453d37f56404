# Inside a Nav2 stack. It follows your robot's configuration: config:=jackal_jazzy,nav2
/**:
  ros__parameters:
    # Nav2's navigator takes RViz's goals, and sends us paths through swmpo/follow_path.
    goal_topic: ""
    path_topic: ""

    # Into the velocity smoother and the collision monitor, and learn from what they let through.
    command_topic: cmd_vel_nav
    applied_command_topic: cmd_vel
    commands_through_nav2: true

    # So that no detour leads through a keep-out zone.
    costmap_topic: global_costmap/costmap
    view_frame: map

    # Back out once, and then leave it to Nav2's recoveries.
    backing_attempts: 1
    max_speed: 0.5
